#include "validate/compare/drift.h"

#include "base/text.h"
#include "validate/compare/differences.h"

#include <math.h>
#include <string.h>

enum { BINS = 280, DRAWN_RANKS = 16, LAG_POINTS = 200, MOST_ACTIVITIES = 16 };

/* Two runs have drifted apart once one is this share of the whole time behind the other. */
static const double apart = 0.02;

static const fc_mpi_script *script_of(const fc_side *side) {
    return side->trace ? side->trace->content : NULL;
}

/* A trace has the activities of a replay. */
static const char *workload_of(const fc_side *side) {
    return side->run.workload ? side->run.workload : "replay";
}

/* ---- Going through a rank's actions ---- */

typedef struct {
    const fc_mpi_script *script;
    bool by_region; /* its activities are its outermost regions, and not the kinds of action */
    json_t *names;  /* of the activities of both sides */
    double horizon_s;
    double spent_s[MOST_ACTIVITIES];
    double (*bins)[MOST_ACTIVITIES]; /* of the present rank, if it is drawn */

    fc_lane_reader actions;
    const fc_script_rank *rank;
    double now_s;
    int activity; /* of the last action, which also has the time until the next begins */
    int64_t milestones;
} walker;

static int activity_named(const walker *walk, const char *name) {
    size_t count = json_array_size(walk->names);
    for (size_t i = 0; i < count; i++)
        if (strcmp(json_string_value(json_array_get(walk->names, i)), name) == 0 || i + 1 == MOST_ACTIVITIES)
            return (int)i;
    json_array_append_new(walk->names, json_string(name));
    return (int)count;
}

static int activity_of(const walker *walk, const fc_action *action) {
    static const char *const kinds[] = {[FC_DO_COMPUTE] = "compute",
                                        [FC_DO_PAUSE] = "other",
                                        [FC_DO_PIECE] = "collective",
                                        [FC_DO_COLLECTIVE] = "collective"};
    const fc_path *outermost = fc_path_at(walk->script, fc_path_at(walk->script, action->path)->outermost);
    return activity_named(walk, walk->by_region       ? outermost->name ? outermost->name : "idle"
                                : kinds[action->kind] ? kinds[action->kind]
                                                      : "point-to-point");
}

static void book(walker *walk, int activity, double until_s) {
    double bin_s = walk->horizon_s / BINS;
    if (until_s <= walk->now_s)
        return;
    walk->spent_s[activity] += until_s - walk->now_s;
    for (int bin = (int)fmin(walk->now_s / bin_s, BINS); walk->bins && bin < BINS && bin * bin_s < until_s;
         bin++)
        walk->bins[bin][activity] += fmin(until_s, (bin + 1) * bin_s) - fmax(walk->now_s, bin * bin_s);
    walk->now_s = until_s;
}

static void begin_rank(walker *walk, int rank) {
    g_assert(walk->script);
    fc_lane_open(&walk->actions, walk->script->actions, rank);
    walk->rank = &walk->script->ranks[rank];
    walk->now_s = 0;
    walk->milestones = 0;
    if (walk->rank->start_s > 0)
        book(walk, walk->activity = activity_named(walk, "other"), walk->rank->start_s);
}

/* Goes on until it has passed so many milestones, or the rank's end. */
static void walk_to(walker *walk, int64_t milestones) {
    for (const fc_action *action = NULL;
         walk->milestones < milestones && (action = fc_lane_next(&walk->actions));) {
        double end_s = action->end_s - walk->rank->zero_s;
        if (action->kind == FC_DO_COMPUTE || action->kind == FC_DO_PAUSE)
            book(walk, walk->activity, end_s - action->amount);
        if (action->kind != FC_DO_NOTHING || end_s > walk->now_s)
            book(walk, walk->activity = activity_of(walk, action), end_s);
        walk->milestones += action->milestone;
    }
    if (walk->milestones < milestones)
        book(walk, walk->activity, walk->rank->end_s);
}

/* The main activity in each bin; -1 after the rank's end. */
static json_t *row_of(const walker *walk) {
    json_t *row = json_array();
    for (int bin = 0; bin < BINS; bin++) {
        int main = 0;
        for (int activity = 1; activity < MOST_ACTIVITIES; activity++)
            main = walk->bins[bin][activity] > walk->bins[bin][main] ? activity : main;
        json_array_append_new(row, json_integer(walk->bins[bin][main] > 0 ? main : -1));
    }
    return row;
}

/* ---- Both sides at once ---- */

typedef struct {
    walker walks[2];
    double threshold_s;
    json_t *drift, *ranks, *rows[2], *lag;
    int mismatched; /* ranks whose numbers of milestones differ */
} pairing;

static void note_drift(pairing *both, int rank, int64_t milestone) {
    const walker *a = &both->walks[0];
    const walker *b = &both->walks[1];
    if (fabs(b->now_s - a->now_s) <= both->threshold_s ||
        (both->drift && fc_number_in(both->drift, "a_s") <= a->now_s))
        return;
    json_decref(both->drift);
    both->drift = json_pack("{s:i, s:f, s:f, s:I, s:I, s:O*}", "rank", rank, "a_s", a->now_s, "b_s", b->now_s,
                            "milestone", (json_int_t)milestone, "milestones", (json_int_t)a->rank->milestones,
                            "activity", json_array_get(a->names, (size_t)a->activity));
}

/* Where the two have different numbers of milestones, equal shares of them are lined up. The rank's end is
 * the last. */
static void pair_rank(pairing *both, int rank) {
    walker *walks = both->walks;
    begin_rank(&walks[0], rank);
    begin_rank(&walks[1], rank);
    int64_t counts[2] = {walks[0].rank->milestones, walks[1].rank->milestones};
    int64_t steps = MIN(counts[0], counts[1]);
    double plotted_s = 0;
    both->mismatched += counts[0] != counts[1];
    for (int64_t step = 1; step <= steps + 1; step++) {
        for (int side = 0; side < 2; side++)
            walk_to(&walks[side],
                    step > steps ? INT64_MAX : llround((double)step / (double)steps * (double)counts[side]));
        note_drift(both, rank, step > steps ? counts[0] + 1 : walks[0].milestones);
        if (rank > 0 || !both->lag ||
            (step <= steps && walks[0].now_s < plotted_s + walks[0].horizon_s / LAG_POINTS))
            continue;
        plotted_s = walks[0].now_s;
        json_array_append_new(both->lag, json_pack("[f,f]", plotted_s, walks[1].now_s - plotted_s));
    }
    json_array_append_new(both->ranks, json_pack("{s:i}", "rank", rank));
}

static json_t *with_times(json_t *entry, double a_s, double b_s) {
    json_object_update_new(entry, json_pack("{s:f, s:f, s:o*}", "a_s", a_s, "b_s", b_s, "error",
                                            a_s > 0 ? json_real(b_s / a_s - 1) : NULL));
    return entry;
}

static void pair_ranks(pairing *both, int ranks) {
    g_autofree double(*bins)[MOST_ACTIVITIES] = g_malloc(2 * sizeof *bins * BINS);
    for (int rank = 0; rank < ranks; rank++) {
        bool drawn = both->lag && rank < DRAWN_RANKS;
        for (size_t side = 0; side < 2; side++)
            both->walks[side].bins = drawn ? memset(bins + side * BINS, 0, sizeof *bins * BINS) : NULL;
        pair_rank(both, rank);
        json_t *entry = with_times(json_array_get(both->ranks, (size_t)rank), both->walks[0].rank->end_s,
                                   both->walks[1].rank->end_s);
        json_object_update_new(entry, json_pack("{s:f, s:f}", "a_compute_s", both->walks[0].rank->computed,
                                                "b_compute_s", both->walks[1].rank->computed));
        for (int side = 0; side < 2 && drawn; side++)
            json_array_append_new(both->rows[side], row_of(&both->walks[side]));
    }
}

/* The mean rank's seconds by activity, with `idle` for the rest of the run. An archive's have been walked. */
static json_t *breakdown_of(const fc_side *side, const walker *walk, double scale) {
    json_t *breakdown = json_object();
    for (int i = 0; i < side->run.breakdown_s.count; i++)
        json_object_set_new(breakdown, side->run.breakdown_s.items[i].name,
                            json_real(side->run.breakdown_s.items[i].value));
    if (!side->trace)
        return breakdown;
    double idle_s = side->trace->measured_s * scale;
    for (size_t i = 0; i < json_array_size(walk->names); i++) {
        double spent_s = walk->spent_s[i] / side->trace->ranks * scale;
        json_object_set_new(breakdown, json_string_value(json_array_get(walk->names, i)), json_real(spent_s));
        idle_s -= spent_s;
    }
    json_object_set_new(breakdown, "idle", json_real(fc_number_or(breakdown, "idle", 0) + fmax(idle_s, 0)));
    return breakdown;
}

static json_t *by_activity(json_t *a, json_t *b) {
    json_t *activities = json_array();
    g_autoptr(json_t) all = json_object();
    json_object_update(all, a);
    json_object_update(all, b);
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at)) {
        const char *name = json_object_iter_key(at);
        double a_s = fc_number_or(a, name, 0);
        double b_s = fc_number_or(b, name, 0);
        if (a_s > 0 || b_s > 0)
            json_array_append_new(activities, with_times(json_pack("{s:s}", "name", name), a_s, b_s));
    }
    json_decref(a);
    json_decref(b);
    return activities;
}

static json_t *describe(const fc_side *side, double time_s) {
    const fc_result *run = &side->run;
    json_t *kind = run->platform   ? json_sprintf("%s, simulated on %s", workload_of(side), run->platform)
                   : run->workload ? json_sprintf("%s, run natively", run->workload)
                                   : json_string("a measured trace");
    json_t *entry = json_pack("{s:s, s:o, s:b, s:f}", "name", side->name, "kind", kind, "simulated",
                              run->platform != NULL, "time_s", time_s);
    json_object_update_new(entry, fc_rate_of(run));
    return entry;
}

static json_t *compare_setups(const fc_side *const sides[2], const double times_s[2], json_t *notes) {
    for (int side = 0; side < 2; side++)
        if (sides[side]->trace && sides[side]->run.workload && !sides[side]->run.settings.items)
            fc_note(notes, "%s does not record its settings, so they are assumed to match the other run's.",
                    sides[side]->name);
    return json_pack("{s:o, s:o, s:o, s:o}", "a", describe(sides[0], times_s[0]), "b",
                     describe(sides[1], times_s[1]), "differences",
                     fc_differences(&sides[0]->run, &sides[1]->run), "same_work",
                     fc_same_work(&sides[0]->run, &sides[1]->run));
}

/* A result gives the time of one repetition, and no more than the breakdown. */
static json_t *compare_totals(const fc_side *const sides[2], walker walks[2], json_t *notes) {
    bool same_workload = g_str_equal(workload_of(sides[0]), workload_of(sides[1]));
    double scales[2] = {1, 1};
    double times_s[2];
    for (int side = 0; side < 2; side++) {
        const fc_trace *trace = sides[side]->trace;
        for (int rank = 0; trace && walks[side].script && !sides[!side]->trace && rank < trace->ranks;
             rank++) {
            scales[side] = 1 / walks[side].script->repetitions;
            begin_rank(&walks[side], rank);
            walk_to(&walks[side], INT64_MAX);
        }
        times_s[side] = trace ? trace->measured_s * scales[side] : sides[side]->run.time_s;
    }
    bool whole = sides[0]->trace && sides[1]->trace;
    if (!whole)
        fc_note(notes, "A JSON result has no per-rank data and no timeline; to compare those, write the run "
                       "with --otf2 DIR.");
    json_t *comparison = compare_setups(sides, times_s, notes);
    json_object_update_new(comparison,
                           json_pack("{s:f, s:o, s:O}", "error", times_s[1] / times_s[0] - 1, "activities",
                                     whole || same_workload
                                         ? by_activity(breakdown_of(sides[0], &walks[0], scales[0]),
                                                       breakdown_of(sides[1], &walks[1], scales[1]))
                                         : json_array(),
                                     "notes", notes));
    return comparison;
}

static bool are_comparable(const fc_side *const sides[2], GError **error) {
    for (int side = 0; side < 2; side++)
        if (sides[side]->trace && !(sides[side]->trace->measured_s > 0))
            return fc_refuse(error, sides[side]->name, "no time passes in this trace");
    if (!isfinite(sides[1]->run.time_s / sides[0]->run.time_s))
        return fc_refuse(error, sides[0]->name,
                         "this run's time is too short to be compared with the other's");
    return !sides[0]->trace || !sides[1]->trace || sides[0]->trace->ranks == sides[1]->trace->ranks ||
           fc_refuse(error, NULL,
                     "%s has %d ranks, and %s has %d, so their ranks cannot be paired; compare their --json "
                     "results instead",
                     sides[0]->name, sides[0]->trace->ranks, sides[1]->name, sides[1]->trace->ranks);
}

json_t *fc_drift(const fc_side *a, const fc_side *b, bool drawn, GError **error) {
    const fc_side *const sides[2] = {a, b};
    if (!are_comparable(sides, error))
        return NULL;
    bool whole = a->trace && b->trace;
    g_autoptr(json_t) names = json_array();
    g_autoptr(json_t) notes = json_array();
    g_autofree pairing *both = g_new0(pairing, 1);
    for (int side = 0; side < 2; side++) {
        const fc_mpi_script *script = script_of(sides[side]);
        both->walks[side] = (walker){
            script,
            script && script->workload &&
                (g_str_equal(workload_of(a), workload_of(b)) || g_str_equal(script->workload, "replay")),
            names, whole ? fmax(a->trace->measured_s, b->trace->measured_s) : 1};
    }
    if (!whole)
        return compare_totals(sides, both->walks, notes);
    both->threshold_s = apart * a->trace->measured_s;
    both->ranks = json_array();
    both->lag = drawn ? json_array() : NULL;
    both->rows[0] = json_array();
    both->rows[1] = json_array();
    pair_ranks(both, a->trace->ranks);
    json_t *comparison = compare_totals(sides, both->walks, notes);
    if (both->mismatched > 0 && !json_is_false(json_object_get(comparison, "same_work")))
        fc_note(notes,
                "%d rank%s different numbers of sends and collectives in the two runs, so the runs were "
                "aligned by the fraction completed.",
                both->mismatched, both->mismatched == 1 ? " has" : "s have");
    g_autoptr(json_t) timelines =
        json_pack("{s:O, s:f, s:o, s:o, s:o*}", "activities", names, "length_s", both->walks[0].horizon_s,
                  "a", both->rows[0], "b", both->rows[1], "lag", both->lag);
    json_object_update_new(comparison, json_pack("{s:o, s:f, s:o?, s:O*}", "ranks", both->ranks,
                                                 "threshold_s", both->threshold_s, "drift", both->drift,
                                                 "timelines", drawn ? timelines : NULL));
    return comparison;
}
