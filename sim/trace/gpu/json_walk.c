#include "trace/gpu/json_walk.h"

#include <string.h>

typedef struct {
    const char *at, *end, *path;
    int64_t line;
    fc_json_visitor *visit;
    void *context;
    GError **error;
} walker;

static void pass(walker *self, size_t bytes) {
    for (; bytes > 0; bytes--)
        self->line += *self->at++ == '\n';
}

static bool take(walker *self, char mark) {
    pass(self, strspn(self->at, " \t\n"));
    bool found = *self->at == mark;
    self->at += found && mark;
    return found;
}

static bool refuse(const walker *self, int64_t lines_on, const char *what) {
    return fc_refuse(self->error, NULL,
                     "%s:%" G_GINT64_FORMAT ": this is not valid JSON, or it is cut short: %s", self->path,
                     self->line + lines_on, what);
}

static json_t *value(walker *self) {
    json_error_t cause;
    json_t *read = json_loadb(
        self->at, (size_t)(self->end - self->at),
        JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &cause);
    if (read)
        pass(self, (size_t)cause.position);
    else
        refuse(self, MAX(cause.line - 1, 0), cause.text);
    return read;
}

/* From just after its opening bracket. */
static bool walk_array(walker *self, const char *key) {
    if (take(self, ']'))
        return true;
    do {
        (void)take(self, 0);
        g_autofree char *where = g_strdup_printf("%s:%" G_GINT64_FORMAT, self->path, self->line);
        g_autoptr(json_t) element = value(self);
        if (!element || !self->visit(self->context, key, element, where, self->error))
            return false;
    } while (take(self, ','));
    return take(self, ']') || refuse(self, 0, "expected ',' or ']'");
}

static bool walk_member(walker *self) {
    g_autoptr(json_t) key = value(self);
    if (!key)
        return false;
    if (!json_is_string(key) || !take(self, ':'))
        return refuse(self, 0, "expected a name and ':'");
    if (take(self, '['))
        return walk_array(self, json_string_value(key));
    g_autoptr(json_t) other = value(self);
    return other != NULL;
}

static bool walk_object(walker *self) {
    if (take(self, '}'))
        return true;
    do {
        if (!walk_member(self))
            return false;
    } while (take(self, ','));
    return take(self, '}') || refuse(self, 0, "expected ',' or '}'");
}

bool fc_json_walk(const char *text, const char *path, fc_json_visitor *visit, void *context, GError **error) {
    walker self = {text, text + strlen(text), path, 1, visit, context, error};
    bool walked = take(&self, '[')   ? walk_array(&self, NULL)
                  : take(&self, '{') ? walk_object(&self)
                                     : refuse(&self, 0, "expected '{'");
    return walked && (take(&self, 0) || refuse(&self, 0, "more follows its end"));
}
