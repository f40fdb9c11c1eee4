/* Fitting a platform to tables of collectives. The search takes turns: it picks the algorithms that suit the
 * present figures, and then moves one figure after another for those algorithms. */
#include "base/statistics.h"
#include "base/units.h"
#include "validate/calibrate/fit/collective_figures.h"
#include "validate/calibrate/importers/recorded.h"

#include <math.h>
#include <string.h>

typedef struct {
    const fc_draft *draft;
    bool on_gpus;
    fc_basis basis;
    const char *library, *socket_order; /* either may be NULL, for the draft's */
    GArray *figures, *rows;
    double loss;
} search;

static void search_clear(search *self) {
    g_clear_pointer(&self->figures, g_array_unref);
    g_clear_pointer(&self->rows, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, search_clear)

static void write_figures(const search *self, fc_config *settings) {
    fc_free_figures_write(self->figures, self->draft, settings, self->basis);
    if (self->library)
        fc_draft_text(fc_draft_group(settings, "collectives"), "library", self->library, self->basis);
    if (self->socket_order)
        fc_draft_text(fc_draft_group(fc_draft_group(settings, "nodes"), self->draft->chosen->name),
                      "socket_order", self->socket_order, self->basis);
}

static bool try_on(const search *self, GArray *rows, fc_trial_scope scope, unsigned operations,
                   GError **error) {
    fc_config *settings = fc_config_copy(self->draft->settings);
    write_figures(self, settings);
    return fc_row_trials_run(rows, self->draft, settings, scope, operations, error);
}

/* A figure that the tables hardly show stays near its usual value. */
static double pull_of(const search *self) {
    const double pull = 0.25;
    double loss = 0;
    FC_EACH (const fc_free_figure, figure, self->figures)
        loss += figure->stated ? pull * (1 + fabs(log(figure->value / figure->usual))) : 0;
    return loss;
}

static double loss_with(const search *self, const GArray *rows) {
    return fc_row_trials_loss(rows) + pull_of(self);
}

/* Keeps the change if it helps. One that makes no valid platform does not. */
static bool try_value(search *self, fc_free_figure *figure, double value, bool stated) {
    fc_free_figure before = *figure;
    figure->value = CLAMP(value, figure->least, figure->most);
    figure->stated = stated;
    g_autoptr(GArray) rows = g_array_copy(self->rows);
    bool is_new = figure->value != before.value || stated != before.stated;
    double loss = is_new && try_on(self, rows, FC_TRY_PICKED, figure->operations, NULL)
                      ? loss_with(self, rows)
                      : INFINITY;
    if (!(loss < self->loss)) {
        *figure = before;
        return false;
    }
    self->loss = loss;
    memcpy(self->rows->data, rows->data, rows->len * sizeof(fc_row_trial));
    return true;
}

/* Each figure goes up or down by that factor for as long as it helps. */
static void descend(search *self, double step) {
    self->loss = loss_with(self, self->rows);
    FC_EACH (fc_free_figure, figure, self->figures) {
        double factor = figure->type == FC_BYTES ? 2 : step;
        bool moved = false;
        while (try_value(self, figure, figure->value / factor, true))
            moved = true;
        while (!moved && try_value(self, figure, figure->value * factor, true))
            continue;
        try_value(self, figure, figure->stated ? figure->usual : figure->value, !figure->stated);
    }
}

/* NCCL's choices are known, so only an MPI's are picked. */
static bool pick(search *self, GError **error) {
    if (!try_on(self, self->rows, self->on_gpus ? FC_TRY_PICKED : FC_TRY_ALL, ~0U, error))
        return false;
    self->loss = self->on_gpus ? fc_row_trials_loss(self->rows) : fc_row_trials_pick(self->rows, false);
    return true;
}

static bool improve(search *self, double step, GError **error) {
    descend(self, step);
    return pick(self, error);
}

/* The long messages of the first placement that crowds a node, or the short ones of all. Every second row is
 * enough for the former. */
static GArray *rows_for_scan(const search *self, const fc_platform *platform, int scan) {
    enum { LONG_BYTES = 32 << 10, SHORT_BYTES = 8 << 10 };
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(fc_row_trial));
    int64_t ranks = 0;
    int seen = 0;
    FC_EACH (const fc_row_trial, row, self->rows) {
        const fc_table *table = row->run->table;
        int64_t whole = row->run->bytes * (fc_has_pieces(row->operation) ? table->ranks : 1);
        bool is_long = fc_ranks_on_a_node(table, platform) > 2 && whole >= LONG_BYTES;
        bool is_short = (row->operation == FC_COLLECTIVE_ALLTOALL ? row->run->bytes : whole) <= SHORT_BYTES;
        ranks = ranks == 0 && is_long ? table->ranks : ranks;
        if (scan == FC_SCAN_SHORT ? is_short : is_long && table->ranks == ranks && seen++ % 2 == 0)
            g_array_append_val(rows, *row);
    }
    return rows;
}

static double loss_after_picking(const search *self, GArray *rows, bool freely) {
    return try_on(self, rows, FC_TRY_ALL, ~0U, NULL) ? fc_row_trials_pick(rows, freely) + pull_of(self)
                                                     : INFINITY;
}

/* One bandwidth after another is tried downwards from its usual value. */
static void scan_bandwidths(search *self, const fc_platform *platform) {
    enum { STEPS = 6 };
    const double factor = 1.5;
    g_autoptr(GArray) rows = rows_for_scan(self, platform, FC_SCAN_LONG);
    double least = rows->len > 0 ? loss_after_picking(self, rows, true) : 0;
    FC_EACH (fc_free_figure, figure, self->figures) {
        fc_free_figure best = *figure;
        for (int step = 1;
             rows->len > 0 && figure->scan == FC_SCAN_LONG && step <= STEPS && figure->value > figure->least;
             step++) {
            figure->value = MAX(figure->usual / pow(factor, step), figure->least);
            figure->stated = true;
            double loss = loss_after_picking(self, rows, true);
            best = loss < least ? *figure : best;
            least = MIN(least, loss);
        }
        *figure = best;
    }
}

/* The times can stand in for each other, so all their combinations are tried, upwards. */
static void scan_times(search *self, const fc_platform *platform) {
    enum { STEPS = 4 };
    g_autoptr(GArray) rows = rows_for_scan(self, platform, FC_SCAN_SHORT);
    g_autoptr(GArray) best = g_array_copy(self->figures);
    g_array_set_clear_func(best, NULL);
    int combinations = 1;
    FC_EACH (const fc_free_figure, figure, self->figures)
        combinations *= figure->scan == FC_SCAN_SHORT && rows->len > 0 ? STEPS : 1;
    double least = INFINITY;
    for (int combination = 0; combinations > 1 && combination < combinations; combination++) {
        int digits = combination;
        FC_EACH (fc_free_figure, figure, self->figures) {
            if (figure->scan != FC_SCAN_SHORT)
                continue;
            figure->value =
                figure->usual * pow(figure->most / figure->usual, 0.7 * (digits % STEPS) / (STEPS - 1));
            figure->stated = digits % STEPS > 0;
            digits /= STEPS;
        }
        double loss = loss_after_picking(self, rows, false);
        if (loss < least)
            memcpy(best->data, self->figures->data, best->len * sizeof(fc_free_figure));
        least = MIN(least, loss);
    }
    memcpy(self->figures->data, best->data, best->len * sizeof(fc_free_figure));
}

static bool may_choose_library(const search *self, const fc_platform *platform) {
    const fc_config *stated = fc_config_find(platform->figures, "collectives.library");
    return !self->on_gpus && (stated->derived || fc_is_from_collectives(stated));
}

/* A library is recognised if its own choices fit nearly as well as the picks. */
static bool recognise_library(search *self, GError **error) {
    static const char *const names[] = {FC_USUAL_LIBRARY, "mpich", "openmpi-5"};
    const double nearly = 1.25;
    const char *best = self->library;
    double least = nearly * self->loss;
    FC_EACH (fc_row_trial, row, self->rows)
        row->candidate = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        self->library = names[i];
        if (!try_on(self, self->rows, FC_TRY_PICKED, ~0U, error))
            return false;
        best = fc_row_trials_loss(self->rows) < least ? names[i] : best;
        least = MIN(least, fc_row_trials_loss(self->rows));
    }
    self->library = best;
    return pick(self, error);
}

/* An unknown library begins as the textbook's, which has no quirks for the figures to make up for. */
static void begin(search *self, const fc_platform *platform, const GArray *rows) {
    const char *known = self->draft->evidence->library;
    self->figures = fc_free_figures(self->draft, platform, rows, self->on_gpus);
    self->rows = g_array_copy((GArray *)rows);
    self->library = !may_choose_library(self, platform) ? NULL : known ? known : "textbook";
}

static bool find_bandwidths(search *self, const fc_platform *platform, GError **error) {
    scan_bandwidths(self, platform);
    return pick(self, error) && improve(self, 1.5, error);
}

static void report(fc_draft *draft, const search *self) {
    for (fc_collective_operation operation = 0; operation < FC_COLLECTIVE_OPERATIONS; operation++) {
        g_autoptr(GArray) errors = fc_samples_new();
        g_autofree char *sources = NULL;
        FC_EACH (const fc_row_trial, row, self->rows) {
            if (row->operation != operation)
                continue;
            fc_samples_add(errors, fabs(expm1(row->errors[row->candidate])));
            fc_sources_add(&sources, row->run->source->name);
        }
        g_autofree char *what =
            g_strconcat(fc_operation_names[operation], self->on_gpus ? " on GPUs" : "", NULL);
        if (!sources)
            continue;
        fc_draft_fit(draft, what, sources, errors, NULL);
        const double poor = 0.3;
        int missed = 0;
        FC_EACH (const double, each, errors)
            missed += *each > poor;
        if (4 * missed >= (int)errors->len)
            fc_note(
                draft->notes,
                "The fit of %s is over 30 %% off at %d sizes. It changes only figures that are missing or "
                "marked [assumed], so check the others, and the table's number of ranks.",
                what, missed);
    }
}

/* A link seldom beats its data sheet, or falls to a third of it. */
static void note_far_links(fc_draft *draft, const search *self) {
    const double faster = 1.2, slower = 3;
    FC_EACH (const fc_free_figure, figure, self->figures)
        if (figure->leads && figure->stated &&
            (figure->value > faster * figure->usual || figure->value < figure->usual / slower))
            fc_note(
                draft->notes,
                "The tables moved %s from %s to %s. If the link is not like that, check their ranks, and the "
                "nodes' cores and rails.",
                figure->path, fc_quantity(figure->usual, figure->type).text,
                fc_quantity(figure->value, figure->type).text);
}

/* The order of the ranks on the sockets shows only through the link between those. */
static bool may_order_sockets(const fc_draft *draft, const fc_platform *platform, const search *first) {
    g_autofree char *path = g_strconcat("nodes.", draft->chosen->name, ".socket_order", NULL);
    const fc_config *stated = fc_config_find(platform->figures, path);
    FC_EACH (const fc_free_figure, figure, first->figures)
        if (g_str_has_suffix(figure->path, ".between_sockets"))
            return !stated || fc_is_from_collectives(stated);
    return false;
}

static bool fit(fc_draft *draft, const GArray *rows, const GPtrArray *sources, bool on_gpus, GError **error) {
    fc_config *collectives = fc_draft_group(draft->settings, "collectives");
    FC_EACH (const fc_row_trial, row, rows)
        if (!on_gpus)
            fc_config_free(fc_config_take(collectives, row->run->table->operation));
    g_autoptr(fc_platform) platform = fc_draft_platform(draft, error);
    g_auto(search) plain = {draft, on_gpus, {FC_FITTED, FC_FROM_COLLECTIVES}};
    g_auto(search) in_blocks = plain;
    in_blocks.socket_order = "block";
    if (!platform)
        return false;
    begin(&plain, platform, rows);
    begin(&in_blocks, platform, rows);
    scan_times(&plain, platform);
    for (guint i = 0; i < plain.figures->len; i++) {
        fc_free_figure *copy = &g_array_index(in_blocks.figures, fc_free_figure, i);
        copy->value = g_array_index(plain.figures, fc_free_figure, i).value;
        copy->stated = g_array_index(plain.figures, fc_free_figure, i).stated;
    }
    bool has_rival = may_order_sockets(draft, platform, &plain);
    if (!find_bandwidths(&plain, platform, error) ||
        (has_rival && !find_bandwidths(&in_blocks, platform, error)))
        return false;
    search *best = has_rival && in_blocks.loss < plain.loss ? &in_blocks : &plain;
    bool is_unknown = best->library && !draft->evidence->library;
    if (!improve(best, 1.2, error) || (is_unknown && !recognise_library(best, error)) ||
        !improve(best, 1.07, error) || !improve(best, 1.02, error))
        return false;
    write_figures(best, draft->settings);
    collectives = fc_draft_group(draft->settings, "collectives");
    if (!on_gpus)
        fc_row_trials_write(best->rows, collectives, best->basis);
    fc_note_fitted_tables(collectives, sources);
    report(draft, best);
    note_far_links(draft, best);
    return true;
}

/* Unless a base has GPUs, nothing else says how the GPUs of the tables were joined. */
static void assume_gpu_links(fc_draft *draft) {
    double gpus = fc_gauge_quantile(draft->evidence, FC_DEVICE_COUNT, 1);
    fc_config *accelerator = fc_config_get(draft->chosen, "accelerator");
    fc_config *network = fc_config_get(draft->settings, "network");
    g_autofree char *path = g_strconcat("nodes.", draft->chosen->name, ".accelerator", NULL);
    if ((draft->base && fc_config_find(draft->base, path)) || !accelerator || !network)
        return;
    if (!fc_config_get(network, "rails") && gpus > 1)
        fc_draft_assume(draft, network, "rails", gpus, FC_COUNT, "platform.network.rails=N");
    if (!fc_config_get(accelerator, "fabric") && !fc_config_get(accelerator, "device") && gpus > 1)
        fc_draft_quantity(fc_draft_group(accelerator, "fabric"), "bandwidth", 200e9, FC_BANDWIDTH,
                          fc_unknown_basis);
    if (!fc_config_find(accelerator, "messages.path"))
        fc_draft_text(fc_draft_group(accelerator, "messages"), "path", "direct", fc_unknown_basis);
}

/* A job takes the first nodes, so those are the ones that a table is compared with. */
static bool check_type(const fc_draft *draft, const fc_platform *platform, const fc_recorded_run *run,
                       GError **error) {
    const fc_node_type *used = run->on_gpus ? fc_first_accelerated(platform) : platform->types;
    return used == fc_draft_type(platform, draft->chosen) ||
           fc_refuse(
               error, run->where,
               "a table of a collective can be fitted only to the first node type that could have run it");
}

bool fc_fit_collectives(fc_draft *draft, GError **error) {
    for (int on_gpus = 0; on_gpus <= 1 && draft->chosen && draft->evidence->tables->len > 0; on_gpus++) {
        FC_EACH_POINTER (const fc_table, table, draft->evidence->tables)
            if (on_gpus && table->on_gpus)
                assume_gpu_links(draft);
        g_autoptr(fc_platform) platform = fc_draft_platform(draft, error);
        g_autoptr(GPtrArray) sources = g_ptr_array_new();
        g_autoptr(GArray) rows = platform ? fc_row_trials_new(draft, platform, on_gpus, sources) : NULL;
        if (!rows)
            return false;
        const fc_recorded_run *first = rows->len > 0 ? g_array_index(rows, fc_row_trial, 0).run : NULL;
        if (!first || (first->table->probed && !check_type(draft, platform, first, NULL)))
            continue;
        if (!check_type(draft, platform, first, error) || !fit(draft, rows, sources, on_gpus, error))
            return false;
    }
    return true;
}
