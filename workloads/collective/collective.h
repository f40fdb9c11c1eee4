/* What the files of the workload `collective` share. */
#pragma once

#include "flopcast/flopcast.h"

typedef struct {
    int64_t op, bytes, ranks, calls, pieces;
    const char *algorithm;
    double overlap_s;
    char refusal[400];
} fc_collective_settings;

enum { FC_EVEN_PIECES, FC_UNEVEN_PIECES };

typedef struct {
    const fc_collective_settings *settings;
    const fc_comm *world;
    fc_collective_call call;
    int neighbours[3]; /* below, above and below again: it sends to the first two, and receives from the last
                        */
} fc_collective_state;

void fc_collective_call_once(const fc_collective_state *self);

/* One more call, on known data. */
fc_verdict fc_collective_check(void *state);
