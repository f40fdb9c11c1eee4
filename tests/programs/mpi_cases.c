/* MPI programs of a few calls each, which a recording can get wrong. Their clock jumps where they work, so
 * the recorded times hardly depend on the machine or its load. Usage: mpi_cases CASE */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { JUMP_S = 1000, LONG = 1 << 20 };

static int me, small[2];
static char out[LONG], in[2 * LONG];
static thread_local time_t ahead_s;
static thread_local bool jumps_next;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_MONOTONIC) {
        time->tv_sec += ahead_s;
        ahead_s += jumps_next ? JUMP_S : 0;
        jumps_next = false;
    }
    return result;
}

static void work_on(int rank) {
    ahead_s += me == rank ? JUMP_S : 0;
}

/* The rank's next call takes as long as that work. */
static void wait_long_on(int rank) {
    jumps_next = me == rank;
}

static void send_small(int tag) {
    MPI_Send(small, 1, MPI_INT, 1 - me, tag, WORLD);
}

static void receive_small(int tag) {
    MPI_Recv(small, 1, MPI_INT, 1 - me, tag, WORLD, MPI_STATUS_IGNORE);
}

/* The analyser knows neither persistent, tested nor freed requests. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)

/* ---- Waits ---- */

static void mixed_waitall(void) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    if (me == 0)
        send_small(0);
    else
        MPI_Irecv(small, 1, MPI_INT, 0, 0, WORLD, &requests[0]);
    work_on(0);
    MPI_Iallreduce(MPI_IN_PLACE, &small[1], 1, MPI_INT, MPI_SUM, WORLD, &requests[1]);
    wait_long_on(1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    work_on(1);
}

/* A request with no peer is no reason to keep the wait's time. */
static void null_waitall(void) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    work_on(0);
    if (me == 0)
        send_small(0);
    else
        MPI_Irecv(small, 1, MPI_INT, 0, 0, WORLD, &requests[0]);
    MPI_Irecv(&small[1], 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    wait_long_on(1);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Rank 1 probes in each of the four ways for what rank 0 sends after its work, works, and only then receives.
 */
static void probes(void) {
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Comm_split(WORLD, 0, -me, &reversed);
    for (int way = 0; way < 4; way++) {
        MPI_Message message = MPI_MESSAGE_NULL;
        work_on(0);
        if (me == 0)
            MPI_Send(small, 1, MPI_INT, 0, way, reversed);
        for (int found = me == 0; !found;) {
            found = way < 2;
            if (way == 0)
                MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, MPI_STATUS_IGNORE);
            else if (way == 1)
                MPI_Mprobe(1, way, reversed, &message, MPI_STATUS_IGNORE);
            else if (way == 2)
                MPI_Iprobe(1, way, reversed, &found, MPI_STATUS_IGNORE);
            else
                MPI_Improbe(1, way, reversed, &found, &message, MPI_STATUS_IGNORE);
        }
        work_on(1);
        if (me == 1 && way % 2)
            MPI_Mrecv(small, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        else if (me == 1)
            MPI_Recv(small, 1, MPI_INT, 1, way, reversed, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
    }
}

static void two_probes(void) {
    work_on(0);
    for (int tag = 0; tag < 2; tag++) {
        wait_long_on(tag == 0 ? 1 : -1);
        if (me == 0)
            send_small(tag);
        else
            MPI_Probe(0, tag, WORLD, MPI_STATUS_IGNORE);
    }
    for (int tag = 0; tag < 2 && me == 1; tag++)
        receive_small(tag);
}

/* Three messages alike, of which the last comes after rank 0's work. Rank 1 matches all before it works. */
static void matched_probes(void) {
    MPI_Message messages[3];
    MPI_Request request = MPI_REQUEST_NULL;
    for (int i = 0; i < 3; i++) {
        work_on(i == 2 ? 0 : -1);
        if (me == 0)
            send_small(0);
        else
            MPI_Mprobe(0, 0, WORLD, &messages[i], MPI_STATUS_IGNORE);
    }
    if (me == 0)
        return;
    work_on(1);
    MPI_Imrecv(in, 1, MPI_INT, &messages[0], &request);
    for (int i = 1; i < 3; i++)
        MPI_Mrecv(small, 1, MPI_INT, &messages[i], MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void get_status(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    work_on(0);
    if (me == 0) {
        send_small(0);
        return;
    }
    MPI_Irecv(small, 1, MPI_INT, 0, 0, WORLD, &request);
    for (int done = 0; !done;)
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    work_on(1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The barrier is among one rank, so that the first test is the one that succeeds. */
static void test_ibarrier(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_SELF, &request);
    wait_long_on(1);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void split_io(void) {
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(WORLD, "written", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    wait_long_on(1);
    MPI_File_set_size(file, 0);
    wait_long_on(1);
    MPI_File_write_at_all_begin(file, me, out, 1, MPI_BYTE);
    wait_long_on(1);
    MPI_File_write_at_all_end(file, out, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* ---- Requests ---- */

static void run_once(MPI_Request *request) {
    MPI_Start(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    MPI_Request_free(request);
}

/* Both send a long message before they receive, which only its buffering allows. Then rank 0 cannot work
 * until rank 1 has, and has received. A standard send lets them work at once. */
static void persistent_modes(void) {
    MPI_Request requests[3];
    MPI_Buffer_attach(in, sizeof in);
    MPI_Bsend_init(out, LONG, MPI_BYTE, 1 - me, 0, WORLD, &requests[0]);
    MPI_Ssend_init(small, 1, MPI_INT, 1, 1, WORLD, &requests[1]);
    MPI_Send_init(small, 1, MPI_INT, 1, 2, WORLD, &requests[2]);
    run_once(&requests[0]);
    MPI_Recv(out, LONG, MPI_BYTE, 1 - me, 0, WORLD, MPI_STATUS_IGNORE);
    for (int tag = 1; tag < 3; tag++) {
        work_on(1);
        if (me == 0)
            run_once(&requests[tag]);
        else
            receive_small(tag);
        work_on(0);
        MPI_Barrier(WORLD);
    }
}

/* One message each way, both with freed requests, and two receives that are cancelled. */
static void freed(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    for (int round = 0; round < 2; round++) {
        MPI_Irecv(small, 1, MPI_INT, MPI_ANY_SOURCE, 9, WORLD, &request);
        MPI_Cancel(&request);
        if (round == 0)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        else
            MPI_Request_free(&request);
    }
    MPI_Isend(out, LONG, MPI_BYTE, 1 - me, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Irecv(in, LONG, MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, &request);
    MPI_Request_free(&request);
    for (int round = 0; round < 100; round++)
        MPI_Barrier(WORLD);
}

static void no_peers(void) {
    MPI_Comm between = MPI_COMM_NULL;
    MPI_Sendrecv(out, 1, MPI_INT, MPI_PROC_NULL, 0, in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - me, 5, &between);
    wait_long_on(1);
    MPI_Sendrecv(out, 1, MPI_INT, 0, 0, in, 1, MPI_INT, 0, 0, between, MPI_STATUS_IGNORE);
}

static void unreceived(void) {
    if (me == 0)
        send_small(7);
    MPI_Barrier(WORLD);
}

/* ---- Communicators ---- */

/* Of three ranks. Rank 0 has no neighbours, and so never uses the graph. */
static void graph(void) {
    MPI_Comm comms[2] = {MPI_COMM_NULL, MPI_COMM_NULL};
    int other = 3 - me;
    int weight = 1;
    MPI_Dist_graph_create_adjacent(WORLD, me > 0, &other, &weight, me > 0, &other, &weight, MPI_INFO_NULL, 0,
                                   &comms[0]);
    if (me > 0)
        MPI_Sendrecv(out, 1, MPI_INT, other, 0, in, 1, MPI_INT, other, 0, comms[0], MPI_STATUS_IGNORE);
    MPI_Comm_dup(WORLD, &comms[1]);
    MPI_Barrier(comms[1]);
}

/* The ranks first use the two in opposite orders. */
static void cross(const MPI_Comm comms[2]) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(in, 1, MPI_INT, 1 - me, 0, comms[me], &request);
    MPI_Send(out, 1, MPI_INT, 1 - me, 0, comms[1 - me]);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Two copies of the world, and two communicators from an inter-communicator. */
static void late_use(void) {
    MPI_Comm comms[2];
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        MPI_Comm_idup(WORLD, &comms[i], &requests[i]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    cross(comms);
    MPI_Comm between = MPI_COMM_NULL;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, 1 - me, 5, &between);
    for (int i = 0; i < 2; i++)
        MPI_Intercomm_merge(between, me, &comms[i]);
    cross(comms);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void many_comms(void) {
    MPI_Comm copy = MPI_COMM_NULL;
    for (int i = 0; i < 100000; i++) {
        MPI_Comm_dup(MPI_COMM_SELF, &copy);
        MPI_Comm_free(&copy);
    }
    MPI_Comm_dup(WORLD, &copy);
    MPI_Barrier(copy);
}

/* ---- Pieces ---- */

/* Rank 0 has all the data. */
static void lopsided_allgatherv(void) {
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, (int[]){LONG, 0}, (int[]){0, 0}, MPI_BYTE, WORLD);
}

static void pieces_after_others(void) {
    MPI_Alltoallv(out, &(int){1}, &(int){0}, MPI_INT, in, &(int){1}, &(int){0}, MPI_INT, MPI_COMM_SELF);
    MPI_Reduce_scatter_block(in, out, LONG, MPI_SIGNED_CHAR, MPI_SUM, WORLD);
}

/* ---- Clocks ---- */

static void other_clock(void) {
    work_on(me);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"mixed-waitall", mixed_waitall},
                 {"null-waitall", null_waitall},
                 {"probes", probes},
                 {"two-probes", two_probes},
                 {"matched-probes", matched_probes},
                 {"get-status", get_status},
                 {"test-ibarrier", test_ibarrier},
                 {"split-io", split_io},
                 {"persistent-modes", persistent_modes},
                 {"freed", freed},
                 {"no-peers", no_peers},
                 {"unreceived", unreceived},
                 {"graph", graph},
                 {"late-use", late_use},
                 {"many-comms", many_comms},
                 {"lopsided-allgatherv", lopsided_allgatherv},
                 {"pieces-after-others", pieces_after_others},
                 {"other-clock", other_clock}};
    size_t chosen = 0;
    while (chosen < sizeof cases / sizeof cases[0] && (argc < 2 || strcmp(argv[1], cases[chosen].name) != 0))
        chosen++;
    if (chosen == sizeof cases / sizeof cases[0])
        return EXIT_FAILURE;
    /* Each process then has a clock of its own, as on hosts that were started at different times. */
    ahead_s = cases[chosen].run == other_clock ? getpid() % 997 * (time_t)JUMP_S : 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &me);
    cases[chosen].run();
    return MPI_Finalize();
}
