#include "base/large_json.h"

#include "base/text.h"

#include <math.h>
#include <yajl/yajl_parse.h>

enum { DEEPEST = 2048 }; /* since freeing a tree recurses */

typedef struct {
    const char *path;
    GChecksum *digest;
    fc_element_taker *take;
    void *context;
    GError *error;

    yajl_handle parser;
    GString *text;  /* for the next call of the parser */
    size_t counted; /* of that, for `line` */
    size_t unended; /* bytes that the parser has had since the last value */
    int64_t line, element_line;

    int depth;             /* of the open arrays and objects */
    int element_depth;     /* at which elements begin: 1 or 2, or 0 outside an outer array */
    json_t *open[DEEPEST]; /* by depth, from the element inwards; NULL outside elements */
    GString *outer_key, *key, *scalar;
} reader;

static int64_t count_lines(reader *self, size_t until) {
    for (; self->counted < MIN(until, self->text->len); self->counted++)
        self->line += self->text->str[self->counted] == '\n';
    return self->line;
}

static bool refuse(reader *self, const char *fault, const char *reason) {
    return fc_refuse_at(&self->error, self->path, count_lines(self, yajl_get_bytes_consumed(self->parser)),
                        "%s: %s", fault, reason);
}

static bool end_element(reader *self, json_t *element) {
    bool taken = self->take(self->context, self->element_depth == 2 ? self->outer_key->str : NULL, element,
                            self->element_line, &self->error);
    g_prefix_error(&self->error, "%s:%" G_GINT64_FORMAT ": ", self->path, self->element_line);
    json_decref(element);
    return taken;
}

/* Takes over a value that is complete. */
static bool add(reader *self, json_t *value) {
    json_t *parent = self->depth > 0 ? self->open[self->depth - 1] : NULL;
    self->unended = 0;
    if (json_is_array(parent))
        return json_array_append_new(parent, value) == 0;
    if (parent)
        return json_object_set_new_nocheck(parent, self->key->str, value) == 0;
    json_decref(value);
    return true;
}

static int on_null(void *self) {
    return add(self, json_null());
}

static int on_boolean(void *self, int value) {
    return add(self, json_boolean(value));
}

static const char *terminated(GString *into, const void *bytes, size_t length) {
    return g_string_append_len(g_string_truncate(into, 0), bytes, (gssize)length)->str;
}

/* yajl's own conversions depend on the locale, and refuse an unsigned 64-bit id. */
static int on_number(void *context, const char *digits, size_t length) {
    reader *self = context;
    double number = g_ascii_strtod(terminated(self->scalar, digits, length), NULL);
    return isfinite(number) ? add(self, json_real(number))
                            : refuse(self, "this JSON exceeds a limit", "a number is too large");
}

/* An escape can spell half a character. */
static int on_string(void *self, const unsigned char *bytes, size_t length) {
    return add(self, fc_json_text(terminated(((reader *)self)->scalar, bytes, length)));
}

static int on_key(void *context, const unsigned char *bytes, size_t length) {
    reader *self = context;
    terminated(self->depth == 1 ? self->outer_key : self->key, bytes, length);
    return true;
}

static bool begin(reader *self, json_t *(*make)(void)) {
    if (self->depth == DEEPEST)
        return refuse(self, "this JSON exceeds a limit", "it is nested too deeply");
    bool in_element = self->element_depth > 0;
    json_t *made = in_element ? make() : NULL;
    if (!in_element && make == json_array && self->depth < 2)
        self->element_depth = self->depth + 1;
    else if (in_element && self->depth == self->element_depth)
        self->element_line = count_lines(self, yajl_get_bytes_consumed(self->parser));
    else if (in_element)
        add(self, made);
    self->open[self->depth++] = made;
    return true;
}

static int on_object(void *self) {
    return begin(self, json_object);
}

static int on_array(void *self) {
    return begin(self, json_array);
}

static int on_end(void *context) {
    reader *self = context;
    json_t *ended = g_steal_pointer(&self->open[--self->depth]);
    self->unended = 0;
    if (self->depth < self->element_depth)
        self->element_depth = 0;
    return !ended || self->depth > self->element_depth || end_element(self, ended);
}

static bool check(reader *self, yajl_status status) {
    if (status == yajl_status_error) {
        unsigned char *reason = yajl_get_error(self->parser, false, NULL, 0);
        refuse(self, "this is not valid JSON, or it is cut short", g_strchomp((char *)reason));
        yajl_free_error(self->parser, reason);
    }
    return status == yajl_status_ok;
}

static bool parse(reader *self) {
    self->unended += self->text->len;
    bool parsed =
        check(self, yajl_parse(self->parser, (const unsigned char *)self->text->str, self->text->len));
    g_checksum_update(self->digest, (const guchar *)self->text->str, (gssize)self->text->len);
    count_lines(self, self->text->len);
    g_string_truncate(self->text, self->counted = 0);
    return parsed;
}

/* yajl scans an unfinished token again at each call, so the calls grow with a long one. */
static bool take_piece(void *context, char *piece, GError **error) {
    reader *self = context;
    return g_string_append(self->text, piece)->len < self->unended || parse(self);
}

bool fc_large_json_read(const char *path, GChecksum *digest, fc_element_taker *take, void *context,
                        GError **error) {
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,   NULL,     on_number, on_string,
                                             on_object, on_key,     on_end, on_array, on_end};
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) outer_key = g_string_new(NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) scalar = g_string_new(NULL);
    reader self = {path, digest, take, context, .text = text, .line = 1, .outer_key = outer_key, key, scalar};
    self.parser = yajl_alloc(&callbacks, NULL, &self);
    bool read = fc_text_stream(path, FC_AS_UTF8, take_piece, &self, error) && !self.error && parse(&self) &&
                check(&self, yajl_complete_parse(self.parser));
    json_decref(self.open[self.element_depth]);
    yajl_free(self.parser);
    if (self.error)
        g_propagate_error(error, self.error);
    return read;
}
