#include "model/sockets.h"

#include "model/kernel_cost.h"

#include <math.h>

fc_sockets *fc_sockets_new(const fc_platform *platform, int node, fc_socket_order order) {
    const fc_node_type *type = fc_type_of(platform, node);
    int count = (int)type->sockets;
    fc_sockets *sockets = g_malloc(sizeof *sockets + sizeof(fc_socket) * (size_t)count);
    *sockets = (fc_sockets){order, count, 0, (int)type->cores};
    for (int socket = 0; socket < count; socket++) {
        int cores = sockets->left / count + (socket < sockets->left % count);
        sockets->each[socket] = (fc_socket){cores, cores, 0, fc_speed_of(platform, node, socket), socket};
    }
    return sockets;
}

fc_cores fc_sockets_take(fc_sockets *sockets, int64_t threads, bool busy) {
    fc_cores cores = {.speed = INFINITY, .busy = busy};
    while (threads > 0) {
        fc_socket *socket = &sockets->each[sockets->next];
        /* Only a real run, or parts that take turns on a node, can have more threads than cores. */
        int taken = (int)MIN(threads, sockets->left > 0 ? socket->free : socket->cores);
        if (taken > 0 && !cores.first) {
            cores = (fc_cores){cores.speed, socket, taken, busy};
            socket->ranks++;
        }
        if (taken > 0)
            cores.speed = fmin(cores.speed, socket->speed);
        threads -= taken;
        sockets->left -= taken;
        socket->free -= taken;
        socket->busy += busy ? taken : 0;
        if (sockets->order == FC_SOCKETS_IN_TURN || socket->free <= 0)
            sockets->next = (sockets->next + 1) % sockets->count;
    }
    return cores;
}

double fc_crowding_of(const fc_cores *cores, bool threaded) {
    int others = cores->first->busy - (cores->busy ? cores->on_first : 0);
    return fc_crowding(others + (threaded ? cores->on_first : 1), cores->first->cores);
}
