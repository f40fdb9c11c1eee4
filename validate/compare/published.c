/* Published runs, which are read from the shipped files of publications/. Their errors are of the rate. */
#include "base/child.h"
#include "base/config_file.h"
#include "base/files.h"
#include "base/settings.h"
#include "job/context.h"
#include "job/request.h"
#include "platform/changes.h"
#include "validate/compare/validation.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *where, *words, *name, *machine, *like;
    double gflops, deviation, smpi_gflops;
    int64_t devices;
} measurement;

typedef struct {
    const char *where, *name, *job, *runs_of;
    int64_t status;
    fc_records runs, fitted;
} group;

typedef struct {
    const char *source;
    fc_records groups;
} publication;

static const char *const statuses[] = {"blind", "anchored", "reconstruction", "predicted", NULL};

static const fc_setting measurement_settings[] = {
    {"case", FC_TEXT, offsetof(measurement, words), FC_REQUIRED, 0, 0,
     "the case's arguments, added to the group's job"},
    {"name", FC_TEXT, offsetof(measurement, name), FC_OPTIONAL, 0, 0, "what to call it; by default its case"},
    {"new", FC_TEXT, offsetof(measurement, machine), FC_OPTIONAL, 0, 0,
     "the keys from which flopcast new makes its platform"},
    {"devices", FC_COUNT, offsetof(measurement, devices), "1", 1, 1e9, "its number of GPUs"},
    {"like", FC_TEXT, offsetof(measurement, like), FC_OPTIONAL, 0, 0,
     "the run of its group whose rate for each GPU is the naive model"},
    {"gflops", FC_NUMBER, offsetof(measurement, gflops), FC_REQUIRED, 1e-9, 1e15, "the measured rate"},
    {"deviation", FC_NUMBER, offsetof(measurement, deviation), "0", 0, 1e15,
     "the standard deviation of the measured rate"},
    {"smpi_gflops", FC_NUMBER, offsetof(measurement, smpi_gflops), "0", 0, 1e15, "SMPI's prediction"},
    {0}};

static const fc_setting group_settings[] = {
    {"name", FC_TEXT, offsetof(group, name), FC_REQUIRED, 0, 0, "the heading of its table"},
    {"status", FC_CHOICE, offsetof(group, status), FC_REQUIRED, 0, 0, "how its platform was made", statuses},
    {"job", FC_TEXT, offsetof(group, job), FC_OPTIONAL, 0, 0,
     "the arguments that all the group's runs share"},
    {"runs", FC_RECORDS, offsetof(group, runs), FC_OPTIONAL, 1, FC_MAX_RUNS, "the measurements", NULL,
     measurement_settings, sizeof(measurement)},
    {"runs_of", FC_TEXT, offsetof(group, runs_of), FC_OPTIONAL, 0, 0,
     "another group, whose runs this group reuses"},
    {"fitted", FC_NAMES, offsetof(group, fitted), FC_OPTIONAL, 0, FC_MAX_RUNS,
     "the cases to which the platform was fitted"},
    {0}};

static const fc_setting publication_settings[] = {
    {"source", FC_TEXT, offsetof(publication, source), FC_REQUIRED, 0, 0, "who published the runs"},
    {"groups", FC_RECORDS, offsetof(publication, groups), FC_REQUIRED, 1, FC_MAX_RUNS, "the tables", NULL,
     group_settings, sizeof(group)},
    {0}};

/* The runs to simulate. Each has a job's words in `lines`, the words of flopcast new or NULL in `machines`,
 * and a comparison that lacks its prediction. */
typedef struct {
    fc_context *context;
    GPtrArray *lines, *machines;
    GArray *comparisons;
} selection;

static const char *name_of(const measurement *real) {
    return real->name ? real->name : real->words;
}

/* Infinite where the naive model is the sum of DGEMM rates, and NaN for a run that is its own model. */
static bool find_naive_error(fc_records runs, const measurement *real, double *naive, GError **error) {
    *naive = INFINITY;
    for (const measurement *other = runs.items, *end = other + runs.count; real->like && other < end; other++)
        if (g_str_equal(name_of(other), real->like))
            *naive = other == real
                         ? NAN
                         : other->gflops / (double)other->devices * (double)real->devices / real->gflops - 1;
    return !real->like || !isinf(*naive) ||
           fc_refuse(error, real->where, "'like' names a run that this group does not have");
}

/* A word KEY=VALUE must match the whole value. */
static bool is_chosen(const char *heading, const char *line, char *const *words) {
    g_autofree char *label = g_strjoin(" ", heading, line, "", NULL);
    for (; *words; words++) {
        g_autofree char *whole = g_strconcat(*words, strchr(*words, '=') ? " " : "", NULL);
        if (!strcasestr(label, whole))
            return false;
    }
    return true;
}

static bool select_group(selection *into, const publication *file, const group *table, char *const *words,
                         GError **error) {
    const group *groups = file->groups.items;
    fc_records runs = table->runs;
    for (int64_t i = 0; i < file->groups.count; i++)
        runs = g_strcmp0(groups[i].name, table->runs_of) == 0 ? groups[i].runs : runs;
    if (runs.count == 0 || (table->runs_of && table->runs.count > 0))
        return fc_refuse(error, table->where,
                         "expected either runs, or runs_of with the name of a group that has runs");
    int64_t fitted_count = 0;
    for (const measurement *real = runs.items, *end = real + runs.count; real < end; real++) {
        g_autofree char *line =
            table->job ? g_strjoin(" ", table->job, real->words, NULL) : g_strdup(real->words);
        bool fitted = false;
        for (int64_t i = 0; i < table->fitted.count; i++)
            fitted |= g_str_equal(((const char **)table->fitted.items)[i], name_of(real));
        fitted_count += fitted;
        g_autofree char *heading =
            g_strjoin(" ", file->source, table->name, name_of(real), real->machine, NULL);
        if (!is_chosen(heading, line, words))
            continue;
        fc_comparison each = {NULL,          table->name,
                              name_of(real), fitted ? "fitted" : statuses[table->status],
                              real->gflops,  .source = file->source};
        each.shares[FC_NOISE] = real->deviation > 0 ? real->deviation / real->gflops : NAN;
        each.shares[FC_SECOND_ERROR] = real->smpi_gflops > 0 ? real->smpi_gflops / real->gflops - 1 : NAN;
        if (!find_naive_error(runs, real, &each.shares[FC_NAIVE_ERROR], error))
            return false;
        g_array_append_val(into->comparisons, each);
        g_ptr_array_add(into->machines, (void *)real->machine);
        g_ptr_array_add(into->lines, g_steal_pointer(&line));
    }
    return fitted_count >= table->fitted.count ||
           fc_refuse(error, table->where, "'fitted' names a case that this group does not have");
}

static bool select_file(selection *into, const char *name, char *const *words, GError **error) {
    g_autofree char *path = fc_shipped_path("publication", name);
    g_autoptr(fc_config) settings = fc_config_load(path, "publication", error);
    publication file = {0};
    bool read = settings && fc_settings_bind(settings, publication_settings, &file, error);
    for (int64_t i = 0; read && i < file.groups.count; i++)
        read = select_group(into, &file, (const group *)file.groups.items + i, words, error);
    fc_settings_clear(publication_settings, &file);
    return read;
}

static bool set_new_platform(fc_job_request *request, fc_context *context, const char *line, GError **error) {
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_autofree char *text = fc_platform_starter(context, words, error);
    fc_config *settings = text ? fc_config_parse(text, "the new platform", error) : NULL;
    g_autoptr(fc_platform) platform =
        settings ? fc_platform_from("new", settings, NULL, &context->sources, error) : NULL;
    if (platform)
        fc_job_request_set_platform(request, platform);
    return platform != NULL;
}

static GString *simulate(const void *argument, int index, GError **error) {
    const selection *chosen = argument;
    g_auto(GStrv) words = g_strsplit(chosen->lines->pdata[index], " ", -1);
    g_autoptr(fc_job_request) request = fc_request_of_words(chosen->context, words, error);
    const char *machine = chosen->machines->pdata[index];
    bool ready = request && (!machine || set_new_platform(request, chosen->context, machine, error));
    g_autoptr(fc_plan) plan = ready ? fc_plan_new(request, 0, error) : NULL;
    fc_result *run = plan ? fc_simulate(plan, NULL, error) : NULL;
    return run ? fc_result_pack(run) : NULL;
}

fc_validation *fc_compare_published(fc_context *context, char *const *words, GError **error) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) comparisons = g_array_new(FALSE, FALSE, sizeof(fc_comparison));
    g_autoptr(GPtrArray) machines = g_ptr_array_new();
    selection chosen = {context, lines, machines, comparisons};
    g_auto(GStrv) names = fc_shipped_names("publication");
    for (GStrv name = names; *name; name++)
        if (!select_file(&chosen, *name, words, error))
            return NULL;
    if (lines->len == 0) {
        fc_refuse(error, NULL,
                  "no published run has all those words; try dahu, settings, grids, sizes, anchored, top500 "
                  "or tsubame");
        return NULL;
    }
    g_autoptr(GPtrArray) answers = fc_run_in_children(simulate, &chosen, (int)lines->len, 0, NULL, error);
    fc_validation *validation = answers ? fc_validation_new(true) : NULL;
    for (guint i = 0; validation && i < lines->len; i++) {
        fc_comparison each = g_array_index(comparisons, fc_comparison, i);
        each.run = fc_result_unpack(answers->pdata[i]);
        each.shares[FC_OWN_ERROR] = each.run->gflops / each.measured - 1;
        if (isinf(each.shares[FC_NAIVE_ERROR]))
            each.shares[FC_NAIVE_ERROR] = each.run->dgemm_gflops / each.measured - 1;
        fc_validation_add(validation, each);
    }
    return validation;
}
