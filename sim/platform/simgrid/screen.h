/* A look through an XML platform before SimGrid loads it, for what S4U would not tell afterwards. */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum { FC_MAX_HOSTS = 100000 };

typedef struct {
    double hosts;          /* that the file names */
    json_t *unused;        /* the keys are phrases for what has no effect here */
    json_t *self_routed;   /* the keys are the hosts that have a <route> to themselves */
    bool cluster_loopback; /* some <cluster> states one */
} fc_screening;

/* Returns the text for SimGrid, or refuses what flopcast cannot follow. It lacks <config> and the actors,
 * which would change SimGrid's settings or fail to start; lines keep their numbers. `found` must be cleared
 * even if this fails. */
char *fc_screen_xml(const char *path, const char *text, fc_screening *found, GError **error);

void fc_screening_clear(fc_screening *found);
