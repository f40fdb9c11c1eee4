/* Flows and executions on both engines, with nothing of the model above them. */
#include "engine/fast/fast.h"
#include "engine/simgrid/simgrid.h"

#include <criterion/criterion.h>
#include <math.h>

enum { RESOURCES = 7, FLOWS = 12 };

typedef struct {
    unsigned path; /* a bit for each resource */
    double amount, limit, start_s;
    double end_s;
    fc_timer start;
    fc_flow flow;
} transfer;

static fc_machine *machine;
static fc_processor processor = {0, -1, 4, 1e9};
static fc_resource resources[RESOURCES];

/* SimGrid's tolerances are for amounts far above 1, so the cases are in GB and GB/s. */
static const double giga = 1e9;

static void use(fc_machine *made) {
    machine = made;
    for (int i = 0; i < RESOURCES; i++)
        resources[i] = (fc_resource){"link", giga};
}

static void tear_down(void) {
    machine->kind->clear(machine);
}

TestSuite(flows, .fini = tear_down);

/* A test for each engine. The body follows. */
#define ON_BOTH(name)                                                                                        \
    static void name(void);                                                                                  \
    Test(flows, name##_on_fast) {                                                                            \
        use(fc_fast_machine(NULL, NULL));                                                                    \
        name();                                                                                              \
    }                                                                                                        \
    Test(flows, name##_on_simgrid) {                                                                         \
        use(fc_simgrid_machine(NULL));                                                                       \
        name();                                                                                              \
    }                                                                                                        \
    static void name(void)

static bool crosses(const transfer *each, int resource) {
    return each->path >> (unsigned)resource & 1U;
}

static void note_end(fc_flow *flow) {
    FC_OWNER(flow, transfer, flow)->end_s = machine->queue.now_s;
}

static void start(fc_timer *timer) {
    transfer *started = FC_OWNER(timer, transfer, start);
    fc_resource *path[RESOURCES];
    int count = 0;
    for (int i = 0; i < RESOURCES; i++)
        if (crosses(started, i))
            path[count++] = &resources[i];
    fc_flow_start(machine, &started->flow,
                  &(fc_path){&processor, &processor, {path, count}, started->limit * giga},
                  started->amount * giga, 1, note_end);
}

static void run(transfer *all, int count) {
    for (int i = 0; i < count; i++)
        fc_event_queue_set(&machine->queue, &all[i].start, all[i].start_s, start);
    for (fc_timer *timer = NULL; (timer = machine->kind->next(machine));)
        timer->handler(timer);
}

Test(flows, flows_that_fit_run_at_their_limits_without_simgrid) {
    /* 0.25 + 0.75 GB/s fill the resource exactly. */
    use(fc_fast_machine(NULL, NULL));
    transfer all[] = {{1, 1, 0.25}, {1, 1.5, 0.75}};
    run(all, 2);
    cr_assert_float_eq(all[0].end_s, 4, 1e-9);
    cr_assert_float_eq(all[1].end_s, 2, 1e-9);
    cr_assert_eq(machine->contended_flows, 0);
    cr_assert_float_eq(resources[0].carried, 2.5 * giga, 1);
}

ON_BOTH(the_narrowest_resource_of_a_long_path_sets_the_pace) {
    resources[5].capacity = 0.1 * giga;
    transfer all[] = {{0x7f, 1, INFINITY}};
    run(all, 1);
    cr_assert_float_eq(all[0].end_s, 10, 1e-9);
}

ON_BOTH(a_newcomer_halves_the_rate_until_it_ends) {
    /* The first moves 1 GB alone. Each then moves 1 GB in 2 s, and the first its last 1 GB alone. */
    transfer all[] = {{1, 3, INFINITY}, {1, 1, INFINITY, .start_s = 1}};
    run(all, 2);
    cr_assert_float_eq(all[1].end_s, 3, 1e-9);
    cr_assert_float_eq(all[0].end_s, 4, 1e-9);
}

ON_BOTH(a_flow_that_is_held_back_elsewhere_leaves_its_share) {
    /* Three flows get 1/3 of the first resource. One also crosses the second, where the last flow gets the
     * other 2/3. That has moved 2 GB after 3 s, and moves the other 2 GB alone. */
    transfer all[] = {{1, 1, INFINITY}, {1, 1, INFINITY}, {1 | 2, 1, INFINITY}, {2, 4, INFINITY}};
    run(all, 4);
    cr_assert_float_eq(all[2].end_s, 3, 1e-9);
    cr_assert_float_eq(all[3].end_s, 5, 1e-9);
}

ON_BOTH(a_pattern_has_its_old_rates_only_with_its_old_figures) {
    /* Four pairs, one after another: twice the same, then on a wider resource, then with one lower limit. */
    resources[2].capacity = 1.25 * giga;
    transfer all[] = {{1, 1, 1},     {1, 1, 1},     {2, 1, 1, 10},      {2, 1, 1, 10},
                      {4, 1, 1, 20}, {4, 1, 1, 20}, {1, 0.5, 0.25, 30}, {1, 1.5, 1, 30}};
    const double ends_s[] = {2, 12, 21.6, 32};
    run(all, 8);
    for (int i = 0; i < 8; i++)
        cr_assert_float_eq(all[i].end_s, ends_s[i / 2], 1e-9);
}

ON_BOTH(flows_on_one_path_end_in_the_order_of_what_they_have_left) {
    /* Two move 0.5 GB each by 1 s, when a third comes. It ends 1.5 s later, and the second 2 s after that. */
    transfer all[] = {{3, 4, INFINITY}, {3, 2, INFINITY}, {3, 0.5, INFINITY, .start_s = 1}};
    run(all, 3);
    cr_assert_float_eq(all[2].end_s, 2.5, 1e-9);
    cr_assert_float_eq(all[1].end_s, 4.5, 1e-9);
    cr_assert_float_eq(all[0].end_s, 6.5, 1e-9);
}

Test(flows, a_new_rate_costs_the_same_for_any_number_of_flows_on_one_path) {
    /* Each end changes the rate of all that are left, which one by one would be half a million rates. */
    enum { MANY = 1000 };
    g_autofree transfer *all = g_new(transfer, MANY);
    for (int i = 0; i < MANY; i++)
        all[i] = (transfer){1, i + 1, INFINITY};
    use(fc_fast_machine(NULL, NULL));
    run(all, MANY);
    cr_assert_float_eq(all[0].end_s, MANY, 1e-6);
    cr_assert_float_eq(all[MANY - 1].end_s, MANY * (MANY + 1) / 2.0, 1e-6);
    cr_assert_leq(machine->rated, 3 * MANY); /* its joining, and at its end a solution and a new rate */
}

static fc_flow *doomed;
static double left_at_cancel;

static void cancel(fc_timer *timer) {
    left_at_cancel = fc_flow_cancel(doomed);
}

ON_BOTH(a_cancelled_flow_gives_its_share_back) {
    /* Each has moved 1 GB when one is cancelled at 2 s. The other moves its last 2 GB alone. */
    transfer all[] = {{1, 3, INFINITY}, {1, 5, INFINITY}};
    fc_timer timer = {0};
    doomed = &all[1].flow;
    fc_event_queue_set(&machine->queue, &timer, 2, cancel);
    run(all, 2);
    cr_assert_float_eq(left_at_cancel, 4 * giga, 1);
    cr_assert_eq(all[1].end_s, 0);
    cr_assert_float_eq(all[0].end_s, 4, 1e-9);
    cr_assert_float_eq(resources[0].carried, 4 * giga, 1);
}

static bool always(const void *context) {
    return true;
}

Test(flows, gathered_changes_count_from_when_they_were_due) {
    /* As with the newcomer above, though each new rate is set a little later. */
    transfer all[] = {{1, 3, INFINITY}, {1, 1, INFINITY, .start_s = 1}};
    use(fc_fast_machine(always, NULL));
    run(all, 2);
    cr_assert(machine->gathered);
    cr_assert_float_eq(all[1].end_s, 3, 1e-9);
    cr_assert_float_eq(all[0].end_s, 4, 1e-9);
}

/* ---- Against a plain reference ---- */

/* The highest rate that the rising flows on a resource can all have. */
static double level_of(const transfer *all, const bool *rising, const double *rates, int resource) {
    double spare = resources[resource].capacity / giga;
    int sharers = 0;
    for (int i = 0; i < FLOWS; i++) {
        spare -= crosses(&all[i], resource) ? rates[i] : 0;
        sharers += crosses(&all[i], resource) && rising[i];
    }
    return spare / sharers;
}

/* Max-min rates by progressive filling: the flow that can rise least is fixed there, and so on. */
static void fill(const transfer *all, bool *rising, double *rates) {
    for (;;) {
        int lowest = -1;
        double least = INFINITY;
        for (int i = 0; i < FLOWS; i++) {
            double most = all[i].limit;
            for (int resource = 0; resource < RESOURCES; resource++)
                if (rising[i] && crosses(&all[i], resource))
                    most = fmin(most, level_of(all, rising, rates, resource));
            if (rising[i] && most < least) {
                lowest = i;
                least = most;
            }
        }
        if (lowest < 0)
            return;
        rates[lowest] = least;
        rising[lowest] = false;
    }
}

/* Steps from each start or end of a flow to the next. */
static void reference_ends(const transfer *all, double *ends_s) {
    double moved[FLOWS] = {0};
    for (double now_s = all[0].start_s; isfinite(now_s);) {
        bool rising[FLOWS];
        double rates[FLOWS] = {0};
        for (int i = 0; i < FLOWS; i++)
            rising[i] = all[i].start_s <= now_s && moved[i] < all[i].amount * (1 - 1e-10);
        fill(all, rising, rates);
        double next_s = INFINITY;
        for (int i = 0; i < FLOWS; i++) {
            if (rates[i] > 0)
                next_s = fmin(next_s, ends_s[i] = now_s + (all[i].amount - moved[i]) / rates[i]);
            else if (all[i].start_s > now_s)
                next_s = fmin(next_s, all[i].start_s);
        }
        for (int i = 0; i < FLOWS; i++)
            moved[i] += rates[i] > 0 ? rates[i] * (next_s - now_s) : 0;
        now_s = next_s;
    }
}

/* Every other trial has round figures, so that flows start and end together and links are exactly full. */
static double some(GRand *random, int trial, double least, double most) {
    double figure = g_rand_double_range(random, least, most);
    return trial % 2 ? figure : ceil(2 * figure) / 2;
}

ON_BOTH(random_flows_end_when_max_min_sharing_says) {
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    for (int trial = 0; trial < 600; trial++) {
        for (int i = 0; i < RESOURCES; i++)
            resources[i] = (fc_resource){"link", some(random, trial, 0.5, 4) * giga};
        transfer all[FLOWS];
        double start_s = machine->queue.now_s;
        for (int i = 0; i < FLOWS; i++) {
            unsigned path = g_rand_int(random) % (1U << RESOURCES);
            path = (path & g_rand_int(random)) | 1U << g_rand_int(random) % RESOURCES;
            start_s += g_rand_boolean(random) ? some(random, trial, 0, 1) : 0;
            all[i] = (transfer){path, some(random, trial, 0.1, 3), .start_s = start_s};
            all[i].limit = g_rand_boolean(random) ? INFINITY : some(random, trial, 0.1, 1);
            if (trial % 3 == 0 && i >= 3) { /* three aggregates */
                const transfer *like = &all[g_rand_int(random) % 3];
                all[i].path = like->path;
                all[i].limit = like->limit;
            }
        }
        double ends_s[FLOWS] = {0};
        reference_ends(all, ends_s);
        run(all, FLOWS);
        for (int i = 0; i < FLOWS; i++)
            cr_assert_float_eq(all[i].end_s, ends_s[i], 1e-6, "trial %d, flow %d: %.9f, expected %.9f", trial,
                               i, all[i].end_s, ends_s[i]);
    }
    cr_assert_gt(machine->contended_flows, 1000);
}
