/* From names to numbers, and from a list in any order to one that can run. */
#include "workloads/tasks/tasks.h"

enum { MOST_TASKS = 100000, UNSEEN = 0, OPEN, PLACED };

typedef struct {
    const fc_tasks_settings *settings;
    fc_task_list *list;
    GHashTable *groups, *data, *tasks;    /* records by name */
    const fc_listed_task **first_writers; /* of each datum */
    int *tokens;                          /* of each task: the datum that stands for its end, or 0 */
    char *marks;
} resolver;

G_GNUC_PRINTF(3, 4) static bool refuse(const resolver *self, const char *where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    self->list->refusal = g_strdup_vprintf(format, arguments);
    self->list->refused_at = where;
    va_end(arguments);
    return false;
}

/* Every kind of record begins with its place and its name. */
static bool index_names(const resolver *self, fc_records records, size_t size, GHashTable *index) {
    for (int64_t i = 0; i < records.count; i++) {
        const char **record = (const char **)(void *)((char *)records.items + (size_t)i * size);
        if (!g_hash_table_insert(index, (void *)record[1], (void *)record))
            return refuse(self, record[0], "the name '%.60s' is given twice", record[1]);
    }
    return true;
}

static const fc_listed_group *group_of(const resolver *self, const fc_listed_task *task) {
    return task->on ? g_hash_table_lookup(self->groups, task->on) : self->settings->groups.items;
}

/* A group takes its nodes' accelerators if one of its tasks has parallel work that can use them. Those that
 * need them are served first. A real run with no platform has whatever its layout gives. */
static bool give_accelerators(const resolver *self, fc_room room) {
    const fc_listed_task *tasks = self->settings->tasks.items;
    for (int needs = 1; needs >= 0 && room.module_count > 0; needs--) {
        for (const fc_listed_task *task = tasks; task < tasks + self->settings->tasks.count; task++) {
            const fc_listed_group *group = group_of(self, task);
            fc_part *part = &self->list->parts[group - (const fc_listed_group *)self->settings->groups.items];
            if (part->accelerators == 0 && (needs ? task->runs_on == FC_RUNS_ON_ACCELERATOR
                                                  : task->runs_on == FC_RUNS_ON_ANY && task->flops > 0))
                fc_part_accelerate(part, &room);
            if (part->accelerators == 0 && task->runs_on == FC_RUNS_ON_ACCELERATOR)
                return refuse(self, task->where,
                              "runs_on: '%.60s' needs an accelerator, but the group '%.60s' cannot have one "
                              "on each of its nodes",
                              task->name, group->name);
        }
    }
    return true;
}

/* A group with no module of its name is on the only one. */
static bool place_groups(const resolver *self, const fc_room *room) {
    const fc_listed_group *groups = self->settings->groups.items;
    for (int i = 0; i < self->settings->groups.count; i++) {
        const char *name = groups[i].module ? groups[i].module : groups[i].name;
        int module = !groups[i].module && room->module_count == 1 ? 0 : fc_module_named(room, name, 0);
        if (module < 0)
            return refuse(self, groups[i].where,
                          "the platform has no module '%.60s'; set the group's 'module', which defaults to "
                          "the group's name",
                          name);
        self->list->parts[i] =
            (fc_part){groups[i].name, groups[i].where, NULL, module, groups[i].nodes, .spawned = i > 0};
    }
    return true;
}

static int datum_of(const resolver *self, const char *name) {
    const fc_listed_datum *found = g_hash_table_lookup(self->data, name);
    return found ? (int)(found - (const fc_listed_datum *)self->settings->data.items) : -1;
}

static int64_t number_of(const resolver *self, const fc_listed_task *task) {
    return task - (const fc_listed_task *)self->settings->tasks.items;
}

static const char *name_at(fc_records names, int64_t index) {
    return ((const char **)names.items)[index];
}

static bool check_names(const resolver *self, const fc_listed_task *task) {
    if (task->on && !g_hash_table_contains(self->groups, task->on))
        return refuse(self, task->where, "on: there is no group '%.60s'", task->on);
    for (int mode = 0; mode < 3; mode++) {
        for (int64_t i = 0; i < task->uses[mode].count; i++) {
            int datum = datum_of(self, name_at(task->uses[mode], i));
            if (datum < 0)
                return refuse(self, task->where, "'%.60s' is not listed under 'data'",
                              name_at(task->uses[mode], i));
            if (mode > 0 && !self->first_writers[datum])
                self->first_writers[datum] = task;
        }
    }
    for (int64_t i = 0; i < task->after.count; i++) {
        const fc_listed_task *earlier = g_hash_table_lookup(self->tasks, name_at(task->after, i));
        if (!earlier)
            return refuse(self, task->where, "after: there is no task '%.60s'", name_at(task->after, i));
        if (self->tokens[number_of(self, earlier)] > 0)
            continue;
        self->tokens[number_of(self, earlier)] = (int)self->list->data->len + 1;
        g_array_append_vals(self->list->data, &(fc_datum){0}, 1);
    }
    return self->list->data->len <= FC_MAX_GRAPH_DATA ||
           refuse(self, task->where,
                  "more than the limit of 4,096 data items and tasks named under 'after', counted together");
}

/* The tasks that must be before it, wherever they are listed; NULL for an input that needs none. */
static const fc_listed_task *needed(const resolver *self, const fc_listed_task *task, int64_t index) {
    if (index < task->after.count)
        return g_hash_table_lookup(self->tasks, name_at(task->after, index));
    int datum = datum_of(self, name_at(task->uses[0], index - task->after.count));
    const fc_listed_task *writer = self->first_writers[datum];
    return writer == task || ((const fc_listed_datum *)self->settings->data.items)[datum].initial ? NULL
                                                                                                  : writer;
}

static void add_access(const resolver *self, guint first, int datum, unsigned mode) {
    GArray *accesses = self->list->accesses;
    guint i = first;
    while (i < accesses->len && g_array_index(accesses, fc_access, i).datum != datum)
        i++;
    if (i == accesses->len) {
        g_array_append_vals(accesses, &(fc_access){datum}, 1);
        g_array_append_val(self->list->versions, self->list->writes[datum]);
    }
    self->list->writes[datum] +=
        mode & FC_WRITES && !(g_array_index(accesses, fc_access, i).mode & FC_WRITES);
    g_array_index(accesses, fc_access, i).mode |= mode;
}

static void append(const resolver *self, const fc_listed_task *task) {
    guint first = self->list->accesses->len;
    for (unsigned mode = FC_READS; mode <= (FC_READS | FC_WRITES); mode++)
        for (int64_t i = 0; i < task->uses[mode - 1].count; i++)
            add_access(self, first, datum_of(self, name_at(task->uses[mode - 1], i)), mode);
    for (int64_t i = 0; i < task->after.count; i++)
        add_access(self, first, self->tokens[number_of(self, needed(self, task, i))] - 1, FC_READS);
    if (self->tokens[number_of(self, task)] > 0)
        add_access(self, first, self->tokens[number_of(self, task)] - 1, FC_WRITES);
    const fc_listed_group *group = group_of(self, task);
    fc_graph_task made = {(int)(group - (const fc_listed_group *)self->settings->groups.items), NULL,
                          (int)(self->list->accesses->len - first)};
    g_array_append_val(self->list->tasks, made);
    g_ptr_array_add(self->list->listed, (void *)task);
}

/* Depth first. A chain is no longer than the number of data, each of whose links it needs. */
static bool put_in_order(const resolver *self, const fc_listed_task *task, GPtrArray *path) {
    char *mark = &self->marks[number_of(self, task)];
    guint start = 0;
    if (*mark == OPEN && g_ptr_array_find(path, task->name, &start)) {
        g_autoptr(GString) circle = g_string_new(NULL);
        for (guint i = start; i < MIN(path->len, start + 12); i++)
            g_string_append_printf(circle, "'%.60s' waits for ", (const char *)path->pdata[i]);
        return refuse(
            self, task->where,
            "the tasks form a cycle: %s'%.60s'. Data that is there from the start needs initial = true",
            circle->str, task->name);
    }
    if (*mark == PLACED)
        return true;
    *mark = OPEN;
    g_ptr_array_add(path, (void *)task->name);
    for (int64_t i = 0; i < task->after.count + task->uses[0].count; i++)
        if (needed(self, task, i) && !put_in_order(self, needed(self, task, i), path))
            return false;
    g_ptr_array_set_size(path, (int)path->len - 1);
    *mark = PLACED;
    append(self, task);
    return true;
}

static bool resolve(const resolver *self, const fc_room *room) {
    const fc_tasks_settings *settings = self->settings;
    const fc_listed_task *tasks = settings->tasks.items;
    const fc_listed_datum *data = settings->data.items;
    if (settings->groups.count == 0 || settings->tasks.count == 0)
        return refuse(self, NULL,
                      "this workload needs a job file with 'groups' and 'tasks'; see the shipped job "
                      "task-pipeline for an example");
    if (settings->groups.count > FC_MAX_GRAPH_PARTS || settings->tasks.count * settings->repeat > MOST_TASKS)
        return refuse(self, tasks->where,
                      "more than the limit of 64 groups, or of 100,000 tasks with their repeats");
    if (!index_names(self, settings->groups, sizeof(fc_listed_group), self->groups) ||
        !index_names(self, settings->data, sizeof *data, self->data) ||
        !index_names(self, settings->tasks, sizeof *tasks, self->tasks) || !place_groups(self, room))
        return false;
    for (int64_t i = 0; i < settings->data.count; i++)
        g_array_append_vals(
            self->list->data,
            &(fc_datum){(data[i].bytes + fc_doubles(1) - 1) / fc_doubles(1), data[i].returned}, 1);
    for (int64_t i = 0; i < settings->tasks.count; i++)
        if (!check_names(self, &tasks[i]))
            return false;
    if (!give_accelerators(self, *room))
        return false;
    self->list->writes = g_new0(int64_t, self->list->data->len);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (int64_t i = 0; i < settings->tasks.count; i++)
        if (!put_in_order(self, &tasks[i], path))
            return false;
    return true;
}

fc_task_list *fc_task_list_new(const fc_tasks_settings *settings, const fc_room *room) {
    fc_task_list *list = g_new(fc_task_list, 1);
    *list = (fc_task_list){.data = g_array_new(FALSE, FALSE, sizeof(fc_datum)),
                           g_array_new(FALSE, FALSE, sizeof(fc_graph_task)),
                           g_array_sized_new(FALSE, FALSE, sizeof(fc_access), 1),
                           g_ptr_array_new(),
                           g_array_new(FALSE, FALSE, sizeof(int64_t))};
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) data = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) tasks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree const fc_listed_task **first_writers =
        g_new0(const fc_listed_task *, (size_t)settings->data.count);
    g_autofree int *tokens = g_new0(int, (size_t)settings->tasks.count);
    g_autofree char *marks = g_malloc0((size_t)settings->tasks.count);
    if (!resolve(&(resolver){settings, list, groups, data, tasks, first_writers, tokens, marks}, room))
        return list;
    const fc_access *next = &g_array_index(list->accesses, fc_access, 0);
    for (guint i = 0; i < list->tasks->len; i++) {
        g_array_index(list->tasks, fc_graph_task, i).accesses = next;
        next += g_array_index(list->tasks, fc_graph_task, i).access_count;
    }
    list->plan = fc_graph_plan_new((fc_graph){
        (const fc_datum *)(void *)list->data->data, &g_array_index(list->tasks, fc_graph_task, 0),
        (int)list->data->len, (int)list->tasks->len, (int)settings->groups.count, settings->repeat});
    return list;
}

void fc_task_list_free(fc_task_list *list) {
    if (!list)
        return;
    fc_graph_plan_free(list->plan);
    g_array_unref(list->data);
    g_array_unref(list->tasks);
    g_array_unref(list->accesses);
    g_array_unref(list->versions);
    g_ptr_array_unref(list->listed);
    g_free(list->writes);
    g_free(list->refusal);
    g_free(list);
}
