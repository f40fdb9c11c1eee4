/* Starting flopcast-router, and talking to it from this process and from its forked copies. */
#pragma once

#include "base/error.h"

typedef struct fc_router fc_router;

/* Takes a line of protocol.h, without its '@' and its newline. */
typedef bool fc_reply_taker(void *context, char *line, GError **error);

/* Has SimGrid load `text`, and hands its hosts and links to `take`. Messages name `path`. */
fc_router *fc_router_start(const char *path, const char *text, fc_reply_taker *take, void *context,
                           GError **error);
void fc_router_stop(fc_router *router);

typedef struct {
    int from, to;
} fc_host_pair;

/* Hands `take` the route of each pair in turn. If SimGrid fails on one, the error is its bare reason. */
bool fc_router_ask(fc_router *router, const fc_host_pair *pairs, int count, fc_reply_taker *take,
                   void *context, GError **error);

/* Ends this process's connection. The next question opens another. */
void fc_router_hang_up(fc_router *router);
