/* The workload API: all that a workload sees. The simulator and the real runtime both implement it. The
 * manual's page workload-api.md describes it by topic.
 *
 * A workload is straight-line SPMD C: it holds no globals and never asks whether it is being simulated.
 * Sizes are bytes, times are seconds, and ranks are numbered from 0 within a communicator. */
#pragma once

#include "flopcast/calls.h"
#include "flopcast/collectives.h"
#include "flopcast/data.h"
#include "flopcast/graph.h"
#include "flopcast/input.h"
#include "flopcast/loop.h"
#include "flopcast/messages.h"
#include "flopcast/modules.h"
#include "flopcast/rank.h"
#include "flopcast/streams.h"
#include "flopcast/symmetry.h"

#include "flopcast/workload.h"
