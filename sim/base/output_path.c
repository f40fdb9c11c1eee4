#include "base/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Which of this process's descriptors a target is, or -1. */
static int descriptor_at(const char *target) {
    g_autofree char *own = realpath("/proc/self/fd", NULL);
    gint64 number = -1;
    if (own && g_str_has_prefix(target, own) && target[strlen(own)] == '/')
        g_ascii_string_to_signed(target + strlen(own) + 1, 10, 0, G_MAXINT, &number, NULL);
    return (int)number;
}

/* The path with no link in the part of its folder that exists. */
static char *in_real_folder(const char *path) {
    g_autofree char *bare = g_strdup(path);
    for (size_t length = strlen(bare); length > 1 && bare[length - 1] == '/';)
        bare[--length] = 0;
    g_autofree char *folder = g_path_get_dirname(bare);
    g_autofree char *name = g_path_get_basename(bare);
    g_autofree char *real = realpath(folder, NULL);
    g_autofree char *whole = g_build_filename(real ? real : folder, name, NULL);
    return g_canonicalize_filename(whole, NULL);
}

char *fc_path_target(const char *path) {
    enum { MOST_LINKS = 40 }; /* Linux's own limit, past which the target fails with ELOOP */
    char *target = in_real_folder(path);
    for (int links = 0; links < MOST_LINKS && descriptor_at(target) < 0; links++) {
        g_autofree char *text = g_file_read_link(target, NULL);
        if (!text)
            break;
        g_autofree char *folder = g_path_get_dirname(target);
        g_autofree char *next = g_build_filename(g_path_is_absolute(text) ? "/" : folder, text, NULL);
        g_free(target);
        target = in_real_folder(next);
    }
    return target;
}

char *fc_path_existing(const char *target) {
    char *path = g_strdup(target);
    for (struct stat status; lstat(path, &status) != 0 && !g_str_equal(path, "/");) {
        g_autofree char *below = path;
        path = g_path_get_dirname(below);
    }
    return path;
}

/* A plain open would wait for ever on a pipe with no reader. One that was started with us gets a moment. */
static int open_for_reader(const char *path) {
    enum { TRIES = 200, PAUSE_US = 10000 };
    int stream = -1;
    for (int try = 0; try < TRIES; try++) {
        stream = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (stream >= 0 || errno != ENXIO)
            break;
        g_usleep(PAUSE_US);
    }
    if (stream >= 0)
        fcntl(stream, F_SETFL, 0);
    return stream;
}

bool fc_stream_open(const char *path, int *stream, bool *is_stdout, GError **error) {
    g_autofree char *target = fc_path_target(path);
    int own = g_str_equal(path, "-") ? STDOUT_FILENO : descriptor_at(target);
    struct stat status = {0};
    struct stat printed;
    bool exists = (own >= 0 ? fstat(own, &status) : stat(path, &status)) == 0;
    if (exists && !S_ISCHR(status.st_mode) && fstat(STDOUT_FILENO, &printed) == 0 &&
        status.st_dev == printed.st_dev && status.st_ino == printed.st_ino && own != STDERR_FILENO)
        own = STDOUT_FILENO;
    *is_stdout = own == STDOUT_FILENO;
    *stream = -1;
    if (own >= 0 && (!exists || (fcntl(own, F_GETFL) & O_ACCMODE) == O_RDONLY))
        return fc_refuse(error, path, "it is not open for writing");
    if (own < 0 && !S_ISFIFO(status.st_mode) && !S_ISCHR(status.st_mode))
        return true;
    *stream = own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0) : open_for_reader(path);
    return *stream >= 0 || fc_refuse(error, path, "cannot write there: %s",
                                     S_ISFIFO(status.st_mode) && errno == ENXIO
                                         ? "nothing reads this pipe; start its reader first"
                                         : g_strerror(errno));
}

bool fc_write_all(int descriptor, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

/* Only root may give a file away, and others only to their own groups. */
static void take_rights(const char *staged, const char *target) {
    static const char list_name[] = "system.posix_acl_access";
    struct stat old;
    if (stat(target, &old) != 0)
        return;
    bool same_group = chown(staged, old.st_uid, old.st_gid) == 0 || chown(staged, (uid_t)-1, old.st_gid) == 0;
    g_autofree char *list = g_malloc(XATTR_SIZE_MAX);
    ssize_t size = getxattr(target, list_name, list, XATTR_SIZE_MAX);
    if (size > 0)
        setxattr(staged, list_name, list, (size_t)size, 0);
    chmod(staged, old.st_mode & (S_IRWXU | S_IRWXO | (same_group ? S_IRWXG : (old.st_mode & S_IRWXO) << 3U)));
}

char *fc_file_stage(const char *target, const char *bytes, size_t size) {
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *staged = g_build_filename(folder, ".flopcast-XXXXXX", NULL);
    int file = g_mkstemp_full(staged, O_WRONLY | O_CLOEXEC, 0666);
    if (file < 0)
        return NULL;
    take_rights(staged, target); /* first, since the content may be private */
    int cause = fc_write_all(file, bytes, size) && fsync(file) == 0 ? 0 : errno;
    if (close(file) == 0 && cause == 0)
        return g_steal_pointer(&staged);
    cause = cause ? cause : errno;
    unlink(staged);
    errno = cause;
    return NULL;
}

bool fc_file_move(const char *staged, const char *target) {
    take_rights(staged, target);
    if (rename(staged, target) == 0)
        return true;
    g_autoptr(GMappedFile) content = errno == EXDEV ? g_mapped_file_new(staged, FALSE, NULL) : NULL;
    g_autofree char *copy = content ? fc_file_stage(target, g_mapped_file_get_contents(content),
                                                    g_mapped_file_get_length(content))
                                    : NULL;
    return copy && rename(copy, target) == 0;
}

char *fc_move_beside(const char *staged, const char *target) {
    for (int number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("%s.%d", target, number);
        struct stat status;
        if (lstat(name, &status) != 0)
            return g_strdup(rename(staged, name) == 0 ? name : staged);
    }
}
