/* What flopcast validate runs. */
#pragma once

#include "validate/compare/launch.h"

typedef struct {
    const char *group;
    unsigned setups; /* a bit for each fc_launch_setup */
    const char *job;
    const char *tiny; /* the settings that make it tiny; NULL to leave it out then */
} fc_suite_case;

/* The cases of a group are together. Ends with one whose job is NULL. */
extern const fc_suite_case fc_suite_cases[];
