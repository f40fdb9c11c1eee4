#include "engine/core/progress.h"

#include "base/meter.h"

/* A process runs one pass. */
static struct {
    bool counts; /* somebody watches, and no loop reports its steps */
    fc_pass_work expected;
    double arrays_messages, next_report;
} this_pass;

static void report_steps(double done) {
    this_pass.counts = false;
    fc_meter_report(done);
}

fc_run_options fc_pass_progress_begin(const fc_run_options *options, fc_pass_work expected) {
    fc_run_options own = *options;
    this_pass.counts = fc_meter_is_watched();
    this_pass.expected = expected;
    own.progress = this_pass.counts ? report_steps : NULL;
    return own;
}

/* The expected work is rough. So beyond four fifths of it, the share only approaches 1. */
void fc_pass_progress(const fc_engine *engine) {
    const double between_reports = 1024, most = 0.8;
    if (!this_pass.counts)
        return;
    const fc_pass_work *expected = &this_pass.expected;
    double work = engine->detail.events + (expected->rates > 0 ? engine->machine->rated : 0) +
                  (expected->arrays_messages > 0 ? this_pass.arrays_messages : 0);
    if (work < this_pass.next_report)
        return;
    this_pass.next_report = work + between_reports;
    double share = work / MAX(expected->events + expected->rates + expected->arrays_messages, 1);
    fc_meter_report(share <= most ? share : 1 - (1 - most) * (1 - most) / (share + 1 - 2 * most));
}

void fc_pass_progress_on_arrays(const fc_engine *engine, double messages) {
    this_pass.arrays_messages += messages;
    fc_pass_progress(engine);
}
