/* How one figure follows another. changes.c says which do. */
#pragma once

#include "platform/readers.h"

/* By how much a figure has changed, and the path of the one that was set to cause it. */
typedef struct {
    double ratio;
    const char *cause; /* interned */
} fc_movement;

static const fc_movement fc_unmoved = {1, NULL};

/* A group of settings during a change. Any of the three may be NULL. */
typedef struct {
    fc_config *own;                  /* as written; its inherited figures are the ones that move */
    const fc_config *before, *after; /* with `like` and `device` expanded */
    const char *path;                /* interned */
    const fc_sources *sources;
    json_t *leaders; /* if set, nothing moves, and this learns what would follow what */
} fc_changing;

fc_changing fc_changing_member(fc_changing group, const char *name);

/* The entry of a list in `own`. */
fc_changing fc_changing_entry(fc_changing list, int position);

/* Zero if it is not stated, or not valid. Of a time per byte: the speed of the longest messages. */
double fc_stated(const fc_config *group, const char *key, fc_type type);

/* Makes a speed, or a time per byte in all its pieces, faster by the leader's ratio. */
void fc_follow(fc_changing group, const char *key, fc_type type, fc_movement leader);

/* The same for the times per byte that the pieces of a time may have. */
void fc_follow_slopes(fc_changing group, const char *key, fc_movement leader);

/* For a figure that leads others in turn: returns how it moved itself. `old` is its value before, even if
 * that was a default. */
fc_movement fc_lead(fc_changing group, const char *key, fc_type type, double old, fc_movement leader);

/* HLogGP's times per byte in a group follow the link that they are of. `usual` is the speed without a G. */
void fc_follow_wire(fc_changing group, double usual, fc_movement link);

/* All that depends on the networks' and the node types' bandwidths. */
void fc_follow_links(fc_changing platform, fc_changing nodes);
