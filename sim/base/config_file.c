#include "base/config_file.h"

#include "base/config_scan.h"
#include "base/files.h"
#include "base/json.h"

#include <libconfig.h>
#include <string.h>

enum { LONGEST_BASE_CHAIN = 16 };

typedef struct {
    const char *path;
    const char *directory;
    GError **error;
} source;

/* Reads "fitted" or "fitted: a note". */
static bool parse_origin(const char *text, fc_config *config, GError **error) {
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);
    const char *word = parts[0] ? g_strstrip(parts[0]) : "";
    for (int origin = 0; origin < FC_ORIGINS; origin++) {
        if (g_ascii_strcasecmp(word, fc_origin_names[origin]) == 0) {
            config->origin = (fc_origin)origin;
            g_free(config->note);
            config->note = parts[1] ? g_strdup(g_strstrip(parts[1])) : NULL;
            return true;
        }
    }
    g_autofree char *hint = fc_suggest(word, fc_origin_names);
    return fc_refuse(error, config->where, "'%.40s' is not an origin; %s", word, hint);
}

/* A figure may end in its own origin: "4.2 Gflop/s [fitted: on the first run]". */
static bool set_text(fc_config *scalar, const char *text, GError **error) {
    g_autoptr(json_t) valid = fc_json_text(text); /* since an escape can spell any byte */
    scalar->text = g_strstrip(g_strdup(json_string_value(valid)));
    char *open = strchr(scalar->text, '[');
    static const char *const free_text[] = {"description", "base",  "platform",    "origin", "name",
                                            "after",       "trace", "recorded_on", "device", NULL};
    if (!open || !g_str_has_suffix(open, "]") || (scalar->name && g_strv_contains(free_text, scalar->name)))
        return true;
    g_autofree char *origin = g_strndup(open + 1, strlen(open) - 2);
    *open = '\0';
    g_strchomp(scalar->text);
    return parse_origin(origin, scalar, error);
}

static fc_config *convert(const config_setting_t *setting, const fc_config *parent, const source *from) {
    fc_shape shape = config_setting_is_group(setting)       ? FC_GROUP
                     : config_setting_is_aggregate(setting) ? FC_LIST
                                                            : FC_SCALAR;
    g_autofree char *where =
        g_strdup_printf("%s:%u", from->path, MAX(1U, config_setting_source_line(setting)));
    g_autoptr(fc_config) config = fc_config_new(shape, config_setting_name(setting), where);
    config->directory = g_strdup(from->directory);
    config->origin = parent ? parent->origin : FC_ASSUMED;
    config->note = parent ? g_strdup(parent->note) : NULL;
    if (shape == FC_SCALAR)
        return set_text(config, config_setting_get_string(setting), from->error) ? g_steal_pointer(&config)
                                                                                 : NULL;

    const config_setting_t *origin = shape == FC_GROUP ? config_setting_get_member(setting, "origin") : NULL;
    if (origin) {
        g_autoptr(fc_config) stated = convert(origin, NULL, from);
        if (!stated || !fc_config_expect(stated, FC_SCALAR, from->error) ||
            !parse_origin(stated->text, stated, from->error))
            return NULL;
        config->origin = stated->origin;
        g_free(config->note);
        config->note = g_steal_pointer(&stated->note);
    }
    for (int i = 0; i < config_setting_length(setting); i++) {
        const config_setting_t *element = config_setting_get_elem(setting, (unsigned)i);
        if (element == origin)
            continue;
        fc_config *child = convert(element, config, from);
        if (!child)
            return NULL;
        g_ptr_array_add(config->children, child);
    }
    return g_steal_pointer(&config);
}

static fc_config *parse(const char *text, const source *from) {
    /* libconfig cannot end on a comment without a newline. */
    g_autofree char *ended = g_strconcat(text, g_str_has_suffix(text, "\n") ? "" : "\n", NULL);
    g_autofree char *screened = fc_config_scan(ended, from->path, from->error);
    if (!screened)
        return NULL;
    config_t parsed;
    config_init(&parsed);
    fc_config *root = NULL;
    if (config_read_string(&parsed, screened))
        root = convert(config_root_setting(&parsed), NULL, from);
    else
        fc_refuse(from->error, NULL, "%s:%d: %s; expected name = value; with each name once in its group",
                  from->path, config_error_line(&parsed), config_error_text(&parsed));
    config_destroy(&parsed);
    return root;
}

static bool take_format(fc_config *root, GError **error) {
    g_autoptr(fc_config) format = fc_config_take(root, "format");
    if (!format)
        return fc_refuse(error, root->where, "expected the file to begin with format = %d;", FC_FORMAT);
    if (!fc_config_expect(format, FC_SCALAR, error))
        return false;
    char *end = NULL;
    if (g_ascii_strtod(format->text, &end) != FC_FORMAT || *end)
        return fc_refuse(error, format->where, "format %.20s is unknown; this version reads format %d",
                         format->text, FC_FORMAT);
    return true;
}

static fc_config *load(const fc_loader *loader, const char *path, const char *kind, int depth,
                       GError **error) {
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *text = fc_text_read(path, FC_MAX_SETTINGS_MIB, error);
    fc_config *translated = NULL;
    if (!text || (loader->translate && !loader->translate(path, text, loader->context, &translated, error)) ||
        translated)
        return translated;
    g_autoptr(fc_config) root = parse(text, &(source){path, directory, error});
    if (!root || !take_format(root, error))
        return NULL;
    g_autoptr(fc_config) base = fc_config_take(root, "base");
    if (!base)
        return g_steal_pointer(&root);
    if (!fc_config_expect(base, FC_SCALAR, error))
        return NULL;
    if (depth == LONGEST_BASE_CHAIN) {
        fc_refuse(error, base->where, "the chain of 'base' files is circular, or longer than %d files",
                  depth);
        return NULL;
    }
    g_autofree char *base_path = fc_file_find(base->text, directory, NULL, kind, base->where, error);
    fc_config *merged = base_path ? load(loader, base_path, kind, depth + 1, error) : NULL;
    fc_config_free(fc_config_take(merged, "description"));
    if (merged && loader->merge)
        loader->merge(merged, root, loader->context);
    else if (merged)
        fc_config_merge(merged, root);
    return merged;
}

fc_config *fc_config_load(const char *path, const char *kind, GError **error) {
    return load(&(fc_loader){0}, path, kind, 0, error);
}

fc_config *fc_config_load_by(const fc_loader *loader, const char *path, const char *kind, GError **error) {
    return load(loader, path, kind, 0, error);
}

fc_config *fc_config_parse(const char *text, const char *name, GError **error) {
    g_autoptr(fc_config) root = parse(text, &(source){name, NULL, error});
    return root && take_format(root, error) ? g_steal_pointer(&root) : NULL;
}
