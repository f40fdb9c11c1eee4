#include "validate/calibrate/fit/link_draft.h"

#include "base/statistics.h"
#include "base/units.h"
#include "model/hloggp.h"

#include <math.h>

fc_basis fc_link_basis(const fc_link_fit *link) {
    return fc_timed_by(link->evidence->source, link->evidence->starved);
}

void fc_draft_wire(fc_config *group, const fc_link_fit *link) {
    if (link->wire.latency_s.count > 0)
        fc_draft_pieces(group, "L", &link->wire.latency_s, FC_SECONDS, fc_link_basis(link));
    fc_draft_pieces(group, "G", &link->wire.byte_s, FC_BYTE_TIME, fc_link_basis(link));
    fc_draft_pieces(group, "G_loaded", &link->wire.loaded_byte_s, FC_BYTE_TIME, fc_link_basis(link));
    if (link->evidence->rendezvous_bytes > 0)
        fc_draft_quantity(group, "rendezvous", (double)link->evidence->rendezvous_bytes, FC_BYTES,
                          fc_link_basis(link));
}

void fc_draft_port(fc_config *group, const fc_port *port, const fc_link_fit *link) {
    fc_draft_pieces(group, "os", &port->send_s, FC_SECONDS, fc_link_basis(link));
    fc_draft_pieces(group, "os_late", &port->late_send_s, FC_SECONDS, fc_link_basis(link));
    fc_draft_pieces(group, "or", &port->receive_s, FC_SECONDS, fc_link_basis(link));
    fc_draft_pieces(group, "g", &port->gap_s, FC_SECONDS, fc_link_basis(link));
    if (link->evidence->reach == FC_WITHIN)
        return;
    fc_draft_pieces(group, "node_gap", &port->node_gap_s, FC_SECONDS, fc_link_basis(link));
    if (port->gap_s.count > 0 && port->node_gap_s.count == 0)
        fc_draft_text(group, "node_gap", "0 s",
                      (fc_basis){FC_ASSUMED, "not measurable with one pair of ranks"});
}

static double modelled_s(const fc_link_fit *link, const fc_port *from, const fc_port *to, fc_curve curve,
                         int64_t bytes) {
    double transfer_s = (double)MAX(bytes - 1, 0) * fc_piecewise_at(&link->wire.byte_s, bytes);
    double send_s = fc_piecewise_at(&from->send_s, bytes);
    double receive_s = fc_piecewise_at(&to->receive_s, bytes);
    if (curve == FC_ONE_WAY)
        return (send_s + receive_s + fc_piecewise_at(&to->send_s, bytes) +
                fc_piecewise_at(&from->receive_s, bytes)) /
                   2 +
               fc_piecewise_at(&link->wire.latency_s, bytes) + transfer_s;
    double gap_s =
        fc_piecewise_at(&from->gap_s, bytes) + (bytes < link->wire.rendezvous_bytes ? transfer_s : 0);
    send_s += fc_piecewise_at(&from->late_send_s, bytes);
    return MAX(MAX(send_s, receive_s), MAX(gap_s, (double)bytes / link->capacity));
}

/* The probe waits for each exchange, and osu_bibw keeps many in flight. */
static double modelled_exchange_s(const fc_link_fit *link, const fc_port *from, const fc_port *to,
                                  double together, int64_t bytes) {
    double shared_s = 2 * (double)bytes / together;
    if (!link->evidence->probed)
        return fmax(modelled_s(link, from, to, FC_STREAM, bytes), shared_s);
    return modelled_s(link, from, to, FC_ONE_WAY, bytes) +
           fmax(shared_s - (double)bytes * fc_piecewise_at(&link->wire.byte_s, bytes), 0);
}

/* The sizes of a curve's outliers among long messages. */
static GArray *long_outliers(const fc_link_fit *link, fc_curve curve) {
    GArray *sizes = fc_samples_new();
    for (guint i = 0; i < link->outliers[curve]->len; i++)
        if (g_array_index(link->outliers[curve], double, i) >= FC_LONG_BYTES)
            fc_samples_add(sizes, g_array_index(link->outliers[curve], double, i));
    return sizes;
}

static void report_residuals(fc_draft *draft, const fc_link_fit *link, const fc_port *ports, double together,
                             const char *place) {
    static const char *const names[FC_CURVES] = {
        [FC_ONE_WAY] = "one-way time", [FC_STREAM] = "bursts", [FC_EXCHANGE] = "long exchanges"};
    const fc_port *from = &ports[link->evidence->from];
    const fc_port *to = &ports[link->evidence->to];
    for (fc_curve curve = FC_ONE_WAY; curve < FC_CURVES; curve++) {
        g_autoptr(GArray) errors = fc_samples_new();
        for (guint i = 0; names[curve] && i < link->medians[curve]->len; i++) {
            const fc_timing *timing = &g_array_index(link->medians[curve], fc_timing, i);
            int64_t bytes = (int64_t)timing->bytes;
            double time_s = curve == FC_EXCHANGE ? modelled_exchange_s(link, from, to, together, bytes)
                                                 : modelled_s(link, from, to, curve, bytes);
            if (curve != FC_EXCHANGE || bytes >= FC_LONG_BYTES)
                fc_samples_add(errors, fabs(time_s / timing->time_s - 1));
        }
        if (errors->len == 0)
            continue;
        g_autofree char *what = g_strdup_printf("%s %s", names[curve], place);
        g_autoptr(GArray) outliers =
            curve == FC_EXCHANGE ? long_outliers(link, curve) : g_array_ref(link->outliers[curve]);
        fc_draft_fit(draft, what, link->evidence->source, errors, outliers);
    }
    g_autoptr(GArray) crowded = long_outliers(link, FC_NODE_STREAM);
    for (guint i = 0; i < crowded->len; i++)
        fc_note(draft->undetermined, "The rate of many ranks %s at %s, which is an outlier.", place,
                fc_quantity(g_array_index(crowded, double, i), FC_BYTES).text);
}

void fc_draft_report_link(fc_draft *draft, const fc_link_fit *link, const fc_port *ports, double together,
                          const char *place) {
    report_residuals(draft, link, ports, together, place);
    g_autoptr(GString) list = g_string_new(NULL);
    const struct {
        bool missing;
        const char *what;
    } gaps[] = {{link->medians[FC_ONE_WAY]->len == 0, "the latency"},
                {link->medians[FC_ONE_WAY]->len == 2, "the time of sizes between the two that were measured"},
                {link->only_short, "the speed of long messages"},
                {link->medians[FC_SEND]->len == 0, "the overheads os and or (they count as part of L)"},
                {link->medians[FC_STREAM]->len == 0, "the gap g"},
                {link->evidence->rendezvous_bytes == 0, "the rendezvous threshold"},
                {link->medians[FC_LOADED]->len == 0 && !link->evidence->on_gpus,
                 "the bandwidth while nodes compute"}};
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (gaps[i].missing)
            g_string_append_printf(list, "%s%s", list->len > 0 ? "; " : "", gaps[i].what);
    if (list->len > 0)
        fc_note(draft->undetermined, "For messages %s: %s.", place, list->str);
}
