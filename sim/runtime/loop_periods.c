/* A loop that adjusts itself between periods of equal steps, as a loop of loops. */
#include "runtime/backend.h"

/* Adjustments that go on for longer follow noise, and are then a part of what every period costs. */
enum { MOST_UNSETTLED_PERIODS = 8 };

static fc_loop begin(fc_rank *rank, int64_t count, fc_nesting nesting) {
    fc_loop loop = fc_loop_whole(rank, count);
    fc_backend_sample(&loop, 1, FC_STEPS_ALIKE, nesting);
    return loop;
}

/* Runs the period that begins at step `first`. Returns whether its adjustment changed anything. */
static bool run_period(fc_rank *rank, const fc_periods *periods, int64_t first, fc_loop_role role) {
    int64_t count = MIN(periods->length, periods->steps - first);
    bool changed = first == 0 || periods->adjust(periods->argument);
    rank->share_before = (double)first / (double)periods->steps;
    rank->share_after = (double)(periods->steps - first - count) / (double)periods->steps;
    for (fc_loop step = begin(rank, count, (fc_nesting){role}); fc_loop_next(&step);)
        periods->step(periods->argument);
    rank->share_before = 1 - rank->share_after;
    return changed;
}

void fc_run_periods(fc_rank *rank, const fc_periods *given) {
    fc_periods periods = *given;
    int64_t length = periods.length = given->length > 0 ? MIN(given->length, given->steps) : given->steps;
    int64_t first = 0;
    for (bool changed = true; changed && first < MIN(periods.steps, MOST_UNSETTLED_PERIODS * length);
         first += length)
        changed =
            run_period(rank, &periods, first, length < periods.steps ? FC_UNSETTLED_PERIOD : FC_PLAIN_LOOP);
    if (first < periods.steps) {
        fc_loop period =
            begin(rank, (periods.steps - first) / length, (fc_nesting){FC_LOOP_OF_PERIODS, length});
        while (fc_loop_next(&period))
            run_period(rank, &periods, first + fc_loop_index(&period, period.ordinal) * length,
                       FC_SETTLED_PERIOD);
        first += period.count * length;
    }
    if (first < periods.steps)
        run_period(rank, &periods, first, FC_SETTLED_PERIOD);
    rank->share_before = rank->share_after = 0;
}
