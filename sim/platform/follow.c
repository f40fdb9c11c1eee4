#include "platform/follow.h"

#include "base/units.h"
#include "platform/changes.h"

#include <math.h>
#include <string.h>

static const char *path_to(fc_changing group, const char *name) {
    g_autofree char *path = g_strconcat(group.path, *group.path ? "." : "", name, NULL);
    return g_intern_string(path);
}

fc_changing fc_changing_member(fc_changing group, const char *name) {
    return (fc_changing){fc_config_get(group.own, name),
                         fc_config_get(group.before, name),
                         fc_config_get(group.after, name),
                         path_to(group, name),
                         group.sources,
                         group.leaders};
}

fc_changing fc_changing_entry(fc_changing list, int position) {
    g_autofree char *number = g_strdup_printf("%d", position);
    fc_config_unshare(list.own);
    fc_config *entry = fc_config_at(list.own, position);
    bool existed = list.before && position < fc_config_count(list.before);
    return (fc_changing){entry,        existed ? fc_config_at(list.before, position) : NULL,
                         entry,        path_to(list, number),
                         list.sources, list.leaders};
}

/* Of a list of pieces, that part of one of them. */
static fc_config *part_of_piece(const fc_config *list, int piece, int part) {
    const fc_config *parts = fc_config_at(list, piece);
    return part < fc_config_count(parts) ? fc_config_at(parts, part) : NULL;
}

/* The figure itself, or that of its last piece. */
static const fc_config *deciding(const fc_config *group, const char *key) {
    const fc_config *figure = fc_config_get(group, key);
    return figure && fc_config_count(figure) > 0 ? part_of_piece(figure, fc_config_count(figure) - 1, 1)
                                                 : figure;
}

static double speed_of(const fc_config *scalar, fc_type type) {
    double value = 0;
    if (!scalar || !scalar->text || !fc_quantity_parse(scalar->text, type, &value, NULL) || value <= 0)
        return 0;
    return type == FC_BYTE_TIME ? 1 / value : value;
}

double fc_stated(const fc_config *group, const char *key, fc_type type) {
    return speed_of(deciding(group, key), type);
}

char *fc_figure_text(double value, fc_type type) {
    const fc_label label = fc_quantity(value, type);
    const char *unit = strchr(label.text, ' ') ? strchr(label.text, ' ') : "";
    g_autofree char *one = g_strconcat("1", unit, NULL);
    double factor = 1;
    fc_quantity_parse(one, type, &factor, NULL);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strconcat(g_ascii_formatd(digits, sizeof digits, "%.12g", value / factor), unit, NULL);
}

/* What came of a measurement is then a fit, and anything else an assumption. */
static void move_scalar(fc_changing group, const char *key, fc_config *scalar, fc_type type,
                        fc_movement leader) {
    double speed = speed_of(scalar, type);
    if (speed > 0 && group.leaders && !scalar->derived && leader.cause)
        json_object_set_new(group.leaders, path_to(group, key), json_string(leader.cause));
    if (speed == 0 || !scalar->inherited || leader.ratio == 1)
        return;
    scalar->origin = fc_is_evidence(scalar) ? FC_FITTED : FC_ASSUMED;
    g_free(scalar->note);
    scalar->note = g_strdup_printf("follows %s, by a factor of %s", leader.cause,
                                   fc_quantity(leader.ratio, FC_NUMBER).text);
    g_free(scalar->text);
    scalar->text = fc_figure_text(CLAMP(speed * leader.ratio, FC_SLOWEST, FC_FASTEST),
                                  type == FC_BYTE_TIME ? FC_BANDWIDTH : type);
}

static void move_pieces(fc_changing group, const char *key, int part, fc_movement leader) {
    fc_config *list = fc_config_get(group.own, key);
    for (int piece = 0; list && piece < MIN(fc_config_count(list), FC_MAX_PIECES); piece++)
        move_scalar(group, key, part_of_piece(list, piece, part), FC_BYTE_TIME, leader);
}

void fc_follow(fc_changing group, const char *key, fc_type type, fc_movement leader) {
    move_scalar(group, key, fc_config_get(group.own, key), type, leader);
    if (type == FC_BYTE_TIME)
        move_pieces(group, key, 1, leader);
}

void fc_follow_slopes(fc_changing group, const char *key, fc_movement leader) {
    move_pieces(group, key, 2, leader);
}

fc_movement fc_lead(fc_changing group, const char *key, fc_type type, double old, fc_movement leader) {
    const fc_config *own = deciding(group.own, key);
    double now = fc_stated(group.after, key, type);
    /* A figure that a type is `like` changes without being set here. */
    bool set = (own && !own->inherited) || now != fc_stated(group.before, key, type);
    fc_follow(group, key, type, leader);
    if (group.leaders)
        return leader.cause && !(own && !own->derived) ? leader : (fc_movement){1, path_to(group, key)};
    return set && now > 0 && old > 0 ? (fc_movement){now / old, path_to(group, key)} : leader;
}
