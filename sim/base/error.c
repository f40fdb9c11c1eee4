#include "base/error.h"

#include "flopcast/simulator.h"

#include <string.h>

GQuark fc_error_quark(void) {
    return g_quark_from_static_string("flopcast");
}

bool fc_refuse(GError **error, const char *where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, FC_ERROR, FC_ERROR_INPUT, "%s%s%s", where ? where : "", where ? ": " : "", reason);
    return false;
}

bool fc_refuse_at(GError **error, const char *path, gint64 line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fc_refuse(error, NULL, "%s:%" G_GINT64_FORMAT ": %s", path, line, reason);
}

bool fc_fail(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(FC_ERROR, FC_ERROR_RUN, format, arguments));
    va_end(arguments);
    return false;
}

enum { LONGEST_WORD = 64 };

/* Edits from one word to the other, ignoring case; swapping two neighbours counts as one. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_WORD);
    size_t columns = strnlen(b, LONGEST_WORD);
    size_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            size_t best = edits[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            best = MIN(best, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[rows][columns];
}

char *fc_suggest(const char *word, const char *const *known) {
    const char *nearest = NULL;
    size_t least = (strlen(word) + 1) / 3 + 1;
    for (const char *const *name = known; *name; name++) {
        size_t distance = edit_distance(word, *name);
        if (distance < least) {
            least = distance;
            nearest = *name;
        }
    }
    if (nearest)
        return g_strdup_printf("did you mean '%s'?", nearest);
    GString *list = g_string_new(*known ? "expected " : "there are none");
    for (const char *const *name = known; *name; name++)
        g_string_append_printf(list, "%s%s", name == known ? "" : name[1] ? ", " : " or ", *name);
    return g_string_free(list, FALSE);
}

const char *fc_error_message(const fc_error *error) {
    return error->message;
}

int fc_error_status(const fc_error *error) {
    return error->code;
}

void fc_error_free(fc_error *error) {
    g_clear_error(&error);
}
