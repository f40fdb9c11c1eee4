/* Writing settings as a file that a person can read and change. */
#include "base/config_file.h"

#include <string.h>

enum { COMMENT_COLUMN = 44, LONGEST_INLINE_GROUP = 10 };

typedef struct {
    GString *out;
    fc_commentary *comment;
    GHashTable *explained;
} writer;

static bool same_origin(const fc_config *a, const fc_config *b) {
    return a->origin == b->origin && g_strcmp0(a->note, b->note) == 0;
}

static void put_escaped(GString *out, const char *text) {
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, g_ascii_iscntrl(*text) ? ' ' : *text);
    }
}

static void put_origin(GString *out, const fc_config *of) {
    g_string_append_printf(out, "%s%s", fc_origin_names[of->origin], of->note ? ": " : "");
    put_escaped(out, of->note ? of->note : "");
}

static bool is_label(const fc_config *config) {
    return config->name && g_strv_contains((const char *const[]){"description", "like", "device", "node",
                                                                 "from", "to", "fitted_to", NULL},
                                           config->name);
}

/* `inherited` is the origin that it has without saying so, or NULL to say nothing. */
static void put_scalar(GString *out, const fc_config *scalar, const fc_config *inherited) {
    bool states_origin = inherited && !is_label(scalar) && !same_origin(scalar, inherited);
    if (!states_origin && g_regex_match_simple("^(0|[1-9][0-9]{0,8})(\\.[0-9]+)?$", scalar->text, 0, 0)) {
        g_string_append(out, scalar->text);
        return;
    }
    g_string_append_c(out, '"');
    put_escaped(out, scalar->text);
    if (states_origin) {
        g_string_append(out, " [");
        put_origin(out, scalar);
        g_string_append_c(out, ']');
    }
    g_string_append_c(out, '"');
}

static void gather_figures(const fc_config *config, GPtrArray *figures) {
    const fc_config *figure = fc_config_figure(config);
    if (figure && !is_label(config))
        g_ptr_array_add(figures, (void *)figure);
    for (int i = 0; !figure && i < fc_config_count(config); i++)
        gather_figures(fc_config_at(config, i), figures);
}

/* The origin that most of a group's figures have (Boyer and Moore's vote), or else the inherited one. */
static const fc_config *usual_origin(const fc_config *group, const fc_config *inherited) {
    g_autoptr(GPtrArray) figures = g_ptr_array_new();
    gather_figures(group, figures);
    const fc_config *leader = inherited;
    for (guint i = 0, lead = 1; i < figures->len; i++) {
        leader = lead == 0 ? figures->pdata[i] : leader;
        lead = same_origin(leader, figures->pdata[i]) ? lead + 1 : lead - 1;
    }
    return leader;
}

static void new_line(GString *out, int depth) {
    g_string_append_printf(out, "\n%*s", 2 * depth, "");
}

static void explain(const writer *to, const char *key) {
    const char *text = key ? to->comment(key) : NULL;
    if (!text || !g_hash_table_add(to->explained, (void *)key))
        return;
    int column = (int)strlen(strrchr(to->out->str, '\n'));
    g_string_append_printf(to->out, "%*s# %s", MAX(COMMENT_COLUMN - column, 2), "", text);
}

static bool is_flat(const fc_config *config) {
    for (int i = 0; i < fc_config_count(config); i++)
        if (fc_config_at(config, i)->shape != FC_SCALAR)
            return false;
    return fc_config_count(config) <= LONGEST_INLINE_GROUP;
}

static void put_value(const writer *to, const fc_config *config, const fc_config *inherited, int depth);

static void put_list(const writer *to, const fc_config *list, const fc_config *inherited, int depth) {
    const fc_config *figure = fc_config_figure(list);
    g_string_append_c(to->out, '(');
    if (!is_flat(list))
        explain(to, list->name);
    for (int i = 0; i < fc_config_count(list); i++) {
        const fc_config *entry = fc_config_at(list, i);
        g_string_append(to->out, i == 0 ? "" : is_flat(list) ? ", " : ",");
        if (!is_flat(list))
            new_line(to->out, depth + 1);
        /* Of a list of pieces, only the first value carries the origin. */
        bool carries = figure ? i == 0 : list->name || i == 1 || entry->shape != FC_SCALAR;
        put_value(to, entry, carries && !is_label(list) ? inherited : NULL, depth + 1);
    }
    g_string_append_c(to->out, ')');
}

static void put_members(const writer *to, const fc_config *group, const fc_config *origin, int depth) {
    FC_EACH_CHILD (member, group) {
        if (depth == 0 && member->shape != FC_SCALAR)
            g_string_append_c(to->out, '\n');
        if (depth < 0)
            g_string_append_c(to->out, ' ');
        else
            new_line(to->out, depth);
        g_string_append_printf(to->out, "%s = ", member->name);
        put_value(to, member, origin, depth);
        g_string_append_c(to->out, ';');
        if (depth >= 0)
            explain(to, member->name);
    }
}

static void put_group(const writer *to, const fc_config *group, const fc_config *inherited, int depth) {
    const fc_config *origin = usual_origin(group, inherited);
    g_string_append_c(to->out, '{');
    if (is_flat(group) && same_origin(origin, inherited) && (depth > 2 || !group->name)) {
        put_members(to, group, origin, -1);
        g_string_append(to->out, " }");
        return;
    }
    explain(to, group->name);
    if (!same_origin(origin, inherited)) {
        new_line(to->out, depth + 1);
        g_string_append(to->out, "origin = \"");
        put_origin(to->out, origin);
        g_string_append(to->out, "\";");
    }
    put_members(to, group, origin, depth + 1);
    new_line(to->out, depth);
    g_string_append_c(to->out, '}');
}

static const fc_config unstated = {.origin = FC_ASSUMED};

static void put_value(const writer *to, const fc_config *config, const fc_config *inherited, int depth) {
    if (config->shape == FC_SCALAR)
        put_scalar(to->out, config, inherited);
    else if (config->shape == FC_LIST)
        put_list(to, config, inherited, depth);
    else
        put_group(to, config, inherited ? inherited : &unstated, depth);
}

void fc_config_write(GString *out, const fc_config *config, fc_commentary *comment) {
    g_autoptr(GHashTable) explained = g_hash_table_new(g_str_hash, g_str_equal);
    g_string_append_printf(out, "format = %d;", FC_FORMAT);
    put_members(&(writer){out, comment, explained}, config, &unstated, 0);
    g_string_append_c(out, '\n');
}
