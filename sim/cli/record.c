/* flopcast record */
#include "base/child.h"
#include "base/files.h"
#include "base/output.h"
#include "cli/command.h"
#include "trace/otf2_file.h"
#include "validate/record/folder.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static GStrv environment_for(const char *folder, GError **error) {
    g_autofree char *library = fc_beside_program("../lib/flopcast/libflopcast-record.so");
    if (!g_file_test(library, G_FILE_TEST_EXISTS) || strpbrk(library, " :")) {
        fc_fail(error, "%s: %s", library,
                strpbrk(library, " :") ? "a path with a space or a colon cannot be preloaded"
                                       : "the recorder is missing; it is built where MPI is found");
        return NULL;
    }
    g_autofree char *preloads = g_strjoin(":", library, g_getenv("LD_PRELOAD"), NULL);
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    return g_environ_setenv(g_environ_setenv(g_get_environ(), "LD_PRELOAD", preloads, TRUE), FC_RECORD_FOLDER,
                            whole, TRUE);
}

/* The program's own exit status becomes ours. */
static bool record(const fc_arguments *arguments, GError **error) {
    enum { KILLED = 128 };
    GStrv words = arguments->words;
    if (!arguments->output || !words[0])
        return fc_refuse(error, NULL, "expected -o DIR -- PROGRAM [ARGUMENT...]; see flopcast record --help");
    g_auto(GStrv) environment =
        fc_folder_check(arguments->output, error) ? environment_for(arguments->output, error) : NULL;
    if (!environment)
        return false;
    g_autoptr(GError) cause = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, words, environment,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CHILD_INHERITS_STDIN,
                      fc_end_with_parent, &(pid_t){getpid()}, NULL, NULL, &status, &cause))
        return fc_refuse(error, NULL, "%s", cause->message);
    if (!g_spawn_check_wait_status(status, &cause)) {
        g_set_error(error, FC_ERROR, WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status),
                    "%s: %s", words[0], cause->message);
        return false;
    }
    g_autofree char *anchor = g_build_filename(arguments->output, FC_OTF2_ANCHOR, NULL);
    if (fc_launched_copy() > 0)
        return true;
    if (!g_file_test(anchor, G_FILE_TEST_EXISTS))
        return fc_fail(error,
                       "%s left no archive; it must be linked dynamically to the MPI that flopcast was built "
                       "with, and call MPI_Finalize",
                       words[0]);
    g_autoptr(json_t) made = json_pack("{s:o}", "archive", fc_json_text(anchor));
    if (arguments->json)
        fc_print_json(NULL, made);
    return true;
}

const fc_command fc_record_command = {
    .name = "record",
    .usage = "-o DIR -- PROGRAM [ARGUMENT...]",
    .summary =
        "Run an unmodified MPI program under its launcher, and write its calls as an OTF2 archive to replay",
    .options = (const char *const[]){"output", NULL},
    .examples = "  mpirun -np 4 flopcast record -o recording -- ./program input.dat\n"
                "  flopcast replay recording -p example\n",
    .run = record};
