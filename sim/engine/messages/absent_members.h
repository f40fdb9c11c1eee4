/* A collective of which some members are absent, on arrays of clocks. */
#pragma once

#include "engine/messages/arrays.h"
#include "engine/messages/mirror.h"

/* Whether a stand-in's call says all about those of the ranks that it stands for. */
bool fc_can_collect_with_absent(const fc_pending *collective);

/* `calls` are those of the members that are present, by fc_place_among_present. Each gets the outcome of the
 * slowest that it stands for. */
fc_array_report fc_collect_with_absent(const fc_pending *const *calls, int count, fc_array_member *outcomes);
