/* The collectives of the workload API, and their schedules carried out by messages. */
#include "runtime/collectives/rules.h"
#include "runtime/misuse.h"

/* ---- Rounds ---- */

static void do_locally(fc_pending *self, const fc_move *move) {
    const fc_member *member = &self->member;
    fc_rank *rank = self->comm.rank;
    rank->in_fused_kernel = fc_is_hidden(&self->schedule, self->phase);
    if (move->kind == FC_MOVE_FOLD) {
        fc_call call = fc_fold_call(member, move);
        fc_compute(rank, &call);
    } else {
        fc_backend_copy(rank, fc_data_at(member, move->to), fc_data_at(member, move->from), &move->shape);
    }
    rank->in_fused_kernel = false;
}

/* The receives are posted first, and waited for last. Only the sender knows the size of a replay's message.
 */
static void post(fc_pending *self, int first) {
    fc_rank *rank = self->comm.rank;
    const fc_move *end = self->moves.items + self->moves.count;
    guint sends = 0;
    guint all = 0;
    for (const fc_move *move = self->moves.items + first; move < end; move++) {
        sends += move->kind == FC_MOVE_SEND;
        all += fc_is_message(move);
    }
    if (self->schedule.overhead_s > 0)
        fc_backend_overhead(rank, self->schedule.overhead_s);
    if (all > self->requests->len)
        g_ptr_array_set_size(self->requests, (int)all);
    self->posted = all;
    void **next[] = {self->requests->pdata, self->requests->pdata + sends};
    bool replays = fc_backend_limits(rank).replays;
    for (const fc_move *move = self->moves.items + first; move < end; move++)
        if (move->kind == FC_MOVE_RECEIVE)
            *next[1]++ = fc_irecv(&self->comm, move->peer, self->tag, fc_data_at(&self->member, move->to),
                                  replays ? FC_ANY_BYTES : move->shape.bytes);
    rank->extra_wire = self->schedule.extra_wire;
    rank->least_gap_s = self->schedule.least_gap_s;
    for (const fc_move *move = self->moves.items + first; move < end; move++) {
        rank->streaming = move->streaming;
        if (move->kind == FC_MOVE_SEND)
            *next[0]++ = fc_isend(&self->comm, move->peer, self->tag, fc_data_at(&self->member, move->from),
                                  move->shape.bytes);
    }
    rank->streaming = false;
    rank->extra_wire = rank->least_gap_s = 0;
}

/* Begins the next window of rounds. Returns false after the last. */
static bool begin_rounds(fc_pending *self) {
    fc_round *round = &self->round;
    while (round->next >= self->rounds) {
        if (self->phase + 1 == self->schedule.count)
            return false;
        self->rounds = fc_round_begin(round, &self->member, ++self->phase, &self->moves);
    }
    for (int left = fc_window_of(round->phase); left > 0 && round->next < self->rounds; left--)
        self->rounds = fc_round_moves(round, round->next);
    int first = 0;
    for (; first < self->moves.count && !fc_is_message(&self->moves.items[first]); first++)
        do_locally(self, &self->moves.items[first]);
    if (first < self->moves.count)
        post(self, first);
    self->deferred = first;
    return true;
}

/* Goes on until there is a message to wait for, and returns its request; or NULL at the end. */
static fc_request *next_request(fc_pending *self) {
    while (self->waited == self->posted) {
        for (int i = self->deferred; i < self->moves.count; i++)
            if (!fc_is_message(&self->moves.items[i]))
                do_locally(self, &self->moves.items[i]);
        self->moves.count = 0;
        self->waited = self->posted = 0;
        if (!begin_rounds(self))
            return NULL;
    }
    return self->requests->pdata[self->waited];
}

static void wait_for_next(fc_pending *self) {
    fc_wait(self->comm.rank, self->requests->pdata[self->waited++]);
}

/* ---- A call's record ---- */

/* It has storage where the call's data has, and lies in the same memory. */
static void take_temporary(fc_pending *self) {
    fc_member *member = &self->member;
    fc_data data = self->call.data.base ? self->call.data : self->call.other;
    bool needed = member->relays;
    int vectors = 2;
    for (int phase = 0; data.base && phase < self->schedule.count; phase++) {
        unsigned traits = self->schedule.phases[phase].algorithm->traits;
        fc_round round;
        if (traits & FC_GATHERS_VECTORS && fc_round_begin(&round, member, phase, NULL) &&
            round.me == round.root)
            vectors = MAX(vectors, round.size);
        needed |= (traits & FC_BUFFERED) != 0;
    }
    if (needed && data.base) {
        int64_t bytes = vectors * fc_whole_bytes(member) + fc_doubles(self->comm.size);
        int on_gpu = data.memory == FC_IN_ACCELERATOR;
        if (self->temporary_bytes[on_gpu] < bytes) {
            bytes = self->temporary_bytes[on_gpu] = MAX(bytes, 2 * self->temporary_bytes[on_gpu]);
            fc_data made = on_gpu ? fc_bulk_in(self->comm.rank, bytes, FC_IN_ACCELERATOR) : fc_control(NULL);
            self->temporary[on_gpu] =
                made.base ? made : (fc_data){fc_alloc(self->comm.rank, (size_t)bytes), .memory = data.memory};
        }
        member->buffers[FC_TEMPORARY] = self->temporary[on_gpu];
    }
    if (member->relays)
        member->buffers[FC_MAIN] = member->buffers[FC_TEMPORARY];
}

/* All members know the bounds of an allgather or a reduce-scatter. */
static int64_t common_bytes(const fc_comm *comm, const fc_collective_call *call) {
    bool known =
        call->operation == FC_COLLECTIVE_ALLGATHER || call->operation == FC_COLLECTIVE_REDUCE_SCATTER;
    return !call->uneven ? call->bytes : known ? call->starts[comm->size] : -1;
}

static fc_pending *begin(const fc_comm *comm, const fc_collective_call *call, bool blocking) {
    fc_rank *rank = comm->rank;
    fc_check_collective(comm, call);
    fc_agreement agreed =
        fc_backend_collective(comm, (fc_signature){call->operation, call->root, common_bytes(comm, call)},
                              fc_memory_of(rank, call->data) == FC_IN_ACCELERATOR);
    fc_pending *self = rank->spare;
    if (self) {
        rank->spare = self->next;
    } else {
        self = g_new0(fc_pending, 1);
        self->requests = g_ptr_array_new();
        self->older = rank->records;
        rank->records = self;
    }
    self->comm = *comm;
    self->call = *call;
    bool at_root = comm->me == call->root ||
                   (call->operation != FC_COLLECTIVE_GATHER && call->operation != FC_COLLECTIVE_SCATTER);
    if (!call->uneven || !at_root)
        self->call.starts = self->call.other_starts = NULL;
    self->tag = blocking ? FC_TAG_COLLECTIVE : FC_TAG_PENDING + (int)(agreed.number % FC_PENDING_TAGS);
    self->phase = -1;
    self->rounds = self->round.next = 0;
    fc_schedule_init(&self->schedule, rank->process->libraries, call, &agreed);
    if (comm->size > 1 && self->schedule.rules)
        rank->process->ran[call->operation][agreed.on_gpus] |=
            1U << (unsigned)fc_algorithm_number(call->operation, self->schedule.algorithm);
    self->member = fc_member_of(&self->schedule, &self->call, comm->me, &self->moves);
    take_temporary(self);
    return self;
}

static void end(fc_pending *self) {
    fc_rank *rank = self->comm.rank;
    self->tag = 0;
    self->next = rank->spare;
    rank->spare = self;
}

void fc_collectives_clear(fc_rank *rank) {
    while (rank->records) {
        g_autofree fc_pending *record = rank->records;
        rank->records = record->older;
        g_free(record->moves.items);
        g_ptr_array_unref(record->requests);
    }
}

void fc_collect(const fc_comm *comm, const fc_collective_call *call) {
    fc_pending *self = begin(comm, call, true);
    if (!fc_backend_collect(self))
        while (next_request(self))
            wait_for_next(self);
    end(self);
}

/* ---- Non-blocking calls ---- */

/* The list is taken from the rank meanwhile, so that its own waits do not come back here. */
static void advance(fc_pending *self) {
    fc_rank *rank = self->comm.rank;
    fc_pending *all = g_steal_pointer(&rank->pending);
    wait_for_next(self);
    next_request(self);
    rank->pending = all;
}

void fc_advance_pending(fc_rank *rank, fc_request *request) {
    g_autoptr(GPtrArray) requests = g_ptr_array_new();
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    for (;;) {
        g_ptr_array_set_size(requests, 0);
        g_ptr_array_set_size(owners, 0);
        for (fc_pending *each = rank->pending; each; each = each->next) {
            if (each->comm.rank == rank && next_request(each)) {
                g_ptr_array_add(requests, next_request(each));
                g_ptr_array_add(owners, each);
            }
        }
        g_ptr_array_add(requests, request);
        guint ready = owners->len == 0
                          ? 0
                          : (guint)fc_wait_any(rank, (fc_request **)requests->pdata, (int)requests->len);
        if (ready == owners->len)
            return;
        advance(owners->pdata[ready]);
    }
}

fc_pending *fc_collect_start(const fc_comm *comm, const fc_collective_call *call) {
    fc_pending *self = begin(comm, call, false);
    for (const fc_pending *each = comm->rank->pending; each; each = each->next)
        if (each->tag == self->tag && each->comm.group == comm->group)
            fc_misused(comm->rank,
                       "starts a collective while one that it began %d calls earlier is still open",
                       FC_PENDING_TAGS);
    next_request(self);
    self->next = comm->rank->pending;
    comm->rank->pending = self;
    return self;
}

bool fc_collect_test(fc_pending *pending) {
    if (pending->tag == 0)
        fc_misused(pending->comm.rank, FC_WAITS_TWICE);
    for (fc_pending *each = pending->comm.rank->pending; each; each = each->next)
        while (next_request(each) && fc_test(each->comm.rank, next_request(each)))
            advance(each);
    return !next_request(pending);
}

void fc_collect_wait(fc_pending *pending) {
    fc_pending **link = &pending->comm.rank->pending;
    while (*link && *link != pending)
        link = &(*link)->next;
    if (!*link)
        fc_misused(pending->comm.rank, FC_WAITS_TWICE);
    *link = pending->next;
    while (next_request(pending))
        wait_for_next(pending);
    end(pending);
}

/* ---- The short forms ---- */

static void reduce(const fc_comm *comm, fc_collective_operation operation, int root,
                   const fc_reduction *reduction) {
    fc_collect(comm, &(fc_collective_call){operation, root, reduction->data, reduction->scratch,
                                           reduction->bytes, reduction->combine, reduction->divisible});
}

void fc_barrier(const fc_comm *comm) {
    fc_collect(comm, &(fc_collective_call){FC_COLLECTIVE_BARRIER});
}

void fc_bcast(const fc_comm *comm, int root, fc_data data, int64_t bytes) {
    fc_collect(comm, &(fc_collective_call){FC_COLLECTIVE_BCAST, root, data, .bytes = bytes});
}

void fc_reduce(const fc_comm *comm, int root, const fc_reduction *reduction) {
    reduce(comm, FC_COLLECTIVE_REDUCE, root, reduction);
}

void fc_allreduce(const fc_comm *comm, const fc_reduction *reduction) {
    reduce(comm, FC_COLLECTIVE_ALLREDUCE, 0, reduction);
}

void fc_allgather(const fc_comm *comm, fc_data data, int64_t bytes) {
    fc_collect(comm, &(fc_collective_call){FC_COLLECTIVE_ALLGATHER, 0, data, .bytes = bytes});
}

void fc_alltoall(const fc_comm *comm, fc_data out, fc_data in, int64_t bytes) {
    fc_collect(comm, &(fc_collective_call){FC_COLLECTIVE_ALLTOALL, 0, out, in, bytes});
}
