/* One run, checked and ready for either runtime: a workload, its settings and the places of its ranks. */
#pragma once

#include "flopcast/simulator.h"
#include "platform/platform.h"
#include "runtime/backend.h"
#include "trace/trace.h"

typedef struct fc_policy fc_policy;

enum { FC_SWITCHED, FC_FUNNELED, FC_SHARED, FC_MPS };
enum { FC_ANY_BACKEND, FC_HOST_BACKEND, FC_CUDA_BACKEND };

typedef enum { FC_ANY_ENGINE, FC_SIMGRID_ENGINE, FC_FAST_ENGINE, FC_ENGINE_CHOICES } fc_engine_choice;
extern const char *const fc_engine_names[FC_ENGINE_CHOICES];

/* A trace that has been read, for a replay. */
typedef struct {
    const fc_trace *trace;
    const fc_platform *host, *device; /* whose first node, and whose first accelerator, it was made on */
    double rate; /* the flop/s of DGEMM on a core that its times stand for; 1 if they are flops */
} fc_recording;

typedef struct {
    const fc_workload *workload;
    const fc_kernel_table *kernels; /* by default the platform's */
    const fc_recording *recording;  /* NULL unless it is a replay */
    const fc_platform *platform;    /* may be NULL in a native run */
    int launched;                   /* the processes of a native run; 0 for a simulation */
    fc_engine_choice engine;        /* that was asked for, or that the platform needs */
    void *settings;
    void *weights; /* what the workload's `weigh` returned */
    int64_t seed, balance, leave_out, contexts, backend, coupled, socket_order, staged;
    const fc_policy *policy; /* that `balance` names, or NULL */
    int64_t accelerated;     /* INT64_MAX for all */
    bool on_cores; /* it could not run on the accelerators, and so takes none unless its layout says so */
    fc_libraries libraries;
    fc_rules *own_rules[2]; /* those of them that are not the platform's */
    fc_demand demand;
    fc_config *given;    /* its settings as text, and ... */
    fc_room room;        /* ... what it was planned for, from which a spawned process plans it again */
    int ranks, starting; /* all, and those that are not spawned */
    int64_t slots;       /* the ranks that its nodes have room for, under its layout */
    fc_place *places;
    double (*coefficients)[FC_MAX_STAGES]; /* for each rank, of its stages; NULL if none apply */
    GStrv kinds;                           /* the name of each fc_place.kind */
    json_t *layout, *notes;
} fc_job;

/* `basis` gives the workload, its kernels, the platform, the recording, `launched` and `engine`. */
fc_job *fc_job_new(const fc_job *basis, const fc_config *settings, GError **error);
void fc_job_free(fc_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_job, fc_job_free)

/* The settings of one of our own lines "JOB|WORKLOAD KEY=VALUE ...". */
fc_config *fc_job_line(const char *line);

/* Every setting that has a single value, in a form that can be passed back as KEY=VALUE. */
json_t *fc_job_settings_json(const fc_job *job);

/* A result with what is known before the run. */
fc_result *fc_job_outline(const fc_job *job);

/* Where a key was set; or where the job begins, if it was not or `key` is NULL. */
static inline const char *fc_where_of(const fc_config *settings, const char *key) {
    const fc_config *value = key ? fc_config_get(settings, key) : NULL;
    return value ? value->where : settings->where;
}

/* Plans the workload, and sets the job's demand and places. Returns the layout that they come from. */
struct fc_layout *fc_job_arrange(fc_job *job, fc_config *settings, GError **error);

/* Has the workload plan `settings` for as much of a layout's room as the job can use. */
fc_demand fc_job_plan(const fc_job *job, void *settings, fc_room layout_room);

/* What a demand that leaves the use of accelerators open comes to in this job. */
fc_accelerator_use fc_job_accelerator_use(const fc_job *job, const fc_demand *demand, bool runs_any);

static inline int fc_host_threads(const fc_job *job) {
    return (int)MAX(job->demand.host_threads, 1);
}

static inline bool fc_is_pooled(const fc_job *job) {
    return job->workload->placement == FC_IN_POOL;
}

static inline bool fc_is_modular(const fc_job *job) {
    return job->workload->placement == FC_IN_PARTS || fc_is_pooled(job);
}

/* Whether the ranks that have an accelerator keep their data on it. */
static inline bool fc_is_resident(const fc_demand *demand) {
    return demand->accelerator_use == FC_ANYWHERE || demand->accelerator_use == FC_RESIDENT;
}

/* Whether such ranks have work for more than one core. */
static inline bool fc_accelerator_ranks_compute(const fc_demand *demand) {
    return demand->uses_cores || demand->accelerator_use == FC_OFFLOADED ||
           demand->accelerator_use == FC_SPLIT;
}

/* Where fc_bulk puts a rank's data. */
static inline fc_memory fc_home_of(const fc_job *job, int rank) {
    return job->places[rank].accelerator >= 0 && fc_is_resident(&job->demand) ? FC_IN_ACCELERATOR
                                                                              : FC_IN_HOST;
}

static inline bool fc_has_resident_rank(const fc_job *job) {
    for (int rank = 0; rank < job->ranks; rank++)
        if (fc_home_of(job, rank) == FC_IN_ACCELERATOR)
            return true;
    return false;
}

/* Whether fc_compute offloads the call. A reduction's sum stays with its messages, on the host. */
static inline bool fc_is_staged(const fc_job *job, int rank, const fc_call *call) {
    return job->demand.accelerator_use == FC_STAGED && job->places[rank].accelerator >= 0 &&
           call->kernel->flops && call->kernel != fc_shared_kernels[FC_SUM_SLOT];
}

bool fc_is_weighted(const fc_job *job);

/* Whether all the nodes that it uses do. */
bool fc_job_states_power(const fc_job *job);

static inline fc_process fc_process_of(const fc_job *job) {
    return (fc_process){job->places, (uint64_t)job->seed, job->kernels, &job->libraries};
}

/* Its key `library`, or NULL. */
const fc_config *fc_job_library(const fc_job *job);
bool fc_job_choose_libraries(fc_job *job, GError **error);

/* The job's, or else that of the node's type. */
static inline int64_t fc_socket_order_on(const fc_job *job, int node) {
    return fc_config_get(job->given, "socket_order") ? job->socket_order
                                                     : fc_type_of(job->platform, node)->socket_order;
}

/* The first rank of a part; for the number of parts, the number of ranks. */
int fc_first_rank_of(const fc_demand *demand, int part);

/* Refuses a streaming job with a rank that has no accelerator, or with a block that can never fit. */
bool fc_job_check_launches(const fc_job *job, const char *where, GError **error);

/* Gives a simulation its coupling coefficients, and notes them and any kernel whose speed is only assumed. */
bool fc_job_rate_kernels(fc_job *job, GError **error);

typedef struct {
    double speed;       /* against its node type's */
    double crowding[2]; /* of its socket while it runs a kernel on one thread, and on all of them */
    int socket;         /* -1 if no other rank of the node has it */
} fc_core_rating;

/* Of each rank's cores. The caller frees it. */
fc_core_rating *fc_rate_cores(const fc_job *job);

/* Whether a demand has `typical` calls of known kernels, the first of which counts flops. */
bool fc_has_typical_step(const fc_job *job, const fc_demand *demand);

/* Sets the `speed` and `cpu_share` of the job's places. */
void fc_rate_places(fc_job *job);

/* Deals a weighted job's work by the speeds that its places have now. */
void fc_job_weigh(fc_job *job);

typedef struct {
    int node;
    bool of_accelerator;
    double needed, present; /* bytes */
} fc_memory_use;

fc_memory_use fc_job_fullest_memory(const fc_job *job);

/* For each rank, the share of its data that its accelerator has no room for, and uses in the host's memory.
 * The caller frees it. */
double *fc_job_spills(const fc_job *job);

/* The largest value of the workload's size setting that fits in that share of each memory; 0 if none does. */
int64_t fc_job_largest_size(const fc_job *job, double share);
