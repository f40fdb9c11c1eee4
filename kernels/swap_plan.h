#include "workloads/linpack/swap_plan.h"
