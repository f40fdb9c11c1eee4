/* Running a user's MPI program with the recorder preloaded. */
#include "base/child.h"
#include "base/files.h"
#include "base/output.h"
#include "trace/otf2/format.h"
#include "trace/record/folder.h"
#include "validate/commands/commands.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static GStrv environment_for(const char *folder, GError **error) {
    g_autofree char *library = fc_beside_program("../lib/flopcast/libflopcast-record.so");
    if (!g_file_test(library, G_FILE_TEST_EXISTS) || strpbrk(library, " :")) {
        fc_fail(error, "%s: %s", library,
                strpbrk(library, " :") ? "a path with a space or a colon cannot be preloaded"
                                       : "the recorder is missing; it is built only if the build finds MPI");
        return NULL;
    }
    g_autofree char *preloads = g_strjoin(":", library, g_getenv("LD_PRELOAD"), NULL);
    g_autofree char *staging = fc_staging_path(folder);
    GStrv environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preloads, TRUE);
    environment = g_environ_setenv(environment, FC_RECORD_NAME, folder, TRUE);
    return g_environ_setenv(environment, FC_RECORD_FOLDER, staging, TRUE);
}

typedef struct {
    pid_t parent;
    sigset_t mask;
} inheritance;

static void begin_child(void *given) {
    inheritance *from = given;
    fc_end_with_parent(&from->parent);
    pthread_sigmask(SIG_SETMASK, &from->mask, NULL);
}

/* A signal that would end us goes to the program, so that we outlive it and leave no staging folder. One from
 * the terminal has reached it already. */
static int wait_for(pid_t child, const sigset_t *awaited) {
    int status = 0;
    for (siginfo_t signal; waitpid(child, &status, WNOHANG) == 0;)
        if (sigwaitinfo(awaited, &signal) > 0 && signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL)
            kill(child, signal.si_signo);
    return status;
}

/* The program's own exit status becomes ours. */
static bool run_program(GStrv words, GStrv environment, const fc_signal_hold *hold, GError **error) {
    enum { KILLED = 128 };
    sigset_t awaited = hold->held;
    sigaddset(&awaited, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    (void)signal(SIGCHLD, SIG_DFL);
    g_autoptr(GError) cause = NULL;
    pid_t child = 0;
    if (!g_spawn_async(NULL, words, environment,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CHILD_INHERITS_STDIN |
                           G_SPAWN_DO_NOT_REAP_CHILD,
                       begin_child, &(inheritance){getpid(), hold->before}, &child, &cause))
        return fc_refuse(error, NULL, "%s", cause->message);
    int status = wait_for(child, &awaited);
    if (g_spawn_check_wait_status(status, &cause))
        return true;
    g_set_error(error, FC_ERROR, WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status),
                "%s: %s", words[0], cause->message);
    return false;
}

/* All ranks write into the first one's staging folder, so an earlier recording stays until the new one is
 * whole. The first rank leaves MPI_Finalize only after all have closed their files. */
bool fc_record_program(const char *folder, GStrv words, char **anchor, GError **error) {
    g_auto(GStrv) environment = environment_for(folder, error);
    if (!environment)
        return false;
    g_auto(fc_signal_hold) hold = fc_signals_hold();
    if (fc_launched_copy() > 0)
        return run_program(words, environment, &hold, error);
    g_autoptr(fc_staging) staging = fc_staging_new(folder, error);
    if (!staging)
        return false;
    bool ran = run_program(words, environment, &hold, error);
    g_autofree char *staged = g_build_filename(staging->path, FC_OTF2_ANCHOR, NULL);
    if (!g_file_test(staged, G_FILE_TEST_EXISTS))
        return ran &&
               fc_fail(error,
                       "%s left no archive; it must be linked dynamically to the MPI that flopcast was built "
                       "with, and call MPI_Finalize",
                       words[0]);
    g_autoptr(GError) cause = NULL;
    if (!fc_staging_publish(staging, &cause)) {
        g_clear_error(error);
        return fc_fail(error, "%s", cause->message);
    }
    *anchor = g_build_filename(folder, FC_OTF2_ANCHOR, NULL);
    return ran;
}
