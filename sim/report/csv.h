/* A sweep as CSV: a row for each point, in SI units. */
#pragma once

#include "base/json.h"

void fc_csv_sweep(GString *out, const json_t *sweep);
