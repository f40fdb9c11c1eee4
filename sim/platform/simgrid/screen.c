#include "platform/simgrid/screen.h"

#include "base/units.h"

#include <string.h>

typedef struct {
    fc_screening *found;
    int blanked_depth; /* of the elements that are open, from the outermost that is blanked out */
    GString *out;
    bool blanks,
        unwraps; /* the piece in hand is to be blanked out; it ends a cluster that was put in a zone */
    bool wrapped, has_doctype;
} screen;

typedef struct {
    const char *name, *parent;
    const char **keys, **values;
} element;

#define IS(text, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, text)

static const char *attribute(const element *tag, const char *key) {
    for (int i = 0; tag->keys[i]; i++)
        if (g_str_equal(tag->keys[i], key))
            return tag->values[i];
    return "";
}

static bool check_root(const screen *self, const element *tag, GError **error) {
    if (!IS(tag->name, "platform"))
        return fc_refuse(error, NULL, "expected <platform>, as in a SimGrid platform, and found <%.40s>",
                         tag->name);
    if (g_ascii_strtod(attribute(tag, "version"), NULL) < 4)
        return fc_refuse(error, NULL,
                         "expected <platform version=\"4.1\">; convert a file in one of SimGrid's older "
                         "formats with simgrid_update_xml");
    return self->has_doctype ||
           fc_refuse(error, NULL,
                     "SimGrid needs this line before <platform>: <!DOCTYPE platform SYSTEM "
                     "\"https://simgrid.org/simgrid.dtd\">");
}

static bool check_supported(const element *tag, GError **error) {
    const char *advice = "flopcast does not follow SimGrid's profiles, which change hosts and links or turn "
                         "them off during a run; remove it";
    if (IS(tag->name, "trace", "trace_connect"))
        return fc_refuse(error, NULL, "<%s>: %s", tag->name, advice);
    for (int i = 0; tag->keys[i]; i++)
        if (g_str_has_suffix(tag->keys[i], "_file") && *tag->values[i])
            return fc_refuse(error, NULL, "%.40s: %s", tag->keys[i], advice);
    if (IS(attribute(tag, "sharing_policy"), "WIFI") ||
        g_ascii_strcasecmp(attribute(tag, "routing"), "wifi") == 0)
        return fc_refuse(error, NULL, "flopcast has no model of Wi-Fi; use links that are SHARED");
    return true;
}

/* In a radical such as "1-4,6". SimGrid lists all its numbers in memory before it makes a host, and never
 * reaches the end of a range that goes up to the largest int. */
static double hosts_in(const char *radical) {
    double hosts = 0;
    for (const char *range = radical; *range; range += *range == ',') {
        const char *end = strchrnul(range, ',');
        const char *dash = memchr(range, '-', (size_t)(end - range));
        double first = (double)g_ascii_strtoll(range, NULL, 10);
        double last = dash ? (double)g_ascii_strtoll(dash + 1, NULL, 10) : first;
        hosts += last == G_MAXINT ? last : MAX(last - first + 1, 0);
        range = end;
    }
    return hosts;
}

static void set_unused(screen *self, const char *phrase, const char *name) {
    g_autofree char *text = g_strconcat(phrase, name, NULL);
    json_object_set_new(self->found->unused, text, json_null());
}

static void note_unused(screen *self, const element *tag) {
    const char *id = attribute(tag, "id");
    if (IS(tag->name, "actor", "process"))
        set_unused(self, "actors", NULL);
    if (IS(tag->name, "disk"))
        set_unused(self, "disks", NULL);
    if (IS(tag->name, "random"))
        set_unused(self, "<random>", NULL);
    if (IS(tag->name, "peer") && *attribute(tag, "lat"))
        set_unused(self, "a peer's lat", NULL);
    if (strchr(attribute(tag, "speed"), ','))
        set_unused(self, "the other pstates", NULL);
    if (!IS(tag->name, "prop") || IS(tag->parent, "actor", "process", "disk"))
        return;
    if (IS(tag->parent, "config"))
        set_unused(self, "<config> ", id);
    else if (!IS(id, "wattage_per_state") || !IS(tag->parent, "host", "cluster"))
        set_unused(self, "the property ", id);
}

static void start_element(GMarkupParseContext *parser, const char *name, const char **keys,
                          const char **values, void *context, GError **error) {
    screen *self = context;
    const GSList *outer = g_markup_parse_context_get_element_stack(parser)->next;
    const element tag = {name, outer ? outer->data : "", keys, values};
    if ((!outer && !check_root(self, &tag, error)) || !check_supported(&tag, error))
        return;
    note_unused(self, &tag);
    self->blanked_depth += self->blanked_depth > 0 || IS(name, "config", "actor", "process");
    self->blanks |= self->blanked_depth > 0;
    /* SimGrid 4.0 crashes on a torus, a fat tree or a dragonfly that is in no zone. */
    if (IS(name, "cluster") && IS(tag.parent, "platform") && *attribute(&tag, "topology")) {
        g_string_append(self->out, "<zone id=\"around the cluster\" routing=\"Full\">");
        self->wrapped = true;
    }
    self->found->cluster_loopback |= *attribute(&tag, "loopback_bw") != '\0';
    if (IS(name, "route", "bypassRoute") && g_str_equal(attribute(&tag, "src"), attribute(&tag, "dst")))
        json_object_set_new(self->found->self_routed, attribute(&tag, "src"), json_null());
    self->found->hosts += IS(name, "host", "peer")
                              ? 1
                              : hosts_in(IS(name, "cluster", "cabinet") ? attribute(&tag, "radical") : "");
    if (self->found->hosts > FC_MAX_HOSTS)
        fc_refuse(error, NULL, "more than the limit of %s hosts in a SimGrid platform",
                  fc_thousands(FC_MAX_HOSTS).text);
}

static void end_element(GMarkupParseContext *parser, const char *name, void *context, GError **error) {
    screen *self = context;
    self->blanked_depth -= self->blanked_depth > 0;
    self->unwraps = self->wrapped && IS(name, "cluster");
}

static void pass_over(GMarkupParseContext *parser, const char *text, gsize length, void *context,
                      GError **error) {
    screen *self = context;
    self->has_doctype |= g_strstr_len(text, (gssize)length, "<!DOCTYPE") == text;
    /* The text is UTF-8 by now, whatever this says, and SimGrid refuses its `standalone`. */
    self->blanks |= g_strstr_len(text, (gssize)length, "<?xml ") == text;
}

/* GLib starts its own messages with a place, in the user's language. */
static const char *without_place(const GError *cause) {
    const char *colon = cause->domain == G_MARKUP_ERROR ? strstr(cause->message, ": ") : NULL;
    return colon ? colon + 2 : cause->message;
}

/* The text is fed from one '<' to the next, so that the piece in hand is the tag that a callback sees. */
char *fc_screen_xml(const char *path, const char *text, fc_screening *found, GError **error) {
    static const GMarkupParser callbacks = {start_element, end_element, NULL, pass_over};
    *found = (fc_screening){0, json_object(), json_object()};
    screen self = {found, .out = g_string_new(NULL)};
    g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&callbacks, 0, &self, NULL);
    g_autoptr(GError) cause = NULL;
    int line = 1;
    for (const char *piece = text; *piece;) {
        const char *end = strchrnul(piece + 1, '<');
        self.blanks = self.blanked_depth > 0;
        if (!g_markup_parse_context_parse(parser, piece, end - piece, &cause))
            break;
        for (; piece < end; piece++) {
            line += *piece == '\n' && piece[1];
            if (!self.blanks || *piece == '\n')
                g_string_append_c(self.out, *piece);
        }
        if (self.unwraps) {
            g_string_append(self.out, "</zone>");
            self.wrapped = self.unwraps = false;
        }
    }
    bool well = (!cause && g_markup_parse_context_end_parse(parser, &cause)) ||
                fc_refuse_at(error, path, line, "%.300s", without_place(cause));
    return g_string_free(self.out, !well);
}

void fc_screening_clear(fc_screening *found) {
    json_decref(found->unused);
    json_decref(found->self_routed);
}
