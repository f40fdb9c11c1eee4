/* Predictions beside measurements, in groups, with a summary of each group. */
#pragma once

#include "result/result.h"

/* Shares of the measured figure. One that does not apply is NaN. */
enum {
    FC_NOISE,        /* of the repeated measurements */
    FC_OWN_ERROR,    /* predicted / measured - 1 */
    FC_SECOND_ERROR, /* the same at the speed seen, or that of SMPI's published prediction */
    FC_NAIVE_ERROR,
    FC_SHARES
};

typedef struct {
    fc_result *run; /* the prediction */
    const char *group, *name;
    const char *remark; /* a verdict, or the status of a published run */
    double measured;    /* in s, or in Gflop/s for a published run */
    double shares[FC_SHARES];
    const char *source, *placement; /* either may be NULL */
    int measurements;
    double range_s[2];
    bool by_mean; /* the measurement is a mean over the ranks */
} fc_comparison;

/* Consecutive comparisons of one group. */
typedef struct {
    const fc_comparison *first;
    int cases, tested;        /* a run that the platform was fitted to is no test */
    double shares[FC_SHARES]; /* the median of the tests' absolute values; their mean for published runs */
    double median, worst;     /* of the tests' absolute errors; NaN if there are none */
    double rank_correlation;  /* Spearman's, between published rates and their predictions; or NaN */
} fc_group_summary;

typedef struct {
    bool published; /* such runs are compared by their rates, and all others by their times */
    GArray *comparisons;
    json_t *notes;
    json_t *refused; /* {"group", "case", "measured_s", "reason"} of each run that could not be simulated */
} fc_validation;

fc_validation *fc_validation_new(bool published);
void fc_validation_free(fc_validation *validation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_validation, fc_validation_free)

/* Takes over the run, and copies the group and the name. The pointer holds until the next is added. */
fc_comparison *fc_validation_add(fc_validation *validation, fc_comparison comparison);

static inline const fc_comparison *fc_comparison_at(const fc_validation *validation, guint index) {
    return &g_array_index(validation->comparisons, fc_comparison, index);
}

static inline double fc_compared_time(const fc_result *run, bool by_mean) {
    return by_mean ? run->mean_time_s : run->time_s;
}

static inline double fc_predicted(const fc_validation *validation, const fc_comparison *comparison) {
    return validation->published ? comparison->run->gflops
                                 : fc_compared_time(comparison->run, comparison->by_mean);
}

/* An array of fc_group_summary. */
GArray *fc_validation_groups(const fc_validation *validation);

/* The absolute values of one share, over those of the comparisons that are tests and have it. */
GArray *fc_absolute_shares(const fc_comparison *first, int cases, int share);

/* How many of the comparisons have that verdict or status. */
int fc_count_remarks(const fc_comparison *first, int cases, const char *remark);

/* The document that docs/output.md describes. */
json_t *fc_validation_json(const fc_validation *validation);

/* Simulates the published runs whose group or job holds every one of `words`. */
fc_validation *fc_compare_published(fc_context *context, char *const *words, GError **error);
