#include "base/files.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

static void add_names(GPtrArray *names, const char *folder, const char *within) {
    g_autofree char *path = g_build_filename(folder, within, NULL);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));)
        g_ptr_array_add(names, g_build_filename(within, name, NULL));
}

int fc_by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *fc_folder_names(const char *folder, const char *subfolder) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    add_names(names, folder, "");
    if (subfolder)
        add_names(names, folder, subfolder);
    g_ptr_array_sort(names, fc_by_text);
    return names;
}

static char *shipped_directory(const char *kind) {
    g_autofree char *relative = g_strdup_printf("../share/flopcast/%ss", kind);
    return fc_beside_program(relative);
}

char *fc_shipped_path(const char *kind, const char *name) {
    g_autofree char *directory = shipped_directory(kind);
    return g_strdup_printf("%s/%s.cfg", directory, name);
}

GStrv fc_shipped_names(const char *kind) {
    g_autofree char *path = shipped_directory(kind);
    g_autoptr(GPtrArray) files = fc_folder_names(path, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++)
        if (g_str_has_suffix(files->pdata[i], ".cfg"))
            g_ptr_array_add(names, g_strndup(files->pdata[i], strlen(files->pdata[i]) - strlen(".cfg")));
    g_ptr_array_sort(names, fc_by_text);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

static bool is_file(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR);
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
    if (is_file(path))
        return g_steal_pointer(&path);
    g_auto(GStrv) names = fc_shipped_names(kind);
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(name, -1), "_ ", '-');
    if (g_strv_contains((const char *const *)names, plain))
        return fc_shipped_path(kind, plain);
    g_autofree char *hint = fc_suggest(name, (const char *const *)names);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        fc_refuse(error, where, "'%s' is a directory, not a %s file", path, kind);
    else if (strchr(name, '/') || g_str_has_suffix(plain, ".cfg") || g_str_has_suffix(plain, ".xml"))
        fc_refuse(error, where, "there is no %s file '%s'", kind, path);
    else
        fc_refuse(error, where, "'%s' is neither a file nor a shipped %s; %s", name, kind, hint);
    return NULL;
}

char *fc_file_key(const char *name, const char *part) {
    g_autofree char *path = g_canonicalize_filename(name, NULL);
    return g_strjoin("\n", path, name, part, NULL);
}
