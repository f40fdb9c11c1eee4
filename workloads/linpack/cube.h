/* The pattern of HPL's two binary exchanges, of pivots and of rows. Ranks are named by their distance from
 * the root, and the first 2^k form a cube. Each rank beyond it hands its data to a partner inside, and gets
 * the result from there. Meanwhile those ranks spread what the root has sent to the first of them. */
#pragma once

#include "flopcast/flopcast.h"

typedef struct {
    const fc_comm *comm;
    int root, tag;
    int me, size; /* the latter is the cube's */
    int partner;  /* on the other side of the cube's edge; -1 if there is none */
} fc_cube;

static inline fc_cube fc_cube_of(const fc_comm *comm, int root, int tag) {
    fc_cube cube = {comm, root, tag, (comm->me + comm->size - root) % comm->size, 1};
    while (2 * cube.size <= comm->size)
        cube.size *= 2;
    cube.partner = (cube.me ^ cube.size) < comm->size ? cube.me ^ cube.size : -1;
    return cube;
}

static inline int fc_cube_rank(const fc_cube *cube, int distance) {
    return (cube->root + distance) % cube->comm->size;
}

/* A direction with no doubles has no message, and a distance of -1 has none at all. */
static inline void fc_cube_exchange(const fc_cube *cube, int distance, fc_data out, int64_t sent, fc_data in,
                                    int64_t received) {
    if (distance >= 0)
        fc_exchange(cube->comm, fc_cube_rank(cube, distance), cube->tag, out, fc_doubles(sent), in,
                    fc_doubles(received));
}

/* In the round of that span of a binomial tree over the ranks beyond the cube: this one's peer, or -1. The
 * lower of the two sends. */
static inline int fc_cube_peer_beyond(const fc_cube *cube, int span) {
    int peer = cube->me ^ span;
    return cube->me - cube->size < 2 * span && peer < cube->comm->size ? peer : -1;
}
