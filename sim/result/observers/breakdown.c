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
    const fc_cast *cast;
    double *last_end_s, *dgemm_s; /* of each rank */
    double *lead_s;               /* of the ranks that each stands for, since it last met them */
    double *kernel_s;             /* by slot */
    tally *kinds;
    double messages; /* that were sent, whatever their weight */
} breakdown;

static bool begin(void *state, const fc_watched *run, GError **error) {
    const fc_cast *cast = &run->cast;
    breakdown *self = state;
    *self = (breakdown){cast,
                        g_new0(double, (size_t)cast->ranks),
                        g_new0(double, (size_t)cast->ranks),
                        g_new0(double, (size_t)cast->ranks),
                        g_new0(double, (size_t)cast->kernels->count),
                        g_new0(tally, g_strv_length((GStrv)cast->kinds))};
    for (int rank = 0; rank < cast->ranks; rank++)
        self->kinds[cast->places[rank].kind].ranks++;
    return true;
}

static void clear(void *state) {
    breakdown *self = state;
    g_free(self->last_end_s);
    g_free(self->dgemm_s);
    g_free(self->lead_s);
    g_free(self->kernel_s);
    g_free(self->kinds);
}

/* A gap between a rank's events, which only a real run has, is booked to the later one's activity. Ranks that
 * compute less than their stand-in wait for it in their next message across the rows. */
static void observe(void *state, const fc_event *event) {
    breakdown *self = state;
    const fc_cast *cast = self->cast;
    tally *sums = &self->kinds[cast->places[event->rank].kind];
    double ranks = fc_cast_count(cast, event->rank);
    double spent_s = ranks * event->weight * (event->end_s - event->start_s);
    double passed_s = ranks * event->weight * (event->end_s - self->last_end_s[event->rank]);
    if (fc_event_computes(event)) {
        double spared_s = event->spared * spent_s;
        self->lead_s[event->rank] += spared_s;
        passed_s -= spared_s;
        self->kernel_s[event->kernel] += spent_s - spared_s;
        self->dgemm_s[event->rank] += event->kernel == FC_DGEMM_SLOT ? (spent_s - spared_s) / ranks : 0;
    } else if (fc_event_is_messaging(event)) {
        self->messages += event->kind == FC_EVENT_SEND
                              ? ranks * (event->across ? (1 - event->spared) * (double)event->n : 1)
                              : 0;
        double lead_s = event->across ? self->lead_s[event->rank] : 0;
        self->lead_s[event->rank] -= lead_s;
        passed_s += lead_s;
        sums->messaging_s += spent_s + lead_s;
    }
    *(event->kind == FC_EVENT_ABSENT ? &sums->idle_s : &sums->activity_s[event->activity]) += passed_s;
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
        FC_LIST_ADD(result->rank_dgemm_s) = self->dgemm_s[fc_cast_stand_in(cast, rank)] / repetitions;
}

static bool report(void *state, const fc_watched *run, fc_result *result, GError **error) {
    breakdown *self = state;
    const fc_cast *cast = &run->cast;
    for (int rank = 0; rank < cast->ranks; rank++) {
        int active = fc_cast_stand_in(cast, rank);
        self->kinds[cast->places[rank].kind].idle_s +=
            (run->idle_s ? run->idle_s[active] : 0) + self->lead_s[active] / fc_cast_count(cast, active) +
            (run->end_s - self->last_end_s[active]) * fc_time_map_slope(&run->map);
    }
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
    result->messages = (int64_t)(self->messages + 0.5);
    report_kernels(self, run, result);
    return true;
}

const fc_observer fc_breakdown_observer = {FC_RANK_EVENTS, sizeof(breakdown), begin, observe, report, clear};
