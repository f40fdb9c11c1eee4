/* Each policy proposes a layout for every number of ranks on a node, and the proposals are scored by the pace
 * of the workload's typical step. More ranks mean more messages, which the score does not see, so the fewest
 * ranks that come close to the best score win. */
#include "job/policies/balance.h"

#include "model/pace.h"
#include "model/sockets.h"

#include <math.h>
#include <string.h>

enum { MOST_RANKS_ON_A_NODE = 512, MOST_SHARERS = 16, MOST_MODEL_CLASSES = 4 };
static const double close_to_best = 0.97;
static const double speeds_alike = 1.1;

/* Nodes that get the same ranks. */
typedef struct {
    fc_nodes nodes; /* all of them in `count`, and the slowest one's number and speed */
    int bucket;
    fc_filling filling;
    int64_t ranks;          /* on each */
    double slowest, summed; /* of those ranks' steps a second */
} class;

typedef struct {
    const fc_job *job;
    GArray *classes;
    void *settings; /* as planned for the present proposal */
    fc_demand demand;
} search;

typedef struct {
    guint model; /* the class that has `ranks` on each node, and sets the others' pace */
    int64_t ranks;
    int64_t used, room;
    double score;
    bool fits;
} proposal;

static class *class_at(const search *state, guint index) {
    return &g_array_index(state->classes, class, index);
}

static class *class_of(const search *state, const fc_nodes *nodes) {
    int bucket = (int)lround(log(nodes->speed) / log(speeds_alike));
    for (guint i = 0; i < state->classes->len; i++) {
        class *known = class_at(state, i);
        if (known->nodes.type == nodes->type && known->nodes.accelerators == nodes->accelerators &&
            known->bucket == bucket)
            return known;
    }
    class made = {.nodes = *nodes, .bucket = bucket};
    made.nodes.count = 0;
    return class_at(state, g_array_append_val(state->classes, made)->len - 1);
}

static int mightiest_first(const void *a, const void *b) {
    const fc_nodes *x = &((const class *)a)->nodes;
    const fc_nodes *y = &((const class *)b)->nodes;
    double difference = y->count * fc_nodes_rate(y) - x->count * fc_nodes_rate(x);
    return (difference > 0) - (difference < 0);
}

/* ---- One node ---- */

static int64_t sharers_of(const class *of, int64_t accelerator_ranks) {
    return (accelerator_ranks + of->nodes.accelerators - 1) / MAX(of->nodes.accelerators, 1);
}

/* How many ranks on the slowest socket a node's CPU ranks are worth. */
static double worth_of_cpu_ranks(const search *state, const class *of, fc_filling filling) {
    g_auto(fc_sockets) sockets = fc_sockets_of(state->job->platform, of->nodes.first);
    if (!sockets.free_cores)
        return (double)filling.cpu_ranks;
    double worth = 0;
    for (int64_t rank = 0; rank < filling.cpu_ranks; rank++)
        worth += fc_sockets_take(&sockets, filling.threads) / of->nodes.speed;
    return worth;
}

static void try_filling(const search *state, class *of, fc_filling filling) {
    fc_means means = {
        of->nodes.type, of->nodes.speed, filling.threads,
        filling.cpu_ranks * filling.threads + filling.accelerator_ranks * filling.accelerator_threads, 0};
    double cpu = filling.cpu_ranks > 0 ? 1 / fc_pace_of(&means, &state->demand).step_s : 0;
    means.threads = filling.accelerator_threads;
    means.sharers = sharers_of(of, filling.accelerator_ranks);
    double accelerated = filling.accelerator_ranks > 0 ? 1 / fc_pace_of(&means, &state->demand).step_s : 0;
    double slowest = cpu > 0 && accelerated > 0 ? fmin(cpu, accelerated) : cpu + accelerated;
    bool weighted = state->job->balance == FC_BALANCE_WEIGHTED;
    double summed = cpu * (weighted ? worth_of_cpu_ranks(state, of, filling) : (double)filling.cpu_ranks) +
                    accelerated * (double)filling.accelerator_ranks;
    if (weighted ? summed > of->summed
                 : slowest > of->slowest || (slowest == of->slowest && summed > of->summed)) {
        of->filling = filling;
        of->ranks = filling.cpu_ranks + filling.accelerator_ranks;
        of->slowest = slowest;
        of->summed = summed;
    }
}

static void try_sharing(const search *state, class *of, int64_t cpu_ranks, int64_t accelerator_ranks) {
    const fc_node_type *type = of->nodes.type;
    int64_t cores =
        type->cores - MIN(accelerator_ranks, of->nodes.accelerators) * type->accelerator.driver_cores;
    int64_t most = (cores - cpu_ranks) / accelerator_ranks;
    for (int64_t threads = most; threads > 0 && (cpu_ranks > 0 || threads == most);
         threads -= 1 + threads / 8)
        try_filling(state, of,
                    (fc_filling){cpu_ranks, MAX((cores - threads * accelerator_ranks) / MAX(cpu_ranks, 1), 1),
                                 accelerator_ranks, threads});
}

/* The best way to put so many ranks on a node; none if they do not fit. Accelerators are loaded evenly. */
static void fill(const search *state, class *of, int64_t ranks) {
    const fc_demand *demand = &state->demand;
    int64_t cores = of->nodes.type->cores;
    int64_t accelerators = demand->offloads ? of->nodes.accelerators : 0;
    *of = (class){.nodes = of->nodes, .bucket = of->bucket};
    if (!demand->resident && ranks > 0 && ranks <= cores)
        try_filling(state, of,
                    (fc_filling){ranks, demand->typical[0].kernel->threaded ? cores / ranks : 1, 0, 1});
    int64_t step = MIN(accelerators, ranks);
    for (int64_t handing = step; step > 0 && handing <= MIN(ranks, MOST_SHARERS * step); handing += step)
        if (!demand->resident || handing == ranks)
            try_sharing(state, of, ranks - handing, handing);
}

/* The most ranks that all keep a pace. Those of a resident job come in sets, one for each accelerator. */
static void fill_at_pace(const search *state, class *of, double pace) {
    int64_t set = state->demand.resident ? MAX(of->nodes.accelerators, 1) : 1;
    int64_t keeping = 0;
    for (int64_t most = of->nodes.type->cores / set; keeping < most;) {
        int64_t middle = (keeping + most + 1) / 2;
        fill(state, of, middle * set);
        if (of->slowest >= pace)
            keeping = middle;
        else
            most = middle - 1;
    }
    fill(state, of, keeping * set);
}

/* ---- All nodes ---- */

static void plan(search *state, fc_room room) {
    memcpy(state->settings, state->job->settings, state->job->workload->settings_bytes);
    state->demand = state->job->workload->plan(state->settings, fc_job_room(state->job, room));
}

/* What the classes' present ranks add up to. `pace` is that of a rank with an even share of the work. */
static fc_room room_of(const search *state, double *pace) {
    bool weighted = state->job->balance == FC_BALANCE_WEIGHTED;
    fc_room room = {0, INT64_MAX, 0};
    double summed = 0;
    *pace = INFINITY;
    for (const class *of = class_at(state, 0); of < class_at(state, state->classes->len); of++) {
        room.ranks += of->ranks * of->nodes.count;
        summed += of->summed * of->nodes.count;
        *pace = of->ranks > 0 ? fmin(*pace, of->slowest) : *pace;
    }
    *pace = weighted && room.ranks > 0 ? summed / (double)room.ranks : *pace;
    for (const class *of = class_at(state, 0); of < class_at(state, state->classes->len); of++) {
        if (of->ranks == 0)
            continue;
        const fc_node_type *type = of->nodes.type;
        double shares = weighted ? of->summed / *pace / close_to_best : (double)of->ranks;
        double bytes = state->demand.resident
                           ? (double)(type->accelerator.memory_bytes * MIN(of->ranks, of->nodes.accelerators))
                           : (double)type->memory_bytes;
        room.bytes_per_rank = (int64_t)fmin(fmin(bytes / shares, 0x1p60), (double)room.bytes_per_rank);
    }
    return room;
}

/* The typical step depends on the number of ranks, and that on the step, so the first round is an estimate.
 */
static proposal propose(search *state, guint model, int64_t ranks) {
    proposal made = {model, ranks};
    fc_room room = {0, class_at(state, model)->nodes.type->memory_bytes / ranks, 0};
    for (guint i = 0; i < state->classes->len; i++)
        room.ranks += class_at(state, i)->nodes.count * ranks;
    plan(state, room);
    double pace = 0;
    for (int round = 0; round < 2; round++) {
        fill(state, class_at(state, model), ranks);
        for (guint i = 0; i < state->classes->len && class_at(state, model)->ranks > 0; i++) {
            class *of = class_at(state, i);
            if (i != model && state->job->balance == FC_BALANCE_VIRTUAL)
                fill_at_pace(state, of, close_to_best * class_at(state, model)->slowest);
            else if (i != model)
                fill(state, of,
                     state->job->balance == FC_BALANCE_EQUAL ? ranks : MIN(ranks, of->nodes.type->cores));
            if (state->job->balance == FC_BALANCE_EQUAL && of->ranks == 0 && !state->demand.resident)
                return made;
        }
        if (class_at(state, model)->ranks == 0)
            return made;
        room = room_of(state, &pace);
        const fc_call main = state->demand.typical[0];
        made.score = pace * main.kernel->flops((double)main.m, (double)main.n, (double)main.k);
        plan(state, room);
    }
    made.room = room.ranks;
    made.used = state->demand.ranks;
    made.score *= (double)made.used;
    made.fits = made.used <= room.ranks && !state->demand.refusal &&
                (state->job->launched > 0 ||
                 state->job->workload->memory(state->settings, 0) <= (double)room.bytes_per_rank);
    return made;
}

/* If nothing fits, the job is to be refused for what is nearest to fitting. */
static bool is_better(const proposal *one, const proposal *other) {
    if (one->fits != other->fits)
        return one->fits;
    bool fits[] = {one->room > 0 && one->used <= one->room, other->room > 0 && other->used <= other->room};
    if (fits[0] != fits[1])
        return fits[0];
    return fits[0] ? one->score > other->score : one->room > other->room;
}

static proposal choose(search *state) {
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(proposal));
    proposal best = {0, 1};
    for (guint model = 0; model < MIN(state->classes->len, MOST_MODEL_CLASSES); model++) {
        int64_t cores = class_at(state, model)->nodes.type->cores;
        for (int64_t ranks = 1; ranks <= MIN(cores, MOST_RANKS_ON_A_NODE); ranks++) {
            proposal next = propose(state, model, ranks);
            g_array_append_val(all, next);
            best = is_better(&next, &best) ? next : best;
        }
    }
    double enough = close_to_best * best.score;
    for (guint i = 0; i < all->len; i++) {
        const proposal *next = &g_array_index(all, proposal, i);
        if (next->fits && next->score >= enough &&
            (next->used < best.used || (next->used == best.used && next->score > best.score)))
            best = *next;
    }
    return best;
}

fc_layout *fc_balanced_layout(const fc_job *job, const GArray *stock) {
    g_autoptr(GArray) classes = g_array_new(FALSE, FALSE, sizeof(class));
    g_autofree void *settings = g_malloc(job->workload->settings_bytes);
    search state = {job, classes, settings};
    for (guint i = 0; i < stock->len; i++) {
        const fc_nodes *nodes = &g_array_index(stock, fc_nodes, i);
        class *of = class_of(&state, nodes);
        of->nodes.count += nodes->count;
        of->nodes.first = nodes->speed < of->nodes.speed ? nodes->first : of->nodes.first;
        of->nodes.speed = fmin(of->nodes.speed, nodes->speed);
    }
    g_array_sort(classes, mightiest_first);
    proposal best = choose(&state);
    fc_layout *layout = fc_layout_empty();
    if (propose(&state, best.model, best.ranks).room == 0)
        return layout;
    for (guint i = 0; i < stock->len; i++) {
        const fc_nodes *nodes = &g_array_index(stock, fc_nodes, i);
        fc_layout_add(layout, *nodes, class_of(&state, nodes)->filling);
    }
    return layout;
}

static void free_sockets(void *sockets) {
    fc_sockets_clear(sockets);
    g_free(sockets);
}

double *fc_core_speeds(const fc_job *job) {
    double *speeds = g_new(double, (size_t)job->ranks);
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, free_sockets);
    for (int rank = 0; rank < job->ranks; rank++) {
        fc_place *place = &job->places[rank];
        fc_sockets *sockets = g_hash_table_lookup(nodes, &place->node);
        if (!sockets) {
            sockets = g_new(fc_sockets, 1);
            *sockets = job->platform ? fc_sockets_of(job->platform, place->node) : (fc_sockets){0};
            g_hash_table_insert(nodes, &place->node, sockets);
        }
        speeds[rank] = fc_sockets_take(sockets, place->threads);
    }
    return speeds;
}

void fc_rate_places(fc_job *job) {
    g_autofree double *speeds = fc_core_speeds(job);
    for (int first = 0, end = 0; first < job->ranks; first = end) {
        int node = job->places[first].node;
        int64_t busy_cores = 0;
        int64_t sharers[1 + FC_MAX_ACCELERATORS] = {0};
        for (; end < job->ranks && job->places[end].node == node; end++) {
            busy_cores += job->places[end].threads;
            sharers[1 + job->places[end].accelerator] += job->places[end].accelerator >= 0;
        }
        for (fc_place *place = job->places + first; place < job->places + end; place++) {
            /* With no platform all are alike, and so is the thread that stands in for an accelerator. */
            fc_pace pace = {1, 0.5};
            if (job->platform)
                pace = fc_pace_of(&(fc_means){fc_type_of(job->platform, node), speeds[place - job->places],
                                              place->threads, busy_cores, sharers[1 + place->accelerator]},
                                  &job->demand);
            place->speed = 1 / pace.step_s;
            place->cpu_share = pace.cpu_share;
        }
    }
}
