#include "workloads/sar/scene.h"

#include "base/random.h"

#include <stdbool.h>

enum { TARGETS = 4 };

typedef struct {
    int x, y;
} pixel;

/* One in each quadrant, within the middle half of the scene, where interpolation loses little. */
static pixel target_at(uint64_t seed, int side, int number) {
    uint64_t key = fc_hash(seed, (uint64_t)number);
    int x = 2 + (int)(fc_uniform(fc_hash(key, 0)) * (0.25 * side - 2));
    int y = 2 + (int)(fc_uniform(fc_hash(key, 1)) * (0.25 * side - 2));
    return (pixel){number % 2 ? -x : x, number / 2 ? -y : y};
}

static void add_wave(fc_pair *value, double amplitude, double phase) {
    value->re += (float)(amplitude * cos(phase));
    value->im += (float)(amplitude * sin(phase));
}

/* The chirp exp(i pi t^2 / side) comes back delayed by the target's range, and with the carrier's phase
 * there. */
void fc_scene_echoes(uint64_t seed, int side, fc_pair *pulses) {
    for (int number = 0; number < TARGETS; number++) {
        pixel target = target_at(seed, side, number);
        for (int pulse = 0; pulse < side; pulse++) {
            double angle = (pulse - 0.5 * side) / (FC_CARRIER * side);
            double delay = target.x * cos(angle) + target.y * sin(angle);
            for (int sample = 0; sample < side; sample++) {
                double t = remainder(sample - delay, side);
                add_wave(&pulses[sample + pulse * side], 1, M_PI * (t * t / side - 2 * FC_CARRIER * delay));
            }
        }
    }
}

void fc_scene_reference(int side, fc_pair *spectrum) {
    for (int i = 0; i < side; i++) {
        double f = fc_signed_index(i, side);
        add_wave(&spectrum[i], pow(side, -2.5), M_PI * (0.25 - f * f / side));
    }
}

/* Interpolation and the corners that the radar does not see leave a target at least this much of its power.
 */
static const double faintest = 0.25;

int fc_scene_missed(uint64_t seed, int side, const double *power, double looks) {
    int places[TARGETS];
    for (int number = 0; number < TARGETS; number++) {
        pixel target = target_at(seed, side, number);
        places[number] = (target.y + side) % side + (target.x + side) % side * side;
    }
    double clutter = 0;
    for (int i = 0; i < side * side; i++) {
        bool is_target = false;
        for (int number = 0; number < TARGETS; number++)
            is_target = is_target || places[number] == i;
        clutter = is_target || power[i] <= clutter ? clutter : power[i];
    }
    int missed = 0;
    for (int number = 0; number < TARGETS; number++) {
        double found = power[places[number]];
        missed += !(found > faintest * looks && found < 1.05 * looks && found > 10 * clutter);
    }
    return missed;
}
