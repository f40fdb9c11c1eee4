/* Fitting straight pieces to times against size. The fit finds its own breakpoints, and is never negative. */
#pragma once

#include "platform/platform.h"

typedef struct {
    double bytes, time_s;
    double scale_s; /* that its error is measured against */
} fc_point;

/* Appends pieces for the points in [from_bytes, end_bytes), if there are any. The points rise in size. */
void fc_fit_pieces(const GArray *points, double from_bytes, double end_bytes, fc_piecewise *function);

/* Removes from a curve's medians each one that is far above both neighbours, as a warm-up is, or far below
 * those before it, and a last one whose rate collapses. Returns their sizes, as doubles. */
GArray *fc_drop_spikes(GArray *medians);
