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

void fc_run_periods(fc_rank *rank, const fc_periods *periods) {
    fc_periods cut = *periods;
    int64_t length = cut.length = periods->length > 0 ? MIN(periods->length, periods->steps) : periods->steps;
    int64_t first = 0;
    for (bool changed = true; changed && first < MIN(cut.steps, MOST_UNSETTLED_PERIODS * length);
         first += length)
        changed = run_period(rank, &cut, first, length < cut.steps ? FC_UNSETTLED_PERIOD : FC_PLAIN_LOOP);
    if (first < cut.steps) {
        fc_loop period = begin(rank, (cut.steps - first) / length, (fc_nesting){FC_LOOP_OF_PERIODS, length});
        while (fc_loop_next(&period))
            run_period(rank, &cut, first + fc_loop_index(&period, period.ordinal) * length,
                       FC_SETTLED_PERIOD);
        first += period.count * length;
    }
    if (first < cut.steps)
        run_period(rank, &cut, first, FC_SETTLED_PERIOD);
    rank->share_before = rank->share_after = 0;
}
