#include "base/config.h"

const char *const fc_origin_names[FC_ORIGINS + 1] = {"assumed", "fitted", "published", "measured", NULL};

static void free_child(void *child) {
    fc_config_free(child);
}

fc_config *fc_config_new(fc_shape shape, const char *name, const char *where) {
    fc_config *config = g_new0(fc_config, 1);
    config->shape = shape;
    config->name = g_strdup(name);
    config->where = g_strdup(where);
    config->children = g_ptr_array_new_with_free_func(free_child);
    return config;
}

static void *copy_child(const void *child, void *unused) {
    return fc_config_copy(child);
}

static void set_children(fc_config *config, GPtrArray *children) {
    g_ptr_array_unref(config->children);
    config->children = children;
}

fc_config *fc_config_copy(const fc_config *config) {
    enum { LONGEST_COPIED_LIST = 1024 };
    fc_config *copy = fc_config_new(config->shape, config->name, config->where);
    copy->text = g_strdup(config->text);
    copy->directory = g_strdup(config->directory);
    copy->origin = config->origin;
    copy->note = g_strdup(config->note);
    copy->derived = config->derived;
    copy->inherited = config->inherited;
    if (config->shape == FC_LIST && fc_config_count(config) > LONGEST_COPIED_LIST)
        copy->shared = ((fc_config *)config)->shared = true;
    set_children(copy, copy->shared ? g_ptr_array_ref(config->children)
                                    : g_ptr_array_copy(config->children, copy_child, NULL));
    return copy;
}

fc_config *fc_config_unshare(fc_config *list) {
    if (list->shared)
        set_children(list, g_ptr_array_copy(list->children, copy_child, NULL));
    list->shared = false;
    return list;
}

void fc_config_mark(fc_config *config, bool inherited) {
    config->inherited = inherited;
    for (int i = 0; i < fc_config_count(config); i++)
        fc_config_mark(fc_config_at(config, i), inherited);
}

void fc_config_free(fc_config *config) {
    if (!config)
        return;
    g_ptr_array_unref(config->children);
    g_free(config->name);
    g_free(config->text);
    g_free(config->where);
    g_free(config->directory);
    g_free(config->note);
    g_free(config);
}

static int position_of(const fc_config *group, const char *name) {
    for (int i = 0; group && i < fc_config_count(group); i++)
        if (g_strcmp0(fc_config_at(group, i)->name, name) == 0)
            return i;
    return -1;
}

fc_config *fc_config_get(const fc_config *group, const char *name) {
    int position = position_of(group, name);
    return position < 0 ? NULL : fc_config_at(group, position);
}

const fc_config *fc_config_find(const fc_config *root, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (GStrv step = steps; *step && root; step++) {
        guint64 number = 0;
        bool is_entry = root->shape == FC_LIST &&
                        g_ascii_string_to_unsigned(*step, 10, 0, G_MAXINT, &number, NULL) &&
                        number < root->children->len;
        root = is_entry ? fc_config_at(root, (int)number) : fc_config_get(root, *step);
    }
    return root;
}

const fc_config *fc_config_figure(const fc_config *config) {
    const fc_config *piece =
        config->shape == FC_LIST && fc_config_count(config) > 0 ? fc_config_at(config, 0) : NULL;
    if (piece && piece->shape == FC_LIST && fc_config_count(piece) > 1)
        config = fc_config_at(piece, 1);
    else if (piece && config->name)
        config = piece;
    return config->shape == FC_SCALAR ? config : NULL;
}

fc_config *fc_config_take(fc_config *group, const char *name) {
    int position = position_of(group, name);
    return position < 0 ? NULL : g_ptr_array_steal_index(group->children, (guint)position);
}

/* Appends `child`, or puts it in the place of the one at `position`. */
static fc_config *put(fc_config *parent, int position, fc_config *child) {
    if (position >= 0 && position < fc_config_count(parent))
        g_ptr_array_remove_index(parent->children, (guint)position);
    g_ptr_array_insert(parent->children, position, child);
    return child;
}

static fc_config *scalar(const char *name, const char *text, const char *where) {
    fc_config *config = fc_config_new(FC_SCALAR, name, where);
    config->text = g_strdup(text);
    return config;
}

fc_config *fc_config_set(fc_config *group, const char *name, const char *text, const char *where) {
    return put(group, position_of(group, name), scalar(name, text, where));
}

void fc_config_assume(fc_config *group, const char *name, const char *text, const char *note) {
    if (fc_config_get(group, name))
        return;
    fc_config *assumed = fc_config_set(group, name, text, group->where);
    assumed->note = g_strdup(note);
    assumed->derived = true;
}

bool fc_config_expect(const fc_config *config, fc_shape shape, GError **error) {
    static const char *const written[] = {"a single value", "a group, written { key = value; ... }",
                                          "a list, written ( first, second, ... )"};
    if (config->shape == shape)
        return true;
    if (!config->name)
        return fc_refuse(error, config->where, "each entry of this list must be %s", written[shape]);
    return fc_refuse(error, config->where, "'%s' must be %s", config->name, written[shape]);
}

fc_config *fc_config_group(fc_config *group, const char *name, GError **error) {
    fc_config *member = fc_config_get(group, name);
    if (!member)
        member = put(group, -1, fc_config_new(FC_GROUP, name, group->where));
    return fc_config_expect(member, FC_GROUP, error) ? member : NULL;
}

void fc_config_merge(fc_config *base, const fc_config *over) {
    FC_EACH_CHILD (member, over) {
        fc_config *old = fc_config_get(base, member->name);
        if (old && old->shape == FC_GROUP && member->shape == FC_GROUP)
            fc_config_merge(old, member);
        else
            put(base, position_of(base, member->name), fc_config_copy(member));
    }
}

enum { DEEPEST_PATH = 16 };

bool fc_config_override(fc_config *root, const char *path, const char *text, const char *where,
                        GError **error) {
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    if (!steps[0] || g_strv_contains((const char *const *)steps, "") || g_strv_length(steps) > DEEPEST_PATH)
        return fc_refuse(
            error, where,
            "expected KEY=VALUE, with the parts of KEY joined by single dots, and at most %d parts",
            DEEPEST_PATH);
    fc_config *parent = root;
    for (GStrv step = steps; *step; step++) {
        if (parent->shape == FC_SCALAR)
            return fc_refuse(error, where,
                             "cannot set '%s': the key before it is a single value, not a group", *step);
        fc_config_unshare(parent);
        int position = parent->shape == FC_GROUP ? position_of(parent, *step) : -1;
        const char *name = *step;
        if (parent->shape == FC_LIST) {
            guint64 number = 0;
            if (!g_ascii_string_to_unsigned(*step, 10, 0, parent->children->len, &number, NULL))
                return fc_refuse(error, where, "'%s' must be the index of a list entry; expected 0 to %d",
                                 *step, fc_config_count(parent));
            position = (int)number;
            name = NULL;
        }
        if (!step[1])
            put(parent, position, scalar(name, text, where));
        else if (position >= 0 && position < fc_config_count(parent))
            parent = fc_config_at(parent, position);
        else
            parent =
                put(parent, -1, fc_config_new(g_ascii_isdigit(*step[1]) ? FC_LIST : FC_GROUP, name, where));
    }
    return true;
}

void fc_config_underlay(fc_config *over, const fc_config *base) {
    g_autoptr(fc_config) merged = fc_config_copy(base);
    fc_config_merge(merged, over);
    GPtrArray *own = over->children;
    over->children = merged->children;
    merged->children = own;
}

bool fc_config_was_typed(const fc_config *value) {
    return !value->directory && value->where && strchr(value->where, '=');
}
