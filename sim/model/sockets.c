#include "model/sockets.h"

#include <math.h>

fc_sockets fc_sockets_of(const fc_platform *platform, int node) {
    fc_sockets sockets = {platform->nodes[node].speeds};
    int count = sockets.speeds ? (int)sockets.speeds->len : 1;
    if (count == 1)
        return sockets;
    sockets.left = (int)fc_type_of(platform, node)->cores;
    sockets.free_cores = g_new(int, (size_t)count);
    for (int socket = 0; socket < count; socket++)
        sockets.free_cores[socket] = sockets.left / count + (socket < sockets.left % count);
    return sockets;
}

void fc_sockets_clear(fc_sockets *sockets) {
    g_free(sockets->free_cores);
}

double fc_sockets_take(fc_sockets *sockets, int64_t threads) {
    if (!sockets->free_cores)
        return sockets->speeds ? g_array_index(sockets->speeds, double, 0) : 1;
    double speed = INFINITY;
    while (threads > 0) {
        int socket = sockets->next;
        /* Only a real run can have more threads than cores. */
        int taken = sockets->left > 0 ? (int)MIN(threads, sockets->free_cores[socket]) : 1;
        if (taken > 0)
            speed = fmin(speed, g_array_index(sockets->speeds, double, socket));
        threads -= taken;
        sockets->left -= taken;
        sockets->free_cores[socket] -= taken;
        sockets->next = (socket + 1) % (int)sockets->speeds->len;
    }
    return speed;
}
