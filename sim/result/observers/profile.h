/* An observer that bins a run in time: what each kind of rank does, and the flops that all do. */
#pragma once

#include "base/json.h"
#include "trace/event.h"

/* The end of a rank's last event, in the runtime's time and with each event stretched by its weight. */
typedef struct {
    double last_end_s, stretched_s;
} fc_profile_clock;

typedef struct {
    const fc_cast *cast;
    int series;           /* the flops, and then the seconds of each kind and activity */
    double bin_s;         /* doubles whenever the run outgrows the bins */
    double *bins;         /* NULL if nothing is binned */
    double *call_start_s; /* of each rank's unfinished call, or -1 */
    fc_profile_clock *clocks;
    double latest_s;
} fc_profile;

fc_profile fc_profile_new(const fc_cast *cast);
void fc_profile_clear(fc_profile *profile);
void fc_profile_observe(fc_profile *profile, const fc_event *event);

/* The `profile` of docs/output.md, in reported time. */
json_t *fc_profile_json(const fc_profile *profile, double time_s, int devices);
