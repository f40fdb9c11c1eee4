/* What flopcast says to flopcast-router, the program in which SimGrid loads and routes an XML platform.
 *
 * SimGrid needs a process of its own: it starts only once, aborts on bad input, and exports MPI's names.
 *
 * The router's argument is the file. Its standard streams are one socket, on which it lists the platform:
 *     @host SPEED CORES PSTATE PSTATES NAME
 *     @watts TEXT                               the last host's wattage_per_state, if it has one
 *     @link BANDWIDTH LATENCY SHARED NAME
 *     @ready
 * Hosts and links are numbered in that order, from 0. From then on, each byte that arrives carries another
 * socket, which a forked copy serves. A question is a count and so many pairs of hosts, all as ints. Each
 * pair gets a line:
 *     @route LATENCY LINK...
 * Any other line is the reason why the process is about to end. Where the place in the file is known, that
 * line or a later one starts with FC_ROUTER_PLACE, a name, and ":LINE: ". */
#pragma once

#define FC_ROUTER_PLACE "Parse error at "

/* What loading, or a question, may take. Routing by Full needs N^2 memory for N hosts, and by Floyd N^3 time.
 */
enum { FC_ROUTER_GIB = 4, FC_ROUTER_CPU_S = 60 };
