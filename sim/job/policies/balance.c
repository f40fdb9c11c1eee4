/* Each policy proposes a layout for every number of ranks on a node, and the proposals are scored by the pace
 * of the workload's typical step. More ranks mean more messages, which the score does not see, so the fewest
 * ranks that come close to the best score win. */
#include "job/policies/policy.h"

#include <math.h>
#include <string.h>

enum { MOST_RANKS_ON_A_NODE = 512, MOST_MODEL_CLASSES = 4 };

static const double speeds_alike = 1.1;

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

static fc_node_class *class_at(const search *state, guint index) {
    return &g_array_index(state->classes, fc_node_class, index);
}

static fc_node_class *class_of(const search *state, const fc_nodes *nodes) {
    int bucket = (int)lround(log(nodes->speed) / log(speeds_alike));
    for (guint i = 0; i < state->classes->len; i++) {
        fc_node_class *known = class_at(state, i);
        if (known->nodes.type == nodes->type && known->nodes.accelerators == nodes->accelerators &&
            known->bucket == bucket)
            return known;
    }
    fc_node_class made = {.nodes = *nodes, .bucket = bucket};
    made.nodes.count = 0;
    return class_at(state, g_array_append_val(state->classes, made)->len - 1);
}

static int mightiest_first(const void *a, const void *b) {
    const fc_nodes *x = &((const fc_node_class *)a)->nodes;
    const fc_nodes *y = &((const fc_node_class *)b)->nodes;
    double difference = y->count * fc_nodes_rate(y) - x->count * fc_nodes_rate(x);
    return (difference > 0) - (difference < 0);
}

/* The room says that all ranks have accelerators if the job's first plan kept its data there, so that this
 * one does too. */
static void plan(search *state, fc_room room) {
    const fc_job *job = state->job;
    fc_room all = {0};
    for (const fc_node_class *of = class_at(state, 0); of < class_at(state, state->classes->len); of++)
        fc_room_add_accelerated(&all, &of->nodes,
                                job->demand.accelerator_use != FC_ON_CORES ? of->nodes.accelerators : 0);
    room.accelerated = all.accelerated;
    if (job->demand.accelerator_use == FC_RESIDENT) {
        room.accelerated.ranks = room.ranks;
        room.accelerator_bytes_per_rank =
            (int64_t)fmin((double)all.accelerator_bytes_per_rank * (double)all.accelerated.ranks /
                              (double)MAX(room.ranks, all.accelerated.ranks),
                          (double)room.bytes_per_rank);
    }
    memcpy(state->settings, job->settings, job->workload->settings_bytes);
    state->demand = fc_job_plan(job, state->settings, room);
    if (job->demand.accelerator_use == FC_ON_CORES && state->demand.accelerator_use != FC_RESIDENT)
        state->demand.accelerator_use = FC_ON_CORES;
}

/* What the classes' present ranks add up to. `pace` is that of a rank with an even share of the work. */
static fc_room room_of(const search *state, double *pace) {
    bool weighted = fc_is_weighted(state->job);
    fc_room room = {0, INT64_MAX, 0};
    double summed = 0;
    *pace = INFINITY;
    for (const fc_node_class *of = class_at(state, 0); of < class_at(state, state->classes->len); of++) {
        room.ranks += of->ranks * of->nodes.count;
        summed += of->summed * of->nodes.count;
        *pace = of->ranks > 0 ? fmin(*pace, of->slowest) : *pace;
    }
    *pace = weighted && room.ranks > 0 ? summed / (double)room.ranks : *pace;
    for (const fc_node_class *of = class_at(state, 0); of < class_at(state, state->classes->len); of++) {
        if (of->ranks == 0)
            continue;
        const fc_node_type *type = of->nodes.type;
        double shares = weighted ? of->summed / *pace / FC_CLOSE_TO_BEST : (double)of->ranks;
        double bytes = fc_is_resident(&state->demand) && of->filling.accelerator_ranks > 0
                           ? (double)(type->accelerator.memory_bytes *
                                      MIN(of->filling.accelerator_ranks, of->nodes.accelerators))
                           : (double)type->memory_bytes;
        room.bytes_per_rank = (int64_t)fmin(fmin(bytes / shares, 0x1p60), (double)room.bytes_per_rank);
    }
    return room;
}

/* The typical step depends on the number of ranks, and that on the step, so the first round is an estimate.
 */
static proposal propose(search *state, guint model, int64_t ranks) {
    proposal made = {model, ranks};
    const fc_node_type *type = class_at(state, model)->nodes.type;
    bool resident = state->job->demand.accelerator_use == FC_RESIDENT && type->accelerator.count > 0;
    fc_room room = {0,
                    (resident ? type->accelerator.memory_bytes * MIN(type->accelerator.count, ranks)
                              : type->memory_bytes) /
                        ranks,
                    0};
    for (guint i = 0; i < state->classes->len; i++)
        room.ranks += !resident || class_at(state, i)->nodes.accelerators > 0
                          ? class_at(state, i)->nodes.count * ranks
                          : 0;
    plan(state, room);
    double pace = 0;
    for (int round = 0; round < 2; round++) {
        if (!fc_has_typical_step(state->job, &state->demand))
            return made;
        fc_class_fill(state->job, &state->demand, class_at(state, model), ranks);
        if (class_at(state, model)->ranks == 0)
            return made;
        for (guint i = 0; i < state->classes->len; i++)
            if (i != model && !state->job->policy->follow(state->job, &state->demand, class_at(state, i),
                                                          class_at(state, model)))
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
    double enough = FC_CLOSE_TO_BEST * best.score;
    for (guint i = 0; i < all->len; i++) {
        const proposal *next = &g_array_index(all, proposal, i);
        if (next->fits && next->score >= enough &&
            (next->used < best.used || (next->used == best.used && next->score > best.score)))
            best = *next;
    }
    return best;
}

fc_layout *fc_balanced_layout(const fc_job *job, const GArray *stock) {
    g_autoptr(GArray) classes = g_array_new(FALSE, FALSE, sizeof(fc_node_class));
    g_autofree void *settings = g_malloc(job->workload->settings_bytes);
    search state = {job, classes, settings};
    for (guint i = 0; i < stock->len; i++) {
        const fc_nodes *nodes = &g_array_index(stock, fc_nodes, i);
        fc_node_class *of = class_of(&state, nodes);
        of->nodes.count += nodes->count;
        of->nodes.first = nodes->speed < of->nodes.speed ? nodes->first : of->nodes.first;
        of->nodes.speed = fmin(of->nodes.speed, nodes->speed);
    }
    g_array_sort(classes, mightiest_first);
    proposal best = choose(&state);
    if (propose(&state, best.model, best.ranks).room == 0)
        return fc_has_typical_step(job, &state.demand) ? fc_layout_empty() : NULL;
    fc_layout *layout = fc_layout_empty();
    for (guint i = 0; i < stock->len; i++) {
        const fc_nodes *nodes = &g_array_index(stock, fc_nodes, i);
        fc_layout_add(layout, *nodes, class_of(&state, nodes)->filling);
    }
    return layout;
}
