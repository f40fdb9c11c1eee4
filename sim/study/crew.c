#include "study/crew.h"

#include "base/child.h"
#include "base/units.h"

#include <math.h>

bool fc_crew_open(fc_crew *crew, fc_crew_request request, fc_study_kind kind, GError **error) {
    *crew = (fc_crew){request, fc_launched_copy(), MAX(fc_launched_copies(), 1), request.workers};
    if (crew->workers == 0)
        crew->workers = crew->copies > 1 ? 1 : (int)g_get_num_processors();
    bool keeps =
        kind == FC_RESUMING_STUDY || (kind == FC_SHARED_STUDY && (request.directory || crew->copies > 1));
    return !keeps || fc_store_open(&crew->store, request.directory, error);
}

void fc_crew_clear(fc_crew *crew) {
    fc_store_clear(&crew->store);
}

/* ---- Time ---- */

double fc_crew_time(const fc_crew *crew, fc_bill bill) {
    return fmax(bill.total_s / crew->workers / crew->copies, bill.longest_s);
}

bool fc_crew_affords(const fc_crew *crew, const char *what, fc_bill bill, bool exact, GError **error) {
    double time_s = fc_crew_time(crew, bill);
    if (time_s <= FC_MOST_UNASKED_S || crew->request.insist)
        return true;
    int processes = crew->workers * crew->copies;
    g_autofree char *shared = g_strdup_printf(" with %d worker%s", processes, fc_plural(processes));
    return fc_refuse(
        error, NULL, "%s would take about %s to simulate%s, which is over the limit of an hour; %s", what,
        fc_duration(time_s).text, bill.total_s > bill.longest_s ? shared : "",
        exact ? "leave out --exact, or add --insist to run it anyway" : "add --insist to run it anyway");
}
