/* The checked description of a machine. All quantities are SI. */
#pragma once

#include "base/overrides.h"
#include "base/settings.h"
#include "flopcast/flopcast.h"
#include "flopcast/simulator.h"
#include "kernels/table.h"
#include "runtime/collectives/rules.h"

enum {
    FC_MAX_NODES = 1000000,
    FC_MAX_NODE_TYPES = 256,
    FC_MAX_PIECES = 32,
    FC_MAX_DEPTHS = 16,
    FC_MAX_ACCELERATORS = 64,
    FC_MAX_RAILS = 64,
    FC_MAX_GATEWAYS = 4096
};
enum { FC_MAX_SMS = 1024, FC_MAX_SM_BLOCKS = 64, FC_WARP = 32 };

/* Bounds that no machine reaches, and that keep every simulated time finite and resolvable. */
#define FC_SLOWEST 1e3
#define FC_FASTEST 1e18
#define FC_LONGEST_S 1e3

/* The gap of a NIC that sends 50 million messages a second, for the commands that write platforms. */
#define FC_USUAL_NODE_GAP "20 ns"

/* value + per_byte (k - 1), for messages of k bytes from `from_bytes` on. */
typedef struct {
    int64_t from_bytes;
    double value, per_byte;
} fc_piece;

/* A function of a message's size. The first piece starts at 0; there are none if it is not given. */
typedef struct {
    int count;
    fc_piece pieces[FC_MAX_PIECES];
} fc_piecewise;

/* An entry of HLogGP's vectors os, or and g. */
typedef struct {
    fc_piecewise send_s, receive_s, gap_s;
    fc_piecewise late_send_s; /* the sender's overhead after its message has left */
    fc_piecewise node_gap_s;  /* between messages of different ranks; if not given, gap_s */
} fc_port;

/* An entry of its matrices L and G, and the size from which a send waits for its receiver. */
typedef struct {
    fc_piecewise latency_s, byte_s;
    fc_piecewise loaded_byte_s; /* while all cores compute or poll */
    int64_t rendezvous_bytes;
} fc_wire;

/* Both are zero if the platform does not state them. */
typedef struct {
    double idle_w, busy_w;
} fc_power;

/* How a kernel's speed differs at one k, as where a BLAS blocks for its caches. */
typedef struct {
    double k, speed; /* the latter multiplies the rate */
    double half_m, half_n;
} fc_at_k;

typedef struct {
    int count;
    fc_at_k entries[FC_MAX_DEPTHS]; /* by rising k */
} fc_by_k;

/* One core's speed in a kernel, or a whole accelerator's. */
typedef struct {
    double rate;      /* flop/s, on an unbounded call */
    double bandwidth; /* B/s */
    double overhead_s;
    double half_m, half_n, half_k; /* the extent at which each dimension alone halves the rate */
    const fc_by_k *by_k;           /* or NULL */
    double variation;              /* from call to call: the standard deviation over the mean */
    int64_t cache_bytes;           /* a call that moves no more than this ... */
    double cache_gain;             /* ... is so many times faster */
    bool of_accelerator;
    bool shape_is_traffic; /* its halves were derived from the bandwidth, and so follow it */
} fc_kernel_speed;

/* What one streaming multiprocessor holds, and the rules by which it hands that out. */
typedef struct {
    int64_t warps, blocks, registers, shared_bytes;
    int64_t block_threads, thread_registers, block_registers, block_shared_bytes; /* the most */
    int64_t register_unit, shared_unit; /* a warp's registers and a block's bytes are rounded up to these */
    int64_t reserved_bytes;             /* of shared memory, that the driver adds to each block */
    int64_t partitions;                 /* of the registers; a warp's lie in one */
    int64_t checked_partitions; /* as if each had equally many of a block's warps; 6.0 checks as 6.1 does */
} fc_sm;

/* How a device takes work. One that is not described has a single SM with room for a single block. */
typedef struct {
    int64_t sms, kernels_at_once;
    int64_t queues;       /* in hardware, for each engine: 1, or 32 with Hyper-Q */
    int64_t copy_engines; /* with none, a copy runs as a kernel */
    bool late_signals;    /* kernels issued back to back signal their ends together, as on Fermi */
    bool preempts;        /* a context can be switched out in the middle of a kernel */
    fc_sm sm;
    double launch_s;   /* of the host's time, in a call */
    double lock_s;     /* more, when the driver's lock was last another thread's */
    double dispatch_s; /* from being ready to starting */
    double switch_s, slice_s;
} fc_scheduler;

enum { FC_SWITCHED_FABRIC, FC_MESH, FC_NO_FABRIC };

/* What joins the accelerators of a node. */
typedef struct {
    int64_t topology;
    double bandwidth; /* of one accelerator to all others, in one direction */
    double reduces;   /* the efficiency at which its switch sums and multicasts; 0 if it cannot */
    double *pairs;    /* of a mesh, by sender and receiver: the bandwidth of their link, or 0 */
    int *next;        /* the same way: the next accelerator on the route, or -1 if there is none */
    fc_port port;
    fc_wire wire;
} fc_fabric;

enum { FC_DIRECT_PATH, FC_STAGED_PATH };

/* Messages between an accelerator's memory and other nodes. What is not given is as for the host's. */
typedef struct {
    int64_t path;
    fc_port port;
    fc_wire wire; /* with -1 for no rendezvous size */
} fc_device_messages;

enum { FC_SEPARATE_MEMORY, FC_COHERENT_MEMORY, FC_ONE_POOL };
enum { FC_RUNS_ANY, FC_RUNS_DGEMM };

/* One of the MIG instances into which each GPU is cut, or the whole. */
typedef struct {
    int64_t count; /* on each GPU */
    double sm_share, memory_share;
} fc_instance;

/* Under MIG all figures are an instance's. */
typedef struct {
    int64_t count; /* on each node */
    double peak, vector_peak, single_peak;
    int64_t memory_bytes, host_memory, runs;
    double memory_bandwidth, sustained_bandwidth;
    int64_t driver_cores; /* of the host, for each accelerator */
    double link_bandwidth, link_latency_s;
    int64_t link_duplex, link_sharers;
    fc_instance instance;
    fc_fabric fabric;
    fc_device_messages messages;
    int nic_count;                     /* 0 where the rails are dealt out evenly */
    int64_t nics[FC_MAX_ACCELERATORS]; /* the rail of each GPU */
    const fc_kernel_table *kernel_table;
    fc_kernel_speed *kernels; /* by slot */
    fc_scheduler scheduler;
    fc_power power;
} fc_accelerator;

/* The coefficients of a workload's stages, as measured on so many ranks with so much data on each. */
typedef struct {
    const char *workload;
    int64_t ranks, least_bytes, most_bytes;
    const fc_config *coefficients; /* a number for each stage, by its name */
} fc_coupling;

typedef struct {
    const char *name;
    int module;
    int64_t count, cores, sockets, memory_bytes;
    double peak;             /* of a core */
    double memory_bandwidth; /* of a socket */
    double core_bandwidth;
    double link_bandwidth; /* of a rail */
    const fc_kernel_table *kernel_table;
    fc_kernel_speed *kernels; /* by slot, with all cores busy */
    double drift;             /* of a node's speed from run to run: the standard deviation over the mean */
    double alone_rate, alone_bandwidth; /* how many times faster one core is alone */
    fc_power power;                     /* without its accelerators */
    fc_accelerator accelerator;
    GArray *couplings; /* of fc_coupling, or NULL */
    fc_port port;
    fc_port inner_port; /* within a node */
    fc_wire inner_wire;
    double inner_bandwidth;  /* of all messages within a node together */
    double socket_bandwidth; /* of all those that leave one socket for others; 0 for no limit */
    double buffer_bandwidth; /* the same, of all those that one rank sends within its node */
    int64_t socket_order;    /* an fc_socket_order: the launcher's usual one */
} fc_node_type;

typedef struct {
    int type;
    int position;   /* among the nodes of its module, or the hosts of a whole network */
    GArray *speeds; /* of its kernels against its type's: NULL, one for the node, or one for each socket */
    double link_bandwidth;
} fc_node;

typedef struct fc_topology fc_topology;

/* The network of a module. A platform that names no modules is one. */
typedef struct {
    const char *name; /* NULL for that one */
    int node_count, first_link;
    const fc_topology *topology;
    void *shape;        /* the topology's own settings */
    const char *digest; /* of the file that describes it, or NULL */
    double bandwidth;   /* of a rail */
    int64_t rails;
    double hop_latency_s;
    double loaded_latency_s; /* where every core has a rank that loads the link; 0 for no more than L */
    int64_t probes;          /* 2 where a probe sees only what an earlier call of MPI has taken in */
    double both_ways;        /* what a node's link carries in both directions together, over its bandwidth */
    double rank_bandwidth;   /* what one rank sends and receives together; 0 if only the link limits it */
    fc_port port;
    fc_power power; /* of a switch */
    int64_t switches;
    fc_wire *wire;
    double spawn_s, spawn_rank_s; /* starting a group here: once, and for each of its ranks */
} fc_network;

enum { FC_BY_BLOCK, FC_CYCLIC, FC_BY_PAIR, FC_LEAST_BUSY };

/* Identical gateways between two modules. Each hangs on the switch or router of a node at either end. */
typedef struct {
    const char *name;
    int ends[2]; /* the modules `from` and `to` */
    int64_t count, routing;
    double bandwidth, latency_s;
    int *positions[2]; /* of those nodes; the second's rise */
    int first_link;
} fc_gateways;

/* Where reading a platform finds the kernels and the files that it names. */
typedef struct {
    const fc_kernel_table *kernels;
    int number;               /* identifies that table among those that share `files` */
    GHashTable *files;        /* of fc_config: all that have been read, each of which is read once */
    const GPtrArray *folders; /* that are searched for a name */
    GHashTable *xml_machines; /* SimGrid platforms, each of which is loaded once */
} fc_sources;

GHashTable *fc_xml_machines_new(void);

/* SimGrid's models of a network, under their own names, after flopcast's. The list ends with NULL. */
extern const char *const fc_network_models[];
enum { FC_HLOGGP };

struct fc_platform {
    char *name;
    const char *description;
    fc_sources sources;      /* it has a speed for each of their kernels */
    fc_config *figures;      /* every setting, the assumed ones too, with its origin */
    fc_overrides *overrides; /* the keys platform.PATH that were applied ... */
    const fc_config *file;   /* ... to these settings; NULL unless they came from a file */
    json_t *notes;           /* on measurements that are beyond a limit */
    int64_t network_model;
    fc_libraries libraries;
    int type_count;
    fc_node_type *types;
    int node_count;
    fc_node *nodes; /* type by type, in the file's order */
    int module_count, gateways_count, link_count;
    fc_network modules[FC_MAX_MODULES];
    fc_gateways *gateways;
    const fc_gateways
        *towards[FC_MAX_MODULES][FC_MAX_MODULES]; /* the first to cross, from a module to another */
    GPtrArray *wires;                             /* of fc_wire: the modules' own, and those of pairs */
    const fc_wire **matrix; /* by the types of sender and receiver; NULL where it follows from their way */
    GHashTable *node_wires; /* exceptions, by pair of nodes */
};

/* Checks a platform's settings, and takes them over. */
fc_platform *fc_platform_new(const char *name, fc_config *settings, const fc_sources *sources,
                             GError **error);

/* Loads the platform that a scalar names, and applies those overrides that are a platform's. They may be
 * NULL. */
fc_platform *fc_platform_named(const fc_config *name, const fc_overrides *overrides,
                               const fc_sources *sources, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_platform, fc_platform_free)

/* The group of a platform's settings that holds a module's network. */
fc_config *fc_module_group(const fc_config *figures, int module);

/* The number of the node type that `name` holds, or -1 with an error. */
int fc_platform_type(const fc_platform *platform, const fc_config *name, GError **error);

static inline const fc_node_type *fc_type_of(const fc_platform *platform, int node) {
    return &platform->types[platform->nodes[node].type];
}

static inline const fc_network *fc_network_of(const fc_platform *platform, int node) {
    return &platform->modules[fc_type_of(platform, node)->module];
}

/* Of a socket's cores, against the node type's. */
static inline double fc_speed_of(const fc_platform *platform, int node, int socket) {
    const GArray *speeds = platform->nodes[node].speeds;
    return speeds ? g_array_index(speeds, double, (guint)socket % speeds->len) : 1;
}

/* One end of a message: a node's memory, or with a number from 0 that of one of its accelerators. */
typedef struct {
    int node, accelerator;
} fc_end;

/* The bandwidth of the narrowest link on a fabric's route between two accelerators; 0 if there is no route.
 */
double fc_fabric_bandwidth(const fc_accelerator *accelerator, int from, int to);

/* The rail that an accelerator sends and receives on. One that has several picks by `choice`, which is not
 * negative. */
int fc_rail_of(const fc_platform *platform, fc_end end, int choice);

/* NULL if no type has an accelerator. */
const fc_node_type *fc_first_accelerated(const fc_platform *platform);

/* Whether any kernel's time varies from call to call. */
bool fc_states_variation(const fc_platform *platform);

double fc_slowest_socket(const fc_platform *platform, int node);

/* Whether an entry of `pairs` names nodes, and not types. */
bool fc_pair_is_of_nodes(const fc_config *pair);

const fc_port *fc_port_of(const fc_platform *platform, int node, bool within_node);
/* NULL between modules, unless the pair has figures of its own. */
const fc_wire *fc_wire_between(const fc_platform *platform, int from, int to);

/* Its totals, its node types and every figure with its origin: a PLATFORM of docs/output.md. */
json_t *fc_platform_overview(const fc_platform *platform);
