#include "base/output.h"

#include "base/files.h"
#include "base/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGING_PREFIX ".flopcast-"
#define WAYS_OUT "choose another name, or give --force"

typedef struct {
    char *path;
    const fc_output_kind *kind;
    bool force, is_stdout;
    int stream;      /* -1 for a file or a folder */
    bool by_library; /* so that each call says anew whether to force */
} output;

static GSList *declared = NULL;

static const output *output_at(const char *path) {
    const GSList *each = declared;
    while (each && !g_str_equal(((output *)each->data)->path, path))
        each = each->next;
    g_assert(each);
    return each->data;
}

/* ---- What may be replaced ---- */

/* Root may write anything, so the mode is looked at too. */
static bool is_read_only(const char *path, const struct stat *status) {
    return !(status->st_mode & S_IWUSR) || access(path, W_OK) != 0;
}

static fc_authorship authorship_of(const char *path, const fc_output_kind *kind) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (!file)
        return FC_FOREIGN;
    g_autofree char *folder = g_path_get_dirname(path);
    const char *content = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);
    return kind->judged_in ? kind->judged_in(folder, content, size)
                           : fc_output_authorship(kind, content, size);
}

/* The rule, for every file of every output. An empty file, as mktemp makes, has nothing to lose. */
static bool may_replace(const char *path, const fc_output_kind *kind, bool force, GError **error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || fc_refuse(error, path, "cannot write there: %s", g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fc_refuse(error, path, "exists and is not a regular file");
    if (force)
        return true;
    if (!kind->is_part && fc_was_read(path))
        return fc_refuse(error, path, "this is one of the run's inputs; " WAYS_OUT);
    if (is_read_only(path, &status))
        return fc_refuse(error, path, "exists already, and is read-only; " WAYS_OUT);
    if (status.st_size == 0)
        return true;
    fc_authorship found = authorship_of(path, kind);
    if (found == FC_EDITED)
        return fc_refuse(error, path, "exists already, and was edited since flopcast wrote it; " WAYS_OUT);
    return found == FC_AS_WRITTEN ||
           fc_refuse(error, path, "exists already, and is not marked as %s that flopcast wrote%s; " WAYS_OUT,
                     kind->name, kind->head ? "" : " and nobody has edited");
}

static bool can_write_in(const char *folder, const char *path, GError **error) {
    g_autofree char *itself = g_build_filename(folder, ".", NULL);
    return access(itself, W_OK | X_OK) == 0 ||
           fc_refuse(error, path, "cannot write there: %s", g_strerror(errno));
}

static bool check_file(const char *path, const fc_output_kind *kind, bool force, GError **error) {
    g_autofree char *target = fc_path_target(path);
    g_autofree char *folder = g_path_get_dirname(target);
    if (g_str_has_suffix(path, "/"))
        return fc_refuse(error, path, "this names a folder; expected a file's name");
    return may_replace(path, kind, force, error) && can_write_in(folder, path, error);
}

/* The folder itself, or its subfolder. */
static bool check_place(const char *path, bool force, GError **error) {
    g_autofree char *target = fc_path_target(path);
    g_autofree char *existing = fc_path_existing(target);
    struct stat status;
    if (stat(target, &status) != 0)
        return errno == ENOENT ? can_write_in(existing, path, error)
                               : fc_refuse(error, path, "cannot write there: %s", g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return can_write_in(target, path, error) &&
               (force || !is_read_only(target, &status) ||
                fc_refuse(error, path, "exists already, and is read-only; " WAYS_OUT));
    g_autofree char *parent = g_path_get_dirname(target);
    if (!S_ISREG(status.st_mode))
        return fc_refuse(error, path, "exists and is not a folder");
    return force ? can_write_in(parent, path, error)
                 : fc_refuse(error, path, "exists already, and is not a folder; " WAYS_OUT);
}

/* An archive is not put among a user's files. Those that come during the work are no reason to lose it. */
static bool check_folder(const output *to, bool before_work, GError **error) {
    const fc_output_kind *kind = to->kind;
    g_autofree char *subfolder = g_build_filename(to->path, kind->subfolder, NULL);
    if (!check_place(to->path, to->force, error) ||
        (g_file_test(to->path, G_FILE_TEST_IS_DIR) && !check_place(subfolder, to->force, error)))
        return false;
    g_autofree char *anchor = g_build_filename(to->path, kind->anchor, NULL);
    bool must_be_empty = kind->anchor && !to->force && !g_file_test(anchor, G_FILE_TEST_EXISTS);
    g_autoptr(GPtrArray) names = fc_folder_names(to->path, kind->subfolder);
    for (guint i = 0; i < names->len; i++) {
        const fc_output_kind *member = fc_output_member_kind(kind, names->pdata[i]);
        g_autofree char *path = g_build_filename(to->path, names->pdata[i], NULL);
        if (must_be_empty && (member || (before_work && !g_str_has_prefix(names->pdata[i], STAGING_PREFIX))))
            return fc_refuse(error, to->path, "exists already, and is neither empty nor %s; " WAYS_OUT,
                             kind->name);
        if (member && !check_file(path, member, to->force, error))
            return false;
    }
    return true;
}

bool fc_output_check(const char *path, GError **error) {
    const output *to = output_at(path);
    return to->stream >= 0 ||
           (to->kind->members ? check_folder(to, true, error) : check_file(path, to->kind, to->force, error));
}

/* Whether `inner` is `outer`, or one of its files. */
static bool lies_in(const output *inner, const output *outer) {
    g_autofree char *target = fc_path_target(inner->path);
    g_autofree char *other = fc_path_target(outer->path);
    g_autofree char *within = g_strconcat(other, "/", NULL);
    if (inner->stream >= 0 || outer->stream >= 0)
        return inner->stream >= 0 && outer->stream >= 0 && !g_str_equal(target, "/dev/null") &&
               ((inner->is_stdout && outer->is_stdout) || g_str_equal(target, other) ||
                fc_same_file(target, other));
    if (!outer->kind->members || !g_str_has_prefix(target, within))
        return g_str_equal(target, other);
    const char *name = target + strlen(within);
    return fc_output_member_kind(outer->kind, name) || g_strcmp0(name, outer->kind->subfolder) == 0;
}

bool fc_output_ensure(const char *path, const fc_output_kind *kind, bool force, GError **error) {
    for (const GSList *each = declared; each; each = each->next) {
        output *known = each->data;
        if (g_str_equal(known->path, path)) {
            known->force = known->by_library ? force : known->force;
            return true;
        }
    }
    const GSList *before = declared;
    bool allowed = fc_output_declare(path, kind, force, error);
    if (declared != before)
        ((output *)declared->data)->by_library = true;
    return allowed;
}

bool fc_output_declare(const char *path, const fc_output_kind *kind, bool force, GError **error) {
    if (!*path)
        return fc_refuse(error, NULL, "the name for %s is empty", kind->name);
    if (kind->members && g_str_equal(path, "-"))
        return fc_refuse(error, path, "expected a folder for %s", kind->name);
    output *to = g_memdup2(&(output){g_strdup(path), kind, force, .stream = -1}, sizeof *to);
    declared = g_slist_prepend(declared, to);
    if (!kind->members && !fc_stream_open(path, &to->stream, &to->is_stdout, error))
        return false;
    for (const GSList *each = declared->next; each; each = each->next)
        if (lies_in(to, each->data) || lies_in(each->data, to))
            return fc_refuse(error, path, "%s and %s cannot be written to the same path; give each its own",
                             ((output *)each->data)->kind->name, kind->name);
    return fc_output_check(path, error);
}

bool fc_output_has_stdout(void) {
    bool has = false;
    for (const GSList *each = declared; each; each = each->next)
        has = has || ((output *)each->data)->is_stdout;
    return has;
}

bool fc_output_is_stream(const char *path) {
    return output_at(path)->stream >= 0;
}

/* ---- Writing ---- */

/* The work is done, and may have been a long measurement. */
static bool save_beside(const char *staged, const char *target, const char *reason, GError **error) {
    g_autofree char *saved = fc_move_beside(staged, target);
    g_autofree char *fact = g_strdup(reason);
    if (g_str_has_suffix(fact, "; " WAYS_OUT))
        fact[strlen(fact) - strlen("; " WAYS_OUT)] = 0;
    return fc_fail(error,
                   "the work finished, but its output could not be put in place: %s. The output is in %s",
                   fact, saved);
}

static bool cannot_write(const char *path, GError **error) {
    return fc_fail(error, "%s: cannot write it: %s", path, g_strerror(errno));
}

static bool write_bytes(const output *to, const char *bytes, size_t size, GError **error) {
    if (to->stream >= 0)
        return fc_write_all(to->stream, bytes, size) || cannot_write(to->path, error);
    G_GNUC_UNUSED g_auto(fc_signal_hold) hold = fc_signals_hold();
    g_autofree char *target = fc_path_target(to->path);
    g_autofree char *staged = fc_file_stage(target, bytes, size);
    if (!staged)
        return cannot_write(to->path, error);
    g_autoptr(GError) cause = NULL;
    if (may_replace(to->path, to->kind, to->force, &cause) && !fc_file_move(staged, target))
        cannot_write(to->path, &cause);
    return !cause || save_beside(staged, target, cause->message, error);
}

bool fc_output_write(const char *path, const char *text, GError **error) {
    const output *to = output_at(path);
    g_autofree char *sealed = fc_output_sealed(to->kind, text);
    return write_bytes(to, sealed, strlen(sealed), error);
}

bool fc_spool_publish(FILE *spool, const char *path, GError **error) {
    if (fflush(spool) != 0 || ferror(spool))
        return fc_fail(error, "%s: cannot write its temporary file: %s", path, g_strerror(errno));
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) content = g_mapped_file_new_from_fd(fileno(spool), FALSE, &cause);
    return content ? write_bytes(output_at(path), g_mapped_file_get_contents(content),
                                 g_mapped_file_get_length(content), error)
                   : fc_fail(error, "%s", cause->message);
}

/* In the folder, or in the nearest above it that exists, and so on its file system. */
char *fc_staging_path(const char *folder) {
    g_autofree char *target = fc_path_target(folder);
    g_autofree char *existing = fc_path_existing(target);
    g_autofree char *place =
        g_file_test(existing, G_FILE_TEST_IS_DIR) ? g_strdup(existing) : g_path_get_dirname(existing);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, target + strlen(place), -1);
    return g_strdup_printf("%s/" STAGING_PREFIX "%.16s", place, sum);
}

/* A staging folder that is there and not locked was left by a process that was killed. */
fc_staging *fc_staging_new(const char *folder, GError **error) {
    fc_signal_hold hold = fc_signals_hold();
    g_autofree char *path = fc_staging_path(folder);
    int lock = mkdir(path, 0777) == 0 || errno == EEXIST
                   ? open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                   : -1;
    if (lock < 0 || (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)) {
        fc_fail(error, "%s: cannot write there: %s", folder,
                lock < 0 ? g_strerror(errno) : "another flopcast process is writing to that folder");
        if (lock >= 0)
            close(lock);
        fc_signals_release(&hold);
        return NULL;
    }
    g_autoptr(GPtrArray) left = fc_folder_names(path, NULL);
    for (guint i = 0; i < left->len; i++) {
        g_autofree char *entry = g_build_filename(path, left->pdata[i], NULL);
        fc_folder_remove(entry);
    }
    return g_memdup2(&(fc_staging){folder, g_steal_pointer(&path), lock, hold}, sizeof(fc_staging));
}

void fc_staging_free(fc_staging *staging) {
    if (staging->path)
        fc_folder_remove(staging->path);
    close(staging->lock);
    fc_signal_hold hold = staging->hold;
    g_free(staging->path);
    g_free(staging);
    fc_signals_release(&hold);
}

/* A file in its place is there only with --force. */
static bool make_folder(const char *path) {
    g_autofree char *target = fc_path_target(path);
    return (!g_file_test(target, G_FILE_TEST_IS_REGULAR) || unlink(target) == 0) &&
           g_mkdir_with_parents(target, 0777) == 0;
}

bool fc_staging_add(const fc_staging *staging, const char *name, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(staging->path, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *sealed =
        fc_output_sealed(fc_output_member_kind(output_at(staging->folder)->kind, name), text);
    g_autofree char *staged = make_folder(folder) ? fc_file_stage(path, sealed, strlen(sealed)) : NULL;
    return (staged && fc_file_move(staged, path)) || cannot_write(staging->folder, error);
}

/* Files of the earlier output that the new one lacks would be taken for part of it. */
static void remove_stale(const output *to, const char *staging) {
    g_autoptr(GPtrArray) names = fc_folder_names(to->path, to->kind->subfolder);
    for (guint i = names->len; i-- > 0;) {
        const fc_output_kind *member = fc_output_member_kind(to->kind, names->pdata[i]);
        g_autofree char *path = g_build_filename(to->path, names->pdata[i], NULL);
        g_autofree char *successor = g_build_filename(staging, names->pdata[i], NULL);
        if (g_file_test(successor, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;
        if (g_strcmp0(names->pdata[i], to->kind->subfolder) == 0)
            rmdir(path);
        else if (member && may_replace(path, member, false, NULL))
            unlink(path);
    }
}

static bool move_members(const output *to, const char *staging) {
    g_autoptr(GPtrArray) names = fc_folder_names(staging, to->kind->subfolder);
    bool moved = make_folder(to->path);
    remove_stale(to, staging);
    for (guint i = 0; moved && i < names->len; i++) {
        g_autofree char *staged = g_build_filename(staging, names->pdata[i], NULL);
        g_autofree char *path = g_build_filename(to->path, names->pdata[i], NULL);
        g_autofree char *target = fc_path_target(path);
        moved = g_file_test(staged, G_FILE_TEST_IS_DIR) ? make_folder(path) : fc_file_move(staged, target);
    }
    return moved;
}

bool fc_staging_publish(fc_staging *staging, GError **error) {
    const output *to = output_at(staging->folder);
    g_autofree char *target = fc_path_target(to->path);
    g_autoptr(GError) cause = NULL;
    bool allowed = check_folder(to, false, &cause);
    if (allowed && (g_file_test(target, G_FILE_TEST_EXISTS) || rename(staging->path, target) != 0))
        return move_members(to, staging->path) || cannot_write(to->path, error);
    g_autofree char *path = g_steal_pointer(&staging->path);
    return allowed || save_beside(path, target, cause->message, error);
}

/* ---- Temporary files ---- */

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
    fc_signal_hold hold;
    sigemptyset(&hold.held);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        sigaddset(&hold.held, ending_signals[i]);
    pthread_sigmask(SIG_BLOCK, &hold.held, &hold.before);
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

FILE *fc_spool_new(GError **error) {
    FILE *spool = tmpfile();
    if (!spool)
        fc_fail(error, "cannot create a temporary file: %s", g_strerror(errno));
    return spool;
}
