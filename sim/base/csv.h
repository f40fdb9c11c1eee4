/* One line of a table that a program or a spreadsheet wrote. */
#pragma once

#include <glib.h>

/* Its cells, without their quotes and the spaces round them. */
GPtrArray *fc_csv_cells(const char *line, char separator);
