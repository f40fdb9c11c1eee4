#include "base/output.h"

#include "base/files.h"

#include <errno.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

bool fc_output_check(const char *path, GError **error) {
    if (!*path)
        return fc_refuse(error, NULL, "the output file's name is empty");
    if (fc_was_read(path))
        return fc_refuse(error, path, "this is one of the run's inputs; expected another name");
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fc_refuse(error, path, "exists and is not a regular file");
    g_autofree char *directory = g_path_get_dirname(path);
    if (access(directory, W_OK | X_OK) != 0)
        return fc_refuse(error, path, "cannot write there: %s", g_strerror(errno));
    return true;
}

bool fc_folder_check(const char *path, GError **error) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (folder ? g_dir_read_name(folder) != NULL : g_file_test(path, G_FILE_TEST_EXISTS))
        return fc_refuse(error, path, "exists already; expected a new or empty folder");
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    if (!*path || access(parent, W_OK | X_OK) != 0)
        return fc_refuse(error, path, "cannot make a folder there: %s",
                         *path ? g_strerror(errno) : "its name is empty");
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)remove(path);
    return 0;
}

void fc_folder_remove(const char *path) {
    enum { OPEN_FOLDERS = 4 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};

fc_signal_hold fc_signals_hold(void) {
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        sigaddset(&held, ending_signals[i]);
    fc_signal_hold hold;
    pthread_sigmask(SIG_BLOCK, &held, &hold.before);
    return hold;
}

void fc_signals_release(fc_signal_hold *hold) {
    pthread_sigmask(SIG_SETMASK, &hold->before, NULL);
}

bool fc_signal_is_waiting(void) {
    sigset_t waiting;
    bool any = false;
    sigpending(&waiting);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        any = any || sigismember(&waiting, ending_signals[i]);
    return any;
}

bool fc_text_write(const char *path, const char *text, GError **error) {
    G_GNUC_UNUSED g_auto(fc_signal_hold) hold = fc_signals_hold();
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(path, text, -1, &cause) || fc_fail(error, "%s", cause->message);
}

FILE *fc_spool_new(GError **error) {
    FILE *spool = tmpfile();
    if (!spool)
        fc_fail(error, "cannot create a temporary file: %s", g_strerror(errno));
    return spool;
}

bool fc_spool_publish(FILE *spool, const char *path, GError **error) {
    if (fflush(spool) != 0 || ferror(spool))
        return fc_fail(error, "%s: cannot write its temporary file: %s", path, g_strerror(errno));
    G_GNUC_UNUSED g_auto(fc_signal_hold) hold = fc_signals_hold();
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) content = g_mapped_file_new_from_fd(fileno(spool), FALSE, &cause);
    if (!content || !g_file_set_contents(path, g_mapped_file_get_contents(content),
                                         (gssize)g_mapped_file_get_length(content), &cause))
        return fc_fail(error, "%s", cause->message);
    return true;
}
