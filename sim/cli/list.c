/* flopcast list */
#include "base/config_file.h"
#include "base/files.h"
#include "cli/command.h"
#include "report/text.h"

static void add_entry(json_t *entries, const char *name, const char *description) {
    json_array_append_new(entries, json_pack("{s:s, s:s}", "name", name, "description", description));
}

static bool add_shipped(json_t *entries, const char *kind, GError **error) {
    g_auto(GStrv) names = fc_shipped_names(kind);
    for (GStrv name = names; *name; name++) {
        g_autofree char *path = fc_shipped_path(kind, *name);
        g_autoptr(fc_config) settings = fc_config_load(path, kind, error);
        if (!settings)
            return false;
        const fc_config *description = fc_config_get(settings, "description");
        add_entry(entries, *name, description && description->text ? description->text : "");
    }
    return true;
}

static char *as_text(json_t *shipped) {
    GString *out = g_string_new(NULL);
    const char *kind = NULL;
    const json_t *entries = NULL;
    json_object_foreach(shipped, kind, entries) {
        g_string_append_printf(out, "%s%c%s\n", out->len > 0 ? "\n" : "", g_ascii_toupper(kind[0]), kind + 1);
        for (size_t i = 0; i < json_array_size(entries); i++) {
            g_autofree char *lead =
                g_strdup_printf("  %-17s ", fc_text_in(json_array_get(entries, i), "name"));
            fc_text_wrap(out, lead, fc_text_in(json_array_get(entries, i), "description"));
        }
    }
    return g_string_free(out, FALSE);
}

static bool list(const fc_arguments *arguments, GError **error) {
    if (arguments->words[0])
        return fc_refuse(error, NULL, "list takes no arguments, but got '%s'", arguments->words[0]);
    g_autoptr(json_t) shipped =
        json_pack("{s:[], s:[], s:[], s:[], s:[]}", "workloads", "platforms", "designs", "jobs", "rulesets");
    for (const fc_workload *const *workload = fc_workloads; *workload; workload++)
        add_entry(json_object_get(shipped, "workloads"), (*workload)->name, (*workload)->summary);
    if (!add_shipped(json_object_get(shipped, "platforms"), "platform", error) ||
        !add_shipped(json_object_get(shipped, "designs"), "design", error) ||
        !add_shipped(json_object_get(shipped, "jobs"), "job", error) ||
        !add_shipped(json_object_get(shipped, "rulesets"), "ruleset", error))
        return false;
    g_autofree char *text = as_text(shipped);
    return fc_show(arguments, json_pack("{s:O}", "shipped", shipped), text, NULL, error);
}

const fc_command fc_list_command = {
    .name = "list",
    .usage = "[OPTION...]",
    .summary = "Name the workloads, platforms, node designs, jobs and rule sets that come with flopcast",
    .options = (const char *const[]){NULL},
    .examples = "  flopcast list\n  flopcast list --json\n",
    .run = list};
