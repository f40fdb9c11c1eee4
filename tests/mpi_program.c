/* A plain MPI program for the recorder's tests, with a part for each kind of call that a replay can get
 * wrong. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROOM = 1 << 16, MOST_RANKS = 8 };

typedef struct {
    int me, size, next, previous;
    double *out, *in;
} ring;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void work(double seconds) {
    for (double end = now() + seconds; now() < end;)
        continue;
}

/* The analyser knows neither persistent nor tested requests. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)

/* Each rank sends 7 messages, of 8 (100 + 200 + 300 + 3 400 + 500) = 18,400 bytes in all. */
static void messages(const ring *at) {
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Irecv(at->in, ROOM, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(at->out, 100, MPI_DOUBLE, at->next, 32000, MPI_COMM_WORLD, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Sendrecv(at->out, 200, MPI_DOUBLE, at->next, 1, at->in, ROOM, MPI_DOUBLE, at->previous, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(at->out, 300, MPI_DOUBLE, at->next, 2, at->previous, 2, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Send(at->out, 1, MPI_DOUBLE, MPI_PROC_NULL, 3, MPI_COMM_WORLD);

    MPI_Recv_init(at->in, ROOM, MPI_DOUBLE, at->previous, 4, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(at->out, 400, MPI_DOUBLE, at->next, 4, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0, which = 0; round < 3; round++) {
        MPI_Startall(2, requests);
        MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Issend(at->out, 500, MPI_DOUBLE, at->next, 5, MPI_COMM_WORLD, &requests[0]);
    MPI_Mprobe(at->previous, 5, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(at->in, ROOM, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    MPI_Irecv(at->in, ROOM, MPI_DOUBLE, MPI_ANY_SOURCE, 6, MPI_COMM_WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

/* Rank 1 spins twice for the 0.2 s that rank 0 works. */
static void polling(const ring *at) {
    for (int tag = 0; at->me == 0 && tag < 2; tag++) {
        work(0.2);
        MPI_Send(at->out, 1, MPI_DOUBLE, 1, tag, MPI_COMM_WORLD);
    }
    if (at->me != 1)
        return;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(at->in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    for (int there = 0; !there;)
        MPI_Iprobe(0, 1, MPI_COMM_WORLD, &there, MPI_STATUS_IGNORE);
    MPI_Recv(at->in, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void unmodelled(const ring *at) {
    for (int round = 0; round < 3; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

/* 14 of them, with the last rank as the root. */
static void collectives_on(const ring *at, MPI_Comm comm) {
    int size = 0;
    int me = 0;
    MPI_Comm_size(comm, &size);
    MPI_Comm_rank(comm, &me);
    int root = size - 1;
    int counts[MOST_RANKS] = {0};
    int own[MOST_RANKS] = {0};
    int starts[MOST_RANKS] = {0};
    for (int rank = 0; rank < size; rank++) {
        counts[rank] = 10 * (rank + 1);
        own[rank] = 10 * (me + 1);
        starts[rank] = 100 * rank;
    }
    MPI_Barrier(comm);
    MPI_Bcast(at->out, 20000, MPI_DOUBLE, root, comm);
    MPI_Reduce(me == root ? MPI_IN_PLACE : at->out, at->in, 100, MPI_DOUBLE, MPI_SUM, root, comm);
    MPI_Allreduce(MPI_IN_PLACE, at->in, 1000, MPI_DOUBLE, MPI_SUM, comm);
    MPI_Gather(at->out, 10, MPI_DOUBLE, at->in, 10, MPI_DOUBLE, root, comm);
    MPI_Scatter(at->out, 10, MPI_DOUBLE, at->in, 10, MPI_DOUBLE, root, comm);
    MPI_Allgather(at->out, 10, MPI_DOUBLE, at->in, 10, MPI_DOUBLE, comm);
    MPI_Alltoall(at->out, 10, MPI_DOUBLE, at->in, 10, MPI_DOUBLE, comm);
    MPI_Gatherv(at->out, counts[me], MPI_DOUBLE, at->in, counts, starts, MPI_DOUBLE, root, comm);
    MPI_Scatterv(at->out, counts, starts, MPI_DOUBLE, at->in, counts[me], MPI_DOUBLE, root, comm);
    MPI_Allgatherv(at->out, counts[me], MPI_DOUBLE, at->in, counts, starts, MPI_DOUBLE, comm);
    MPI_Alltoallv(at->out, counts, starts, MPI_DOUBLE, at->in, own, starts, MPI_DOUBLE, comm);
    MPI_Reduce_scatter(at->out, at->in, counts, MPI_DOUBLE, MPI_SUM, comm);
    MPI_Scan(at->out, at->in, 10, MPI_DOUBLE, MPI_SUM, comm);
}

static void collectives(const ring *at) {
    collectives_on(at, MPI_COMM_WORLD);
}

/* The halves are in reverse order, and two communicators have the same members. */
static void communicators(const ring *at) {
    MPI_Comm comms[2] = {MPI_COMM_NULL, MPI_COMM_NULL};
    MPI_Comm_split(MPI_COMM_WORLD, at->me % 2, -at->me, &comms[0]);
    MPI_Comm_dup(comms[0], &comms[1]);
    for (int i = 0; i < 2; i++) {
        collectives_on(at, comms[1 - i]);
        MPI_Comm_free(&comms[1 - i]);
    }
    MPI_Barrier(MPI_COMM_SELF);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(const ring *at);
    } parts[] = {{"messages", messages},
                 {"polling", polling},
                 {"unmodelled", unmodelled},
                 {"collectives", collectives},
                 {"communicators", communicators}};
    MPI_Init(&argc, &argv);
    ring at = {.out = calloc(ROOM, sizeof(double)), .in = calloc(ROOM, sizeof(double))};
    MPI_Comm_rank(MPI_COMM_WORLD, &at.me);
    MPI_Comm_size(MPI_COMM_WORLD, &at.size);
    at.next = (at.me + 1) % at.size;
    at.previous = (at.me + at.size - 1) % at.size;
    for (int word = 1; word < argc; word++)
        for (size_t part = 0; part < sizeof parts / sizeof parts[0]; part++)
            if (strcmp(argv[word], parts[part].name) == 0)
                parts[part].run(&at);
    free(at.out);
    free(at.in);
    MPI_Finalize();
    return 0;
}
