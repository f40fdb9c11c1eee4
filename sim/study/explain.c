#include "study/explain.h"

#include "base/meter.h"
#include "study/seeds.h"
#include "study/values.h"

#include <math.h>

/* The cases: the job as it is, and then each change. */
enum { AS_IT_IS, FIRST_CHANGE };

typedef struct {
    const fc_job_request *job;
    const fc_run_options *options;
    fc_crew *crew;
    double each_s; /* the cost of a run */
    fc_explanation *found;
    GPtrArray *runs; /* of each case, with the job's own seed */
} inquiry;

static fc_advice *advice_of(const inquiry *asked, int index) {
    return &g_array_index(asked->found->advice, fc_advice, index - FIRST_CHANGE);
}

static fc_result *simulate_with(const inquiry *asked, char *const *words, int shift, GError **error) {
    g_autoptr(fc_job_request) request = fc_job_request_copy(asked->job);
    for (; *words; words++)
        fc_job_request_set_word(request, *words, NULL);
    g_autoptr(fc_plan) plan = fc_plan_new(request, 0, error);
    return plan ? fc_simulate_shifted(asked->crew, plan, asked->options->exact, shift, error) : NULL;
}

static fc_result *with_another_seed(const void *argument, int index, int shift, GError **error) {
    const inquiry *asked = argument;
    return index == AS_IT_IS
               ? fc_simulate_shifted(asked->crew, asked->found->plan, asked->options->exact, shift, error)
               : simulate_with(asked, advice_of(asked, index)->words, shift, error);
}

static fc_result *with_own_seed(const void *argument, int index, GError **error) {
    const inquiry *asked = argument;
    fc_run_options options = {.exact = asked->options->exact,
                              .summary = true,
                              .profile = asked->options->profile,
                              .critical_path = true};
    return index == AS_IT_IS ? fc_crew_simulate(asked->crew, asked->found->plan, &options, error)
                             : with_another_seed(asked, index, 0, error);
}

/* A change's words, and those that keep the job's size and ranks; NULL if its run has kept them anyway. */
static GStrv keeping_set_up(const inquiry *asked, int index) {
    const fc_workload *workload = fc_plan_workload(asked->found->plan);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)advice_of(asked, index)->words);
    const char *const keys[] = {workload->size_key, workload->ranks_key};
    bool moved = false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const fc_value *own = fc_result_setting(asked->runs->pdata[AS_IT_IS], keys[i]);
        if (!own)
            continue;
        g_autofree char *word = g_strconcat(keys[i], "=", own->text, NULL);
        g_strv_builder_add(words, word);
        moved = moved || !fc_same_value(own, fc_result_setting(asked->runs->pdata[index], keys[i]));
    }
    return moved ? g_strv_builder_end(words) : NULL;
}

/* A set-up that does not suit the changed machine is no error. */
static fc_result *with_own_set_up(const void *argument, int position, GError **error) {
    g_auto(GStrv) words = keeping_set_up(argument, FIRST_CHANGE + position);
    return words ? simulate_with(argument, words, 0, NULL) : NULL;
}

/* A policy may answer a better machine with a worse size and ranks, so the job's own are tried too. */
static bool try_own_set_up(const inquiry *asked, GError **error) {
    g_autofree double *costs_s = g_new(double, asked->found->advice->len);
    for (guint i = 0; i < asked->found->advice->len; i++) {
        g_auto(GStrv) words = keeping_set_up(asked, FIRST_CHANGE + (int)i);
        costs_s[i] = words ? asked->each_s : 0;
    }
    g_autoptr(GPtrArray) kept = fc_crew_run(
        asked->crew,
        (fc_crew_order){with_own_set_up, asked, (int)asked->found->advice->len, .costs_s = costs_s}, error);
    for (int index = FIRST_CHANGE; kept && index < (int)asked->runs->len; index++) {
        void **run = &kept->pdata[index - FIRST_CHANGE];
        if (!*run || fc_result_merit(*run) <= fc_result_merit(asked->runs->pdata[index]))
            continue;
        GStrv words = keeping_set_up(asked, index);
        g_strfreev(advice_of(asked, index)->words);
        advice_of(asked, index)->words = words;
        fc_result_free(asked->runs->pdata[index]);
        asked->runs->pdata[index] = g_steal_pointer(run);
    }
    return kept != NULL;
}

/* Sets the gain of each case. The changes get more seeds only if the job's noise would blur their gains. */
static bool measure(const inquiry *asked, fc_gain *gains, GError **error) {
    const double slight = 0.002;
    g_auto(fc_seeds) seeds = {with_another_seed, asked, fc_result_merit, asked->crew, asked->each_s};
    for (guint i = 0; i < asked->runs->len; i++)
        fc_seeds_add(&seeds, asked->runs->pdata[i]);
    const fc_result *as_it_is = asked->runs->pdata[AS_IT_IS];
    fc_gain *noise = &asked->found->noise;
    double enough = fmax(slight, fc_run_error(as_it_is));
    if (!fc_seeds_noise(&seeds, AS_IT_IS, enough, noise, error))
        return false;
    g_autoptr(GArray) blurred = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = FIRST_CHANGE; i < (int)asked->runs->len; i++) {
        gains[i] = fc_gain_between(as_it_is, asked->runs->pdata[i], fc_result_merit, noise->margin);
        /* A slow node can hide noise, which appears once it is repaired. */
        bool reshapes = noise->seeds > 1 && fabs(gains[i].gain) > 0.1;
        g_array_append_vals(blurred, &i, noise->margin > enough || reshapes);
    }
    return fc_seeds_pair(&seeds, AS_IT_IS, blurred, gains, error);
}

/* An improvement that seems to slow the run shows how far a small shift in timing can move it. No margin is
 * less than that loss. */
static void set_gains(const inquiry *asked, const fc_gain *gains) {
    double loss = 0;
    for (int i = FIRST_CHANGE; i < (int)asked->runs->len; i++)
        loss = advice_of(asked, i)->change->cannot_harm ? fmax(loss, -gains[i].gain) : loss;
    for (int i = FIRST_CHANGE; i < (int)asked->runs->len; i++)
        advice_of(asked, i)->gain = (fc_gain){gains[i].gain, fmax(gains[i].margin, loss), gains[i].seeds};
    asked->found->noise.margin = fmax(asked->found->noise.margin, loss);
}

bool fc_explain(fc_job_request *job, const fc_run_options *options, fc_crew_request request,
                fc_explanation *explanation, GError **error) {
    *explanation = (fc_explanation){fc_plan_new(job, 0, error)};
    g_auto(fc_crew) crew = {0};
    if (!explanation->plan || !fc_crew_open(&crew, request, FC_SHARED_STUDY, error))
        return false;
    GArray *advice = explanation->advice = g_array_new(FALSE, FALSE, sizeof(fc_advice));
    for (const fc_improvement *change = fc_plan_improvements(explanation->plan); change->resource; change++)
        g_array_append_vals(advice, &(fc_advice){{0}, change, g_strdupv((GStrv)change->words)}, 1);
    inquiry asked = {job, options, &crew, fc_plan_cost(explanation->plan, options), explanation};
    int cases = FIRST_CHANGE + (int)advice->len;
    fc_bill bill = {0};
    fc_bill_add(&bill, cases + fc_further_seeds(explanation->plan), asked.each_s);
    if (!fc_crew_affords(&crew, "this explanation", bill, options->exact, error))
        return false;
    g_auto(fc_meter) meter = {bill.total_s, .expected_s = fc_crew_time(&crew, bill)};
    fc_meter_begin(&meter);
    g_autoptr(GPtrArray) runs =
        fc_crew_run(&crew, (fc_crew_order){with_own_seed, &asked, cases, asked.each_s}, error);
    asked.runs = runs;
    g_autofree fc_gain *gains = g_new0(fc_gain, FIRST_CHANGE + advice->len);
    if (!runs || !try_own_set_up(&asked, error) || !measure(&asked, gains, error))
        return false;
    set_gains(&asked, gains);
    fc_sort_descending(advice->data, (int)advice->len, sizeof(fc_advice), offsetof(fc_advice, gain.gain));
    explanation->run = g_ptr_array_steal_index(runs, AS_IT_IS);
    return true;
}

void fc_explanation_clear(fc_explanation *explanation) {
    for (guint i = 0; explanation->advice && i < explanation->advice->len; i++)
        g_strfreev(g_array_index(explanation->advice, fc_advice, i).words);
    g_clear_pointer(&explanation->advice, g_array_unref);
    fc_result_free(explanation->run);
    fc_plan_free(explanation->plan);
}
