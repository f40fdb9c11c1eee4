/* Summaries of samples. */
#pragma once

#include <glib.h>

static inline GArray *fc_samples_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(double));
}

static inline void fc_samples_add(GArray *samples, double value) {
    g_array_append_val(samples, value);
}

/* The value that `share` of the samples lie below, interpolated; 0 if there are none. Sorts them. */
double fc_quantile(GArray *samples, double share);

static inline double fc_median(GArray *samples) {
    return fc_quantile(samples, 0.5);
}

typedef struct {
    double mean, deviation; /* the standard one, as estimated from two samples or more */
} fc_spread;

fc_spread fc_spread_of(const GArray *samples);

/* The t that Student's distribution stays within, either way, with the probability `level`. */
double fc_student(double level, int degrees_of_freedom);

/* For sorting by a double that comes first in a structure. */
int fc_by_leading_double(const void *a, const void *b);

/* In an array that is so sorted, how many entries begin with at most `value`. */
static inline guint fc_count_up_to(const GArray *sorted, size_t entry_bytes, double value) {
    guint low = 0;
    for (guint high = sorted->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (*(const double *)(const void *)(sorted->data + middle * entry_bytes) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
