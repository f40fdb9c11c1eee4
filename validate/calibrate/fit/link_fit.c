/* The overheads are fitted first. What they leave of the one-way time is L + (k-1) G, and what G leaves of a
 * burst's period is g. From the rendezvous threshold on, a call lasts as long as its transfer, so the
 * overheads there cannot be measured, and are taken to be a short message's. */
#include "validate/calibrate/fit/link_fit.h"

#include "base/statistics.h"
#include "model/hloggp.h"
#include "validate/calibrate/fit/pieces.h"

#include <math.h>
#include <string.h>

static const fc_timing *timing_at(const GArray *medians, guint index) {
    return &g_array_index(medians, fc_timing, index);
}

double fc_best_bandwidth(const GArray *medians) {
    double best = 0;
    FC_EACH (const fc_timing, timing, medians)
        best = MAX(best, timing->bytes / timing->time_s);
    return best;
}

/* The speed of the second half of a message. */
static double marginal_bandwidth(const GArray *one_way, double bytes) {
    return bytes / 2 / (fc_curve_at(one_way, bytes) - fc_curve_at(one_way, bytes / 2));
}

/* One message never quite fills its link, but the time that its last doubling added shows the link's speed.
 * Noise could make that anything, so it is bounded, unless the two doublings before show the same. */
static double pair_capacity_of(const fc_link_fit *link) {
    const double greatest_extrapolation = 1.15, same = 0.03;
    const GArray *one_way = link->medians[FC_ONE_WAY];
    double single = fc_best_bandwidth(one_way);
    if (one_way->len > 1) {
        double longest = timing_at(one_way, one_way->len - 1)->bytes;
        double marginal = marginal_bandwidth(one_way, longest);
        bool confirmed = one_way->len > 3 && timing_at(one_way, one_way->len - 4)->bytes >= longest / 64 &&
                         fabs(marginal_bandwidth(one_way, longest / 2) / marginal - 1) < same &&
                         fabs(marginal_bandwidth(one_way, longest / 4) / marginal - 1) < same;
        single = CLAMP(marginal, single, (confirmed ? 2 : greatest_extrapolation) * single);
    }
    bool in_host_memory = link->evidence->reach == FC_WITHIN && !link->evidence->on_gpus;
    double exchanged = fc_best_bandwidth(link->medians[FC_EXCHANGE]) * (in_host_memory ? 2 : 1);
    return fmax(fmax(fc_best_bandwidth(link->medians[FC_STREAM]), single), exchanged);
}

void fc_link_fit_init(fc_link_fit *link, const fc_link_evidence *evidence) {
    *link = (fc_link_fit){.evidence = evidence, .wire = {.rendezvous_bytes = evidence->rendezvous_bytes}};
    for (int curve = 0; curve < FC_CURVES; curve++) {
        link->medians[curve] = fc_curve_medians(evidence->curves[curve]);
        link->outliers[curve] = fc_drop_spikes(link->medians[curve]);
    }
    link->pair_capacity = pair_capacity_of(link);
    link->capacity = fmax(link->pair_capacity, fc_best_bandwidth(link->medians[FC_NODE_STREAM]));
    link->only_short = true;
    for (int curve = 0; curve < FC_CURVES; curve++)
        if (link->medians[curve]->len > 0 &&
            timing_at(link->medians[curve], link->medians[curve]->len - 1)->bytes >= FC_LONG_BYTES)
            link->only_short = false;
}

void fc_link_fit_clear(void *record) {
    fc_link_fit *link = record;
    for (int curve = 0; curve < FC_CURVES; curve++) {
        g_array_unref(link->medians[curve]);
        g_array_unref(link->outliers[curve]);
    }
}

static double threshold_of(const fc_link_fit *link) {
    return link->wire.rendezvous_bytes > 0 ? (double)link->wire.rendezvous_bytes : INFINITY;
}

static GArray *points_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(fc_point));
}

/* The function gets a break at the threshold, where the model changes. */
static void split_at(fc_piecewise *function, double threshold) {
    int after = 0;
    while (after < function->count && (double)function->pieces[after].from_bytes <= threshold)
        after++;
    if (after == 0 || !isfinite(threshold) || (double)function->pieces[after - 1].from_bytes == threshold)
        return;
    memmove(function->pieces + after, function->pieces + after - 1,
            sizeof(fc_piece) * (size_t)(function->count++ - after + 1));
    function->pieces[after].from_bytes = (int64_t)threshold;
}

static void fit_on_both_sides(const GArray *points, double threshold, fc_piecewise *function) {
    fc_fit_pieces(points, 0, threshold, function);
    fc_fit_pieces(points, threshold, INFINITY, function);
}

/* Pools the timings that several links give for one size. */
static GArray *pooled_points(const GArray *times, const GArray *scales) {
    g_autoptr(GArray) medians = fc_curve_medians(times);
    g_autoptr(GArray) median_scales = fc_curve_medians(scales);
    GArray *points = points_new();
    for (guint i = 0; i < medians->len; i++)
        g_array_append_vals(points,
                            &(fc_point){timing_at(medians, i)->bytes, timing_at(medians, i)->time_s,
                                        timing_at(median_scales, i)->time_s},
                            1);
    return points;
}

enum { SEND, LATE_SEND, RECEIVE, OVERHEADS };

/* The two calls can together outlast the message, as when the sender's goes on after the message has left.
 * What does not fit into the one-way time is put there. Neither side can take longer than a burst's period.
 */
static void share_overheads(const fc_link_fit *link, double bytes, double parts_s[OVERHEADS]) {
    double room_s = MAX(fc_curve_at(link->medians[FC_ONE_WAY], bytes) - bytes / link->capacity, 0);
    double period_s =
        link->medians[FC_STREAM]->len > 0 ? fc_curve_at(link->medians[FC_STREAM], bytes) : INFINITY;
    double send_s = fc_curve_at(link->medians[FC_SEND], bytes);
    double receive_s = fc_curve_at(link->medians[FC_RECEIVE], bytes);
    parts_s[RECEIVE] = fmin(receive_s, fmin(room_s, period_s));
    double whole_send_s = fmin(send_s + receive_s - parts_s[RECEIVE], period_s);
    parts_s[SEND] = fmin(whole_send_s, room_s - parts_s[RECEIVE]);
    parts_s[LATE_SEND] = whole_send_s - parts_s[SEND];
}

static void fit_overhead(GArray *links, int type, int part, fc_piecewise *function) {
    fc_curve curve = part == RECEIVE ? FC_RECEIVE : FC_SEND;
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(fc_timing));
    g_autoptr(GArray) scales = g_array_new(FALSE, FALSE, sizeof(fc_timing));
    double threshold = INFINITY;
    FC_EACH (fc_link_fit, link, links) {
        if ((curve == FC_SEND ? link->evidence->from : link->evidence->to) != type)
            continue;
        threshold = MIN(threshold, threshold_of(link));
        FC_EACH (const fc_timing, timing, link->medians[curve]) {
            double parts_s[OVERHEADS];
            share_overheads(link, timing->bytes, parts_s);
            fc_timing_add(times, timing->bytes, parts_s[part]);
            /* An error matters less in an overhead that is a small part of the message's time. */
            fc_timing_add(scales, timing->bytes,
                          sqrt(timing->time_s *
                               MAX(timing->time_s, fc_curve_at(link->medians[FC_ONE_WAY], timing->bytes))));
        }
    }
    g_autoptr(GArray) points = pooled_points(times, scales);
    fc_fit_pieces(points, 0, threshold, function);
    if (function->count == 0)
        return;
    double end = MIN(threshold, g_array_index(points, fc_point, points->len - 1).bytes + 1);
    function->pieces[function->count++] = (fc_piece){(int64_t)end, function->pieces[0].value, 0};
}

/* Where messages overlap in a burst, only part of the time that grows with size is G. The rest is latency. */
static double gap_per_byte(const fc_link_fit *link, const fc_piece *piece, double end_bytes) {
    const GArray *stream = link->medians[FC_STREAM];
    double whole = piece->per_byte + 1 / link->capacity;
    double from_bytes = (double)piece->from_bytes;
    if (stream->len < 2 || from_bytes >= threshold_of(link))
        return whole;
    end_bytes = MIN(end_bytes - 1, timing_at(stream, stream->len - 1)->bytes);
    if (end_bytes <= from_bytes)
        return whole;
    /* Several chords, since the piece's end may lie just beyond a jump. None may leave a negative gap. */
    g_autoptr(GArray) slopes = fc_samples_new();
    for (int tenths = 6; tenths <= 10; tenths++) {
        double low = from_bytes + (end_bytes - from_bytes) * (10 - tenths) / 20;
        double high = low + (end_bytes - from_bytes) * tenths / 10;
        double period_s = fc_curve_at(stream, high);
        fc_samples_add(slopes, fmin((period_s - fc_curve_at(stream, low)) / (high - low), period_s / high));
    }
    double slope = fc_median(slopes);
    const double same_within_noise = 0.9;
    return slope > same_within_noise * whole ? whole : MAX(slope, 1 / link->capacity);
}

static void fit_wire(fc_link_fit *link, const fc_port *from, const fc_port *to) {
    bool has_latency = link->medians[FC_ONE_WAY]->len > 0;
    const GArray *medians = link->medians[has_latency ? FC_ONE_WAY : FC_STREAM];
    g_autoptr(GArray) points = points_new();
    FC_EACH (const fc_timing, timing, medians) {
        int64_t bytes = (int64_t)timing->bytes;
        double overheads_s =
            (fc_piecewise_at(&from->send_s, bytes) + fc_piecewise_at(&to->receive_s, bytes) +
             fc_piecewise_at(&to->send_s, bytes) + fc_piecewise_at(&from->receive_s, bytes)) /
            2;
        g_array_append_vals(
            points,
            &(fc_point){timing->bytes,
                        timing->time_s - overheads_s - MAX(timing->bytes - 1, 0) / link->capacity,
                        timing->time_s},
            1);
    }
    fc_piecewise *latency = &link->wire.latency_s;
    fit_on_both_sides(points, link->evidence->rendezvous_bytes > 0 ? threshold_of(link) : INFINITY, latency);
    if (link->only_short && points->len > 0) {
        int64_t end = (int64_t)g_array_index(points, fc_point, points->len - 1).bytes + 1;
        latency->pieces[latency->count] = (fc_piece){end, fc_piecewise_at(latency, end), 0};
        latency->count++;
    }
    split_at(latency, threshold_of(link));
    link->wire.byte_s = *latency;
    for (int i = 0; i < latency->count; i++) {
        fc_piece *piece = &latency->pieces[i];
        double byte_s =
            gap_per_byte(link, piece, i + 1 < latency->count ? (double)piece[1].from_bytes : INFINITY);
        link->wire.byte_s.pieces[i] = (fc_piece){piece->from_bytes, byte_s, 0};
        piece->per_byte = piece->per_byte + 1 / link->capacity - byte_s;
    }
    latency->count = has_latency ? latency->count : 0;
}

static void fit_load(fc_link_fit *link) {
    const GArray *loaded = link->medians[FC_LOADED];
    g_autoptr(GArray) byte_times = fc_samples_new();
    FC_EACH (const fc_timing, timing, loaded) {
        double beyond_s = timing->time_s - fc_piecewise_at(&link->wire.latency_s, (int64_t)timing->bytes);
        fc_samples_add(byte_times, MAX(beyond_s, 0) / MAX(timing->bytes, 1));
    }
    if (loaded->len > 0)
        link->wire.loaded_byte_s = (fc_piecewise){
            2, {{0}, {(int64_t)MAX(timing_at(loaded, 0)->bytes, 1), MIN(fc_median(byte_times), 1e-3), 0}}};
}

/* The link on which a type's short bursts run fastest, where its receiver holds it back least. */
static const fc_link_fit *fastest_bursts(GArray *links, int type) {
    const fc_link_fit *best = NULL;
    FC_EACH (fc_link_fit, link, links) {
        if (link->evidence->from == type && link->medians[FC_STREAM]->len > 0 &&
            (!best || fc_curve_at(link->medians[FC_STREAM], 0) < fc_curve_at(best->medians[FC_STREAM], 0)))
            best = link;
    }
    return best;
}

/* Rendezvous messages may overlap, so for them the gap is the whole period. */
static void fit_gap(const fc_link_fit *link, fc_piecewise *gap) {
    g_autoptr(GArray) points = points_new();
    FC_EACH (const fc_timing, timing, link->medians[FC_STREAM]) {
        double transfer_s =
            MAX(timing->bytes - 1, 0) * fc_piecewise_at(&link->wire.byte_s, (int64_t)timing->bytes);
        fc_point point = {timing->bytes,
                          timing->time_s - (timing->bytes < threshold_of(link) ? transfer_s : 0),
                          timing->time_s};
        g_array_append_val(points, point);
    }
    fit_on_both_sides(points, threshold_of(link), gap);
}

static void fit_node_gap(GArray *links, int type, fc_piecewise *gap) {
    enum { SHORT_BYTES = 64 };
    FC_EACH (fc_link_fit, link, links) {
        const GArray *crowd = link->medians[FC_NODE_STREAM];
        for (guint i = 0;
             link->evidence->from == type && i < crowd->len && timing_at(crowd, i)->bytes <= SHORT_BYTES; i++)
            if (gap->count == 0 || timing_at(crowd, i)->time_s < gap->pieces[0].value)
                *gap = (fc_piecewise){1, {{0, timing_at(crowd, i)->time_s, 0}}};
    }
}

void fc_fit_links(GArray *links, fc_port *ports, int types) {
    for (int type = 0; type < types; type++) {
        fit_overhead(links, type, SEND, &ports[type].send_s);
        fit_overhead(links, type, LATE_SEND, &ports[type].late_send_s);
        fit_overhead(links, type, RECEIVE, &ports[type].receive_s);
    }
    FC_EACH (fc_link_fit, link, links) {
        fit_wire(link, &ports[link->evidence->from], &ports[link->evidence->to]);
        fit_load(link);
    }
    for (int type = 0; type < types; type++) {
        if (fastest_bursts(links, type))
            fit_gap(fastest_bursts(links, type), &ports[type].gap_s);
        fit_node_gap(links, type, &ports[type].node_gap_s);
    }
}
