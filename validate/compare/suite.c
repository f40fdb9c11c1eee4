/* A machine's speed drifts, so every run of a case has a short probe round it. All the probes of a set-up
 * make the platform for the blind predictions. */
#include "validate/compare/suite.h"

#include "base/overrides.h"
#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"
#include "validate/calibrate/importers/recorded.h"
#include "validate/compare/comparison.h"
#include "workloads/workloads.h"

#include <string.h>

const fc_setting fc_suite_settings[] = {
    {"rounds", FC_COUNT, offsetof(fc_suite_request, rounds), "3", 1, 100, "how many times each case is run",
     NULL},
    {"only", FC_TEXT, offsetof(fc_suite_request, only), FC_OPTIONAL, 0, 0,
     "run only the groups or cases with this word in their name, such as booster", NULL},
    {"size", FC_CHOICE, offsetof(fc_suite_request, tiny), "full", 0, 0,
     "the problem sizes; tiny takes seconds, but does not test accuracy",
     (const char *const[]){"full", "tiny", NULL}},
    {0},
};

static const char *const setup_names[FC_SETUPS] = {"", " (unequal ranks)", " (loopback TCP)", ""};

/* All that was measured in one set-up. */
typedef struct {
    fc_evidence *evidence;
    json_t *trials; /* for each case's line, what flopcast-native printed each time */
    int64_t launches;
    fc_platform *platform, *naive;
    const fc_workload *own;
} findings;

static void findings_clear(findings *found) {
    fc_evidence_free(found->evidence);
    json_decref(found->trials);
    fc_platform_free(found->platform);
    fc_platform_free(found->naive);
}

static bool is_used(const fc_suite_request *request, fc_launch_setup setup) {
    return (setup == FC_USERS_LAUNCHER) == (request->launcher != NULL) && fc_setup_is_possible(setup);
}

static bool is_chosen(const fc_suite_request *request, const fc_suite_case *each) {
    g_autofree char *label = g_strjoin(" ", each->group, each->job, NULL);
    return !request->only || strcasestr(label, request->only);
}

/* NULL if the case is not run in this set-up. */
static char *line_of(const fc_suite_request *request, const fc_suite_case *each, fc_launch_setup setup) {
    if (!is_chosen(request, each) || !is_used(request, setup) || !(each->setups >> setup & 1U) ||
        (request->tiny && !each->tiny))
        return NULL;
    if (!request->tiny)
        return g_strdup(each->job);
    g_auto(GStrv) words = g_strsplit(each->job, " ", -1);
    g_auto(GStrv) smaller = g_strsplit(each->tiny, " ", -1);
    g_autoptr(fc_overrides) keys = fc_overrides_of(words + 1, NULL);
    g_autoptr(fc_overrides) replaced = fc_overrides_of(smaller, NULL);
    GString *line = g_string_new(words[0]);
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(keys, key, value) {
        if (!json_object_get(replaced, key))
            g_string_append_printf(line, " %s=%s", key, json_string_value(value));
    }
    g_string_append_printf(line, " %s", each->tiny);
    return g_string_free(line, FALSE);
}

static bool add_probe(fc_evidence *evidence, const json_t *trial, GError **error) {
    g_autofree char *text = json_dumps(trial, JSON_COMPACT);
    return fc_evidence_parse(evidence, "validate's probes", text, FC_UNPLACED, error) &&
           fc_evidence_pool(evidence, error);
}

static bool run_trial(const fc_suite_request *request, fc_launch_setup setup, const char *line,
                      findings *found, GError **error) {
    g_autofree char *arguments = g_strdup_printf("trial %s seed=%d --json", line, (int)found->launches++);
    g_autoptr(json_t) trial = fc_launch_native(setup, request->launcher, arguments, error);
    if (!trial || !add_probe(found->evidence, trial, error))
        return false;
    if (fc_count_or(json_object_get(trial, "probe"), "ranks", 0) < 2)
        return fc_refuse(
            error, "--launcher",
            "this launcher starts one rank; the cases need two or more, as from \"mpirun -np 2\"");
    if (!json_object_get(found->trials, line))
        json_object_set_new(found->trials, line, json_array());
    return json_array_append(json_object_get(found->trials, line), trial) == 0;
}

static void set_entry(fc_config *settings, int entry, const char *key, const char *text) {
    g_autofree char *path = g_strdup_printf("layout.%d.%s", entry, key);
    fc_config_override(settings, path, text, NULL, NULL);
}

/* Puts as many ranks on each node as the launcher did. Natively a layout only says which ranks have a helper;
 * here that is the second one. */
static void place_as_launched(fc_config *settings, const json_t *probe) {
    g_autoptr(fc_config) native = fc_config_take(settings, "layout");
    const json_t *types = json_object_get(json_object_get(probe, "probe"), "types");
    int entry = 0;
    int64_t placed = 0;
    for (size_t type = 0; type < json_array_size(types); type++) {
        const json_t *nodes = json_object_get(json_array_get(types, type), "ranks");
        for (size_t node = 0; node < json_array_size(nodes); node++, entry++) {
            int64_t ranks = json_integer_value(json_array_get(nodes, node));
            bool accelerated = fc_has_accelerator_ranks(native) && placed <= 1 && placed + ranks > 1;
            set_entry(settings, entry, "type", fc_text_or(json_array_get(types, type), "name", ""));
            set_entry(settings, entry, "nodes", "1");
            set_entry(settings, entry, "cpu_ranks",
                      fc_quantity((double)(accelerated ? 1 - placed : ranks), FC_COUNT).text);
            set_entry(settings, entry, "accelerator_ranks", accelerated ? "1" : "0");
            placed += ranks;
        }
    }
}

static fc_platform *platform_of(const fc_evidence *evidence, GError **error) {
    g_auto(fc_calibration) calibration = {0};
    return fc_calibrate(evidence, &(fc_calibration_request){.host_thread = 1}, &calibration, error)
               ? fc_platform_new("this machine", g_steal_pointer(&calibration.settings), evidence->known,
                                 error)
               : NULL;
}

/* The same nodes, with messages as they were just before and after one run. */
static fc_platform *platform_during(const findings *found, const json_t *trial, GError **error) {
    g_autoptr(fc_evidence) own = fc_evidence_new(found->evidence->known, 0, 0);
    fc_evidence mixed = *found->evidence;
    mixed.links = own->links;
    mixed.runs = own->runs;
    mixed.tables = own->tables;
    return add_probe(own, trial, error) ? platform_of(&mixed, error) : NULL;
}

static void free_platform(void *platform) {
    fc_platform_free(platform);
}

static void free_result(void *result) {
    fc_result_free(result);
}

static bool compare_case(fc_validation *into, const fc_suite_case *each, const char *line,
                         fc_launch_setup setup, const findings *found, GError **error) {
    const json_t *trials = json_object_get(found->trials, line);
    g_autoptr(GArray) measured_s = fc_samples_new();
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(free_result);
    g_autoptr(GPtrArray) platforms = g_ptr_array_new_with_free_func(free_platform);
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);
        fc_result *run = fc_result_from_json(json_array_get(json_object_get(trial, "runs"), 0), error);
        g_ptr_array_add(runs, run);
        g_ptr_array_add(platforms, run ? platform_during(found, trial, error) : NULL);
        if (!run || !platforms->pdata[i])
            return false;
        fc_samples_add(measured_s, run->time_s);
    }
    g_autoptr(fc_config) settings = fc_job_line(line);
    const fc_workload *workload =
        found->own ? found->own : fc_workload_named(fc_config_get(settings, "workload")->text);
    if (!workload->streaming)
        place_as_launched(settings, json_array_get(trials, 0));
    g_autoptr(fc_job) job = fc_job_new(
        &(fc_job){workload, .platform = found->platform, .engine = FC_SIMGRID_ENGINE}, settings, error);
    g_autoptr(GString) name = g_string_new(line);
    g_string_replace(name, " layout.cpu_ranks=1 layout.accelerator_ranks=1 matrix=host", "", 1);
    g_string_replace(name, " backend=host", "", 1);
    g_string_append(name, name->len < strlen(line) ? " (host-thread accelerator)" : setup_names[setup]);
    return job && fc_compare(into, &(fc_case){each->group, name->str, measured_s, runs, platforms}, job,
                             found->naive, error);
}

static bool calibrate(findings *found, fc_calibration *for_user, GError **error) {
    found->platform = platform_of(found->evidence, error);
    found->naive = found->platform ? fc_naive_platform(found->platform, error) : NULL;
    return found->naive && (for_user->settings ||
                            fc_calibrate(found->evidence, &(fc_calibration_request){0}, for_user, error));
}

static bool measure(const fc_suite_request *request, findings *found, GError **error) {
    int64_t cases = 0;
    while (request->cases[cases].job)
        cases++;
    for (int64_t turn = 0, turns = request->rounds * cases * FC_SETUPS; turn < turns; turn++) {
        fc_launch_setup setup = (fc_launch_setup)(turn % FC_SETUPS);
        g_autofree char *line = line_of(request, &request->cases[turn / FC_SETUPS % cases], setup);
        if (request->progress)
            request->progress((double)turn / (double)turns);
        if (line && !run_trial(request, setup, line, &found[setup], error))
            return false;
    }
    for (int setup = 0; setup < FC_SETUPS; setup++)
        if (found[setup].launches > 0)
            return true;
    return fc_refuse(error, "only", "no case of this suite has '%.60s' in its name", request->only);
}

static bool compare(fc_validation *into, const fc_suite_request *request, findings *found,
                    fc_calibration *calibration, GError **error) {
    for (fc_launch_setup setup = 0; setup < FC_SETUPS; setup++)
        if (found[setup].launches > 0 && !calibrate(&found[setup], calibration, error))
            return false;
    for (const fc_suite_case *each = request->cases; each->job; each++) {
        for (fc_launch_setup setup = 0; setup < FC_SETUPS; setup++) {
            g_autofree char *line = line_of(request, each, setup);
            if (line && !compare_case(into, each, line, setup, &found[setup], error))
                return false;
        }
    }
    return true;
}

bool fc_suite_run(fc_validation *into, const fc_suite_request *request, fc_calibration *calibration,
                  GError **error) {
    findings found[FC_SETUPS];
    for (int setup = 0; setup < FC_SETUPS; setup++)
        found[setup] = (findings){
            .own = request->own, .evidence = fc_evidence_new(request->known, 0, 0), .trials = json_object()};
    bool compared = measure(request, found, error) && compare(into, request, found, calibration, error);
    bool starved = false;
    for (int setup = 0; setup < FC_SETUPS; setup++) {
        starved |= found[setup].evidence->starved;
        findings_clear(&found[setup]);
    }
    if (starved)
        fc_note(into->notes, "The ranks had to share their cores with other work, so these times do not show "
                             "the machine's speed. Validate again on idle nodes.");
    if (request->tiny)
        fc_note(into->notes, "These sizes are too small to say anything of accuracy.");
    return compared;
}
