/* The algorithms of each operation, and the choice among them. */
#include "runtime/collectives/algorithms.h"
#include "runtime/collectives/rules.h"

const char *const fc_operation_names[] = {"barrier",   "bcast",    "reduce",         "allreduce",
                                          "allgather", "alltoall", "reduce_scatter", "gather",
                                          "scatter",   "scan",     "neighbours",     NULL};

const fc_algorithm *const *fc_algorithms_of(fc_collective_operation operation) {
    static const fc_algorithm *const *const lists[FC_COLLECTIVE_OPERATIONS] = {
        fc_barriers,   fc_bcasts,    fc_reduces_to_root,    fc_allreduces,
        fc_allgathers, fc_alltoalls, fc_reduce_scatters,    fc_gathers,
        fc_scatters,   fc_scans,     fc_neighbour_exchanges};
    return lists[operation];
}

const char *fc_collective_algorithm(fc_collective_operation operation, bool uneven, int index) {
    if (operation >= FC_COLLECTIVE_OPERATIONS)
        return NULL;
    for (const fc_algorithm *const *each = fc_algorithms_of(operation); *each; each++)
        if (!(uneven && (*each)->traits & FC_NEEDS_EVEN) && index-- == 0)
            return (*each)->name;
    return NULL;
}

const fc_algorithm *fc_algorithm_named(fc_collective_operation operation, const char *name) {
    const fc_algorithm *const *each = fc_algorithms_of(operation);
    while (*each && !g_str_equal((*each)->name, name))
        each++;
    return *each;
}

int fc_algorithm_number(fc_collective_operation operation, const fc_algorithm *algorithm) {
    int number = 0;
    while (fc_algorithms_of(operation)[number] != algorithm)
        number++;
    return number;
}

bool fc_algorithm_works(const fc_algorithm *algorithm, const fc_schedule *schedule) {
    return (schedule->divisible || !(algorithm->traits & FC_CUTS)) &&
           (!schedule->uneven || !(algorithm->traits & FC_NEEDS_EVEN));
}

static bool agrees(int64_t wanted, bool actual) {
    return wanted == FC_EITHER || (wanted == FC_YES) == actual;
}

static bool applies(const fc_rule *rule, const fc_schedule *schedule, int size, int nodes) {
    return (rule->ranks_below == 0 || size < rule->ranks_below) &&
           (rule->nodes_below == 0 || nodes < rule->nodes_below) &&
           agrees(rule->power_of_two, fc_is_power_of_two(size)) &&
           agrees(rule->shared_nodes, nodes > 1 && nodes < size) &&
           (rule->fabric == FC_ANY_FABRIC ||
            (schedule->fused && rule->fabric == schedule->libraries->fabric));
}

/* As in the real MPIs, a vector is not cut among more members than it could have elements. */
const fc_algorithm *fc_rules_choose(const fc_schedule *schedule, fc_collective_operation operation,
                                    fc_scope scope) {
    int size = fc_team_size(schedule, scope);
    int nodes = scope == FC_EACH_NODE ? 1 : schedule->map->nodes;
    int64_t whole = schedule->whole_bytes;
    int64_t bytes = !fc_has_pieces(operation) ? whole : whole / (scope == FC_LEADERS ? size : schedule->size);
    const double sizes[] = {[FC_BY_BYTES] = (double)bytes,
                            [FC_BY_TOTAL] = (double)bytes * size,
                            [FC_BY_SHARE] = (double)bytes / size};
    unsigned unfit = scope != FC_EVERYONE ? FC_BY_NODE : 0;
    bool too_short = whole < (int64_t)sizeof(float) * size && !schedule->fused;
    const GArray *rules = schedule->rules ? schedule->rules->rules[operation] : NULL;
    FC_EACH (const fc_rule, rule, rules) {
        if (!applies(rule, schedule, size, nodes))
            continue;
        int choice = rule->count - 1;
        while ((double)rule->choices[choice].from_bytes > sizes[rule->measure])
            choice--;
        const fc_algorithm *algorithm = rule->choices[choice].algorithm;
        if (algorithm && !(algorithm->traits & unfit) && fc_algorithm_works(algorithm, schedule))
            return too_short && algorithm->traits & FC_CUTS ? fc_algorithms_of(operation)[0] : algorithm;
    }
    return fc_algorithms_of(operation)[0];
}
