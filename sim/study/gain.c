#include "study/gain.h"

#include <math.h>

double fc_run_error(const fc_result *run) {
    return run->detail && isfinite(run->detail->estimated_error) ? run->detail->estimated_error : 0;
}

fc_gain fc_gain_between(const fc_result *reference, const fc_result *run, fc_score *score, double noise) {
    double ratio = score(reference) > 0 ? score(run) / score(reference) : 1;
    return (fc_gain){ratio - 1, ratio * hypot(noise, hypot(fc_run_error(reference), fc_run_error(run))), 1};
}

bool fc_gain_is_clear(fc_gain gain) {
    const double least_gain = 0.0005;
    return fabs(gain.gain) > fmax(gain.margin, least_gain);
}
