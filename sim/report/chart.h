/* Axes, legends and bars in SVG. */
#pragma once

#include "base/units.h"
#include "report/html.h"

enum { FC_CHART_WIDTH = 860, FC_COLOURS = 8, FC_STREAMS_LEFT = 130 };

typedef struct {
    const char *quantity;
    fc_label unit;
    double factor; /* what one of that unit is worth */
    double least, most;
    bool logarithmic;
    const json_t *names; /* of the whole numbers from 0, on an axis of choices */
    fc_type type;        /* of a logarithmic axis whose ticks have units of their own; otherwise FC_COUNT */
} fc_axis;

/* Logarithmic, over the whole decades that hold both values. */
fc_axis fc_log_axis(const char *quantity, double least, double most, fc_type type);

/* From 0 to a round number, in the unit that suits `most`. */
fc_axis fc_axis_to(const char *quantity, double most, fc_type type);

/* From 0 to exactly `end_s`. */
fc_axis fc_time_axis(const char *quantity, double end_s);
fc_axis fc_percent_axis(const char *quantity, double least, double most);

typedef struct {
    GString *out;
    fc_axis x, y;
    double left, height; /* of the plot, in pixels */
} fc_chart;

/* Draws the axes. One with no quantity is left out. */
void fc_chart_begin(const fc_chart *chart, const char *description);
void fc_chart_end(const fc_chart *chart);
double fc_chart_x(const fc_chart *chart, double value);
double fc_chart_y(const fc_chart *chart, double value);

/* Colours that the colour-blind can tell apart (Okabe and Ito). */
const char *fc_colour(size_t index);
void fc_legend(GString *out, const json_t *names);

/* A bar for each row {"name", "parts"}, whose parts are numbers by name, stacked along `x`. */
void fc_stacked_bars(GString *out, const json_t *rows, fc_axis x, const char *description);
