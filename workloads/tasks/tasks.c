/* Running a job file's task graph. Each write stamps its datum with a version, and a real run checks that
 * every task reads the version that the order of the list would give it. */
#include "workloads/tasks/tasks.h"

#include "flopcast/helpers.h"
#include "flopcast/kernels.h"
#include "flopcast/tuning.h"

#include <math.h>

enum { IN_TASKS, IN_DATA, IN_SPAWN };
enum { EXCHANGE_TAG = FC_TAGS - 1, VERDICT_TAG = FC_TAGS - 2 };

static const char *const truths[] = {"false", "true", NULL};

static const fc_setting group_table[] = {
    {"name", FC_TEXT, offsetof(fc_listed_group, name), FC_REQUIRED, 0, 0,
     "the name by which tasks refer to the group", NULL},
    {"module", FC_TEXT, offsetof(fc_listed_group, module), FC_OPTIONAL, 0, 0,
     "the module that the group's nodes are in; by default the module with the group's name", NULL},
    {"nodes", FC_COUNT, offsetof(fc_listed_group, nodes), "1", 1, 1e6,
     "the number of nodes, with one rank on each, or on each of their accelerators", NULL},
    {0},
};

static const fc_setting datum_table[] = {
    {"name", FC_TEXT, offsetof(fc_listed_datum, name), FC_REQUIRED, 0, 0,
     "the name by which tasks refer to the data item", NULL},
    {"bytes", FC_BYTES, offsetof(fc_listed_datum, bytes), FC_REQUIRED, 0, 0x1p50,
     "the item's size, as in bytes = \"1 GB\"", NULL},
    {"initial", FC_CHOICE, offsetof(fc_listed_datum, initial), "false", 0, 0,
     "whether a task may read the item before any task has written it", truths},
    {"returned", FC_CHOICE, offsetof(fc_listed_datum, returned), "true", 0, 0,
     "whether the item must end up on the first group", truths},
    {0},
};

#define TASK(field) offsetof(fc_listed_task, field)
static const fc_setting task_table[] = {
    {"name", FC_TEXT, TASK(name), FC_REQUIRED, 0, 0, "the name by which other tasks refer to the task", NULL},
    {"on", FC_TEXT, TASK(on), FC_OPTIONAL, 0, 0, "the group that runs the task; by default the first", NULL},
    {"runs_on", FC_CHOICE, TASK(runs_on), "any", 0, 0,
     "what can run the task's parallel work; any takes accelerators if the group has them",
     (const char *const[]){"any", "cpu", "accelerator", NULL}},
    {"in", FC_NAMES, TASK(uses[0]), FC_OPTIONAL, 0, 0, "the data that the task reads", NULL},
    {"out", FC_NAMES, TASK(uses[1]), FC_OPTIONAL, 0, 0, "the data that the task writes", NULL},
    {"inout", FC_NAMES, TASK(uses[2]), FC_OPTIONAL, 0, 0, "the data that the task reads and writes", NULL},
    {"after", FC_NAMES, TASK(after), FC_OPTIONAL, 0, 0, "other tasks that the task must wait for", NULL},
    {"flops", FC_NUMBER, TASK(flops), "0", 0, 1e21,
     "parallel work, shared by all the group's cores or accelerators", NULL},
    {"serial_flops", FC_NUMBER, TASK(serial_flops), "0", 0, 1e21, "serial work, done by one core", NULL},
    {"time", FC_SECONDS, TASK(time_s), "0 s", 0, 1e6,
     "a fixed time that the task takes in addition, on any group", NULL},
    {"reductions", FC_COUNT, TASK(reductions), "0", 0, 1e6,
     "how many times the task reduces a single number over its group", NULL},
    {"exchange", FC_BYTES, TASK(exchange_bytes), "0", 0, 0x1p40,
     "the bytes that each rank of the group sends to the next rank", NULL},
    {0},
};

#define AT(field) offsetof(fc_tasks_settings, field)
static const fc_setting table[] = {
    {"groups", FC_RECORDS, AT(groups), FC_OPTIONAL, 1, 0,
     "the list of node groups, given in a job file; the first spawns the others", NULL, group_table,
     sizeof(fc_listed_group)},
    {"data", FC_RECORDS, AT(data), FC_OPTIONAL, 0, 0, "the list of data items, given in a job file", NULL,
     datum_table, sizeof(fc_listed_datum)},
    {"tasks", FC_RECORDS, AT(tasks), FC_OPTIONAL, 1, 0, "the list of tasks, given in a job file", NULL,
     task_table, sizeof(fc_listed_task)},
    {"repeat", FC_COUNT, AT(repeat), "1", 1, 1e5, "how many times to run the whole list of tasks", NULL},
    {0},
};

typedef struct {
    fc_rank *rank;
    const fc_task_list *list;
    fc_graph_run *graph;
    fc_data halo[2];
    double stale; /* values that were not of the version due */
} state;

static void forget(void *given) {
    fc_tasks_settings *chosen = given;
    fc_task_list_free(g_steal_pointer(&chosen->list));
}

static fc_demand plan(void *given, fc_room room) {
    fc_tasks_settings *chosen = given;
    forget(chosen);
    const fc_task_list *list = chosen->list = fc_task_list_new(chosen, &room);
    fc_demand demand = {.repetitions = 1,
                        .parts = list->parts,
                        .part_count = list->plan ? (int)chosen->groups.count : 0,
                        .refusal = list->refusal,
                        .refused_at = list->refused_at};
    for (guint i = 0; list->plan && i < list->tasks->len; i++) {
        const fc_listed_task *task = list->listed->pdata[i];
        double ranks = (double)list->parts[g_array_index(list->tasks, fc_graph_task, i).part].ranks;
        demand.uses_cores |= task->runs_on == FC_RUNS_ON_CPU;
        demand.events += (double)chosen->repeat * ranks * (4 + (double)task->reductions * (1 + log2(ranks)));
    }
    return demand;
}

static int64_t halo_bytes(const fc_task_list *list, int part) {
    int64_t most = 0;
    for (guint i = 0; i < list->tasks->len; i++)
        if (g_array_index(list->tasks, fc_graph_task, i).part == part)
            most = MAX(most, ((const fc_listed_task *)list->listed->pdata[i])->exchange_bytes);
    return most;
}

static double memory(const void *given, int world_rank) {
    const fc_task_list *list = ((const fc_tasks_settings *)given)->list;
    int part = 0;
    for (int64_t end = list->parts[0].ranks; end <= world_rank; end += list->parts[part].ranks)
        part++;
    double bytes = 0;
    for (int datum = 0; datum < (int)list->data->len; datum++)
        bytes += fc_graph_keeps(list->plan, part, datum)
                     ? (double)fc_doubles(g_array_index(list->data, fc_datum, datum).doubles)
                     : 0;
    return bytes / (double)list->parts[part].ranks + 2 * (double)halo_bytes(list, part);
}

static void *prepare(fc_rank *rank, const void *given) {
    const fc_task_list *list = ((const fc_tasks_settings *)given)->list;
    int64_t bytes = halo_bytes(list, fc_part_of(rank));
    state *self = fc_alloc(rank, sizeof *self);
    *self =
        (state){rank, list, fc_graph_prepare(rank, list->plan), {fc_bulk(rank, bytes), fc_bulk(rank, bytes)}};
    return self;
}

static void stamp(state *self, const fc_access *access, int64_t pass, fc_data share) {
    const fc_task_list *list = self->list;
    const fc_comm *world = fc_world(self->rank);
    int64_t doubles = g_array_index(list->data, fc_datum, access->datum).doubles;
    int64_t first = fc_share_start(doubles, world->me, world->size);
    int64_t version =
        pass * list->writes[access->datum] +
        g_array_index(list->versions, int64_t, access - &g_array_index(list->accesses, fc_access, 0));
    fc_compute(self->rank, &(fc_call){&fc_stamp, fc_share_length(doubles, world->me, world->size), .a = share,
                                      .c = fc_control(&self->stale),
                                      .option = {first, access->mode & FC_READS ? version : -1,
                                                 version + (access->mode & FC_WRITES ? 1 : 0)}});
}

static void work(fc_rank *rank, const fc_kernel *kernel, double flops, fc_watch *watch) {
    fc_call call = {kernel, llround(flops / FC_WORK_UNIT)};
    if (call.m > 0 && watch)
        fc_offload_watching(rank, &call, watch);
    else if (call.m > 0)
        fc_compute(rank, &call);
}

static void communicate(const state *self, const fc_listed_task *task) {
    const fc_comm *world = fc_world(self->rank);
    if (task->exchange_bytes > 0 && world->size > 1) {
        fc_request *incoming = fc_irecv(world, (world->me + world->size - 1) % world->size, EXCHANGE_TAG,
                                        self->halo[0], task->exchange_bytes);
        fc_send(world, (world->me + 1) % world->size, EXCHANGE_TAG, self->halo[1], task->exchange_bytes);
        fc_wait(self->rank, incoming);
    }
    for (int64_t turn = 0; turn < task->reductions; turn++) {
        if (fc_series_begin(self->rank, turn, task->reductions))
            fc_total(world, 0);
        fc_series_end(self->rank);
    }
}

/* Of this rank's shares of the data that a task uses in that way. */
static int64_t bytes_used(const state *self, const fc_graph_task *task, unsigned mode) {
    const fc_comm *world = fc_world(self->rank);
    int64_t doubles = 0;
    for (const fc_access *access = task->accesses; access < task->accesses + task->access_count; access++)
        if (access->mode & mode)
            doubles += fc_share_length(g_array_index(self->list->data, fc_datum, access->datum).doubles,
                                       world->me, world->size);
    return fc_doubles(doubles);
}

/* Serial work is always a core's. On an accelerator rank, a task for the cores also moves its data over the
 * host link. */
static void compute(const state *self, const fc_graph_task *graph_task, const fc_listed_task *task,
                    fc_watch *watch) {
    const fc_comm *world = fc_world(self->rank);
    bool on_cores = task->runs_on == FC_RUNS_ON_CPU;
    bool serial = task->serial_flops > 0;
    if (on_cores || serial)
        fc_fetch_to_host(self->rank, on_cores ? bytes_used(self, graph_task, FC_READS) : 0);
    work(self->rank, &fc_serial_work, world->me == 0 ? task->serial_flops : 0, watch);
    if (serial)
        fc_bcast(world, 0, fc_control(NULL), 0);
    if (serial && !on_cores)
        fc_return_to_accelerator(self->rank, 0);
    work(self->rank, &fc_parallel_work, task->flops / world->size, watch);
    if (on_cores)
        fc_return_to_accelerator(self->rank, bytes_used(self, graph_task, FC_WRITES));
}

static void run_task(fc_rank *rank, int number, int64_t pass, const fc_data *shares, fc_watch *watch,
                     void *context) {
    state *self = context;
    const fc_graph_task *graph_task = &g_array_index(self->list->tasks, fc_graph_task, number);
    const fc_listed_task *task = self->list->listed->pdata[number];
    fc_activity(rank, IN_TASKS);
    compute(self, graph_task, task, watch);
    if (task->time_s > 0)
        fc_spend(rank, task->time_s);
    communicate(self, task);
    for (const fc_access *access = graph_task->accesses;
         access < graph_task->accesses + graph_task->access_count; access++)
        stamp(self, access, pass, shares[access->datum]);
    fc_activity(rank, IN_DATA);
}

static void report(const fc_comm *other_side, void *context) {
    state *self = context;
    double stale = 0;
    if (fc_parents(self->rank))
        self->stale = fc_total(fc_world(self->rank), self->stale);
    if (other_side->me == 0 && fc_parents(self->rank))
        fc_send(other_side, 0, VERDICT_TAG, fc_control(&self->stale), sizeof stale);
    else if (other_side->me == 0)
        fc_recv(other_side, 0, VERDICT_TAG, fc_control(&stale), sizeof stale);
    self->stale += stale;
}

static void run(void *prepared) {
    state *self = prepared;
    fc_activity(self->rank, IN_DATA);
    fc_graph_execute(self->graph, &(fc_graph_hooks){run_task, report, self, IN_SPAWN});
}

static fc_verdict check(void *prepared) {
    const state *self = prepared;
    double stale = fc_total(fc_world(self->rank), self->stale);
    return (fc_verdict){stale, stale == 0};
}

const fc_workload fc_tasks = {.name = "tasks",
                              .summary =
                                  "a task graph from a job file, run on groups of ranks in several modules",
                              .settings = table,
                              .settings_bytes = sizeof(fc_tasks_settings),
                              .activities = (const char *const[]){"tasks", "data", "spawn", NULL},
                              .placement = FC_IN_PARTS,
                              .kernels = (const fc_kernel *const[]){&fc_stamp, NULL},
                              .search = &(const fc_search){FC_KEYS("groups"), .ignores_seed = true},
                              .plan = plan,
                              .forget = forget,
                              .memory = memory,
                              .prepare = prepare,
                              .run = run,
                              .check = check,
                              .check_name = "wrong_values"};
