#include "validate/compare/launch.h"

#include "base/child.h"
#include "base/files.h"

#include <string.h>
#include <unistd.h>

/* OpenBLAS kernels that this processor can run, and that are much slower than its own. */
static const char *slower_kernels(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return "Sandybridge";
    if (__builtin_cpu_supports("avx"))
        return "Nehalem";
#endif
    return NULL;
}

bool fc_setup_is_possible(fc_launch_setup setup) {
    return setup != FC_UNEQUAL_RANKS || slower_kernels();
}

/* Open MPI's settings, which other MPIs ignore. They keep all traffic in shared memory or on the loopback
 * interface. Open MPI 5's launcher refuses to be confined so, but on one host it has no daemon to talk to. */
static GStrv environment_of(fc_launch_setup setup) {
    const char *const variables[][2] = {
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", setup == FC_LOOPBACK_TCP ? "self,tcp" : "self,vader"},
        {"OMPI_MCA_btl_tcp_if_include", "lo"},
        {"OMPI_MCA_oob_tcp_if_include", "lo"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}, /* as Open MPI 5 names it */
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}};
    GStrv environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(variables) && setup != FC_USERS_LAUNCHER; i++)
        environment = g_environ_setenv(environment, variables[i][0], variables[i][1], TRUE);
    return environment;
}

static GStrv command_of(fc_launch_setup setup, char *const *launcher, const char *program,
                        const char *arguments) {
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(arguments, NULL, &words, NULL);
    if (setup == FC_USERS_LAUNCHER)
        g_strv_builder_addv(command, (const char **)launcher);
    else
        g_strv_builder_add_many(command, "mpirun", "-n", "2", NULL);
    g_strv_builder_add(command, program);
    if (setup == FC_UNEQUAL_RANKS)
        g_strv_builder_add_many(command, "--second-rank-blas", slower_kernels(), NULL);
    g_strv_builder_addv(command, (const char **)words);
    return g_strv_builder_end(command);
}

json_t *fc_launch_native(fc_launch_setup setup, char *const *launcher, const char *arguments,
                         GError **error) {
    g_autofree char *program = fc_beside_program("flopcast-native");
    if (!g_file_test(program, G_FILE_TEST_IS_EXECUTABLE)) {
        fc_refuse(error, program, "this program is missing; it is built only if the build finds MPI");
        return NULL;
    }
    g_auto(GStrv) command = command_of(setup, launcher, program, arguments);
    g_auto(GStrv) environment = environment_of(setup);
    g_autoptr(GError) cause = NULL;
    g_autofree char *output = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, command, environment, G_SPAWN_SEARCH_PATH, fc_end_with_parent, &(pid_t){getpid()},
                      &output, NULL, &status, &cause)) {
        fc_refuse(error, NULL, "cannot start the launcher: %s; name yours with --launcher", cause->message);
        return NULL;
    }
    /* Launchers may print lines of their own first. */
    const char *start = *output == '{' ? output : strstr(output, "\n{");
    json_t *result = g_spawn_check_wait_status(status, &cause) && start
                         ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL)
                         : NULL;
    if (result)
        return result;
    g_autofree char *line = g_strjoinv(" ", command);
    fc_fail(error, "this launch gave no result (%s): %s", cause ? cause->message : "it printed no JSON",
            line);
    return NULL;
}
