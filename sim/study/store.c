#include "study/store.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool fc_store_open(fc_store *store, const char *directory, GError **error) {
    *store = (fc_store){directory ? g_strdup(directory)
                                  : g_build_filename(g_get_user_cache_dir(), "flopcast", "points", NULL)};
    if (g_mkdir_with_parents(store->directory, 0777) != 0 || access(store->directory, W_OK | X_OK) != 0)
        return fc_refuse(error, store->directory,
                         "cannot keep finished runs there: %s; choose another folder with --dir",
                         g_strerror(errno));
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) program = g_mapped_file_new(fc_own_file(), FALSE, &cause);
    if (!program)
        return fc_fail(error, "%s", cause->message);
    store->program =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)g_mapped_file_get_contents(program),
                                    g_mapped_file_get_length(program));
    return true;
}

void fc_store_clear(fc_store *store) {
    g_free(store->directory);
    g_free(store->program);
}

char *fc_store_name(const fc_store *store, fc_plan *plan, const fc_run_options *options) {
    g_autofree char *text =
        g_strdup_printf("%s %d%d%d%d%d%d %d %d %s", store->program, options->exact, options->coarse,
                        options->summary, options->profile, options->critical_path, options->by_rank,
                        options->seed_shift, options->sample, fc_plan_digest(plan));
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return options->seed_shift == 0 ? g_strconcat(key, ".json", NULL)
                                    : g_strdup_printf("%s.seed+%d", key, options->seed_shift);
}

/* A claim is a lock on one byte of one file, so it ends with its process however that ends. Where the file
 * system has no locks, two processes may both make a run, and save the same result. Those that wait share
 * their claim, so that they do not make a failing run one after another. */
bool fc_store_claim(const fc_store *store, const char *name, bool wait) {
    enum { DIGITS_OF_OFFSET = 7 };
    g_autofree char *path = g_build_filename(store->directory, "claims", NULL);
    g_autofree char *digits = g_strndup(name, DIGITS_OF_OFFSET);
    struct flock byte = {.l_type = wait ? F_RDLCK : F_WRLCK,
                         .l_whence = SEEK_SET,
                         .l_start = g_ascii_strtoll(digits, NULL, 16),
                         .l_len = 1};
    int file = open(path, O_RDWR | O_CREAT, 0666);
    return file < 0 || fcntl(file, wait ? F_SETLKW : F_SETLK, &byte) == 0 || wait ||
           (errno != EACCES && errno != EAGAIN);
}

static char *path_of(const fc_store *store, const char *name) {
    return g_strconcat(store->directory, "/", name, NULL);
}

bool fc_store_has(const fc_store *store, const char *name) {
    g_autofree char *path = path_of(store, name);
    return access(path, R_OK) == 0;
}

/* It covers the entry's name too, so that one cannot pass for another. */
static json_t *checksum_of(const char *path, const json_t *run) {
    g_autofree char *text = json_dumps(run, JSON_COMPACT);
    g_autofree char *both = g_strconcat(strrchr(path, '/'), text, NULL);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    return json_string(sum);
}

fc_result *fc_store_load(const fc_store *store, const char *name) {
    g_autofree char *path = path_of(store, name);
    g_autoptr(json_t) entry = json_load_file(path, 0, NULL);
    json_t *run = json_object_get(entry, "run");
    g_autoptr(json_t) checksum = run ? checksum_of(path, run) : NULL;
    return json_equal(checksum, json_object_get(entry, "checksum")) ? fc_result_from_json(run, NULL) : NULL;
}

bool fc_store_save(const fc_store *store, const char *name, const fc_result *result, GError **error) {
    g_autofree char *path = path_of(store, name);
    g_autoptr(json_t) run = fc_result_json(result);
    g_autoptr(json_t) entry = json_pack("{s:o, s:O}", "checksum", checksum_of(path, run), "run", run);
    g_autofree char *text = json_dumps(entry, JSON_COMPACT);
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(path, text, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666,
                                    &cause) ||
           fc_fail(error, "%s", cause->message);
}
