/* The ranks of a collective must agree on it. Where its pieces are uneven, each brings its own. */
#include "base/random.h"
#include "base/units.h"
#include "trace/mpi/matching.h"

typedef struct {
    int colour;
    int64_t number;
    fc_action first; /* as the rank made it that came first */
    int first_rank, present;
    int64_t *starts; /* each rank's own piece, one place on, until all are there; or NULL */
    bool in_place;
} call;

const char *fc_operation_name(const fc_action *action) {
    static const char *const names[] = {[FC_OP_BARRIER] = "barrier",
                                        [FC_OP_BCAST] = "broadcast",
                                        [FC_OP_REDUCE] = "reduction",
                                        [FC_OP_ALLREDUCE] = "allreduce",
                                        [FC_OP_ALLGATHER] = "allgather",
                                        [FC_OP_ALLTOALL] = "all-to-all",
                                        [FC_OP_SCAN] = "scan",
                                        [FC_OP_GATHER] = "gather",
                                        [FC_OP_SCATTER] = "scatter",
                                        [FC_OP_GATHERV] = "uneven gather",
                                        [FC_OP_ALLTOALLV] = "uneven all-to-all",
                                        [FC_OP_SCATTERV] = "uneven scatter",
                                        [FC_OP_ALLGATHERV] = "uneven allgather",
                                        [FC_OP_REDUCE_SCATTER] = "reduce-scatter"};
    return names[action->operation];
}

bool fc_collectives_counted(const fc_trace *trace, GError **error) {
    const fc_mpi_script *script = trace->content;
    for (int colour = 1; colour < (int)script->comms->len; colour++) {
        const fc_script_comm_info *comm = fc_comm_of_colour(script, colour);
        for (int member = 1; member < comm->size; member++) {
            int64_t first = fc_membership_of(script, comm->members[0], comm->split)->collectives;
            int64_t own = fc_membership_of(script, comm->members[member], comm->split)->collectives;
            if (own != first)
                return fc_refuse(
                    error, trace->path,
                    "collectives are missing: on one communicator rank %d has %s, and rank %d has %s",
                    comm->members[0], fc_thousands(first).text, comm->members[member],
                    fc_thousands(own).text);
        }
    }
    return true;
}

static guint call_hash(const void *key) {
    return (guint)fc_hash((uint64_t)((const call *)key)->colour, (uint64_t)((const call *)key)->number);
}

static gboolean call_equal(const void *a, const void *b) {
    return ((const call *)a)->colour == ((const call *)b)->colour &&
           ((const call *)a)->number == ((const call *)b)->number;
}

static void call_free(void *memory) {
    g_free(((call *)memory)->starts);
    g_free(memory);
}

void fc_collectives_begin(fc_dry_run *run) {
    run->calls = g_hash_table_new_full(call_hash, call_equal, call_free, NULL);
    run->starts = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (int colour = 1; colour < (int)run->script->comms->len; colour++)
        g_clear_pointer(&fc_comm_of_colour(run->script, colour)->starts, g_ptr_array_unref);
}

static char *describe(const fc_action *action) {
    GString *text = g_string_new(fc_operation_name(action));
    if (action->operation != FC_OP_BARRIER && action->operation <= FC_OP_SCAN)
        g_string_append_printf(text, " of %s byte%s", fc_thousands(action->bytes).text,
                               fc_plural(action->bytes));
    if (fc_has_root(action->operation))
        g_string_append_printf(text, " with root %d", action->peer);
    return g_string_free(text, FALSE);
}

static void compare(fc_dry_run *run, const call *open, int rank, const fc_action *action) {
    const char *subject = action->operation != open->first.operation                              ? "kind"
                          : fc_has_root(action->operation) && action->peer != open->first.peer    ? "root"
                          : action->operation <= FC_OP_SCAN && action->bytes != open->first.bytes ? "size"
                                                                                                  : NULL;
    if (!subject || run->disagreement)
        return;
    g_autofree char *place = fc_action_place(run->trace, rank, action);
    g_autofree char *theirs = describe(&open->first);
    g_autofree char *own = describe(action);
    fc_refuse(&run->disagreement, place,
              "ranks %d and %d disagree on the %s of collective %s on their communicator\n"
              "  rank %d: %s\n  rank %d: %s",
              open->first_rank, rank, subject, fc_thousands(open->number + 1).text, open->first_rank, theirs,
              rank, own);
}

/* Most programs have the same pieces again and again, and each list is kept once. */
static void keep_pieces(const fc_dry_run *run, call *whole, fc_script_comm_info *comm) {
    for (int member = 0; member < comm->size; member++) {
        int64_t piece = whole->starts[member + 1];
        whole->starts[member + 1] =
            whole->starts[member] + piece + (whole->in_place ? piece / (comm->size - 1) : 0);
    }
    GBytes *starts =
        g_bytes_new_take(g_steal_pointer(&whole->starts), sizeof(int64_t) * ((size_t)comm->size + 1));
    if (!g_hash_table_contains(run->starts, starts))
        g_hash_table_add(run->starts, g_bytes_ref(starts));
    if (!comm->starts)
        comm->starts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(comm->starts, g_bytes_ref(g_hash_table_lookup(run->starts, starts)));
    g_bytes_unref(starts);
}

/* With MPI_IN_PLACE, Score-P counts an allgatherv's piece for one rank fewer. The ranks then differ in the
 * total that they receive, whose hash is the action's tag. */
bool fc_collective_join(fc_dry_run *run, int rank, int64_t number, const fc_action *action) {
    const fc_membership *own = fc_membership_of(run->script, rank, action->comm);
    fc_script_comm_info *comm = fc_comm_of_colour(run->script, own->colour);
    call first = {own->colour, number, *action, rank};
    call *open = g_hash_table_lookup(run->calls, &first);
    if (!open) {
        first.starts = fc_has_own_piece(action->operation) ? g_new0(int64_t, (size_t)comm->size + 1) : NULL;
        g_hash_table_add(run->calls, open = g_memdup2(&first, sizeof first));
    }
    compare(run, open, rank, action);
    if (open->starts)
        open->starts[own->key + 1] = action->bytes;
    open->in_place = open->in_place || action->tag != open->first.tag;
    if (++open->present < comm->size)
        return false;
    if (open->starts)
        keep_pieces(run, open, comm);
    g_hash_table_remove(run->calls, open);
    return true;
}
