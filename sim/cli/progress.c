#include "cli/progress.h"

#include "base/meter.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* There is one terminal, and so one of these. */
static struct {
    double next_s;  /* when it may be drawn again */
    double start_s; /* of the meter that it follows; 0 if there is none */
    bool drawn;
} line;

static double now_s(void) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* The pace so far says little at first, so the estimate is used then. 0 if nothing is known. */
static double time_left(const fc_meter *meter, double done, double spent_s) {
    const double telling_share = 0.01, telling_s = 10;
    if (done >= telling_share || (done > 0 && spent_s >= telling_s))
        return fmax(spent_s * (1 - done) / done, 1);
    return meter->expected_s > spent_s ? fmax(meter->expected_s - spent_s, 1) : 0;
}

static void show(const fc_meter *meter, double done) {
    const double pause_s = 0.2;
    if (!meter) {
        line.start_s = 0;
        fc_progress_clear();
        return;
    }
    double at_s = now_s();
    line.start_s = line.start_s > 0 ? line.start_s : at_s;
    if (at_s < line.next_s || at_s == line.start_s)
        return;
    line.next_s = at_s + pause_s;
    line.drawn = true;
    double left_s = time_left(meter, done, at_s - line.start_s);
    (void)fprintf(stderr, "\r%s%s%.0f %% done%s%s%s\033[K", meter->doing ? meter->doing : "",
                  meter->doing ? ": " : "", fmin(floor(100 * done), 99), left_s > 0 ? ", about " : "",
                  left_s > 0 ? fc_duration(left_s).text : "", left_s > 0 ? " left" : "");
}

void fc_progress_watch(void) {
    const double quiet_s = 1;
    line.next_s = now_s() + quiet_s;
    fc_meter_watch(isatty(STDERR_FILENO) ? show : NULL);
}

void fc_progress_clear(void) {
    if (line.drawn)
        (void)fputs("\r\033[K", stderr);
    line.drawn = false;
}
