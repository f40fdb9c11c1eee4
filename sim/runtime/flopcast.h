/* All that a workload sees. The simulator and the native runtime both implement it.
 *
 * A workload is straight-line SPMD C: it holds no globals and never asks whether it is being simulated.
 * Sizes are bytes, times are seconds, and ranks are numbered from 0 within a communicator. */
#pragma once

#include "runtime/calls.h"
#include "runtime/collectives.h"
#include "runtime/data.h"
#include "runtime/graph.h"
#include "runtime/loop.h"
#include "runtime/messages.h"
#include "runtime/modules.h"
#include "runtime/rank.h"
#include "runtime/streams.h"
#include "runtime/workload.h"
