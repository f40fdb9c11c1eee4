/* Segmented regression by dynamic programming (Bellman, 1961). Errors are relative, and scored as Student's t
 * with four degrees of freedom, so that one wild point costs little. Each piece pays Schwarz's penalty. */
#include "validate/calibrate/fit/pieces.h"

#include "base/statistics.h"
#include "model/hloggp.h"
#include "validate/calibrate/fit/least_squares.h"
#include "validate/calibrate/importers/evidence.h"

#include <math.h>

enum { MOST_POINTS = 160, MOST_PIECES = 8, REWEIGHTINGS = 6 };
static const double least_noise = 0.01, most_noise = 0.2, negligible = 0.05;

typedef struct {
    int count;
    fc_point points[MOST_POINTS];
    double noise;
} series;

/* Leaving a cache can cut a rate to nearly a quarter, so a collapse is more than that. */
static const double far = 1.25, deep = 3, collapse = 5;

static double rate_of(const fc_timing *timing) {
    return timing->bytes / timing->time_s;
}

/* The point that takes far less time than a shorter message, at a rate that no other comes near; or NULL. */
static const fc_timing *too_fast(const fc_timing *timings, guint count) {
    const double near = 1.5;
    const fc_timing *fastest = timings;
    for (const fc_timing *at = timings; at < timings + count; at++)
        fastest = rate_of(at) > rate_of(fastest) ? at : fastest;
    for (const fc_timing *at = timings; at < timings + count; at++)
        if (at != fastest && near * rate_of(at) > rate_of(fastest))
            return NULL;
    return fastest > timings && deep * fastest->time_s < fastest[-1].time_s ? fastest : NULL;
}

GArray *fc_drop_spikes(GArray *medians) {
    GArray *dropped = fc_samples_new();
    if (medians->len <= 3)
        return dropped;
    fc_timing *timings = (fc_timing *)(void *)medians->data;
    const fc_timing *end = timings + medians->len;
    const fc_timing *fast = too_fast(timings, medians->len);
    guint kept = 0;
    for (const fc_timing *at = timings; at < end; at++) {
        const fc_timing *next = at + 1 + (at + 1 == fast);
        double before_s = kept > 0 ? timings[kept - 1].time_s : 0;
        bool spike = next < end
                         ? at->time_s > far * fmax(before_s, next->time_s) && next->time_s >= before_s / deep
                         : kept > 0 && collapse * rate_of(at) < rate_of(&timings[kept - 1]);
        bool dip = kept > 1 && at->time_s < fmin(before_s, timings[kept - 2].time_s) / deep;
        if (spike || dip || at == fast)
            fc_samples_add(dropped, at->bytes);
        else
            timings[kept++] = *at;
    }
    g_array_set_size(medians, kept);
    return dropped;
}

static double line_at(const fc_piece *line, double bytes) {
    return line->value + line->per_byte * MAX(bytes - 1, 0);
}

/* From how far each point lies off the line through its neighbours. */
static double noise_of(const series *data) {
    g_autoptr(GArray) offsets = fc_samples_new();
    for (const fc_point *at = data->points + 1; at < data->points + data->count - 1; at++) {
        double between = at[-1].time_s + (at[1].time_s - at[-1].time_s) * (at->bytes - at[-1].bytes) /
                                             (at[1].bytes - at[-1].bytes);
        fc_samples_add(offsets, fabs(at->time_s - between) / at->scale_s);
    }
    const double median_to_deviation = 1.2;
    double noise = median_to_deviation * fc_median(offsets);
    return CLAMP(noise, least_noise, most_noise);
}

/* Fits points [first, end) by reweighting, and returns their score. */
static double fit_line(const series *data, int first, int end, bool sloped, fc_piece *line) {
    double score = 0;
    for (int round = 0; round <= REWEIGHTINGS; round++) {
        fc_least_squares system = {.count = sloped ? 2 : 1};
        score = 0;
        for (const fc_point *at = data->points + first; at < data->points + end; at++) {
            double error =
                round == 0 ? 0 : (line_at(line, at->bytes) - at->time_s) / at->scale_s / (2 * data->noise);
            score += round == REWEIGHTINGS ? 2.5 * log1p(error * error) : 0;
            fc_least_squares_add(&system, (double[]){1, MAX(at->bytes - 1, 0)}, at->time_s,
                                 1 / (at->scale_s * at->scale_s * (1 + error * error)));
        }
        double unknowns[2] = {0, 0};
        fc_least_squares_solve(&system, unknowns);
        *line = (fc_piece){(int64_t)data->points[first].bytes, unknowns[0], unknowns[1]};
    }
    return score;
}

/* Sets the first point of each piece, followed by the number of points, and returns the number of pieces. */
static int best_breaks(const series *data, int starts[MOST_PIECES + 1]) {
    typedef struct {
        double score;
        int last_start;
    } prefix;
    prefix best[MOST_POINTS + 1][MOST_PIECES + 1]; /* by the points covered, and the pieces used */
    double penalty = 1.5 * log(MAX(data->count, 8));
    for (int end = 0; end <= data->count; end++) {
        for (int pieces = 0; pieces <= MOST_PIECES; pieces++)
            best[end][pieces] = (prefix){end == 0 && pieces == 0 ? 0 : INFINITY, 0};
        for (int first = 0; first < end; first++) {
            fc_piece line = {0};
            double score = fit_line(data, first, end, true, &line) + (end - first == 1 ? 2 : 1) * penalty;
            for (int pieces = 1; pieces <= MOST_PIECES; pieces++)
                if (best[first][pieces - 1].score + score < best[end][pieces].score)
                    best[end][pieces] = (prefix){best[first][pieces - 1].score + score, first};
        }
    }
    int count = 1;
    for (int pieces = 2; pieces <= MOST_PIECES; pieces++)
        count = best[data->count][pieces].score < best[data->count][count].score ? pieces : count;
    starts[count] = data->count;
    for (int piece = count; piece > 0; piece--)
        starts[piece - 1] = best[starts[piece]][piece].last_start;
    return count;
}

/* A slope is kept only where it earns its penalty. */
static fc_piece final_line(const series *data, int first, int end) {
    fc_piece sloped = {0};
    fc_piece level = {0};
    double gain = fit_line(data, first, end, false, &level) - fit_line(data, first, end, true, &sloped);
    return gain > 0.5 * log(MAX(data->count, 8)) ? sloped : level;
}

/* The data does not say where between two pieces' points the change lies. It is put where their lines cross;
 * if they do not, and the gap is wide, a line from one point to the other fills it. */
static void join(fc_piecewise *function, fc_piece next, const fc_point *left) {
    const fc_piece *last = &function->pieces[function->count - 1];
    const fc_point *right = left + 1;
    double crossing = 1 + (next.value - last->value) / (last->per_byte - next.per_byte);
    double middle = (left->bytes + right->bytes) / 2;
    if (crossing > left->bytes && crossing < right->bytes) {
        next.from_bytes = (int64_t)ceil(crossing);
    } else if (right->bytes > 1.2 * left->bytes + 8 &&
               fabs(line_at(last, middle) - line_at(&next, middle)) > 2 * negligible * left->scale_s) {
        series ends = {2,
                       {{left->bytes, line_at(last, left->bytes), left->scale_s},
                        {right->bytes, line_at(&next, right->bytes), right->scale_s}},
                       1};
        fc_piece *bridge = &function->pieces[function->count++];
        fit_line(&ends, 0, 2, true, bridge);
        bridge->from_bytes++;
    }
    function->pieces[function->count++] = next;
}

void fc_fit_pieces(const GArray *points, double from_bytes, double end_bytes, fc_piecewise *function) {
    guint first = 0;
    guint count = 0;
    for (guint i = 0; i < points->len; i++) {
        first += g_array_index(points, fc_point, i).bytes < from_bytes;
        count += g_array_index(points, fc_point, i).bytes < end_bytes;
    }
    if (count <= first)
        return;
    count -= first;
    series data = {.count = (int)MIN(count, MOST_POINTS)};
    for (int i = 0; i < data.count; i++)
        data.points[i] = g_array_index(points, fc_point,
                                       first + (guint)((int64_t)i * (count - 1) / MAX(data.count - 1, 1)));
    data.noise = noise_of(&data);
    int starts[MOST_PIECES + 1] = {0};
    int pieces = best_breaks(&data, starts);
    function->pieces[function->count] = final_line(&data, 0, starts[1]);
    function->pieces[function->count].from_bytes = function->count == 0 ? 0 : (int64_t)from_bytes;
    function->count++;
    for (int piece = 1; piece < pieces; piece++) {
        fc_piece line = final_line(&data, starts[piece], starts[piece + 1]);
        /* Beyond a last point that stands alone, the time is taken to grow in proportion. */
        if (starts[piece] == data.count - 1 && !isfinite(end_bytes))
            line = (fc_piece){line.from_bytes, 0, line.value / (double)line.from_bytes};
        join(function, line, &data.points[starts[piece] - 1]);
    }
}
