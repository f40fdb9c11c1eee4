#include "base/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static char *with_plain_line_ends(const char *text) {
    GString *plain = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (*at != '\r')
            g_string_append_c(plain, *at);
        else if (at[1] != '\n')
            g_string_append_c(plain, '\n');
    }
    if (plain->len == 0 || plain->str[plain->len - 1] != '\n')
        g_string_append_c(plain, '\n');
    return g_string_free(plain, FALSE);
}

/* Kept so that no output takes the place of an input, however many files lie between. */
static GSList *paths_read = NULL;

static bool was_read(const char *path) {
    for (const GSList *read = paths_read; read; read = read->next)
        if (fc_same_file(read->data, path))
            return true;
    return false;
}

void fc_note_input(const char *path) {
    paths_read = g_slist_prepend(paths_read, g_strdup(path));
}

GString *fc_bytes_read(const char *path, size_t most_bytes, GError **error) {
    enum { CHUNK = 1 << 16 };
    gzFile file = gzopen(path, "rb");
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (int got = 1; file && got > 0 && bytes->len < most_bytes;) {
        size_t before = bytes->len;
        got = gzread(file, g_string_set_size(bytes, before + CHUNK)->str + before, CHUNK);
        g_string_truncate(bytes, before + (size_t)MAX(got, 0));
    }
    int status = Z_ERRNO;
    if (file)
        gzerror(file, &status);
    if (status != Z_OK)
        fc_refuse(error, path, "cannot read it: %s",
                  status == Z_ERRNO ? g_strerror(errno) : "its compression is damaged, or it is cut short");
    gzclose(file);
    return status == Z_OK ? g_steal_pointer(&bytes) : NULL;
}

char *fc_text_read(const char *path, int most_mib, GError **error) {
    size_t most_bytes = (size_t)most_mib << 20U;
    g_autoptr(GString) content = fc_bytes_read(path, most_bytes + 1, error);
    if (!content)
        return NULL;
    const char *bytes = content->str;
    size_t length = content->len;
    fc_note_input(path);
    if (length > most_bytes) {
        fc_refuse(error, path, "larger than the limit of %d MiB", most_mib);
        return NULL;
    }
    if (memchr(bytes, 0, length)) {
        fc_refuse(error, NULL, "%s:1: holds zero bytes, as UTF-16 and binary files do; save it as UTF-8",
                  path);
        return NULL;
    }
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)length);
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    return with_plain_line_ends(g_str_has_prefix(text, byte_order_mark) ? text + strlen(byte_order_mark)
                                                                        : text);
}

char *fc_beside_program(const char *relative) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bin = g_path_get_dirname(program ? program : "/");
    return g_canonicalize_filename(relative, bin);
}

bool fc_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static char *shipped_directory(const char *kind) {
    g_autofree char *relative = g_strdup_printf("../share/flopcast/%ss", kind);
    return fc_beside_program(relative);
}

char *fc_shipped_path(const char *kind, const char *name) {
    g_autofree char *directory = shipped_directory(kind);
    return g_strdup_printf("%s/%s.cfg", directory, name);
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv fc_shipped_names(const char *kind) {
    g_autofree char *path = shipped_directory(kind);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (const char *file = NULL; directory && (file = g_dir_read_name(directory));)
        if (g_str_has_suffix(file, ".cfg"))
            g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(".cfg")));
    g_ptr_array_sort(names, by_name);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

static bool is_file(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR);
}

char *fc_file_find(const char *name, const char *directory, const char *kind, const char *where,
                   GError **error) {
    bool as_given = !directory || g_str_equal(directory, ".") || g_path_is_absolute(name);
    g_autofree char *path = as_given ? g_strdup(name) : g_build_filename(directory, name, NULL);
    if (is_file(path))
        return g_steal_pointer(&path);

    g_auto(GStrv) names = fc_shipped_names(kind);
    if (g_strv_contains((const char *const *)names, name))
        return fc_shipped_path(kind, name);
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        fc_refuse(error, where, "'%s' is a directory, not a %s file", path, kind);
    } else if (strchr(name, '/') || g_str_has_suffix(name, ".cfg")) {
        fc_refuse(error, where, "there is no %s file '%s'", kind, path);
    } else {
        g_autofree char *hint = fc_suggest(name, (const char *const *)names);
        fc_refuse(error, where, "'%s' is neither a file nor a shipped %s; %s", name, kind, hint);
    }
    return NULL;
}

bool fc_output_check(const char *path, GError **error) {
    if (!*path)
        return fc_refuse(error, NULL, "the output file's name is empty");
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fc_refuse(error, path, "exists and is not a regular file");
    g_autofree char *directory = g_path_get_dirname(path);
    if (access(directory, W_OK | X_OK) != 0)
        return fc_refuse(error, path, "cannot write there: %s", g_strerror(errno));
    return true;
}

bool fc_result_check(const char *path, GError **error) {
    return was_read(path) ? fc_refuse(error, path, "this is one of the run's inputs; expected another name")
                          : fc_output_check(path, error);
}

bool fc_text_write(const char *path, const char *text, GError **error) {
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
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) content = g_mapped_file_new_from_fd(fileno(spool), FALSE, &cause);
    if (!content || !g_file_set_contents(path, g_mapped_file_get_contents(content),
                                         (gssize)g_mapped_file_get_length(content), &cause))
        return fc_fail(error, "%s", cause->message);
    return true;
}
