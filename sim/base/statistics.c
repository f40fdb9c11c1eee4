#include "base/statistics.h"

int fc_by_leading_double(const void *a, const void *b) {
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

double fc_quantile(GArray *samples, double share) {
    if (samples->len == 0)
        return 0;
    g_array_sort(samples, fc_by_leading_double);
    double position = share * (samples->len - 1);
    guint below = (guint)position;
    double low = g_array_index(samples, double, below);
    double high = g_array_index(samples, double, MIN(below + 1, samples->len - 1));
    return low + (position - below) * (high - low);
}
