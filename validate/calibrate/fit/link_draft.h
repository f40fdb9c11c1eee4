/* Putting one fitted link into a platform, and saying how well it fits and what it leaves open. */
#pragma once

#include "validate/calibrate/fit/draft.h"
#include "validate/calibrate/fit/link_fit.h"

fc_basis fc_link_basis(const fc_link_fit *link);

void fc_draft_wire(fc_config *group, const fc_link_fit *link);
void fc_draft_port(fc_config *group, const fc_port *port, const fc_link_fit *link);

/* `ports` are by node type. `together` is what the platform lets an exchange carry in both directions. */
void fc_draft_report_link(fc_draft *draft, const fc_link_fit *link, const fc_port *ports, double together,
                          const char *place);
