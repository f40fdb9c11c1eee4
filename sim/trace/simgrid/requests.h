/* A set of a rank's requests, which a wait names by their two ranks and their tag. They are kept in the order
 * of those three, and then of age. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int from, to, tag, slot;
    int64_t number;          /* from 1, in the order in which they start */
    int64_t mark, mark_line; /* the address and the line of the action that may have completed it */
} fc_named_request;

/* It starts as zeros. A rank seldom has many, and a tree costs more than the rest of reading a line. */
typedef struct {
    int count;
    fc_named_request *few; /* the first comes last */
    GTree *many;           /* has them all instead, unless it is NULL */
} fc_named_requests;

void fc_named_requests_add(fc_named_requests *set, const fc_named_request *request);
void fc_named_requests_clear(fc_named_requests *set);

/* Takes out the oldest with the ranks and tag of `like`, or the very first if that is NULL. Returns whether
 * there was one. */
bool fc_named_requests_take(fc_named_requests *set, const fc_named_request *like, fc_named_request *taken);
