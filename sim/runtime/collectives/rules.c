/* Reading a rule set. */
#include "runtime/collectives/rules.h"

#include "base/config_file.h"
#include "base/files.h"
#include "base/random.h"

enum { MOST_RULES = 256 };

const fc_libraries fc_usual_libraries = {.alltoall_efficiency = 1};

#define OPERATION(name)                                                                                      \
    { name, FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the rules that choose its algorithm", NULL }
const fc_setting fc_operation_settings[] = {
    OPERATION("barrier"),   OPERATION("bcast"),    OPERATION("reduce"),         OPERATION("allreduce"),
    OPERATION("allgather"), OPERATION("alltoall"), OPERATION("reduce_scatter"), OPERATION("gather"),
    OPERATION("scatter"),   OPERATION("scan"),     OPERATION("neighbours"),     {0}};

static const char *const answers[] = {"either", "false", "true", NULL};

static const fc_setting file_settings[] = {
    {"description", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "a one-line description of the library", NULL},
    {"fused", FC_CHOICE, 0, FC_OPTIONAL, 0, 0, "whether a call on GPUs is one kernel",
     (const char *const[]){"false", "true", NULL}},
    {0},
};

static const fc_setting rule_settings[] = {
    {"ranks_below", FC_COUNT, offsetof(fc_rule, ranks_below), FC_OPTIONAL, 2, 1e9,
     "the rule holds for fewer ranks than this", NULL},
    {"nodes_below", FC_COUNT, offsetof(fc_rule, nodes_below), FC_OPTIONAL, 2, 1e9,
     "the rule holds for fewer nodes than this", NULL},
    {"power_of_two", FC_CHOICE, offsetof(fc_rule, power_of_two), FC_OPTIONAL, 0, 0,
     "whether the number of ranks is a power of two", answers},
    {"shared_nodes", FC_CHOICE, offsetof(fc_rule, shared_nodes), FC_OPTIONAL, 0, 0,
     "whether there are several nodes, and several ranks on some", answers},
    {"fabric", FC_CHOICE, offsetof(fc_rule, fabric), FC_OPTIONAL, 0, 0, "what joins the GPUs of a node",
     (const char *const[]){"any", "mesh", "reducing", NULL}},
    {"by", FC_CHOICE, offsetof(fc_rule, measure), FC_OPTIONAL, 0, 0, "what the sizes under 'use' measure",
     (const char *const[]){"bytes", "total", "share", NULL}},
    {"use", FC_OTHER, 0, FC_REQUIRED, 0, 0, "an algorithm, or a list of (\"from size\", \"algorithm\")",
     NULL},
    {0},
};

static bool read_algorithm(const fc_config *name, fc_collective_operation operation,
                           const fc_algorithm **algorithm, GError **error) {
    const fc_algorithm *const *all = fc_algorithms_of(operation);
    const char *names[FC_MOST_CHOICES] = {NULL};
    int count = 0;
    for (; all[count]; count++)
        names[count] = all[count]->name;
    names[count] = "next";
    int64_t choice = 0;
    if (!fc_setting_parse(name, &(fc_setting){fc_operation_names[operation], FC_CHOICE, .choices = names},
                          &choice, error))
        return false;
    *algorithm = all[choice];
    return true;
}

static bool read_choices(const fc_config *use, fc_collective_operation operation, fc_rule *rule,
                         GError **error) {
    const char *key = fc_operation_names[operation];
    if (use->shape != FC_LIST)
        return read_algorithm(use, operation, &rule->choices[rule->count++].algorithm, error);
    if (fc_config_count(use) == 0 || fc_config_count(use) > FC_MOST_CHOICES)
        return fc_refuse(error, use->where, "%s: expected 1 to %d sizes, each with its algorithm", key,
                         FC_MOST_CHOICES);
    FC_EACH_CHILD (pair, use) {
        int64_t *from_bytes = &rule->choices[rule->count].from_bytes;
        if (pair->shape != FC_LIST || fc_config_count(pair) != 2)
            return fc_refuse(error, pair->where, "%s: expected each choice as (\"from size\", \"algorithm\")",
                             key);
        if (!fc_setting_parse(fc_config_at(pair, 0), &(fc_setting){key, FC_BYTES, .most = 0x1p60}, from_bytes,
                              error) ||
            !read_algorithm(fc_config_at(pair, 1), operation, &rule->choices[rule->count].algorithm, error))
            return false;
        if (rule->count == 0 ? *from_bytes != 0 : *from_bytes <= rule->choices[rule->count - 1].from_bytes)
            return fc_refuse(error, pair->where, "%s: expected the sizes to start at 0 and increase", key);
        rule->count++;
    }
    return true;
}

/* A rule without conditions may be written as its `use` alone. */
static bool read_rule(const fc_config *given, fc_collective_operation operation, fc_rule *rule,
                      GError **error) {
    if (given->shape != FC_GROUP)
        return read_choices(given, operation, rule, error);
    g_autoptr(fc_config) group = fc_config_copy(given);
    return fc_settings_bind(group, rule_settings, rule, error) &&
           read_choices(fc_config_get(given, "use"), operation, rule, error);
}

static void insert(fc_rules *rules, fc_collective_operation operation, int place, const fc_rule *rule) {
    const int64_t conditions[] = {operation,          place,        rule->ranks_below,  rule->nodes_below,
                                  rule->power_of_two, rule->fabric, rule->shared_nodes, rule->measure};
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        rules->hash = fc_hash(rules->hash, (uint64_t)conditions[i]);
    for (int i = 0; i < rule->count; i++)
        rules->hash = fc_hash(fc_hash(rules->hash, (uint64_t)rule->choices[i].from_bytes),
                              rule->choices[i].algorithm ? g_str_hash(rule->choices[i].algorithm->name) : 0);
    g_array_insert_vals(rules->rules[operation], (guint)place, rule, 1);
}

/* Whether it is a list of rules, and not one. */
static bool is_listed(const fc_config *given) {
    return given->shape == FC_LIST && fc_config_count(given) > 0 && fc_config_at(given, 0)->shape == FC_GROUP;
}

static int rule_count(const fc_config *given) {
    return !given ? 0 : is_listed(given) ? fc_config_count(given) : 1;
}

bool fc_rules_prepend(fc_rules *rules, const fc_config *group, GError **error) {
    for (fc_collective_operation operation = 0; operation < FC_COLLECTIVE_OPERATIONS; operation++) {
        const fc_config *given = fc_config_get(group, fc_operation_names[operation]);
        int count = rule_count(given);
        if (count > MOST_RULES)
            return fc_refuse(error, given->where, "%s: more than the limit of %d rules", given->name,
                             MOST_RULES);
        for (int i = 0; i < count; i++) {
            fc_rule rule = {0};
            if (!read_rule(is_listed(given) ? fc_config_at(given, i) : given, operation, &rule, error))
                return false;
            insert(rules, operation, i, &rule);
        }
    }
    return true;
}

/* Each becomes a group. */
static void append_rules(fc_config *list, const fc_config *given) {
    for (int i = 0; i < rule_count(given); i++) {
        fc_config *rule = fc_config_copy(is_listed(given) ? fc_config_at(given, i) : given);
        if (rule->shape != FC_GROUP) {
            fc_config *use = rule;
            g_free(use->name);
            use->name = g_strdup("use");
            rule = fc_config_new(FC_GROUP, NULL, use->where);
            g_ptr_array_add(rule->children, use);
        }
        g_ptr_array_add(list->children, rule);
    }
}

/* A file's rules are tried before those of its base, and do not replace them. */
static void lay_on_base(fc_config *base, const fc_config *over, const void *unused) {
    g_autoptr(fc_config) joined = fc_config_new(FC_GROUP, NULL, NULL);
    for (const char *const *name = fc_operation_names; *name; name++) {
        const fc_config *own = fc_config_get(over, *name);
        if (!own)
            continue;
        fc_config *list = fc_config_new(FC_LIST, *name, own->where);
        append_rules(list, own);
        append_rules(list, fc_config_get(base, *name));
        g_ptr_array_add(joined->children, list);
    }
    fc_config_merge(base, over);
    fc_config_merge(base, joined);
}

static fc_config *file_of(const fc_config *name, GHashTable *files, const GPtrArray *folders,
                          GError **error) {
    g_autofree char *variant = g_strconcat("ruleset ", name->directory, NULL);
    g_autofree char *key = fc_file_key(name->text, variant);
    fc_config *file = files ? g_hash_table_lookup(files, key) : NULL;
    if (file)
        return fc_config_copy(file);
    g_autofree char *path = fc_file_find(name->text, name->directory, folders, "ruleset", name->where, error);
    file = path ? fc_config_load_by(&(fc_loader){lay_on_base}, path, "ruleset", error) : NULL;
    if (file && files)
        g_hash_table_insert(files, g_steal_pointer(&key), fc_config_copy(file));
    return file;
}

fc_rules *fc_rules_load(const fc_config *name, GHashTable *files, const GPtrArray *folders, GError **error) {
    g_autoptr(fc_config) file =
        fc_config_expect(name, FC_SCALAR, error) ? file_of(name, files, folders, error) : NULL;
    int64_t fused = 0;
    if (!file ||
        !fc_settings_known(file, (const fc_setting *const[]){file_settings, fc_operation_settings, NULL},
                           error) ||
        !fc_settings_read(file, file_settings, &fused, error))
        return NULL;
    g_autoptr(fc_rules) rules = g_new(fc_rules, 1);
    *rules = (fc_rules){g_intern_string(name->text), (uint64_t)fused, fused};
    for (int operation = 0; operation < FC_COLLECTIVE_OPERATIONS; operation++)
        rules->rules[operation] = g_array_new(FALSE, FALSE, sizeof(fc_rule));
    return fc_rules_prepend(rules, file, error) ? g_steal_pointer(&rules) : NULL;
}

void fc_rules_free(fc_rules *rules) {
    for (int operation = 0; rules && operation < FC_COLLECTIVE_OPERATIONS; operation++)
        g_array_unref(rules->rules[operation]);
    g_free(rules);
}
