/* The one error rule: libraries return a GError whose code is the program's exit status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define FC_ERROR (fc_error_quark())

typedef enum {
    FC_ERROR_RUN = 1,  /* the run failed: a deadlock, a failed residual */
    FC_ERROR_INPUT = 2 /* bad usage or input */
} fc_error_code;

GQuark fc_error_quark(void);

/* Sets an input error "where: reason"; `where` may be NULL. Returns false, to be passed on. */
bool fc_refuse(GError **error, const char *where, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same at "path:line". */
bool fc_refuse_at(GError **error, const char *path, gint64 line, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Sets a run error. Returns false. */
bool fc_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "did you mean 'x'?" for a near miss, and otherwise "expected a, b or c". `known` ends with NULL. */
char *fc_suggest(const char *word, const char *const *known);
