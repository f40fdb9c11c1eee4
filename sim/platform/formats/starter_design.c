/* The usual node of a device. Its file, in platforms/designs, holds defaults for the keys of `flopcast new`.
 */
#include "base/files.h"
#include "base/units.h"
#include "platform/changes.h"
#include "platform/formats/starter_figures.h"

#include <math.h>

static const fc_setting design_settings[] = {
    {"description", FC_TEXT, offsetof(fc_starter, design), FC_REQUIRED, 0, 0,
     "the machine that has this node", NULL},
    {"mesh_up_to", FC_COUNT, offsetof(fc_starter, mesh_up_to), FC_OPTIONAL, 0, FC_MAX_ACCELERATORS,
     "the most accelerators on a board that has no switch", NULL},
    {"with_more_memory", FC_TEXT, offsetof(fc_starter, larger), FC_OPTIONAL, 0, 0,
     "the device that a variant with more memory is nearer to", NULL},
    {"per_accelerator", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the keys that grow with the number of accelerators",
     NULL},
    {0},
};

static void add_key(fc_starter *of, const fc_config *figure, const char *text) {
    if (!fc_config_get(of->keys, figure->name))
        fc_config_set(of->keys, figure->name, text, figure->where);
}

/* A count is rounded up: three dies that share NICs in pairs need two. */
static bool add_scaled(fc_starter *of, const fc_config *figure, int64_t accelerators, GError **error) {
    const fc_setting *key = fc_setting_named(fc_starter_settings, figure->name);
    bool is_count = key->type == FC_COUNT;
    double each = 0;
    if (!fc_config_expect(figure, FC_SCALAR, error))
        return false;
    if (!fc_quantity_parse(figure->text, is_count ? FC_NUMBER : key->type, &each, NULL))
        return fc_refuse(error, figure->where, "%s: '%.60s' is not a figure of this key", key->key,
                         figure->text);
    double all = each * (double)accelerators;
    g_autofree char *text = is_count ? g_strdup_printf("%.0f", ceil(all)) : fc_figure_text(all, key->type);
    add_key(of, figure, text);
    return true;
}

bool fc_starter_add_design(fc_starter *of, GError **error) {
    g_autofree char *path = of->device ? fc_shipped_path("design", of->device) : NULL;
    if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(fc_config) design = fc_config_load(path, "design", error);
    const fc_config *scaled = fc_config_get(design, "per_accelerator");
    fc_starter usual = {0};
    if (!design ||
        !fc_settings_known(design, (const fc_setting *const[]){design_settings, fc_starter_settings, NULL},
                           error) ||
        (scaled &&
         !fc_settings_known(scaled, (const fc_setting *const[]){fc_starter_settings, NULL}, error)) ||
        !fc_settings_read(design, design_settings, of, error) ||
        !fc_settings_read(design, fc_starter_settings, &usual, error))
        return false;
    if (of->node_peak > 0)
        fc_config_free(fc_config_take(design, "peak"));
    FC_EACH_CHILD (figure, scaled)
        if (!add_scaled(of, figure, of->accelerators > 0 ? of->accelerators : usual.accelerators, error))
            return false;
    FC_EACH_CHILD (figure, design)
        if (!figure->derived && fc_setting_named(fc_starter_settings, figure->name))
            add_key(of, figure, figure->text);
    return true;
}
