#include "cli/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum { PAUSE_US = 200000 };

/* There is one terminal, and so one of these. */
static struct {
    int index, count;
    int64_t start_us, shown_us;
} line;

static void show(double done) {
    int64_t now_us = g_get_monotonic_time();
    if (now_us - line.shown_us < PAUSE_US)
        return;
    line.shown_us = now_us;
    if (line.count > 1)
        (void)fprintf(stderr, "\rrun %d of %d: ", line.index + 1, line.count);
    (void)fprintf(stderr, "%s%3.0f %% done, %.0f s\033[K", line.count > 1 ? "" : "\r", 100 * done,
                  (double)(now_us - line.start_us) / G_USEC_PER_SEC);
}

fc_progress *fc_progress_begin(int index, int count) {
    line.index = index;
    line.count = count;
    if (index == 0)
        line.start_us = line.shown_us = g_get_monotonic_time();
    return isatty(STDERR_FILENO) ? show : NULL;
}

void fc_progress_end(void) {
    if (isatty(STDERR_FILENO))
        (void)fputs("\r\033[K", stderr);
}
