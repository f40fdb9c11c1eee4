/* A platform as SimGrid's XML, and what that leaves out. */
#pragma once

#include "trace/export/smpi.h"

char *fc_xml_text(const fc_smpi *smpi, GError **error);

/* An array of objects, each with the platform's `key` and the `effect` of losing it. */
json_t *fc_xml_losses(const fc_smpi *smpi);
