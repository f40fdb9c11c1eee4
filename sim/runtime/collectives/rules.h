/* Which algorithm a library runs for a call. docs/collectives.md has the format of a rule set. */
#pragma once

#include "base/settings.h"
#include "runtime/collectives/schedule.h"

/* An operation's algorithms. The list ends with NULL. */
const fc_algorithm *const *fc_algorithms_of(fc_collective_operation operation);

/* NULL if the operation has none of that name. */
const fc_algorithm *fc_algorithm_named(fc_collective_operation operation, const char *name);

/* Its place in that list. */
int fc_algorithm_number(fc_collective_operation operation, const fc_algorithm *algorithm);

/* Whether it can give the right result for the schedule's call. */
bool fc_algorithm_works(const fc_algorithm *algorithm, const fc_schedule *schedule);

enum { FC_MOST_CHOICES = 32 };
enum { FC_EITHER, FC_NO, FC_YES };
enum { FC_ANY_FABRIC, FC_MESH_FABRIC, FC_REDUCING_FABRIC };
enum { FC_BY_BYTES, FC_BY_TOTAL, FC_BY_SHARE };

typedef struct {
    int64_t ranks_below, nodes_below; /* 0 for any number */
    int64_t power_of_two, shared_nodes, fabric;
    int64_t measure; /* of the sizes below */
    int count;
    struct {
        int64_t from_bytes;
        const fc_algorithm *algorithm; /* NULL leaves those sizes to the next rule */
    } choices[FC_MOST_CHOICES];
} fc_rule;

typedef struct fc_rules {
    const char *name; /* interned */
    uint64_t hash;    /* of all that follows */
    bool fused;       /* on GPUs, a call is one kernel that has a channel for each NIC */
    GArray *rules[FC_COLLECTIVE_OPERATIONS]; /* of fc_rule, in the order in which they are tried */
} fc_rules;

/* All that a job's collectives go by. */
typedef struct fc_libraries {
    fc_rules *on_hosts, *on_gpus;
    bool real; /* a native run calls its MPI's own collectives */
    double overhead_s, pack_s, alltoall_efficiency;
    int64_t fabric;           /* of the GPUs */
    double switch_efficiency; /* at which it reduces; 0 if it cannot */
} fc_libraries;

/* With no rules yet. */
extern const fc_libraries fc_usual_libraries;
#define FC_USUAL_LIBRARY "openmpi"
#define FC_USUAL_GPU_LIBRARY "nccl"

/* Loads the rule set that a scalar names. `files` keeps each file that has been read, and `folders` are
 * searched too. Both may be NULL. */
fc_rules *fc_rules_load(const fc_config *name, GHashTable *files, const GPtrArray *folders, GError **error);

/* Puts the rules that a group has under the operations' names before the others. */
bool fc_rules_prepend(fc_rules *rules, const fc_config *group, GError **error);

/* The keys of such a group. */
extern const fc_setting fc_operation_settings[];

void fc_rules_free(fc_rules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_rules, fc_rules_free)

/* The algorithm for one team of a schedule. */
const fc_algorithm *fc_rules_choose(const fc_schedule *schedule, fc_collective_operation operation,
                                    fc_scope scope);
