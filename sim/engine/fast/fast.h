/* The `fast` engine, whose clock is the event queue's. Work on a processor is a timer, and a flow is a timer
 * with a rate.
 *
 * While the limits of the flows on a resource add up to no more than its capacity, each runs at its limit.
 * Once they exceed it, all of them are handed to SimGrid's solver, as aggregates; see aggregates.h. It is
 * asked again at every change, unless it has solved the same pattern before; see patterns.h. Where that is
 * too slow, the run gathers the changes of a short while. */
#pragma once

#include "engine/machine/machine.h"

/* Gathered changes of a flow's rate wait for at most this share of its time, unless the machine's `patience`
 * is raised. */
#define FC_PATIENCE 0.01

/* `should_gather` is asked until it says yes. It is NULL never to gather. */
fc_machine *fc_fast_machine(bool (*should_gather)(const void *context), const void *context);
