/* Dry runs and amendments in turn, until the ranks fit together or nothing is left to try. */
#include "trace/mpi/matching.h"

#include "base/units.h"

#include <inttypes.h>
#include <string.h>

char *fc_action_place(const fc_trace *trace, int rank, const fc_action *action) {
    const char *file = ((const fc_mpi_script *)trace->content)->ranks[rank].file;
    return file && action->line > 0 ? g_strdup_printf("%s:%" PRId64, file, action->line)
                                    : g_strdup(trace->path);
}

/* A named sender says more than a wildcard does. */
static bool comes_before(fc_envelope a, fc_envelope b) {
    int64_t differences[] = {(a.from < 0) - (b.from < 0), a.colour - b.colour, a.to - b.to, a.from - b.from,
                             (int64_t)a.tag - b.tag};
    size_t first = 0;
    while (first + 1 < G_N_ELEMENTS(differences) && differences[first] == 0)
        first++;
    return differences[first] < 0;
}

static const fc_mailbox *first_unpaired(const fc_dry_run *run) {
    g_autoptr(GList) all = g_hash_table_get_keys(run->mailboxes);
    const fc_mailbox *first = NULL;
    for (const GList *each = all; each; each = each->next) {
        const fc_mailbox *mailbox = each->data;
        if (mailbox->sent != mailbox->posted && (!first || comes_before(mailbox->envelope, first->envelope)))
            first = mailbox;
    }
    return first;
}

static char *place_of_last(const fc_dry_run *run, int rank, fc_action_kind kind, fc_envelope wanted) {
    fc_action last = {0};
    fc_lane_reader actions;
    fc_lane_open(&actions, run->script->actions, rank);
    for (const fc_action *action = NULL; (action = fc_lane_next(&actions));) {
        fc_envelope envelope =
            action->kind == kind ? fc_envelope_of(run->script, rank, action) : (fc_envelope){0};
        if (memcmp(&envelope, &wanted, sizeof wanted) == 0)
            last = *action;
    }
    return fc_action_place(run->trace, rank, &last);
}

static void refuse_unpaired(const fc_dry_run *run, const fc_mailbox *mailbox, GError **error) {
    fc_envelope envelope = mailbox->envelope;
    int64_t surplus = mailbox->sent - mailbox->posted;
    int receiver = fc_world_rank(run->script, envelope.colour, envelope.to);
    int rank = surplus > 0 ? fc_world_rank(run->script, envelope.colour, envelope.from) : receiver;
    g_autofree char *place = place_of_last(run, rank, surplus > 0 ? FC_DO_SEND : FC_DO_RECEIVE, envelope);
    g_autofree char *tag = envelope.tag < 0 ? g_strdup("") : g_strdup_printf(" with tag %d", envelope.tag);
    g_autofree char *awaited = fc_envelope_text(run->script, envelope);
    if (surplus > 0)
        fc_refuse(error, place, "rank %d never receives %s message%s%s from rank %d", receiver,
                  fc_thousands(surplus).text, fc_plural(surplus), tag, rank);
    else
        fc_refuse(error, place, "rank %d waits for %s, but %s such message%s never sent", receiver, awaited,
                  fc_thousands(-surplus).text, surplus == -1 ? " is" : "s are");
}

static bool refuse(const GError *fault, const char *cause, GError **error) {
    return fc_refuse(error, NULL, "%s%s%s", fault->message, cause ? "\n" : "", cause ? cause : "");
}

bool fc_match_ranks(const fc_trace *trace, const char *const causes[FC_FAULTS], GError **error) {
    g_autoptr(GError) fault = NULL;
    if (!fc_collectives_counted(trace, &fault))
        return refuse(fault, causes[FC_DISAGREEING], error);
    for (bool (*const *amendment)(const fc_dry_run *) = fc_amendments;; amendment++) {
        g_auto(fc_dry_run) run = fc_dry_run_of(trace);
        if (run.disagreement)
            return refuse(run.disagreement, causes[FC_DISAGREEING], error);
        fc_serve_wildcards(&run);
        const fc_mailbox *unpaired = first_unpaired(&run);
        if (!unpaired && !run.deadlock)
            return true;
        while (*amendment && !(*amendment)(&run))
            amendment++;
        if (*amendment)
            continue;
        if (!unpaired)
            return refuse(run.deadlock, causes[FC_DEADLOCKED], error);
        refuse_unpaired(&run, unpaired, &fault);
        return refuse(fault, causes[FC_UNPAIRED], error);
    }
}
