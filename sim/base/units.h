/* Quantities with units, to and from text, whatever the locale. */
#pragma once

#include "base/error.h"
#include "flopcast/setting.h"

/* Reads "32 GiB" or "1.5us" as SI, and the spellings of spelling.h. The error's message has no location. */
bool fc_quantity_parse(const char *text, fc_type type, double *value, GError **error);

/* Returned by value, so that several can be arguments of one printf. */
typedef struct {
    char text[40];
} fc_label;

/* Four significant digits in the most fitting unit, in a form that fc_quantity_parse reads. */
fc_label fc_quantity(double value, fc_type type);

fc_label fc_joules(double energy_j);

/* A time that someone has to wait, as roughly as it can be known: "8 s", "40 min", "2.5 hours", "12 days". */
fc_label fc_duration(double time_s);

/* "4.2 %", or with a margin that would show, "4.2 ± 0.6 %". Both are given as shares. */
fc_label fc_percentage(double share, double margin);

/* A whole number with its thousands marked: "1,123,200". */
fc_label fc_thousands(int64_t count);

static inline const char *fc_plural(int64_t count) {
    return count == 1 ? "" : "s";
}
