/* How far a long piece of work has come.
 *
 * A meter measures work that is made of parts, and a part may have a meter of its own. A study's parts are
 * its batches of runs, a batch's are the runs, and a run's are its passes. All calls but the first two act on
 * the innermost meter, and do nothing if there is none. So code that reports needs no handle. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct fc_meter {
    double whole;              /* the work that is expected, in any unit. It grows if the parts exceed it */
    double after;              /* the work that is known to follow the parts of now */
    const char *doing;         /* such as "reading the trace", or NULL */
    double expected_s;         /* the time that it should take, or 0 */
    bool reads;                /* its parts are text files, whose reader reports on them */
    void (*tell)(double done); /* is given the share of the whole that is done; may be NULL */

    double before, part; /* the work of the earlier parts, and of this one; 0 while there is none */
    double done;         /* the share of this part, or of the whole if there is no part */
    struct fc_meter *outer;
} fc_meter;

/* Makes it the innermost, until it ends. */
void fc_meter_begin(fc_meter *meter);
void fc_meter_end(fc_meter *meter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_meter, fc_meter_end)

/* Starts afresh, with so much work. */
void fc_meter_expect(double whole);

/* Begins a part with so much work. Of the part before, only what was done counts. */
void fc_meter_next(double part);

/* Begins a part with all the work that is left. */
void fc_meter_rest(void);

void fc_meter_report(double done);

/* The same, if the meter `reads`. */
void fc_meter_report_reading(double done);

/* Says only that time has passed. */
void fc_meter_tick(void);

/* The watcher is called with the outermost meter at every report, and with NULL when that ends. */
typedef void fc_meter_watcher(const fc_meter *outermost, double done);
void fc_meter_watch(fc_meter_watcher *watcher);

/* Whether reports reach anybody. */
bool fc_meter_is_watched(void);

/* For a forked process, whose parent's meters and watcher are not its own. */
void fc_meter_forget(void);
