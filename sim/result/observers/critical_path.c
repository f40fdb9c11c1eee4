#include "result/observers/critical_path.h"

#include "base/pool.h"

enum { ON_CORES, ON_ACCELERATOR, IN_MESSAGES, PLACES };
enum { MOST_NODES_NAMED = 5 };

/* A stretch of a path that lies on one rank. Paths share their beginnings, and one that nothing holds is
 * dropped, so few are alive at a time. */
struct fc_mark {
    fc_mark *before;
    int holders, rank;
    double end_s;
    double spent_s[FC_MAX_ACTIVITIES][PLACES];
};

struct fc_critical_path {
    const fc_cast *cast;
    fc_mark **heads; /* of each rank */
    fc_pool marks;
    int kinds, nodes;
    double *late_s;      /* by the kinds of the waiting rank and of the late one */
    double *rank_late_s; /* by the late one */
};

static fc_mark *mark_new(fc_critical_path *path, fc_mark *before, int rank) {
    fc_mark *mark = fc_pool_take(&path->marks, sizeof *mark);
    *mark = (fc_mark){before, 1, rank, before ? before->end_s : 0};
    return mark;
}

static bool begin(void *state, const fc_watched *run, GError **error) {
    if (!run->options->critical_path)
        return false;
    const fc_cast *cast = &run->cast;
    fc_critical_path *path = state;
    *path = (fc_critical_path){cast, g_new(fc_mark *, (size_t)cast->ranks),
                               .kinds = (int)g_strv_length((GStrv)cast->kinds)};
    for (int rank = 0; rank < cast->ranks; rank++) {
        path->heads[rank] = fc_cast_stand_in(cast, rank) == rank ? mark_new(path, NULL, rank) : NULL;
        path->nodes = MAX(path->nodes, cast->places[rank].node + 1);
    }
    path->late_s = g_new0(double, (size_t)path->kinds *(size_t)path->kinds);
    path->rank_late_s = g_new0(double, (size_t)cast->ranks);
    return true;
}

static void clear(void *state) {
    fc_critical_path *path = state;
    fc_pool_clear(&path->marks);
    g_free(path->heads);
    g_free(path->late_s);
    g_free(path->rank_late_s);
}

fc_mark *fc_mark_hold(fc_mark *mark) {
    if (mark)
        mark->holders++;
    return mark;
}

fc_mark *fc_mark_of(fc_critical_path *path, int rank) {
    return path ? fc_mark_hold(path->heads[rank]) : NULL;
}

void fc_mark_release(fc_critical_path *path, fc_mark *mark) {
    while (mark && --mark->holders == 0) {
        fc_mark *before = mark->before;
        fc_pool_return(&path->marks, mark);
        mark = before;
    }
}

/* Takes in the stretches before it on the same rank that nothing else holds any more. */
static void absorb(fc_critical_path *path, fc_mark *mark) {
    while (mark->before && mark->before->holders == 1 && mark->before->rank == mark->rank) {
        fc_mark *before = mark->before;
        for (int activity = 0; activity < FC_MAX_ACTIVITIES; activity++)
            for (int place = 0; place < PLACES; place++)
                mark->spent_s[activity][place] += before->spent_s[activity][place];
        mark->before = before->before;
        fc_pool_return(&path->marks, before);
    }
}

static void observe(void *state, const fc_event *event) {
    fc_critical_path *path = state;
    fc_mark *head = path->heads[event->rank];
    if (event->cause) {
        fc_place late = path->cast->places[event->cause->rank];
        double late_s = fc_cast_count(path->cast, event->rank) * event->weight *
                        (MIN(event->cause->end_s, event->end_s) - event->start_s);
        if (late_s > 0 && event->kind != FC_EVENT_ABSENT) {
            path->late_s[path->cast->places[event->rank].kind * path->kinds + late.kind] += late_s;
            path->rank_late_s[event->cause->rank] += late_s;
        }
        fc_mark_release(path, head);
        head = event->cause;
    }
    if (head->holders > 1 || head->rank != event->rank)
        head = mark_new(path, head, event->rank);
    int place = fc_event_is_messaging(event)                                        ? IN_MESSAGES
                : event->kind == FC_EVENT_OFFLOAD || event->kind == FC_EVENT_STREAM ? ON_ACCELERATOR
                                                                                    : ON_CORES;
    head->spent_s[event->activity][place] += event->weight * MAX(event->end_s - head->end_s, 0);
    head->end_s = event->end_s;
    /* A mark is often still held when the next one is made, and free only later. */
    int depth = 0;
    for (fc_mark *mark = head; mark && depth++ < 3; mark = mark->before)
        absorb(path, mark);
    path->heads[event->rank] = head;
}

/* A stand-in's amount is shared among the ranks that it stands for. */
static fc_node_shares top_nodes(const fc_critical_path *path, const double *by_rank, fc_result *result) {
    int nodes = path->nodes;
    g_autofree double *amounts = g_new0(double, (size_t)nodes);
    for (int rank = 0; rank < path->cast->ranks; rank++) {
        int active = fc_cast_stand_in(path->cast, rank);
        amounts[path->cast->places[rank].node] += by_rank[active] / fc_cast_count(path->cast, active);
    }
    fc_node_shares top;
    FC_LIST_RESERVE(result, top, nodes);
    double total = 0;
    for (int node = 0; node < nodes; node++) {
        total += amounts[node];
        if (amounts[node] > 0)
            FC_LIST_ADD(top) = (fc_node_share){node, amounts[node]};
    }
    FC_LIST_SORT(top, fc_node_share, share);
    top.count = MIN(top.count, MOST_NODES_NAMED);
    for (int i = 0; i < top.count; i++)
        top.items[i].share /= total;
    return top;
}

static void report_waits(const fc_critical_path *path, double repetitions, fc_result *result) {
    const fc_cast *cast = path->cast;
    g_autofree int *ranks = g_new0(int, (size_t)path->kinds);
    for (int rank = 0; rank < cast->ranks; rank++)
        ranks[cast->places[rank].kind]++;
    FC_LIST_RESERVE(result, result->waits, path->kinds * path->kinds);
    for (int pair = 0; pair < path->kinds * path->kinds; pair++) {
        int waiting = ranks[pair / path->kinds];
        if (path->late_s[pair] > 0)
            FC_LIST_ADD(result->waits) =
                (fc_kind_wait){fc_result_text(result, cast->kinds[pair / path->kinds]),
                               fc_result_text(result, cast->kinds[pair % path->kinds]),
                               path->late_s[pair] / waiting / repetitions};
    }
    FC_LIST_SORT(result->waits, fc_kind_wait, time_s);
    result->awaited_nodes = top_nodes(path, path->rank_late_s, result);
}

static bool report(void *state, const fc_watched *run, fc_result *result, GError **error) {
    const fc_critical_path *path = state;
    const fc_cast *cast = path->cast;
    const fc_mark *last = path->heads[fc_cast_stand_in(cast, 0)];
    for (int rank = 1; rank < cast->ranks; rank++)
        last = path->heads[rank] && path->heads[rank]->end_s > last->end_s ? path->heads[rank] : last;
    g_autofree fc_mark *by_kind = g_new0(fc_mark, (size_t)path->kinds);
    g_autofree double *by_rank = g_new0(double, (size_t)cast->ranks);
    double total_s = 0;
    for (const fc_mark *mark = last; mark; mark = mark->before) {
        for (int cell = 0; cell < FC_MAX_ACTIVITIES * PLACES; cell++) {
            double spent_s = mark->spent_s[cell / PLACES][cell % PLACES];
            by_kind[cast->places[mark->rank].kind].spent_s[cell / PLACES][cell % PLACES] += spent_s;
            by_rank[mark->rank] += spent_s;
            total_s += spent_s;
        }
    }
    /* In a sampled run the path's weights are those of its own ranks, and the time's are the mean rank's. */
    double scale = total_s > 0 ? result->time_s / total_s : 0;
    FC_LIST_RESERVE(result, result->critical_path, path->kinds * FC_MAX_ACTIVITIES);
    for (int cell = 0; cell < path->kinds * FC_MAX_ACTIVITIES; cell++) {
        const double *spent_s = by_kind[cell / FC_MAX_ACTIVITIES].spent_s[cell % FC_MAX_ACTIVITIES];
        double time_s = scale * (spent_s[ON_CORES] + spent_s[ON_ACCELERATOR] + spent_s[IN_MESSAGES]);
        if (time_s > 0)
            FC_LIST_ADD(result->critical_path) =
                (fc_path_part){fc_result_text(result, cast->kinds[cell / FC_MAX_ACTIVITIES]),
                               fc_result_text(result, cast->activities[cell % FC_MAX_ACTIVITIES]),
                               time_s,
                               scale * spent_s[ON_CORES],
                               scale * spent_s[ON_ACCELERATOR],
                               scale * spent_s[IN_MESSAGES]};
    }
    FC_LIST_SORT(result->critical_path, fc_path_part, time_s);
    result->critical_nodes = top_nodes(path, by_rank, result);
    report_waits(path, run->job->demand.repetitions, result);
    return true;
}

const fc_observer fc_critical_path_observer = {
    FC_RANK_EVENTS, sizeof(fc_critical_path), begin, observe, report, clear};
