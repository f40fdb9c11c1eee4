/* The recorder: a library that is preloaded into an MPI program, and writes its calls as OTF2. */
#pragma once

#include "trace/otf2/format.h"

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>

/* An MPI function. All ranks number them alike. */
typedef struct fc_function {
    const char *name;
    OTF2_RegionRole role;
    OTF2_RegionRef region;
    uint64_t unmodelled; /* calls of it that a replay cannot simulate */
} fc_function;

/* `next` is the address of a pointer, which gets MPI's own function. */
void fc_function_enrol(fc_function *function, void *next);

/* Begins the definition of MPI_name, in which `name` is its fc_function and next_name is MPI's own. It also
 * takes the place of PMPI_name, which the Fortran bindings call. */
#define FC_WRAP(name, role, ...)                                                                             \
    static int (*next_##name)(__VA_ARGS__);                                                                  \
    static fc_function name = {"MPI_" #name, OTF2_REGION_ROLE_##role};                                       \
    __attribute__((constructor)) static void enrol_##name(void) {                                            \
        fc_function_enrol(&(name), (void *)&next_##name);                                                    \
    }                                                                                                        \
    __attribute__((alias("MPI_" #name))) int PMPI_##name(__VA_ARGS__);                                       \
    int MPI_##name(__VA_ARGS__)

/* The usual body of such a definition. It calls MPI's own function with the `arguments`, which are in
 * brackets. A call that is recorded then returns `end`(function, result, ...). */
#define FC_RETURN_RECORDED(name, arguments, end, ...)                                                        \
    bool on = fc_enter(&(name));                                                                             \
    int result = next_##name arguments;                                                                      \
    return on ? end(&(name), result, __VA_ARGS__) : result

typedef struct {
    bool listening;  /* false outside a recording, and inside a call so that nested calls pass through */
    bool one_thread; /* threads may call at once, so only the first one's calls are recorded */
    OTF2_EvtWriter *events;
    OTF2_AttributeList *attributes; /* of the next start of a send, or end of a call */
    uint64_t zero_ns, now_ns;       /* the clock's origin, and the time of the last event */
    GPtrArray *functions;
    uint64_t folded_polls, between_groups; /* calls on inter-communicators */
    uintptr_t blind_target;                /* that a tight loop polls, ... */
    int blind_polls;                       /* ... and how many more times it may before the clock is read */
    atomic_ullong of_other_threads;
} fc_recorder_state;

extern __attribute__((visibility("hidden"))) fc_recorder_state fc_recorder;

/* ---- calls.c ---- */

/* Makes the calling thread the first one. */
void fc_calls_begin(void);
uint64_t fc_clock_ns(void);

/* Whether this call is recorded. If it is, fc_leave or fc_poll_failed must follow. */
bool fc_enter(const fc_function *function);

/* MPI's own function has returned. The events that follow get this time. */
void fc_returned(void);
int fc_leave(const fc_function *function, int result);

/* Both at once, for a call that a replay cannot simulate. */
int fc_leave_unmodelled(fc_function *function, int result);

/* A poll writes nothing until it succeeds, and its call then begins where the tight loop on the same `target`
 * did. */
bool fc_poll_begin(void);
int fc_poll_count(uintptr_t target, int result);

/* Some programs poll after every few instructions, so most polls of a tight loop go no further than these. */
static inline bool fc_poll_enter(void) {
    if (fc_recorder.one_thread || fc_recorder.blind_polls == 0 || !fc_recorder.listening)
        return fc_poll_begin();
    fc_recorder.listening = false;
    return true;
}

static inline int fc_poll_failed(uintptr_t target, int result) {
    fc_recorder.folded_polls++;
    if (fc_recorder.blind_polls == 0 || target != fc_recorder.blind_target)
        return fc_poll_count(target, result);
    fc_recorder.blind_polls--;
    fc_recorder.listening = true;
    return result;
}

void fc_poll_succeeded(const fc_function *function, uintptr_t target);

/* ---- comms.c ---- */

typedef struct {
    OTF2_CommRef id; /* this rank's own number for it */
    int me, size;
    uint64_t name; /* that all its members agree on */
} fc_known_comm;

void fc_comms_begin(void);

/* NULL for an inter-communicator, which is counted. */
const fc_known_comm *fc_comm_known(MPI_Comm comm);

/* How many this rank has known. */
uint64_t fc_comms_count(void);

/* Collective: writes what this rank's numbers stand for. The first rank gets the size and the members of each
 * communicator but the world, one after the other. */
GArray *fc_comms_end(OTF2_DefWriter *own);

/* ---- requests.c ---- */

typedef struct {
    enum { FC_TO_NOBODY, FC_SENDS, FC_RECEIVES } way; /* the first is with MPI_PROC_NULL */
    fc_send_mode mode;
    OTF2_CommRef comm;
    int peer, tag;
    uint64_t bytes;
} fc_transfer;

/* Follows a request from now on. One that is not persistent starts at once. A request that is not followed is
 * of a call that a replay does not model. */
void fc_request_follow(MPI_Request request, fc_transfer transfer, bool persistent);
void fc_requests_end(void);

static inline uint64_t fc_bytes_of(int count, MPI_Datatype type) {
    MPI_Count size = 0;
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    return (uint64_t)size * (uint64_t)MAX(count, 0);
}

static inline uint64_t fc_bytes_received(const MPI_Status *status) {
    MPI_Count bytes = 0;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return (uint64_t)bytes;
}

/* ---- collectives.c ---- */

/* Records a collective that began at the last event's time, and ends now. */
void fc_collective_done(OTF2_CollectiveOp operation, const fc_known_comm *comm, int root, uint64_t sent,
                        uint64_t received);
