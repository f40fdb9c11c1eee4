#include "study/writers.h"

#include "base/output.h"
#include "base/overrides.h"
#include "base/settings.h"

const fc_search *fc_search_of(const fc_workload *workload) {
    static const fc_search none = {0};
    return workload->search ? workload->search : &none;
}

bool fc_is_grid_key(const fc_workload *workload, const char *key) {
    const fc_setting *setting = fc_setting_named(workload->settings, key);
    return setting && setting->type == FC_GRID;
}

/* What the writer prints, with an end to its last line. */
static char *printed_by(fc_setup_writer *write, const fc_plan *plan, const fc_lists *knobs) {
    g_autofree char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    fc_job_setup setup = fc_plan_setup(plan);
    setup.tried = fc_list_at(knobs, 0);
    if (out && write)
        write(&setup, out);
    if (!out || fclose(out) != 0)
        g_error("out of memory");
    return g_strconcat(text, *text && !g_str_has_suffix(text, "\n") ? "\n" : "", NULL);
}

/* ---- Proposals ---- */

static bool read_proposal(const char *line, const fc_workload *workload, fc_values *values, GError **error) {
    g_auto(GStrv) words = NULL;
    g_autoptr(fc_overrides) keys =
        g_shell_parse_argv(line, NULL, &words, NULL) ? fc_overrides_of(words, NULL) : NULL;
    if (!keys)
        return fc_refuse(error, workload->name,
                         "the workload's `search` printed '%.60s'; expected words KEY=VALUE", line);
    const char *path = NULL;
    const json_t *text = NULL;
    json_object_foreach(keys, path, text) {
        g_autofree char *key = g_strndup(path, strcspn(path, "."));
        if (!fc_setting_named(workload->settings, key) && !fc_setting_named(fc_job_settings, key))
            return fc_refuse(error, workload->name,
                             "the workload's `search` printed '%.60s', which is not one of its settings",
                             path);
        fc_values_set(values, path, json_string_value(text));
    }
    return true;
}

GPtrArray *fc_proposals_of(fc_setup_writer *write, const fc_plan *plan, const fc_lists *knobs,
                           GError **error) {
    g_autofree char *text = printed_by(write, plan, knobs);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GPtrArray) proposals = fc_values_array_new();
    for (GStrv line = lines; *line; line++) {
        if (!*g_strstrip(*line))
            continue;
        fc_values *values = fc_values_copy(NULL);
        g_ptr_array_add(proposals, values);
        if (!read_proposal(*line, fc_plan_workload(plan), values, error))
            return NULL;
    }
    return g_steal_pointer(&proposals);
}

fc_values *fc_restrictions_on(const fc_plan *plan, const fc_lists *knobs, GError **error) {
    g_autoptr(GPtrArray) lines =
        fc_proposals_of(fc_search_of(fc_plan_workload(plan))->restrictions, plan, knobs, error);
    fc_values *stock = lines ? fc_values_copy(NULL) : NULL;
    for (guint i = 0; lines && i < lines->len; i++)
        fc_values_merge(stock, lines->pdata[i]);
    return stock;
}

/* ---- Files ---- */

/* A declared output lasts as long as the program, and so must its kind. Users keep files that are sealed with
 * the name of theirs, so its wording must stay. */
bool fc_emit_declare(const char *folder, const fc_workload *workload, bool force, GError **error) {
    const fc_search *search = fc_search_of(workload);
    if (!search->files || !search->files->name)
        return fc_refuse(error, "--emit", "%s has no files to emit", workload->name);
    GString *pattern = g_string_new("^(" FC_STOCK_FOLDER "/)?(");
    for (const fc_named_writer *file = search->files; file->name; file++)
        g_string_append_printf(pattern, "\\Q%s\\E%s", file->name, file[1].name ? "|" : ")$");
    struct {
        fc_output_kind folder, file;
        fc_output_member members[2];
    } *kinds = g_malloc0(sizeof *kinds);
    kinds->file.name = g_strconcat("a file for ", search->program, NULL);
    kinds->members[0] = (fc_output_member){g_string_free(pattern, FALSE), &kinds->file};
    kinds->folder = (fc_output_kind){g_strconcat(search->program, "'s files", NULL),
                                     .members = kinds->members, .subfolder = FC_STOCK_FOLDER};
    return fc_output_declare(folder, &kinds->folder, force, error);
}

static bool add_files(const fc_staging *staging, const char *within, const fc_plan *plan,
                      const fc_lists *knobs, GPtrArray *written, GError **error) {
    for (const fc_named_writer *file = fc_plan_workload(plan)->search->files; file->name; file++) {
        g_autofree char *name = g_build_filename(within, file->name, NULL);
        g_autofree char *path = g_build_filename(staging->folder, name, NULL);
        g_autofree char *text = printed_by(file->write, plan, knobs);
        if (!fc_staging_add(staging, name, text, error))
            return false;
        g_ptr_array_add(written, g_steal_pointer(&path));
    }
    return true;
}

bool fc_emit(const char *folder, const fc_plan *best, const fc_plan *stock, const fc_lists *knobs,
             GPtrArray *written, GError **error) {
    g_autoptr(fc_staging) staging = fc_staging_new(folder, error);
    return staging && add_files(staging, "", best, knobs, written, error) &&
           (!stock || add_files(staging, FC_STOCK_FOLDER, stock, knobs, written, error)) &&
           fc_staging_publish(staging, error);
}
