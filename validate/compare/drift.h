/* Two runs side by side: how their times differ, by rank and by activity, and where they first drift apart.
 */
#pragma once

#include "result/result.h"
#include "trace/mpi/script.h"

/* An OTF2 archive, or a run from a result file. */
typedef struct {
    const char *name;
    fc_trace *trace; /* NULL for a result file */
    fc_result run;   /* only what a comparison needs, and as much of it as the file records */
    fc_arena *arena; /* of that */
} fc_side;

bool fc_side_read(fc_side *side, const char *path, GError **error);

/* Simulates a plan, and reads the archive of that run. */
bool fc_side_predict(fc_side *side, const fc_plan *plan, bool exact, GError **error);
void fc_side_clear(fc_side *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_side, fc_side_clear)

/* The `comparison` of docs/output.md. Errors are b's against a's. `drawn` adds their timelines. */
json_t *fc_drift(const fc_side *a, const fc_side *b, bool drawn, GError **error);
