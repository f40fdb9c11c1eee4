#include "trace/simgrid/files.h"

#include "base/files.h"
#include "base/output_kinds.h"

#include <string.h>

char *fc_next_word(char **line) {
    char *word = *line;
    char *end = word;
    while (*end && !g_ascii_isspace(*end))
        end++;
    for (*line = end; g_ascii_isspace(**line);)
        ++*line;
    *end = 0;
    return *word ? word : NULL;
}

int fc_rank_of_line(char **line) {
    enum { MOST_DIGITS = 9 };
    const char *word = fc_next_word(line);
    int rank = 0;
    for (int digit = 0; word && word[digit]; digit++) {
        if (!g_ascii_isdigit(word[digit]) || digit == MOST_DIGITS)
            return -1;
        rank = 10 * rank + word[digit] - '0';
    }
    return word ? rank : -1;
}

static bool keep_first(void *first, char *line, int64_t number, GError **error) {
    *(char **)first = g_strdup(line);
    return false;
}

static char *first_line(const char *path) {
    char *first = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        fc_lines_read(path, FC_AS_PATHS, keep_first, &first, NULL);
    return first;
}

static bool holds_actions(const char *path) {
    g_autofree char *first = first_line(path);
    char *rest = first;
    return first && fc_rank_of_line(&rest) >= 0 && g_ascii_isalpha(*rest);
}

/* smpirun writes paths from its working folder, and the files may have been moved since, with their index. */
static char *find_listed(const char *index, const char *name) {
    g_autofree char *folder = g_path_get_dirname(index);
    for (const char *tail = name; tail; tail = strchr(tail + 1, '/')) {
        g_autofree char *path =
            tail == name && *name == '/' ? g_strdup(name) : g_build_filename(folder, tail, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return g_file_test(name, G_FILE_TEST_IS_REGULAR) ? g_strdup(name) : NULL;
}

static bool is_index(const char *path) {
    g_autofree char *first = first_line(path);
    g_autofree char *listed = first ? find_listed(path, first) : NULL;
    return listed ? holds_actions(listed) : first && g_str_has_suffix(first, ".txt") && !strchr(first, ' ');
}

static int by_length_and_text(const void *a, const void *b) {
    const char *x = *(const char *const *)a;
    const char *y = *(const char *const *)b;
    return strlen(x) != strlen(y) ? (strlen(x) < strlen(y) ? -1 : 1) : strcmp(x, y);
}

static GPtrArray *files_in(const char *path, bool (*chosen)(const char *file)) {
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        if (*name != '.' && !g_str_has_suffix(name, "~") && chosen(file))
            g_ptr_array_add(files, g_steal_pointer(&file));
    }
    g_ptr_array_sort(files, by_length_and_text);
    return files;
}

static bool is_either(const char *path) {
    return holds_actions(path) || is_index(path);
}

bool fc_is_simgrid_trace(const char *path, const char *head) {
    g_autoptr(GPtrArray) files = files_in(path, is_either);
    return files->len > 0 || is_either(path);
}

typedef struct {
    const char *index;
    GPtrArray *files;
} listing;

static bool add_listed(void *context, char *name, int64_t number, GError **error) {
    const listing *list = context;
    char *path = find_listed(list->index, name);
    if (path)
        g_ptr_array_add(list->files, path);
    return path || fc_refuse(error, NULL, "the file '%.200s' is missing", name);
}

/* smpirun numbers its files from 1, in the order of the index. */
static bool lists_all(const listing *list, GError **error) {
    const char *last = list->files->pdata[list->files->len - 1];
    g_autofree char *own = g_strdup_printf("_rank-%u.txt", list->files->len);
    if (!g_str_has_suffix(last, own))
        return true;
    g_autofree char *next =
        g_strdup_printf("%.*s_rank-%u.txt", (int)(strlen(last) - strlen(own)), last, list->files->len + 1);
    return !g_file_test(next, G_FILE_TEST_EXISTS) ||
           fc_refuse(error, list->index, "the index is cut short, and does not list %s", next);
}

GPtrArray *fc_simgrid_files(const char *path, GError **error) {
    g_autoptr(GPtrArray) indexes = files_in(path, is_index);
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (indexes->len > 1) {
        fc_refuse(error, path, "this folder holds several traces; name one, such as %s",
                  (const char *)indexes->pdata[0]);
        return NULL;
    }
    if (is_folder && indexes->len == 0)
        return files_in(path, holds_actions);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    listing list = {is_folder ? indexes->pdata[0] : path, files};
    if (holds_actions(list.index))
        g_ptr_array_add(files, g_strdup(path));
    else if (!fc_lines_read(list.index, FC_AS_PATHS, add_listed, &list, error) ||
             (files->len > 0 && !lists_all(&list, error)))
        return NULL;
    return g_steal_pointer(&files);
}

static bool add_host(void *names, char *host, int64_t number, GError **error) {
    g_ptr_array_add(names, g_strdup(host));
    return true;
}

GPtrArray *fc_simgrid_hosts(const char *path, int ranks) {
    g_autofree char *folder =
        g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(path) : g_path_get_dirname(path);
    g_autofree char *index = g_build_filename(folder, FC_TI_INDEX, NULL);
    g_autofree char *hosts = g_build_filename(folder, FC_TI_HOSTS, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) foreign = NULL;
    bool listed = (g_str_equal(folder, path) || fc_same_file(path, index)) &&
                  g_file_test(hosts, G_FILE_TEST_IS_REGULAR) &&
                  fc_lines_read(hosts, FC_AS_UTF8, add_host, names, &foreign) && (int)names->len == ranks;
    return listed ? g_steal_pointer(&names) : NULL;
}
