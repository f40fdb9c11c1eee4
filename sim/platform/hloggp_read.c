/* Reading HLogGP's parameters, each a single figure or a list of pieces. */
#include "platform/readers.h"

const fc_setting fc_port_settings[] = {
    {"os", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the sender's overhead", NULL},
    {"os_late", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the sender's further overhead, after the message has left",
     NULL},
    {"or", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the receiver's overhead", NULL},
    {"g", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the gap between messages", NULL},
    {"node_gap", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the gap between messages from different ranks of one node",
     NULL},
    {0},
};

const fc_setting fc_wire_settings[] = {
    {"L", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "latency", NULL},
    {"G", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "time per byte", NULL},
    {"G_loaded", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "time per byte while all cores compute or poll", NULL},
    {"rendezvous", FC_BYTES, offsetof(fc_wire, rendezvous_bytes), FC_OPTIONAL, 0, 0x1p60,
     "the size from which a send waits for its receiver", NULL},
    {0},
};

static bool read_piece(const fc_config *piece, const fc_setting *figure, fc_piecewise *function,
                       GError **error) {
    bool sloped = figure->type == FC_SECONDS && fc_config_count(piece) == 3;
    if (piece->shape != FC_LIST || (fc_config_count(piece) != 2 && !sloped))
        return fc_refuse(
            error, piece->where, "%s: expected each piece as (\"from size\", \"figure\")%s", figure->key,
            figure->type == FC_SECONDS ? ", optionally with a time per byte as a third element" : "");
    if (function->count == FC_MAX_PIECES)
        return fc_refuse(error, piece->where, "%s: more than the limit of %d pieces", figure->key,
                         FC_MAX_PIECES);
    int at = function->count++;
    const fc_setting size = {.key = figure->key, .type = FC_BYTES, .most = 0x1p60};
    const fc_setting slope = {.key = figure->key, .type = FC_BYTE_TIME, .most = 1 / FC_SLOWEST};
    if (!fc_setting_parse(fc_config_at(piece, 0), &size, &function->pieces[at].from_bytes, error) ||
        !fc_setting_parse(fc_config_at(piece, 1), figure, &function->pieces[at].value, error) ||
        (sloped && !fc_setting_parse(fc_config_at(piece, 2), &slope, &function->pieces[at].per_byte, error)))
        return false;
    int64_t from_bytes = function->pieces[at].from_bytes;
    if (at == 0 ? from_bytes != 0 : from_bytes <= function->pieces[at - 1].from_bytes)
        return fc_refuse(error, piece->where, "%s: expected the pieces' sizes to start at 0 and increase",
                         figure->key);
    return true;
}

static bool read_piecewise(const fc_config *group, const char *key, fc_type type, fc_piecewise *function,
                           GError **error) {
    const fc_config *value = fc_config_get(group, key);
    const fc_setting figure = {
        .key = key, .type = type, .most = type == FC_SECONDS ? FC_LONGEST_S : 1 / FC_SLOWEST};
    if (!value)
        return true;
    if (value->shape != FC_LIST || fc_config_count(value) == 0) {
        *function = (fc_piecewise){.count = 1};
        return fc_setting_parse(value, &figure, &function->pieces[0].value, error);
    }
    *function = (fc_piecewise){0};
    for (int i = 0; i < fc_config_count(value); i++)
        if (!read_piece(fc_config_at(value, i), &figure, function, error))
            return false;
    return true;
}

bool fc_port_read(const fc_config *group, fc_port *port, GError **error) {
    return read_piecewise(group, "os", FC_SECONDS, &port->send_s, error) &&
           read_piecewise(group, "os_late", FC_SECONDS, &port->late_send_s, error) &&
           read_piecewise(group, "or", FC_SECONDS, &port->receive_s, error) &&
           read_piecewise(group, "g", FC_SECONDS, &port->gap_s, error) &&
           read_piecewise(group, "node_gap", FC_SECONDS, &port->node_gap_s, error);
}

bool fc_wire_read(fc_config *group, fc_wire *wire, GError **error) {
    return read_piecewise(group, "L", FC_SECONDS, &wire->latency_s, error) &&
           read_piecewise(group, "G", FC_BYTE_TIME, &wire->byte_s, error) &&
           read_piecewise(group, "G_loaded", FC_BYTE_TIME, &wire->loaded_byte_s, error) &&
           fc_settings_read(group, fc_wire_settings, wire, error);
}
