/* A scene of point targets: its echoes, and finding the targets again in an image. Sides are powers of two.
 */
#pragma once

#include "workloads/sar/radar.h"

#include <stdint.h>

void fc_scene_echoes(uint64_t seed, int side, fc_pair *pulses);

/* The spectrum of the chirp that was sent, scaled so that a target's pixel comes out near 1. */
void fc_scene_reference(int side, fc_pair *spectrum);

/* How many targets do not stand out in a sum of the powers of `looks` images. */
int fc_scene_missed(uint64_t seed, int side, const double *power, double looks);
