/* Measuring the machine that the processes were launched on. All these calls are collective. */
#pragma once

#include "base/settings.h"

typedef struct fc_probe_state fc_probe_state;

/* `seconds` is about how long the whole probe is to take, and decides the size of its runs. */
fc_probe_state *fc_probe_begin(double seconds, GError **error);
void fc_probe_free(fc_probe_state *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_probe_state, fc_probe_free)

/* One pass over the kernels, with the sizes that `round` chooses; and one over the links. */
bool fc_probe_kernels(fc_probe_state *probe, int round, GError **error);
void fc_probe_links(fc_probe_state *probe);

/* Not every launcher can spawn, so this is done only where it is asked for. */
void fc_probe_spawn(fc_probe_state *probe);

/* The first two in turn, once at least, until the time is spent. */
bool fc_probe_rounds(fc_probe_state *probe, void (*progress)(double done), GError **error);

/* A PROBE of docs/calibration.md on the first process, and null on the others. */
json_t *fc_probe_end(fc_probe_state *probe);
