/* A look at SimGrid from outside the engines, in a process that has yet to start it. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Turns on SimGrid's plug-ins host_load and link_load. */
void watch_load(void);

/* What they have counted: a host's flops over the speed of its core, and a link's bytes. NaN for no such
 * name. */
double host_busy_s(const char *name);
double link_bytes(const char *name);
double link_bandwidth(const char *name);
int hosts_and_links(void);

double simgrid_clock_s(void);

/* Makes SimGrid's rates wrong, as a version might whose insides have changed. */
void spoil_rates(void);

G_END_DECLS
