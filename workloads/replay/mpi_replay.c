/* Replaying an MPI trace: each rank reads its own actions as it goes. */
#include "flopcast/kernels.h"
#include "flopcast/tuning.h"
#include "trace/mpi/script.h"
#include "workloads/workloads.h"

enum { IN_COMPUTE, IN_MESSAGES, IN_COLLECTIVE, IN_OTHER };

typedef struct {
    const char *region;
    double speedup;
    const fc_trace *trace;
    bool *faster; /* for each path */
    char *refusal;
} settings;

static const fc_setting table[] = {
    FC_TRACE_SETTINGS,
    {"region", FC_TEXT, offsetof(settings, region), FC_OPTIONAL, 0, 0,
     "the region to speed up, as 'flopcast check TRACE' names it; by default all computation", NULL},
    {"speedup", FC_NUMBER, offsetof(settings, speedup), "1", 1e-6, 1e6,
     "how many times faster that region computes", NULL},
    {0},
};

static void forget(void *given) {
    settings *chosen = given;
    g_clear_pointer(&chosen->faster, g_free);
    g_clear_pointer(&chosen->refusal, g_free);
}

static char *refuse_region(const fc_mpi_script *script, const char *region) {
    g_autoptr(json_t) regions = fc_script_regions(script);
    if (json_object_get(regions, region))
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (void *at = json_object_iter(regions); at; at = json_object_iter_next(regions, at))
        g_ptr_array_add(names, (void *)json_object_iter_key(at));
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = names->len > 1 ? fc_suggest(region, (const char *const *)names->pdata)
                                           : g_strdup("the trace has no regions");
    return g_strdup_printf("region: the trace has no computation in '%.60s'; %.400s", region, hint);
}

static fc_demand plan(void *given, fc_room room) {
    settings *chosen = given;
    forget(chosen);
    chosen->trace = room.trace;
    if (!chosen->trace)
        return (fc_demand){.ranks = 1, .refusal = "no trace is given; see flopcast replay --help"};
    const fc_mpi_script *script = chosen->trace->content;
    chosen->faster = g_new(bool, script->paths->len);
    chosen->faster[0] = !chosen->region;
    for (int path = 1; path < (int)script->paths->len; path++)
        chosen->faster[path] = chosen->faster[fc_path_at(script, path)->parent] ||
                               fc_path_at(script, path)->name == chosen->region;
    if (chosen->region)
        chosen->refusal = refuse_region(script, chosen->region);
    if (script->approximated && !chosen->refusal)
        chosen->refusal = g_strdup("this archive comes from a simulation that left out steps or messages; "
                                   "write it again with --exact");
    return (fc_demand){
        .ranks = script->rank_count, .repetitions = 1, .events = script->events, .refusal = chosen->refusal};
}

static double memory(const void *given, int world_rank) {
    return 0;
}

typedef struct {
    fc_rank *rank;
    const settings *settings;
    fc_comm *comms;
    fc_request **requests;
    guint *gathered; /* on each communicator: the collectives with own pieces so far */
    int64_t *starts; /* of the pieces that the trace lists; made when the first comes */
    bool has_pieces;
    fc_lane_reader actions;
} state;

static void *prepare(fc_rank *rank, const void *given) {
    const fc_mpi_script *script = ((const settings *)given)->trace->content;
    const fc_comm *world = fc_world(rank);
    const fc_script_rank *own = &script->ranks[world->me];
    state *self = fc_alloc(rank, sizeof *self);
    self->rank = rank;
    self->settings = given;
    self->comms = fc_alloc(rank, sizeof(fc_comm) * ((size_t)script->split_count + 1));
    self->gathered = fc_alloc(rank, sizeof(guint) * ((size_t)script->split_count + 1));
    self->requests = fc_alloc(rank, sizeof(fc_request *) * (size_t)own->slots);
    self->comms[0] = *world;
    for (guint split = 1; split <= (guint)script->split_count; split++) {
        fc_membership place = split < own->memberships->len
                                  ? g_array_index(own->memberships, fc_membership, split)
                                  : (fc_membership){0};
        self->comms[split] = fc_comm_split(world, place.colour, place.key);
    }
    fc_lane_open(&self->actions, script->actions, world->me);
    return self;
}

/* A program's tag that happens to be the collectives' gets one that no program has. */
static int tag_of(const fc_action *action) {
    return fc_is_collective_tag(action->tag) ? -action->tag : action->tag;
}

static void start_message(const state *self, const fc_action *action) {
    const fc_comm *comm = &self->comms[action->comm];
    int tag = tag_of(action);
    fc_request *request = action->kind == FC_DO_RECEIVE
                              ? fc_irecv(comm, action->peer, tag, fc_control(NULL), FC_ANY_BYTES)
                              : (action->synchronous ? fc_issend : fc_isend)(comm, action->peer, tag,
                                                                             fc_control(NULL), action->bytes);
    if (action->slot == FC_WAITS_AT_ONCE)
        fc_wait(self->rank, request);
    else if (action->slot != FC_NEVER_WAITS)
        self->requests[action->slot] = request;
}

static const int64_t *starts_of(const state *self, const fc_action *action) {
    const fc_mpi_script *script = self->settings->trace->content;
    int colour = fc_membership_of(script, self->comms[0].me, action->comm)->colour;
    GBytes *gathered = fc_has_own_piece(action->operation)
                           ? fc_comm_of_colour(script, colour)->starts->pdata[self->gathered[action->comm]++]
                           : NULL;
    return self->has_pieces ? self->starts : gathered ? g_bytes_get_data(gathered, NULL) : NULL;
}

/* A time-independent trace states a reduction's flops itself. An empty stretch of computing keeps two
 * collectives apart on a timeline. */
static void take_part(state *self, const fc_action *action) {
    static const fc_collective_operation operations[] = {[FC_OP_BARRIER] = FC_COLLECTIVE_BARRIER,
                                                         [FC_OP_BCAST] = FC_COLLECTIVE_BCAST,
                                                         [FC_OP_REDUCE] = FC_COLLECTIVE_REDUCE,
                                                         [FC_OP_ALLREDUCE] = FC_COLLECTIVE_ALLREDUCE,
                                                         [FC_OP_ALLGATHER] = FC_COLLECTIVE_ALLGATHER,
                                                         [FC_OP_ALLTOALL] = FC_COLLECTIVE_ALLTOALL,
                                                         [FC_OP_SCAN] = FC_COLLECTIVE_SCAN,
                                                         [FC_OP_GATHER] = FC_COLLECTIVE_GATHER,
                                                         [FC_OP_SCATTER] = FC_COLLECTIVE_SCATTER,
                                                         [FC_OP_GATHERV] = FC_COLLECTIVE_GATHER,
                                                         [FC_OP_ALLTOALLV] = FC_COLLECTIVE_ALLTOALL,
                                                         [FC_OP_SCATTERV] = FC_COLLECTIVE_SCATTER,
                                                         [FC_OP_ALLGATHERV] = FC_COLLECTIVE_ALLGATHER,
                                                         [FC_OP_REDUCE_SCATTER] =
                                                             FC_COLLECTIVE_REDUCE_SCATTER};
    if (fc_activity(self->rank, IN_COMPUTE) == IN_COLLECTIVE)
        fc_spend(self->rank, 0);
    fc_activity(self->rank, IN_COLLECTIVE);
    fc_collective_call call = {operations[action->operation],
                               fc_has_root(action->operation) ? action->peer : 0,
                               .bytes = action->bytes,
                               {self->settings->trace->in_flops ? &fc_timed : &fc_combine},
                               true,
                               action->operation >= FC_OP_GATHERV,
                               starts_of(self, action)};
    call.starts = call.uneven ? call.starts : NULL;
    fc_collect(&self->comms[action->comm], &call);
    self->has_pieces = false;
}

static void act(state *self, const fc_action *action) {
    switch ((fc_action_kind)action->kind) {
    case FC_DO_NOTHING:
        break;
    case FC_DO_COMPUTE:
        fc_activity(self->rank, IN_COMPUTE);
        fc_spend(self->rank,
                 action->amount / (self->settings->faster[action->path] ? self->settings->speedup : 1));
        break;
    case FC_DO_PAUSE:
        fc_activity(self->rank, IN_OTHER);
        fc_pause(self->rank, action->amount);
        break;
    case FC_DO_SEND:
    case FC_DO_RECEIVE:
        fc_activity(self->rank, IN_MESSAGES);
        start_message(self, action);
        break;
    case FC_DO_PROBE:
        fc_activity(self->rank, IN_MESSAGES);
        fc_wait_for_message(&self->comms[action->comm], action->peer, tag_of(action));
        break;
    case FC_DO_WAIT:
        fc_activity(self->rank, IN_MESSAGES);
        fc_wait(self->rank, g_steal_pointer(&self->requests[action->slot]));
        break;
    case FC_DO_PIECE:
        if (!self->starts)
            self->starts = fc_alloc(self->rank, sizeof(int64_t) * ((size_t)self->comms[0].size + 1));
        self->starts[action->peer + 1] = self->starts[action->peer] + action->bytes;
        self->has_pieces = true;
        break;
    case FC_DO_COLLECTIVE:
        take_part(self, action);
        break;
    }
}

static void run(void *prepared) {
    state *self = prepared;
    const fc_mpi_script *script = self->settings->trace->content;
    fc_activity(self->rank, IN_OTHER);
    fc_pause(self->rank, script->ranks[self->comms[0].me].start_s);
    for (const fc_action *action = NULL; (action = fc_lane_next(&self->actions));)
        act(self, action);
}

const fc_workload fc_mpi_replay = {
    .name = "replay",
    .summary = "an MPI trace in OTF2 or SimGrid's format; see flopcast replay",
    .settings = table,
    .settings_bytes = sizeof(settings),
    .activities = (const char *const[]){"compute", "point-to-point", "collective", "other", NULL},
    .input = &(const fc_input){.replays = FC_MPI_TRACE},
    .search = &(const fc_search){FC_KEYS("region", "speedup"), .ignores_seed = true},
    .plan = plan,
    .forget = forget,
    .memory = memory,
    .prepare = prepare,
    .run = run};
