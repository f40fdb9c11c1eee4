/* Timing messages, as Netgauge does (Hoefler, Lichei and Rehm), through the runtime that the workloads use.
 * In each pair of ranks the even one sends and the odd one receives. */
#include "validate/calibrate/probe/state.h"

#include <math.h>

enum { LARGEST_BYTES = 4 << 20, BURST = 16, TAG_DATA = 0, TAG_SIGNAL = 1 };

typedef struct {
    fc_probe_state *probe;
    int link;
    const fc_comm *comm;
    int peer;
    bool sends;
    fc_data buffers[2];
    int64_t bytes;
} pair;

/* Some times are differences, which noise can bring down to nothing. */
static void keep(const pair *self, fc_curve curve, double time_s) {
    fc_sample sample = {FC_OF_MESSAGE, self->link, (int)curve, 0, {self->bytes}, time_s};
    if (fc_is_possible_timing((double)self->bytes, time_s))
        g_array_append_val(self->probe->samples, sample);
}

static void pass(const pair *self, bool outward, int tag, int64_t bytes) {
    if (outward == self->sends)
        fc_send(self->comm, self->peer, tag, self->buffers[0], bytes);
    else
        fc_recv(self->comm, self->peer, tag, self->buffers[0], bytes);
}

typedef void pattern(const pair *self, int turn);

static void bounce(const pair *self, int turn) {
    pass(self, true, TAG_DATA, self->bytes);
    pass(self, false, TAG_DATA, self->bytes);
}

static void send_one(const pair *self, int turn) {
    pass(self, true, TAG_DATA, self->bytes);
    pass(self, false, TAG_DATA, 0);
}

static void send_burst(const pair *self, int turn) {
    for (int sent = 1; sent < BURST; sent++)
        pass(self, true, TAG_DATA, self->bytes);
    send_one(self, turn);
}

static void exchange(const pair *self, int turn) {
    fc_exchange(self->comm, self->peer, TAG_DATA, self->buffers[turn % 2], self->bytes,
                self->buffers[1 - turn % 2], self->bytes);
}

/* The mean of some turns, after as many that warm the caches. */
static double time_of(const pair *self, pattern *repeat, int turns) {
    double start_s = 0;
    for (int turn = 0; turn < 2 * turns; turn++) {
        start_s = turn == turns ? MPI_Wtime() : start_s;
        repeat(self, turn);
    }
    return (MPI_Wtime() - start_s) / turns;
}

/* The receiver asks for a message, and stays out of MPI until it must have come. */
static void time_overheads(const pair *self, int turns, double one_way_s) {
    double total_s = 0;
    for (int turn = 0; turn < turns; turn++) {
        pass(self, false, TAG_SIGNAL, 0);
        for (double until_s = MPI_Wtime() + 3 * one_way_s; !self->sends && MPI_Wtime() < until_s;) {
        }
        double before_s = MPI_Wtime();
        double start_s = MPI_Wtime();
        fc_request *request =
            self->sends ? fc_isend(self->comm, self->peer, TAG_DATA, self->buffers[0], self->bytes) : NULL;
        if (!self->sends)
            pass(self, true, TAG_DATA, self->bytes);
        total_s += MPI_Wtime() - start_s - (start_s - before_s);
        fc_wait(self->comm->rank, request);
    }
    keep(self, self->sends ? FC_SEND : FC_RECEIVE, total_s / turns);
}

static void time_size(pair *self, int64_t bytes, int64_t threshold) {
    int turns = (int)CLAMP((1 << 20) / (bytes + (16 << 10)), 3, 48);
    self->bytes = bytes;
    double one_way_s = time_of(self, bounce, turns) / 2;
    double single_s = time_of(self, send_one, turns);
    double burst_s = time_of(self, send_burst, (turns + 3) / 4);
    double exchange_s = time_of(self, exchange, turns);
    if (self->sends) {
        keep(self, FC_ONE_WAY, one_way_s);
        keep(self, FC_STREAM, (burst_s - single_s) / (BURST - 1));
        keep(self, FC_EXCHANGE, exchange_s);
    }
    if (threshold == 0 || bytes < threshold)
        time_overheads(self, turns, one_way_s);
}

/* Whether a send completes while its receiver is in MPI, but has not asked for it. */
static bool is_eager(const pair *self, int64_t bytes) {
    enum { TRIES = 3 };
    int32_t eager = 0;
    for (int attempt = 0; attempt < TRIES && !eager; attempt++) {
        if (!self->sends) {
            fc_recv(self->comm, self->peer, TAG_SIGNAL, fc_control(&eager), sizeof eager);
            pass(self, true, TAG_DATA, bytes);
            continue;
        }
        fc_request *request = fc_isend(self->comm, self->peer, TAG_DATA, self->buffers[0], bytes);
        for (double until_s = MPI_Wtime() + 2e-3 + (double)bytes / 1e8; !eager && MPI_Wtime() < until_s;)
            eager = fc_test(self->comm->rank, request);
        fc_send(self->comm, self->peer, TAG_SIGNAL, fc_control(&eager), sizeof eager);
        fc_wait(self->comm->rank, request);
    }
    return eager;
}

/* 0 if every size is eager. */
static int64_t find_threshold(const pair *self) {
    int64_t eager = 0;
    int64_t waiting = 1;
    for (; is_eager(self, waiting); waiting *= 2) {
        eager = waiting;
        if (waiting == LARGEST_BYTES)
            return 0;
    }
    while (waiting - eager > 1) {
        int64_t middle = (eager + waiting) / 2;
        *(is_eager(self, middle) ? &eager : &waiting) = middle;
    }
    return waiting;
}

/* How many probes it takes to see a message that came while the receiver was not in MPI: 1, or 2 for more. */
static int64_t count_probes(const pair *self) {
    enum { TRIES = 5, PAUSE_US = 2000 };
    int32_t seen_at_once = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        pass(self, false, TAG_SIGNAL, 0);
        g_usleep(self->sends ? PAUSE_US / 4 : PAUSE_US);
        seen_at_once += !self->sends && fc_probe(self->comm, self->peer, TAG_DATA);
        pass(self, true, TAG_DATA, 0);
    }
    fc_bcast(self->comm, 1, fc_control(&seen_at_once), sizeof seen_at_once);
    return 2 * seen_at_once > TRIES ? 1 : 2;
}

/* As in Linpack: the sender has just computed the message, and the receiver computes and polls. */
static void time_under_load(pair *self) {
    const fc_probe_member *members = self->probe->members;
    const fc_probe_member *own = &members[self->probe->me];
    bool same_host = members[self->comm->group->world[self->peer]].host == own->host;
    fc_load *load =
        fc_load_start(self->probe, same_host ? self->sends * (own->host_cores - 2) : own->host_cores - 1);
    fc_call work = fc_dgemm_new(1024, LARGEST_BYTES / fc_doubles(1024), 64);
    for (int turn = 0; turn < 12; turn++) {
        self->bytes = LARGEST_BYTES >> turn % 4;
        do
            fc_compute(self->comm->rank, &work);
        while (!self->sends && !fc_probe(self->comm, self->peer, TAG_DATA));
        double start_s = MPI_Wtime();
        if (self->sends)
            fc_send(self->comm, self->peer, TAG_DATA, work.c, self->bytes);
        else
            fc_recv(self->comm, self->peer, TAG_DATA, self->buffers[0], self->bytes);
        if (!self->sends && turn >= 4)
            keep(self, FC_LOADED, MPI_Wtime() - start_s);
    }
    g_free(work.a.base);
    fc_load_stop(load);
}

static void measure_pair(pair *self, fc_probed_link *link) {
    if (self->probe->passes == 0) {
        link->rendezvous_bytes = find_threshold(self);
        link->probes = count_probes(self);
    }
    int64_t threshold = link->rendezvous_bytes;
    fc_core_time start = fc_core_clocks();
    /* Powers of two, and the sizes halfway between them. */
    for (int64_t bytes = 1; bytes <= LARGEST_BYTES;
         bytes += bytes & (bytes - 1) ? bytes / 3 : MAX(bytes / 2, 1))
        time_size(self, bytes, threshold);
    for (int64_t bytes = threshold - 1; threshold > 1 && bytes <= threshold; bytes++)
        time_size(self, bytes, threshold);
    fc_count_core_time(self->probe, start);
    time_under_load(self);
}

static void measure_crowd(pair *self, fc_probed_link *link) {
    enum { TURNS = 4 };
    int messages = link->within ? self->comm->size : self->comm->size / 2 * BURST;
    for (self->bytes = 8; self->bytes <= LARGEST_BYTES; self->bytes <<= 18) {
        fc_barrier(self->comm);
        double time_s =
            time_of(self, link->within ? exchange : send_burst, self->bytes == 8 ? 16 * TURNS : TURNS);
        MPI_Allreduce(MPI_IN_PLACE, &time_s, 1, MPI_DOUBLE, MPI_MAX, self->comm->group->mpi);
        if (self->comm->me == 0)
            keep(self, FC_NODE_STREAM, time_s / messages);
    }
}

/* The link's first `count` processes measure, while the others sleep. */
static void measure_with(fc_probe_state *probe, int number, guint count,
                         void (*measure)(pair *, fc_probed_link *)) {
    fc_probed_link *link = &g_array_index(probe->links, fc_probed_link, number);
    guint position = 0;
    while (position < count && g_array_index(link->processes, int, position) != probe->me)
        position++;
    MPI_Comm mpi = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, position < count ? 0 : MPI_UNDEFINED, (int)position, &mpi);
    if (position < count) {
        g_autofree fc_place *places = g_new0(fc_place, count);
        places[position].threads = 1;
        fc_rank *rank = fc_native_rank_new(mpi, (fc_process){places, 0, probe->kernels}, 0,
                                           (fc_native_access){&fc_host_backend, FC_SHARED, 1});
        measure(&(pair){probe,
                        number,
                        fc_world(rank),
                        (int)(position ^ 1U),
                        position % 2 == 0,
                        {fc_bulk(rank, LARGEST_BYTES), fc_bulk(rank, LARGEST_BYTES)}},
                link);
        g_free(fc_native_rank_free(rank));
    }
    fc_native_rest();
}

void fc_probe_links(fc_probe_state *probe) {
    for (int number = 0; number < (int)probe->links->len; number++) {
        fc_probed_link *link = &g_array_index(probe->links, fc_probed_link, number);
        measure_with(probe, number, 2, measure_pair);
        if (link->processes->len > 2)
            measure_with(probe, number, link->processes->len, measure_crowd);
        int sender = g_array_index(link->processes, int, 0);
        MPI_Bcast(&link->rendezvous_bytes, 1, MPI_INT64_T, sender, MPI_COMM_WORLD);
        MPI_Bcast(&link->probes, 1, MPI_INT64_T, sender, MPI_COMM_WORLD);
    }
    probe->passes++;
}
