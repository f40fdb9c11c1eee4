/* DGEMM's speed by shape, from a cube and from calls that are thin in one dimension.
 *
 * A flop takes (1 + half_m / m + half_n / n + half_k / k) / rate. So making m thin adds half_m / rate times
 * (1 / m - 1 / side) to the cube's time for a flop, which is a line through the origin. */
#pragma once

#include "platform/platform.h"

enum { FC_THIN_SHAPES = 3 };

/* An eighth of the cube's side, a sixteenth, and so on. */
static inline int64_t fc_thin_side(int64_t side, int shape) {
    return side >> (3 + shape);
}

/* The times leave out the fixed cost of a call. */
typedef struct {
    int64_t side;
    double cube_s;
    double thin_s[3][FC_THIN_SHAPES]; /* in m, n and k */
} fc_shape_times;

static inline fc_kernel_speed fc_speed_by_shape(const fc_shape_times *times) {
    double side = (double)times->side;
    double cube_flop_s = times->cube_s / (2 * side * side * side);
    double slopes[3];
    for (int dimension = 0; dimension < 3; dimension++) {
        double products = 0;
        double squares = 0;
        for (int shape = 0; shape < FC_THIN_SHAPES; shape++) {
            double thin = (double)fc_thin_side(times->side, shape);
            double thinness = 1 / thin - 1 / side;
            products += thinness * (times->thin_s[dimension][shape] / (2 * side * side * thin) - cube_flop_s);
            squares += thinness * thinness;
        }
        slopes[dimension] = MAX(products / squares, 0);
    }
    /* However noisy the thin calls were, the cube is taken to reach half of the rate. */
    double thin_part_s = (slopes[0] + slopes[1] + slopes[2]) / side;
    double scale = thin_part_s > cube_flop_s / 2 ? cube_flop_s / 2 / thin_part_s : 1;
    double rate = 1 / (cube_flop_s - scale * thin_part_s);
    return (fc_kernel_speed){.rate = rate,
                             .half_m = scale * slopes[0] * rate,
                             .half_n = scale * slopes[1] * rate,
                             .half_k = scale * slopes[2] * rate};
}
