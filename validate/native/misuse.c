/* The mistakes that no real rank can see alone: collectives that differ between ranks, and messages that
 * nobody receives.
 *
 * Each member of a communicator tells the next which collectives it has called. So as not to disturb the
 * timing, it sends that list only when it is long, after a long wait, or at the end. */
#include "validate/native/state.h"

enum { CALLS_TOLD_AT_ONCE = 4096 };
static const double long_wait_s = 0.25;

struct fc_ledger {
    int next, previous;    /* members */
    GArray *untold, *told; /* of fc_signature; the latter are on their way to `next` */
    MPI_Request telling;
    GArray *own, *previous_calls; /* that have yet to be compared */
};

static GArray *calls_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(fc_signature));
}

/* The analyser cannot follow a request from the function that starts it to the one that waits for it. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
static fc_ledger *ledger_of(fc_group *group) {
    if (!group->ledger) {
        int me = 0;
        int size = 0;
        MPI_Comm_rank(group->mpi, &me);
        MPI_Comm_size(group->mpi, &size);
        group->ledger = g_new(fc_ledger, 1);
        *group->ledger = (fc_ledger){(me + 1) % size, (me + size - 1) % size, calls_new(),
                                     calls_new(),     MPI_REQUEST_NULL,       calls_new(),
                                     calls_new()};
    }
    return group->ledger;
}

void fc_ledger_free(fc_ledger *ledger) {
    if (!ledger)
        return;
    MPI_Wait(&ledger->telling, MPI_STATUS_IGNORE);
    g_array_unref(ledger->untold);
    g_array_unref(ledger->told);
    g_array_unref(ledger->own);
    g_array_unref(ledger->previous_calls);
    g_free(ledger);
}

static void tell(const fc_group *group, fc_ledger *ledger) {
    int done = 0;
    MPI_Test(&ledger->telling, &done, MPI_STATUS_IGNORE);
    if (!done || ledger->untold->len == 0)
        return;
    GArray *emptied = g_array_set_size(ledger->told, 0);
    ledger->told = ledger->untold;
    ledger->untold = emptied;
    MPI_Isend(ledger->told->data, (int)(ledger->told->len * sizeof(fc_signature)), MPI_BYTE, ledger->next,
              FC_TAG_LEDGER, group->mpi, &ledger->telling);
}

static void hear(fc_rank *rank, const fc_group *group, fc_ledger *ledger) {
    GArray *calls = ledger->previous_calls;
    MPI_Status status;
    for (int waiting = 0;
         MPI_Iprobe(ledger->previous, FC_TAG_LEDGER, group->mpi, &waiting, &status) == MPI_SUCCESS &&
         waiting;) {
        int bytes = 0;
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        guint first = calls->len;
        g_array_set_size(calls, first + (guint)((size_t)bytes / sizeof(fc_signature)));
        MPI_Recv(&g_array_index(calls, fc_signature, first), bytes, MPI_BYTE, ledger->previous, FC_TAG_LEDGER,
                 group->mpi, MPI_STATUS_IGNORE);
        fc_native(rank)->unheard -= calls->len - first;
    }
}

static void compare_notes(fc_rank *rank, fc_group *group) {
    fc_ledger *ledger = ledger_of(group);
    tell(group, ledger);
    hear(rank, group, ledger);
    guint both = MIN(ledger->own->len, ledger->previous_calls->len);
    for (guint i = 0; i < both; i++)
        fc_check_same_collective(rank, g_array_index(ledger->own, fc_signature, i),
                                 group->world[ledger->previous],
                                 g_array_index(ledger->previous_calls, fc_signature, i));
    g_array_remove_range(ledger->own, 0, both);
    g_array_remove_range(ledger->previous_calls, 0, both);
}

/* The members cannot see each other's buffers, so they go by where the job keeps its data. */
fc_agreement fc_backend_collective(const fc_comm *comm, fc_signature call, bool on_gpus) {
    fc_group *group = comm->group;
    if (!group->map)
        group->map = fc_node_map_new(comm->rank->process->places, group->world, comm->size);
    fc_agreement agreed = {call.bytes,
                           group->map->accelerated && comm->rank->home == FC_IN_ACCELERATOR &&
                               call.operation != FC_COLLECTIVE_BARRIER,
                           ++group->collectives, group->map};
    if (comm->size == 1 || !fc_native(comm->rank)->job)
        return agreed;
    fc_ledger *ledger = ledger_of(comm->group);
    g_array_append_val(ledger->untold, call);
    g_array_append_val(ledger->own, call);
    fc_native(comm->rank)->unheard++;
    if (ledger->untold->len % CALLS_TOLD_AT_ONCE == 0)
        compare_notes(comm->rank, comm->group);
    return agreed;
}

/* A check of one communicator, which a rank makes during a long wait. */
typedef void inspection(fc_rank *rank, fc_group *group);

static void inspect_all(fc_rank *rank, inspection *inspect) {
    for (const GSList *each = fc_native(rank)->groups; each; each = each->next)
        if (!((fc_group *)each->data)->inter)
            inspect(rank, each->data);
}

/* `inspect`, which may be NULL, is for the `only` group, or else for all. */
static int wait_inspecting(fc_rank *rank, MPI_Request *request, MPI_Status *status, inspection *inspect,
                           fc_group *only) {
    enum { TESTS_A_LOOK_AT_THE_CLOCK = 64 };
    double due_s = 0;
    for (unsigned tests = 1;; tests++) {
        int done = 0;
        int outcome = MPI_Test(request, &done, status);
        if (done || outcome != MPI_SUCCESS)
            return outcome;
        if (tests % TESTS_A_LOOK_AT_THE_CLOCK != 0 || fc_native_clock() < due_s)
            continue;
        if (due_s > 0)
            inspect_all(rank, compare_notes);
        if (due_s > 0 && only)
            inspect(rank, only);
        else if (due_s > 0 && inspect)
            inspect_all(rank, inspect);
        due_s = fc_native_clock() + long_wait_s;
    }
}

int fc_native_wait(fc_rank *rank, MPI_Request *request, MPI_Status *status) {
    return wait_inspecting(rank, request, status, NULL, NULL);
}

void fc_native_barrier(const fc_comm *comm) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(comm->group->mpi, &request);
    fc_native_wait(comm->rank, &request, MPI_STATUS_IGNORE);
}

/* Within a collective the cause is that the ranks' calls differ, so the ledgers get time to show how. */
void fc_native_refuse_truncation(fc_rank *rank, const fc_request *receive, int sender) {
    double until_s = fc_native_clock() + (fc_is_collective_tag(receive->event.tag) ? 20 * long_wait_s : 0);
    while (fc_native_clock() < until_s)
        inspect_all(rank, compare_notes);
    fc_misused(rank, FC_NO_ROOM, receive->event.bytes, sender);
}

static void refuse_message(fc_rank *rank, const fc_group *group, int tag) {
    int waiting = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, group->mpi, &waiting, &status);
    if (!waiting || (status.MPI_TAG >= FC_TAGS && status.MPI_TAG != tag))
        return;
    MPI_Count bytes = 0;
    MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
    fc_misused(rank, FC_NEVER_RECEIVES, (int64_t)bytes, group->world[status.MPI_SOURCE], status.MPI_TAG);
}

/* For a rank that has ended. A collective's message is passed over, since the ledgers will say more of it. */
static void refuse_leftovers(fc_rank *rank, fc_group *group) {
    const fc_ledger *ledger = group->ledger;
    if (ledger && ledger->previous_calls->len > 0)
        fc_misused(rank, "ends where rank %d calls %s", group->world[ledger->previous],
                   fc_collective_name(g_array_index(ledger->previous_calls, fc_signature, 0).operation));
    refuse_message(rank, group, MPI_ANY_TAG);
}

static void refuse_collectives_message(fc_rank *rank, fc_group *group) {
    refuse_message(rank, group, FC_TAG_COLLECTIVE);
    for (int64_t call = 1; call <= MIN(group->collectives, FC_PENDING_TAGS); call++)
        refuse_message(rank, group, FC_TAG_PENDING + (int)(call % FC_PENDING_TAGS));
}

/* The ranks' counts add up to what is still on its way. The last barrier keeps what they do next apart. */
void fc_native_settle(fc_rank *rank) {
    MPI_Comm world = rank->world.group->mpi;
    fc_native_check_receives(rank);
    for (int64_t left[2] = {1, 1}; left[0] > 0 || left[1] > 0;) {
        inspect_all(rank, compare_notes);
        inspect_all(rank, refuse_leftovers);
        if (left[0] == 0)
            inspect_all(rank, refuse_collectives_message);
        const int64_t own[2] = {fc_native(rank)->unheard, fc_native(rank)->unreceived};
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(own, left, 2, MPI_INT64_T, MPI_SUM, world, &request);
        wait_inspecting(rank, &request, MPI_STATUS_IGNORE, refuse_leftovers, NULL);
    }
    MPI_Barrier(world);
}

void fc_native_settle_sides(const fc_comm *inter) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(inter->group->mpi, &request);
    wait_inspecting(inter->rank, &request, MPI_STATUS_IGNORE, refuse_leftovers, inter->group);
    refuse_leftovers(inter->rank, inter->group);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
