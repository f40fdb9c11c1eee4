/* Several jobs on one machine, each alternating between its Cluster nodes and an offload to Booster nodes.
 * The Cluster is a platform's first module, and the Booster its last. */
#include "flopcast/kernels.h"
#include "flopcast/tuning.h"
#include "workloads/workloads.h"

#include <glib.h>
#include <math.h>

enum { STATIC, DYNAMIC, FIXED };
enum { IN_QUEUE, IN_CLUSTER, IN_OFFLOAD, IN_BOOSTER };
enum { CLUSTER, BOOSTER, MOST_JOBS = 10000, EVENTS_AN_OFFLOAD = 12 };

typedef struct {
    const char *where, *name;
    int64_t copies, nodes[2], offloads, bytes, first;
    double at_s, time_s[2], flops[2];
} listed_job;

#define JOB(field) offsetof(listed_job, field)
static const fc_setting job_table[] = {
    {"name", FC_TEXT, JOB(name), "job", 0, 0, "the job's name in the result", NULL},
    {"copies", FC_COUNT, JOB(copies), "1", 1, MOST_JOBS, "how many identical jobs this entry stands for",
     NULL},
    {"at", FC_SECONDS, JOB(at_s), "0 s", 0, 1e9, "the time at which the job is submitted", NULL},
    {"cluster_nodes", FC_COUNT, JOB(nodes[CLUSTER]), "1", 1, 1e6,
     "the Cluster nodes that the job holds throughout", NULL},
    {"booster_nodes", FC_COUNT, JOB(nodes[BOOSTER]), "1", 0, 1e6,
     "the Booster nodes that the job offloads to", NULL},
    {"offloads", FC_COUNT, JOB(offloads), "1", 1, 1e5,
     "the number of offloads, each paired with a phase on the Cluster", NULL},
    {"first", FC_CHOICE, JOB(first), "cluster", 0, 0, "the phase that the job begins with",
     (const char *const[]){"cluster", "booster", NULL}},
    {"cluster_time", FC_SECONDS, JOB(time_s[CLUSTER]), "0 s", 0, 1e7, "the fixed time of one Cluster phase",
     NULL},
    {"booster_time", FC_SECONDS, JOB(time_s[BOOSTER]), "0 s", 0, 1e7, "the fixed time of one offload", NULL},
    {"cluster_flops", FC_NUMBER, JOB(flops[CLUSTER]), "0", 0, 1e21,
     "the flops of one Cluster phase, in addition to cluster_time", NULL},
    {"booster_flops", FC_NUMBER, JOB(flops[BOOSTER]), "0", 0, 1e21,
     "the flops of one offload, in addition to booster_time", NULL},
    {"bytes", FC_BYTES, JOB(bytes), "0", 0, 0x1p50, "the data that an offload moves in each direction", NULL},
    {0},
};

/* Job j of all has the parts j and `count` + j. */
typedef struct {
    fc_records listed;
    int64_t assignment;
    double bus_bandwidth;
    int count;
    const listed_job **jobs;
    fc_part *parts;
    GStringChunk *names;
} settings;

static const fc_setting table[] = {
    {"jobs", FC_RECORDS, offsetof(settings, listed), FC_OPTIONAL, 1, 0,
     "the list of jobs, given in a job file", NULL, job_table, sizeof(listed_job)},
    {"assignment", FC_CHOICE, offsetof(settings, assignment), "dynamic", 0, 0,
     "whether Booster nodes are held for a whole job, taken for each offload, or attached to Cluster nodes",
     (const char *const[]){"static", "dynamic", "fixed", NULL}},
    {"bus", FC_BANDWIDTH, offsetof(settings, bus_bandwidth), "6 GB/s", 1e3, 1e18,
     "with assignment=fixed, the bandwidth from a Cluster node to each of its accelerators", NULL},
    {0},
};

typedef struct {
    const settings *settings;
    const listed_job *job;
    int number;
    fc_comm own;
    fc_data share;
} state;

static void forget(void *given) {
    settings *chosen = given;
    g_clear_pointer(&chosen->jobs, g_free);
    g_clear_pointer(&chosen->parts, g_free);
    g_clear_pointer(&chosen->names, g_string_chunk_free);
}

/* With fixed assignment, a job takes enough Cluster nodes for its accelerators, and holds all that are in
 * them. */
static void add_job(settings *chosen, const fc_room *room, const listed_job *job, int number, int64_t copy) {
    g_autofree char *name =
        job->copies > 1 ? g_strdup_printf("%s %d", job->name, (int)copy + 1) : g_strdup(job->name);
    fc_part *cluster = &chosen->parts[number];
    fc_part *booster = &chosen->parts[chosen->count + number];
    int last = MAX(room->module_count - 1, 0);
    chosen->jobs[number] = job;
    *cluster =
        (fc_part){g_string_chunk_insert(chosen->names, name), job->where, NULL, 0, job->nodes[CLUSTER]};
    *booster = (fc_part){cluster->name, job->where, NULL, last, job->nodes[BOOSTER], .spawned = true};
    int64_t hosts = room->modules[0].nodes;
    int64_t accelerators = room->modules[last].nodes;
    if (chosen->assignment == FIXED && hosts > 0 && booster->ranks <= accelerators) {
        int64_t held =
            MAX(cluster->ranks, (booster->ranks * hosts + accelerators - 1) / MAX(accelerators, 1));
        cluster->spare_nodes = held - cluster->ranks;
        booster->spare_nodes = MIN(held, hosts) * accelerators / hosts - booster->ranks;
    }
    fc_room whole = *room; /* the jobs take turns, so each may have all of it */
    fc_part_accelerate(booster, &whole);
    fc_part_accelerate(cluster, &whole);
}

static fc_demand plan(void *given, fc_room room) {
    settings *chosen = given;
    const listed_job *listed = chosen->listed.items;
    forget(chosen);
    int64_t count = 0;
    for (int64_t i = 0; i < chosen->listed.count; i++)
        count += listed[i].copies;
    if (count == 0 || count > MOST_JOBS || room.module_count == 1)
        return (fc_demand){
            .refusal =
                count == 0 ? "this workload needs a job file with 'jobs'; see the shipped job booster-pool "
                             "for an example"
                : count > MOST_JOBS
                    ? "more than the limit of 10,000 jobs"
                    : "a mix needs a platform with a Cluster and a Booster as its modules, such as deep"};
    chosen->count = (int)count;
    chosen->jobs = g_new(const listed_job *, (size_t)count);
    chosen->parts = g_new(fc_part, 2 * (size_t)count);
    chosen->names = g_string_chunk_new(1024);
    int number = 0;
    for (int64_t i = 0; i < chosen->listed.count; i++)
        for (int64_t copy = 0; copy < listed[i].copies; copy++)
            add_job(chosen, &room, &listed[i], number++, copy);
    fc_demand demand = {.repetitions = 1, .parts = chosen->parts, .part_count = 2 * number};
    for (int part = 0; part < demand.part_count; part++)
        demand.effort.events += EVENTS_AN_OFFLOAD * (double)chosen->jobs[part % number]->offloads *
                                (double)chosen->parts[part].ranks;
    return demand;
}

/* Its ranks have no fixed nodes whose memory could be checked. */
static double memory(const void *given, int world_rank) {
    return 0;
}

static void *prepare(fc_rank *rank, const void *given) {
    const settings *chosen = given;
    const fc_comm *world = fc_world(rank);
    int number = fc_part_of(rank) % chosen->count;
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){chosen, chosen->jobs[number], number,
                    fc_parents(rank) ? *world : fc_comm_split(world, number, world->me)};
    self->share = fc_bulk(rank, self->job->bytes / self->own.size + 1);
    return self;
}

static void compute(const state *self, int side) {
    fc_rank *rank = self->own.rank;
    fc_activity(rank, side == CLUSTER ? IN_CLUSTER : IN_BOOSTER);
    if (self->job->flops[side] > 0)
        fc_compute(rank, &(fc_call){&fc_parallel_work,
                                    llround(self->job->flops[side] / self->own.size / FC_WORK_UNIT)});
    if (self->job->time_s[side] > 0)
        fc_spend(rank, self->job->time_s[side]);
}

/* A bus is private, so the receiver just pays for it, and the network carries only the signal. */
static void move(const state *self, const fc_comm *other_side, bool sending) {
    bool by_bus = self->settings->assignment == FIXED;
    fc_activity(self->own.rank, IN_OFFLOAD);
    fc_shares_move(&(fc_shares){other_side, self->own.size, 0, by_bus ? 0 : self->job->bytes, 1, self->share},
                   sending);
    if (by_bus && !sending)
        fc_pause(self->own.rank, (double)self->job->bytes / (double)self->job->nodes[BOOSTER] /
                                     self->settings->bus_bandwidth);
}

static void offload(const state *self, fc_comm *children, bool first, bool last) {
    bool pooled = self->settings->assignment == DYNAMIC;
    if (self->job->nodes[BOOSTER] == 0)
        return;
    fc_activity(self->own.rank, IN_QUEUE);
    if (first || pooled)
        *children = fc_spawn(&self->own, self->settings->count + self->number);
    move(self, children, true);
    move(self, children, false);
    if (last || pooled)
        fc_release(&self->own, children);
}

static void run(void *prepared) {
    const state *self = prepared;
    const listed_job *job = self->job;
    const fc_comm *parents = fc_parents(self->own.rank);
    bool pooled = self->settings->assignment == DYNAMIC;
    for (int64_t turn = 0; parents && turn < (pooled ? 1 : job->offloads); turn++) {
        move(self, parents, false);
        compute(self, BOOSTER);
        move(self, parents, true);
    }
    if (parents)
        return;
    const int parts[] = {self->number, self->settings->count + self->number};
    fc_comm children = {0};
    fc_activity(self->own.rank, IN_QUEUE);
    fc_pause(self->own.rank, job->at_s);
    fc_reserve(&self->own, parts, pooled ? 1 : 2);
    for (int64_t phase = 0; phase < 2 * job->offloads; phase++) {
        if ((phase + job->first) % 2 == CLUSTER)
            compute(self, CLUSTER);
        else
            offload(self, &children, phase < 2, phase / 2 == job->offloads - 1);
    }
    fc_give_back(&self->own, parts, pooled ? 1 : 2);
}

const fc_workload fc_mix = {.name = "mix",
                            .summary = "several jobs that share a Cluster and its Booster",
                            .settings = table,
                            .settings_bytes = sizeof(settings),
                            .activities =
                                (const char *const[]){"queue", "cluster", "offload", "booster", NULL},
                            .placement = FC_IN_POOL,
                            .search = &(const fc_search){FC_KEYS("bus"), .ignores_seed = true},
                            .plan = plan,
                            .forget = forget,
                            .memory = memory,
                            .tuning = (const char *const[]){"assignment=static,dynamic,fixed", NULL},
                            .prepare = prepare,
                            .run = run};
