#include "flopcast/tuning.h"
#include "workloads/linpack/tuning.h"

#include <inttypes.h>

const char *const fc_linpack_tuning[] = {"n=80%,90%",
                                         "nb=32,48,64,96,128,192,256,384,576,768,960,1152,1536,2048",
                                         "split=none,fixed",
                                         "grid=any",
                                         "bcast=0,1,2,3,4,5",
                                         "depth=0,1,2",
                                         "swap=0,1,2",
                                         "forward=poll,thread",
                                         "matrix=host,accelerator",
                                         "schedule=any",
                                         "panel=any",
                                         "right_share=any",
                                         "tile=any",
                                         "piece=any",
                                         NULL};

static int64_t whole_blocks(const void *settings, int64_t n) {
    int64_t nb = ((const fc_lu_settings *)settings)->nb;
    return n > nb ? n - n % nb : n;
}

/* Accelerators pay only with both a policy and large blocks, and a rank for each node only if its cores take
 * a share. A matrix in their memory also needs a size of its own. A job that starts with it there has no such
 * step to take. */
static void openings(const fc_job_setup *start, FILE *out) {
    if (((const fc_lu_settings *)start->settings)->matrix == FC_MATRIX_IN_ACCELERATOR)
        return;
    const fc_value_list *policies = fc_list_for(start->tried, "balance");
    const fc_value_list *blocks = fc_list_for(start->tried, "nb");
    const fc_value_list *memories = fc_list_for(start->tried, "matrix");
    for (int i = 0; fc_list_for(start->tried, "split")->key && i < policies->count; i++)
        (void)fprintf(out, "balance='%s' nb='%s'\n", policies->values[i],
                      blocks->values[blocks->count * 3 / 4]);
    const fc_value_list *splits = fc_list_for(start->tried, "split");
    if (splits->count > 1 && policies->count > 1)
        (void)fprintf(out, "balance='%s' nb='%s' split='%s'\n", policies->values[policies->count - 1],
                      blocks->values[blocks->count * 3 / 4], splits->values[splits->count - 1]);
    for (int i = 1; i < memories->count; i++)
        (void)fprintf(out, "balance='%s' matrix='%s' n='%s'\n", policies->values[policies->count / 2],
                      memories->values[i], fc_list_for(start->tried, "n")->values[0]);
}

/* ---- The vendors' settings, each where it can matter ---- */

/* On cores, the queue needs a thread besides the one that passes messages. */
static void other_schedule(const fc_job_setup *setup, FILE *out) {
    const fc_lu_settings *settings = setup->settings;
    if (fc_is_vendor(settings))
        (void)fputs("schedule=stock panel=host right_share=0 piece=0\n", out);
    else if (settings->matrix == FC_MATRIX_IN_ACCELERATOR ||
             (!setup->has_accelerators && setup->places->threads > 1))
        (void)fputs("schedule=vendor depth=1 forward=any\n", out);
}

static void other_panels(const fc_job_setup *setup, FILE *out) {
    if (((const fc_lu_settings *)setup->settings)->matrix == FC_MATRIX_IN_ACCELERATOR)
        (void)fputs("panel=accelerator\npanel=shared\n", out);
}

static void other_right_shares(const fc_job_setup *setup, FILE *out) {
    const fc_lu_settings *settings = setup->settings;
    const double step = 0.15;
    for (int sign = -1; sign <= 1 && fc_is_vendor(settings) && settings->grid.rows > 1; sign += 2)
        (void)fprintf(out, "right_share=%.2f\n", settings->right_share + sign * step);
}

static void other_pieces(const fc_job_setup *setup, FILE *out) {
    const fc_lu_settings *settings = setup->settings;
    if (settings->piece_bytes > 0 && settings->grid.columns > 2)
        (void)fprintf(out, "piece=%" PRId64 "\npiece=%" PRId64 "\n", settings->piece_bytes / 4,
                      settings->piece_bytes * 4);
}

const fc_search fc_linpack_search = {
    .setup_keys = FC_KEYS("pmap", "trsm", "cpu_share", "swap_threshold", "equil", "pfact", "rfact", "nbmin",
                          "ndiv", "threshold"),
    .neighbours = (const fc_named_writer[]){{"schedule", other_schedule},
                                            {"panel", other_panels},
                                            {"right_share", other_right_shares},
                                            {"piece", other_pieces},
                                            {0}},
    .openings = openings,
    .round_size = whole_blocks,
    .accelerator_keys = FC_KEYS("split", "matrix"),
    .accelerator_note =
        "With matrix=host, accelerator ranks need a BLAS that hands DGEMM to the accelerator.",
    .program = "HPL",
    .restrictions = fc_hpl_restrictions,
    .stock_keys = FC_KEYS("n", "nb", "grid"),
    .files = (const fc_named_writer[]){{"HPL.dat", fc_hpl_write_dat},
                                       {"rankfile", fc_hpl_write_ranks},
                                       {"launch.sh", fc_hpl_write_script},
                                       {0}}};
