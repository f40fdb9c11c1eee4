/* Files other than job files that a workload takes its settings or its work from. */
#pragma once

#include "flopcast/workload.h"

struct fc_input {
    const char *replays; /* the kind of trace that it replays, or NULL */
};
