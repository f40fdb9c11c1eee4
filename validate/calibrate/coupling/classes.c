/* Isocoupling: the transitions between measured points, their classes, and whose values the other points
 * reuse. */
#include "model/coupling.h"
#include "validate/calibrate/coupling/couple.h"

#include <math.h>

static fc_point *point_at(const fc_couplings *loop, guint index) {
    return &g_array_index(loop->points, fc_point, index);
}

static fc_stretch *stretch_at(const fc_couplings *loop, guint index) {
    return &g_array_index(loop->stretches, fc_stretch, index);
}

json_t *fc_point_json(const fc_point *point) {
    json_t *place = json_pack("{s:s*}", "machine", *point->at.machine ? point->at.machine : NULL);
    const char *const keys[] = {"ranks", "size", "bytes"};
    const double values[] = {point->at.ranks, point->at.size, point->at.bytes};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (values[i] > 0)
            json_object_set_new(place, keys[i],
                                values[i] == floor(values[i]) ? json_integer((json_int_t)values[i])
                                                              : json_real(values[i]));
    return place;
}

static bool in_one_series(const fc_point *a, const fc_point *b) {
    return a->at.machine == b->at.machine && a->at.ranks == b->at.ranks;
}

/* The mean of a stretch's measured points, as a point. */
static fc_point mean_of(const fc_couplings *loop, const fc_stretch *stretch) {
    fc_point mean = {0};
    int count = 0;
    for (const fc_point *point = stretch->first; point <= stretch->last; point++) {
        count += point->measured;
        for (int chain = 0; point->measured && chain < loop->count; chain++) {
            mean.values[chain] += (point->values[chain] - mean.values[chain]) / count;
            mean.noises[chain] += (point->noises[chain] - mean.noises[chain]) / count;
        }
    }
    return mean;
}

/* The chain whose values differ most beyond what is allowed, or -1 if the two are alike. */
static int differing_chain(const fc_couplings *loop, const fc_point *a, const fc_point *b, double tolerance) {
    int worst = -1;
    double most = 0;
    for (int chain = 0; chain < loop->count; chain++) {
        double excess = fabs(a->values[chain] - b->values[chain]) - tolerance -
                        2 * hypot(a->noises[chain], b->noises[chain]);
        worst = excess > most ? chain : worst;
        most = fmax(most, excess);
    }
    return worst;
}

static void add_transition(const fc_couplings *loop, const char *along, const fc_point *from,
                           const fc_point *to, int chain) {
    g_autofree char *name = fc_chain_name(loop, chain, loop->length);
    json_array_append_new(loop->transitions,
                          json_pack("{s:s, s:o, s:o, s:s, s:f}", "along", along, "from", fc_point_json(from),
                                    "to", fc_point_json(to), "chain", name, "change",
                                    to->values[chain] - from->values[chain]));
}

static void find_stretches(const fc_couplings *loop, double tolerance) {
    for (guint i = 0; i < loop->points->len; i++) {
        const fc_point *point = point_at(loop, i);
        fc_stretch *open = loop->stretches->len > 0 ? stretch_at(loop, loop->stretches->len - 1) : NULL;
        if (!point->measured)
            continue;
        bool follows = open && in_one_series(open->last, point);
        fc_point mean = follows ? mean_of(loop, open) : *point;
        int chain = differing_chain(loop, &mean, point, tolerance);
        if (follows && chain >= 0)
            add_transition(loop, "size", open->last, point, chain);
        if (follows && chain < 0)
            open->last = point;
        else
            g_array_append_vals(loop->stretches, &(fc_stretch){point, point, (int)loop->stretches->len}, 1);
    }
}

/* A stretch may hold up to the next measured point on either side, and without one for ever. */
static bool may_overlap(const fc_couplings *loop, guint a, guint b) {
    double least = 0;
    double most = INFINITY;
    for (const guint *index = (const guint[]){a, b}, *end = index + 2; index < end; index++) {
        const fc_stretch *own = stretch_at(loop, *index);
        if (*index > 0 && in_one_series(own[-1].last, own->first))
            least = fmax(least, own[-1].last->data);
        if (*index + 1 < loop->stretches->len && in_one_series(own[1].first, own->last))
            most = fmin(most, own[1].first->data);
    }
    return least < most;
}

/* Series are neighbours if they have the same ranks on two machines, or follow each other in ranks on one. */
static bool are_neighbours(const fc_couplings *loop, guint a, guint b) {
    const fc_point *first = stretch_at(loop, a)->first;
    const fc_point *second = stretch_at(loop, b)->first;
    if (first->at.machine != second->at.machine)
        return first->at.ranks == second->at.ranks;
    while (a < b && in_one_series(stretch_at(loop, a)->first, first))
        a++;
    return !in_one_series(first, second) && in_one_series(stretch_at(loop, a)->first, second);
}

static void merge(const fc_couplings *loop, int a, int b) {
    for (guint i = 0; i < loop->stretches->len; i++)
        stretch_at(loop, i)->class =
            stretch_at(loop, i)->class == MAX(a, b) ? MIN(a, b) : stretch_at(loop, i)->class;
}

static double gap_between(const fc_stretch *a, const fc_stretch *b) {
    return fabs(log(a->first->data / b->first->data) + log(a->last->data / b->last->data));
}

/* If another of its series is nearer to `other`, a difference between the two is one of size. */
static bool is_nearest_to(const fc_couplings *loop, guint a, const fc_stretch *other) {
    const fc_stretch *own = stretch_at(loop, a);
    for (guint i = MAX(a, 1) - 1; i < MIN(a + 2, loop->stretches->len); i++)
        if (in_one_series(stretch_at(loop, i)->first, own->first) &&
            gap_between(stretch_at(loop, i), other) < gap_between(own, other))
            return false;
    return true;
}

/* Joins stretch `a` to those of the series from `*b` on that are like it, and notes a transition if none is.
 * Moves `*b` past the series. */
static void join_series(const fc_couplings *loop, const fc_point *means, guint a, guint *b,
                        double tolerance) {
    const fc_stretch *own = stretch_at(loop, a);
    const fc_point *series = stretch_at(loop, *b)->first;
    bool neighbours = are_neighbours(loop, a, *b);
    bool joined = false;
    guint nearest = *b;
    for (; *b < loop->stretches->len && in_one_series(stretch_at(loop, *b)->first, series); ++*b) {
        nearest = gap_between(own, stretch_at(loop, *b)) < gap_between(own, stretch_at(loop, nearest))
                      ? *b
                      : nearest;
        if (!neighbours || !may_overlap(loop, a, *b) ||
            differing_chain(loop, &means[a], &means[*b], tolerance) >= 0)
            continue;
        if (own->class != stretch_at(loop, *b)->class)
            merge(loop, own->class, stretch_at(loop, *b)->class);
        joined = true;
    }
    int chain = differing_chain(loop, &means[a], &means[nearest], tolerance);
    if (neighbours && !joined && chain >= 0 && is_nearest_to(loop, a, stretch_at(loop, nearest)))
        add_transition(loop, own->first->at.machine == series->at.machine ? "ranks" : "machine", own->first,
                       stretch_at(loop, nearest)->first, chain);
}

/* From 1, in the order of their first points. */
static void number_classes(fc_couplings *loop) {
    g_autofree int *numbers = g_new0(int, loop->stretches->len);
    for (guint i = 0; i < loop->stretches->len; i++) {
        fc_stretch *stretch = stretch_at(loop, i);
        stretch->class = numbers[stretch->class] =
            numbers[stretch->class] ? numbers[stretch->class] : ++loop->class_count;
        for (fc_point *point = (fc_point *)stretch->first; point <= stretch->last; point++)
            point->class = stretch->class;
    }
}

/* Another machine's values are the last resort. */
static void find_source(const fc_couplings *loop, fc_point *point) {
    const double other_machine = 1e3;
    double least = INFINITY;
    bool sides[4] = {false};
    for (guint i = 0; i < loop->points->len; i++) {
        const fc_point *other = point_at(loop, i);
        bool same = other->at.machine == point->at.machine;
        double distance = fc_coupling_distance(fmax(point->at.ranks, 1), point->data,
                                               fmax(other->at.ranks, 1), other->data, other->data) +
                          (same ? 0 : other_machine);
        if (!other->measured)
            continue;
        point->source = distance < least ? other : point->source;
        least = fmin(least, distance);
        const bool reaches[] = {other->data <= point->data, other->data >= point->data,
                                other->at.ranks <= point->at.ranks, other->at.ranks >= point->at.ranks};
        for (size_t side = 0; side < G_N_ELEMENTS(sides); side++)
            sides[side] = sides[side] || (same && reaches[side]);
    }
    point->class = point->source ? point->source->class : 0;
    point->beyond = !(sides[0] && sides[1] && sides[2] && sides[3]);
}

void fc_classes_find(fc_couplings *loop, double tolerance) {
    find_stretches(loop, tolerance);
    g_autofree fc_point *means = g_new(fc_point, loop->stretches->len);
    for (guint i = 0; i < loop->stretches->len; i++)
        means[i] = mean_of(loop, stretch_at(loop, i));
    for (guint a = 0; a < loop->stretches->len; a++)
        for (guint b = a + 1; b < loop->stretches->len;)
            join_series(loop, means, a, &b, tolerance);
    number_classes(loop);
    for (guint i = 0; i < loop->points->len; i++)
        if (!point_at(loop, i)->measured)
            find_source(loop, point_at(loop, i));
}

void fc_class_values(const fc_couplings *loop, int class, double *values) {
    int count = 0;
    for (guint i = 0; i < loop->points->len; i++) {
        const fc_point *point = point_at(loop, i);
        if (!point->measured || point->class != class)
            continue;
        count++;
        for (int chain = 0; chain < loop->count; chain++)
            values[chain] = count == 1 ? point->values[chain]
                                       : values[chain] + (point->values[chain] - values[chain]) / count;
    }
}
