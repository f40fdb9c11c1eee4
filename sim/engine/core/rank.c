/* The simulator's side of runtime/misuse.h. */
#include "engine/core/core.h"

void fc_misuse(fc_sim_rank *rank, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!rank->engine->error)
        fc_fail(&rank->engine->error, "rank %d %s", rank->id, what);
}

void fc_halt(fc_sim_rank *rank) {
    for (;;)
        fc_sleep(rank);
}

void fc_backend_stop(fc_rank *rank, const char *message) {
    if (!fc_sim(rank)->engine->error)
        fc_fail(&fc_sim(rank)->engine->error, "%s", message);
    fc_halt(fc_sim(rank));
}

fc_limits fc_backend_limits(fc_rank *rank) {
    const fc_engine *engine = fc_sim(rank)->engine;
    return (fc_limits){engine->activities, engine->stages, engine->job->demand.part_count,
                       fc_host_threads(engine->job), engine->job->recording != NULL};
}

void fc_check_call(fc_sim_rank *rank, const fc_call *call) {
    fc_check_kernel_call(&rank->common, call);
}

/* A collective as its first caller made it. */
typedef struct {
    fc_collective_call call;
    int caller, members_to_come;
} entry;

struct fc_ledger {
    GArray *entries;
    int64_t dropped; /* from their start, once all members had made them */
    int64_t made[];  /* by each member */
};

void fc_ledger_free(fc_ledger *ledger) {
    if (ledger)
        g_array_unref(ledger->entries);
    g_free(ledger);
}

void fc_backend_collective(const fc_comm *comm, fc_collective_call call) {
    if (fc_sim(comm->rank)->loop.surveying)
        return;
    fc_ledger *ledger = comm->group->ledger;
    if (!ledger) {
        ledger = comm->group->ledger = g_malloc0(sizeof *ledger + sizeof(int64_t) * (size_t)comm->size);
        ledger->entries = g_array_new(FALSE, FALSE, sizeof(entry));
    }
    guint place = (guint)(ledger->made[comm->me]++ - ledger->dropped);
    if (place == ledger->entries->len)
        g_array_append_vals(ledger->entries, &(entry){call, comm->rank->id, comm->size}, 1);
    entry *first = &g_array_index(ledger->entries, entry, place);
    fc_check_same_collective(comm->rank, call, first->caller, first->call);
    if (--first->members_to_come == 0 && 2 * (place + 1) >= ledger->entries->len) {
        g_array_remove_range(ledger->entries, 0, place + 1);
        ledger->dropped += place + 1;
    }
}
