#include "base/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static char *with_plain_line_ends(const char *text) {
    GString *plain = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (*at != '\r')
            g_string_append_c(plain, *at);
        else if (at[1] != '\n')
            g_string_append_c(plain, '\n');
    }
    return g_string_free(plain, FALSE);
}

/* Kept so that no output takes the place of an input, however many files lie between. */
static GHashTable *paths_read = NULL;

static gboolean is_that_file(void *read, void *value, void *path) {
    return fc_same_file(read, path);
}

bool fc_was_read(const char *path) {
    return paths_read && g_hash_table_find(paths_read, is_that_file, (void *)path);
}

void fc_note_input(const char *path) {
    paths_read = paths_read ? paths_read : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(paths_read, g_strdup(path));
}

static bool close_read(gzFile file, const char *path, GError **error) {
    int status = Z_ERRNO;
    if (file)
        gzerror(file, &status);
    if (status != Z_OK)
        fc_refuse(error, path, "cannot read it: %s",
                  status == Z_ERRNO ? g_strerror(errno) : "its compression is damaged, or it is cut short");
    gzclose(file);
    return status == Z_OK;
}

static char *after_byte_order_mark(char *text) {
    static const char mark[] = "\xef\xbb\xbf";
    return g_str_has_prefix(text, mark) ? text + strlen(mark) : text;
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
    return close_read(file, path, error) ? g_steal_pointer(&bytes) : NULL;
}

static char *read_text(const char *path, int most_mib, GError **error) {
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
    return with_plain_line_ends(after_byte_order_mark(text));
}

char *fc_text_read_unended(const char *path, int most_mib, GError **error) {
    return read_text(path, most_mib, error);
}

char *fc_text_read(const char *path, int most_mib, GError **error) {
    g_autofree char *text = fc_text_read_unended(path, most_mib, error);
    return !text || g_str_has_suffix(text, "\n") ? g_steal_pointer(&text) : g_strconcat(text, "\n", NULL);
}

bool fc_lines_read(const char *path, bool (*take)(void *context, char *line, int64_t number, GError **error),
                   void *context, GError **error) {
    enum { LONGEST_MIB = 16 };
    gzFile file = gzopen(path, "rb");
    g_autoptr(GString) line = g_string_new(NULL);
    bool well = true;
    int64_t number = 0;
    fc_note_input(path);
    for (int byte = 0; file && well && byte >= 0; number++) {
        g_string_truncate(line, 0);
        while ((byte = gzgetc(file)) > 0 && byte != '\n' && byte != '\r' && line->len < LONGEST_MIB << 20U)
            g_string_append_c(line, (char)byte);
        int next = byte == '\r' ? gzgetc(file) : '\n';
        if (next != '\n')
            gzungetc(next, file);
        char *text = g_strstrip(number == 0 ? after_byte_order_mark(line->str) : line->str);
        well = byte == 0 || line->len >= LONGEST_MIB << 20U
                   ? fc_refuse(error, NULL, "expected a line of text, in UTF-8 and of at most %d MiB",
                               LONGEST_MIB)
                   : !*text || *text == '#' || take(context, text, number + 1, error);
    }
    if (!well)
        g_prefix_error(error, "%s:%" G_GINT64_FORMAT ": ", path, number);
    return close_read(file, path, well ? error : NULL) && well;
}

const char *fc_own_file(void) {
    static const char marker = 0;
    Dl_info symbol;
    const struct link_map *object = NULL;
    dladdr1(&marker, &symbol, (void **)&object, RTLD_DL_LINKMAP);
    return object && *object->l_name ? object->l_name : "/proc/self/exe";
}

char *fc_beside_program(const char *relative) {
    g_autofree char *program = realpath(fc_own_file(), NULL);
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

static char *find(const char *name, const char *path, const char *kind, const char *where, GError **error) {
    if (is_file(path))
        return g_strdup(path);

    g_auto(GStrv) names = fc_shipped_names(kind);
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(name, -1), "_ ", '-');
    if (g_strv_contains((const char *const *)names, plain))
        return fc_shipped_path(kind, plain);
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

char *fc_file_find(const char *name, const char *directory, const GPtrArray *folders, const char *kind,
                   const char *where, GError **error) {
    bool as_given = !directory || g_str_equal(directory, ".") || g_path_is_absolute(name);
    g_autofree char *path = as_given ? g_strdup(name) : g_build_filename(directory, name, NULL);
    for (guint i = 0; folders && i < folders->len && !is_file(path); i++) {
        g_autofree char *there = g_strdup_printf("%s/%s.cfg", (const char *)folders->pdata[i], name);
        if (is_file(there))
            return g_steal_pointer(&there);
    }
    return find(name, path, kind, where, error);
}
