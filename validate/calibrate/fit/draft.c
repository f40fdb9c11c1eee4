#include "validate/calibrate/fit/draft.h"

#include "base/statistics.h"
#include "base/units.h"
#include "platform/readers.h"
#include "validate/calibrate/importers/recorded.h"

#include <math.h>

static const char where[] = "the calibration";

const fc_basis fc_unknown_basis = {FC_ASSUMED, "not in any input file"};

/* Starved timings are still the best figures that there are, but they are not the machine's. */
fc_basis fc_timed_by(const char *source, bool starved) {
    if (!starved)
        return (fc_basis){FC_MEASURED, source};
    g_autofree char *note = g_strdup_printf("too slow, as %s had to share its cores", source);
    return (fc_basis){FC_FITTED, g_intern_string(note)};
}

fc_config *fc_draft_group(fc_config *group, const char *name) {
    fc_config *member = fc_config_get(group, name);
    if (!member) {
        member = fc_config_new(FC_GROUP, name, where);
        g_ptr_array_add(group->children, member);
    }
    return member;
}

void fc_draft_remove(fc_config *group, const char *const *keys) {
    for (; *keys; keys++)
        fc_config_free(fc_config_take(group, *keys));
}

static void mark(fc_config *scalar, fc_basis basis) {
    scalar->origin = basis.origin;
    scalar->note = g_strdup(basis.note);
}

void fc_draft_text(fc_config *group, const char *key, const char *text, fc_basis basis) {
    mark(fc_config_set(group, key, text, where), basis);
}

/* A size keeps every digit, since it may be a breakpoint. */
static fc_label label_of(double value, fc_type type) {
    fc_label label = fc_quantity(value, type);
    double read = 0;
    if (type == FC_BYTES &&
        !(fc_quantity_parse(label.text, type, &read, NULL) && read == value && fmod(value, 256) == 0))
        g_snprintf(label.text, sizeof label.text, "%" G_GINT64_FORMAT " B", (int64_t)value);
    return label;
}

void fc_draft_quantity(fc_config *group, const char *key, double value, fc_type type, fc_basis basis) {
    fc_draft_text(group, key, label_of(value, type).text, basis);
}

void fc_draft_assume(fc_draft *draft, fc_config *group, const char *key, double value, fc_type type,
                     const char *how) {
    fc_draft_quantity(group, key, value, type, fc_unknown_basis);
    fc_note(draft->undetermined, "%s: %s is assumed; state it as %s.", key, fc_quantity(value, type).text,
            how);
}

static fc_label value_of(const fc_piece *piece, fc_type type) {
    return type == FC_BYTE_TIME && piece->value > 0 ? fc_quantity(1 / piece->value, FC_BANDWIDTH)
                                                    : fc_quantity(piece->value, type);
}

static void append(fc_config *list, fc_label label, fc_basis basis) {
    fc_config *scalar = fc_config_new(FC_SCALAR, NULL, where);
    scalar->text = g_strdup(label.text);
    mark(scalar, basis);
    g_ptr_array_add(list->children, scalar);
}

void fc_draft_pieces(fc_config *group, const char *key, const fc_piecewise *function, fc_type type,
                     fc_basis basis) {
    g_autoptr(fc_config) list = fc_config_new(FC_LIST, key, where);
    for (const fc_piece *piece = function->pieces; piece < function->pieces + function->count; piece++) {
        if (piece > function->pieces && piece->value == piece[-1].value &&
            piece->per_byte == piece[-1].per_byte)
            continue;
        fc_config *entry = fc_config_new(FC_LIST, NULL, where);
        append(entry, label_of((double)piece->from_bytes, FC_BYTES), basis);
        append(entry, value_of(piece, type), basis);
        if (piece->per_byte > 0)
            append(entry, fc_quantity(piece->per_byte, FC_BYTE_TIME), basis);
        g_ptr_array_add(list->children, entry);
    }
    fc_config_free(fc_config_take(group, key));
    if (fc_config_count(list) == 1 && function->pieces[0].per_byte == 0)
        fc_draft_text(group, key, value_of(function->pieces, type).text, basis);
    else if (fc_config_count(list) > 0)
        g_ptr_array_add(group->children, g_steal_pointer(&list));
}

void fc_draft_choice(fc_config *list, int64_t from_bytes, const char *name, fc_basis basis) {
    fc_config *entry = fc_config_new(FC_LIST, NULL, where);
    fc_label label;
    g_strlcpy(label.text, name, sizeof label.text);
    append(entry, label_of((double)from_bytes, FC_BYTES), basis);
    append(entry, label, basis);
    g_ptr_array_add(list->children, entry);
}

void fc_draft_fit(fc_draft *draft, const char *what, const char *source, GArray *errors,
                  const GArray *outliers) {
    json_t *sizes = json_array();
    for (guint i = 0; outliers && i < outliers->len; i++)
        json_array_append_new(sizes, json_integer((json_int_t)g_array_index(outliers, double, i)));
    json_array_append_new(draft->fits,
                          json_pack("{s:s, s:s, s:i, s:f, s:f, s:o}", "what", what, "source", source,
                                    "points", (int)errors->len, "median_error", fc_median(errors),
                                    "worst_error", fc_quantile(errors, 1), "outlier_bytes", sizes));
}

fc_platform *fc_draft_platform(const fc_draft *draft, GError **error) {
    return fc_platform_new("the calibrated platform", fc_config_copy(draft->settings), draft->evidence->known,
                           error);
}

const fc_node_type *fc_draft_type(const fc_platform *platform, const fc_config *type) {
    const fc_node_type *found = platform->types;
    while (!g_str_equal(found->name, type->name))
        found++;
    return found;
}

fc_config *fc_draft_expanded(const fc_draft *draft, const fc_config *type, GError **error) {
    g_autoptr(fc_config) nodes = fc_config_copy(fc_config_get(draft->settings, "nodes"));
    for (int i = 0; fc_type_expand(fc_config_at(nodes, i), nodes, i, draft->evidence->known, error); i++)
        if (g_str_equal(fc_config_at(nodes, i)->name, type->name))
            return fc_config_take(nodes, type->name);
    return NULL;
}

double fc_memory_for_runs(const fc_evidence *evidence, bool on_gpus, double holders, double ranks_on_each) {
    const double headroom = 1.25;
    double most = 0;
    FC_EACH_POINTER (const fc_recorded_run, run, evidence->runs) {
        const fc_config *n = run->on_gpus == on_gpus ? fc_config_get(run->settings, "n") : NULL;
        double order = n ? g_ascii_strtod(n->text, NULL) : 0;
        double ranks = (double)fc_recorded_ranks(run->settings);
        double used = MIN(holders, run->threaded ? ranks : ceil(ranks / ranks_on_each));
        most = MAX(most, ceil(headroom * sizeof(double) * order * order / MAX(used, 1) / 0x1p30) * 0x1p30);
    }
    return MIN(most, 0x1p50);
}

void fc_draft_keep_shape(fc_config *dgemm, const fc_config *owner_before) {
    const fc_config *before = fc_config_find(owner_before, "kernels.dgemm");
    for (const char *const *key = (const char *const[]){"half_m", "half_n", "half_k", NULL}; *key; key++) {
        const fc_config *half = fc_config_get(before, *key);
        if (half && half->derived)
            fc_draft_text(dgemm, *key, half->text, (fc_basis){FC_ASSUMED, half->note});
    }
}
