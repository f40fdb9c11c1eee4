/* Sums where each kind of rank spends its time. */
#include "result/observers/observers.h"

/* Sums over the ranks of one kind. */
typedef struct {
    int ranks;
    double activity_s[FC_MAX_ACTIVITIES];
    double idle_s;      /* between a rank's last event and the end of the run */
    double messaging_s; /* the part of the activities spent on messages, or waiting for them */
} tally;

typedef struct {
    const fc_place *places;
    double *last_end_s, *dgemm_s; /* of each rank */
    double *kernel_s;             /* by slot */
    tally *kinds;
    int64_t messages; /* that were sent, whatever their weight */
} breakdown;

static bool begin(void *state, const fc_watched *run, GError **error) {
    const fc_cast *cast = &run->cast;
    breakdown *self = state;
    *self = (breakdown){cast->places, g_new0(double, (size_t)cast->ranks),
                        g_new0(double, (size_t)cast->ranks), g_new0(double, (size_t)cast->kernels->count),
                        g_new0(tally, g_strv_length((GStrv)cast->kinds))};
    for (int rank = 0; rank < cast->ranks; rank++)
        self->kinds[cast->places[rank].kind].ranks++;
    return true;
}

static void clear(void *state) {
    breakdown *self = state;
    g_free(self->last_end_s);
    g_free(self->dgemm_s);
    g_free(self->kernel_s);
    g_free(self->kinds);
}

/* A gap between a rank's events, which only a real run has, is booked to the later one's activity. */
static void observe(void *state, const fc_event *event) {
    breakdown *self = state;
    tally *sums = &self->kinds[self->places[event->rank].kind];
    *(event->kind == FC_EVENT_ABSENT ? &sums->idle_s : &sums->activity_s[event->activity]) +=
        event->weight * (event->end_s - self->last_end_s[event->rank]);
    double spent_s = event->weight * (event->end_s - event->start_s);
    if (fc_event_computes(event)) {
        self->kernel_s[event->kernel] += spent_s;
        self->dgemm_s[event->rank] += event->kernel == FC_DGEMM_SLOT ? spent_s : 0;
    } else if (fc_event_is_messaging(event)) {
        sums->messaging_s += spent_s;
    }
    self->messages += event->kind == FC_EVENT_SEND;
    self->last_end_s[event->rank] = event->end_s;
}

/* The weighted events of a sample may add up to a little more than the time that it stands for. */
static void trim(tally *sums) {
    if (sums->idle_s >= 0)
        return;
    double active_s = 0;
    for (int activity = 0; activity < FC_MAX_ACTIVITIES; activity++)
        active_s += sums->activity_s[activity];
    for (int activity = 0; activity < FC_MAX_ACTIVITIES; activity++)
        sums->activity_s[activity] *= 1 + sums->idle_s / active_s;
    sums->idle_s = 0;
}

static fc_rank_kind mean_of(const tally *sums, const char *name, const fc_watched *run, fc_result *result) {
    double shares = sums->ranks * run->job->demand.repetitions;
    fc_rank_kind mean = {fc_result_text(result, name), sums->ranks,
                         .messaging_s = sums->messaging_s / shares};
    FC_LIST_RESERVE(result, mean.breakdown_s, FC_MAX_ACTIVITIES + 1);
    for (int activity = 0; run->cast.activities[activity]; activity++)
        FC_LIST_ADD(mean.breakdown_s) = (fc_figure){fc_result_text(result, run->cast.activities[activity]),
                                                    sums->activity_s[activity] / shares};
    FC_LIST_ADD(mean.breakdown_s) = (fc_figure){"idle", sums->idle_s / shares};
    return mean;
}

static void report_kernels(const breakdown *self, const fc_watched *run, fc_result *result) {
    const fc_cast *cast = &run->cast;
    double repetitions = run->job->demand.repetitions;
    FC_LIST_RESERVE(result, result->kernels_s, cast->kernels->count);
    for (int slot = 0; slot < cast->kernels->count; slot++)
        if (self->kernel_s[slot] > 0)
            FC_LIST_ADD(result->kernels_s) =
                (fc_figure){fc_result_text(result, cast->kernels->kernels[slot]->name),
                            self->kernel_s[slot] / cast->ranks / repetitions};
    if (!run->options->by_rank || self->kernel_s[FC_DGEMM_SLOT] <= 0)
        return;
    FC_LIST_RESERVE(result, result->rank_dgemm_s, cast->ranks);
    for (int rank = 0; rank < cast->ranks; rank++)
        FC_LIST_ADD(result->rank_dgemm_s) = self->dgemm_s[rank] / repetitions;
}

static bool report(void *state, const fc_watched *run, fc_result *result, GError **error) {
    breakdown *self = state;
    const fc_cast *cast = &run->cast;
    for (int rank = 0; run->idle_s && rank < cast->ranks; rank++)
        self->kinds[cast->places[rank].kind].idle_s += run->idle_s[rank];
    for (int rank = 0; rank < cast->ranks; rank++)
        self->kinds[cast->places[rank].kind].idle_s +=
            (run->end_s - self->last_end_s[rank]) * fc_time_map_slope(&run->map);
    tally all = {0};
    FC_LIST_RESERVE(result, result->rank_kinds, g_strv_length((GStrv)cast->kinds));
    for (int kind = 0; cast->kinds[kind]; kind++) {
        tally *sums = &self->kinds[kind];
        if (sums->ranks == 0)
            continue;
        trim(sums);
        FC_LIST_ADD(result->rank_kinds) = mean_of(sums, cast->kinds[kind], run, result);
        all.ranks += sums->ranks;
        all.idle_s += sums->idle_s;
        all.messaging_s += sums->messaging_s;
        for (int activity = 0; activity < FC_MAX_ACTIVITIES; activity++)
            all.activity_s[activity] += sums->activity_s[activity];
    }
    fc_rank_kind mean = mean_of(&all, NULL, run, result);
    result->breakdown_s = mean.breakdown_s;
    result->messaging_s = mean.messaging_s;
    if (run->job->demand.times_collective)
        result->mean_time_s = result->time_s - MAX(all.idle_s, 0) / all.ranks / run->job->demand.repetitions;
    result->messages = self->messages;
    report_kernels(self, run, result);
    return true;
}

const fc_observer fc_breakdown_observer = {FC_RANK_EVENTS, sizeof(breakdown), begin, observe, report, clear};
