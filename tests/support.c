#include "tests/support.h"

#include "base/config_file.h"
#include "engine/engine.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* Keeps memory within the leak checker's sight, so that it reports only the product's leaks. */
static void *keep(void *memory) {
    static GSList *kept = NULL;
    kept = g_slist_prepend(kept, memory);
    return memory;
}

const char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    char *text = g_strdup_vprintf(pattern, arguments);
    va_end(arguments);
    return keep(text);
}

void check_close(double actual, double expected, double relative, const char *file, int line) {
    cr_assert(fabs(actual - expected) <= relative * fabs(expected), "%s:%d: %.12g is not within %g of %.12g",
              file, line, actual, relative, expected);
}

void assert_contains(const char *text, const char *part) {
    cr_assert(strstr(text, part) != NULL, "expected \"%s\" in:\n%s", part, text);
}

static const char *scratch_folder = NULL;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    if (!scratch_folder) {
        scratch_folder = keep(g_dir_make_tmp("flopcast-test-XXXXXX", NULL));
        cr_assert(scratch_folder && atexit(remove_scratch) == 0);
    }
    return format("%s/%s", scratch_folder, name);
}

const char *scratch_file(const char *name, const char *text) {
    const char *path = scratch_path(name);
    g_mkdir_with_parents(keep(g_path_get_dirname(path)), 0700);
    cr_assert(g_file_set_contents(path, text, -1, NULL));
    return path;
}

const char *corpus_path(const char *relative) {
    const char *corpus = g_getenv("FLOPCAST_CORPUS");
    if (!corpus)
        cr_skip_test("FLOPCAST_CORPUS is not set");
    return keep(g_canonicalize_filename(format("%s/%s", corpus, relative), NULL));
}

void skip_if_sanitized(void) {
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("too large for a sanitized build");
#endif
}

fc_context *test_context(void) {
    static fc_context *context;
    if (!context)
        context = fc_context_new(fc_workloads);
    return context;
}

static fc_platform *load_platform(const char *text, GError **error) {
    fc_config *settings =
        fc_config_load(scratch_file("test.cfg", format("format = 1;\n%s", text)), "platform", error);
    return settings ? keep(fc_platform_new("test", settings, &test_context()->sources, error)) : NULL;
}

const fc_platform *platform_of(const char *text) {
    g_autoptr(GError) error = NULL;
    const fc_platform *platform = load_platform(text, &error);
    cr_assert(platform != NULL, "%s", error ? error->message : "");
    return platform;
}

const char *platform_refusal(const char *text) {
    g_autoptr(GError) error = NULL;
    cr_assert(load_platform(text, &error) == NULL, "accepted: %s", text);
    cr_assert(g_error_matches(error, FC_ERROR, FC_ERROR_INPUT));
    return format("%s", error->message);
}

static scenario playing;

static fc_demand plan(void *settings, fc_room room) {
    return (fc_demand){.ranks = playing.ranks, .repetitions = 1, .events = playing.approximate ? 1e7 : 0};
}

static double memory(const void *settings, int world_rank) {
    return 0;
}

static void *prepare(fc_rank *rank, const void *settings) {
    return rank;
}

static void run(void *rank) {
    playing.body(fc_world(rank));
}

const json_t *play(scenario what, GError **error) {
    static const fc_setting none[] = {{0}};
    const fc_workload workload = {.name = "test",
                                  .settings = none,
                                  .activities = WORDS("test"),
                                  .placement = what.layout ? FC_RANK_PER_CORE : FC_RANK_PER_NODE,
                                  .plan = plan,
                                  .memory = memory,
                                  .prepare = prepare,
                                  .run = run};
    playing = what;
    const char *text = what.layout ? format("format = 1; layout = %s;", what.layout) : "format = 1;";
    g_autoptr(fc_config) settings = fc_config_load(scratch_file("job.cfg", text), "job", error);
    g_autoptr(fc_job) job =
        settings ? fc_job_new(&(fc_job){&workload, .platform = platform_of(what.platform)}, settings, error)
                 : NULL;
    if (job && what.approximate)
        job->engine = FC_FAST_ENGINE;
    g_autoptr(fc_result) result =
        job ? fc_simulate_job(job, &(fc_run_options){.exact = !what.approximate}, error) : NULL;
    return result ? keep(fc_result_json(result)) : NULL;
}

double time_of(scenario what) {
    g_autoptr(GError) error = NULL;
    const json_t *result = play(what, &error);
    cr_assert(result != NULL, "%s", error ? error->message : "");
    return number_at(result, "time_s");
}

static GStrv environment_for(bool uses_mpi) {
    static const char *const variables[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"OMPI_MCA_mpi_yield_when_idle", "1"},
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self,vader,tcp"},
        {"OMPI_MCA_btl_tcp_if_include", "lo"},
        {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"}, /* containers forbid the others */
        {"OMPI_MCA_oob_tcp_if_include", "lo"},
        {"OMPI_MCA_plm_rsh_agent", "false"},
        {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}, /* as Open MPI 5 names them */
        {"PRTE_MCA_hwloc_default_binding_policy", "none"},
        {"PRTE_MCA_plm_ssh_agent", "false"},
        {"ASAN_OPTIONS",
         "detect_leaks=0:verify_asan_link_order=0"}, /* Open MPI leaks, and the recorder comes first */
    };
    GStrv environment = g_environ_setenv(g_get_environ(), "XDG_CACHE_HOME", scratch_path("cache"), TRUE);
    for (size_t i = 0; uses_mpi && i < G_N_ELEMENTS(variables); i++)
        environment = g_environ_setenv(environment, variables[i][0], variables[i][1], TRUE);
    return environment;
}

static outcome spawn(const char *const *command, const char *line, bool uses_mpi) {
    g_auto(GStrv) environment = environment_for(uses_mpi);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_strv_builder_addv(builder, (const char **)command);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    char *out = NULL;
    char *err = NULL;
    int status = 0;
    cr_assert(g_spawn_sync(scratch_path(""), argv, environment, G_SPAWN_DEFAULT, NULL, NULL, &out, &err,
                           &status, NULL));
    cr_assert(WIFEXITED(status), "%s was killed:\n%s", line, err);
    return (outcome){WEXITSTATUS(status), keep(out), keep(err)};
}

outcome flopcast(const char *line) {
    bool runs_for_real = strstr(line, "size=tiny") || strstr(line, "rounds=");
    return spawn(WORDS(FC_BIN "/flopcast"), line, runs_for_real);
}

outcome program(const char *path, const char *line) {
    return spawn(WORDS(path), line, false);
}

outcome shell(const char *script) {
    scratch_file("script.sh", format("PATH='" FC_BIN "':$PATH\n%s\n", script));
    return program("/bin/sh", "-e script.sh");
}

outcome native(int processes, const char *line) {
    const char *program = FC_BIN "/flopcast-native";
    return spawn(WORDS(FC_MPIEXEC, "-n", format("%d", processes), program), line, true);
}

outcome launched(int processes, const char *line) {
    const char *program = FC_BIN "/flopcast";
    return spawn(WORDS(FC_MPIEXEC, "-n", format("%d", processes), program), line, true);
}

const json_t *json_of(outcome done) {
    const json_t *document = keep(json_loads(done.out, 0, NULL));
    cr_assert_eq(fc_count_or(document, "format", 0), 1, "not a result: %s%s", done.out, done.err);
    return document;
}

const char *text_file(const char *name) {
    char *text = NULL;
    cr_assert(g_file_get_contents(scratch_path(name), &text, NULL, NULL));
    return keep(text);
}

const json_t *runs_of(outcome done) {
    cr_assert_eq(done.status, 0, "status %d: %s", done.status, done.err);
    return json_object_get(json_of(done), "runs");
}

const json_t *simulated(const char *arguments) {
    return json_array_get(runs_of(flopcast(format("run %s --json", arguments))), 0);
}

const json_t *really_run(int processes, const char *arguments) {
    return json_array_get(runs_of(native(processes, format("run %s --json", arguments))), 0);
}

GStrv flopcast_argv(const char *line) {
    GStrv argv = g_strsplit(format("flopcast %s", line), " ", -1);
    g_free(argv[0]);
    argv[0] = g_strdup(FC_BIN "/flopcast");
    return argv;
}

const json_t *part_of(const json_t *whole, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (GStrv step = steps; *step; step++)
        whole = json_is_array(whole) ? json_array_get(whole, g_ascii_strtoull(*step, NULL, 10))
                                     : json_object_get(whole, *step);
    cr_assert(whole != NULL, "there is no %s", path);
    return whole;
}

double number_at(const json_t *whole, const char *path) {
    cr_assert(json_is_number(part_of(whole, path)), "%s is no number", path);
    return json_number_value(part_of(whole, path));
}

const char *text_at(const json_t *whole, const char *path) {
    cr_assert(json_is_string(part_of(whole, path)), "%s is no text", path);
    return json_string_value(part_of(whole, path));
}

const char *settings_of(const json_t *run) {
    const char *line = text_at(run, "workload");
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(run, "settings"), key, value) {
        line = format("%s %s=%s", line, key, (const char *)keep(fc_value_text(value)));
    }
    return line;
}

double simulated_time(const char *arguments) {
    return number_at(simulated(arguments), "time_s");
}

void assert_refused(const char *line, const char *part) {
    outcome done = flopcast(line);
    cr_assert_eq(done.status, 2, "status %d for %s: %s", done.status, line, done.err);
    cr_assert_str_empty(done.out);
    assert_contains(done.err, part);
}

const json_t *json_file(const char *path) {
    json_error_t error;
    const json_t *document = keep(json_load_file(path, 0, &error));
    cr_assert(document != NULL, "%s:%d: %s", path, error.line, error.text);
    return document;
}
