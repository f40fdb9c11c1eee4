/* What it takes to run a set-up with HPL itself, apart from HPL.dat. */
#include "flopcast/tuning.h"
#include "workloads/linpack/tuning.h"

/* Prints a line for each setting that only a vendor HPL can follow. */
static void list_restricted(const fc_job_setup *setup, bool as_comments, FILE *out) {
    const fc_lu_settings *settings = setup->settings;
    const struct {
        bool applies;
        const char *needed, *stock;
    } all[] = {{setup->weighted, "balance=weighted", "balance=virtual"},
               {fc_is_vendor(settings), "schedule=vendor", "schedule=stock\nforward=poll\nright_share=0"},
               {settings->panel == FC_PANEL_ON_SHARED_CORES, "panel=shared", "panel=host"},
               {settings->panel == FC_PANEL_ON_ACCELERATOR, "panel=accelerator", "panel=host"},
               {settings->piece_bytes > 0, "a pipelined broadcast", "piece=0"},
               {settings->forward == FC_FORWARD_BY_THREAD, "forward=thread", "forward=poll"},
               {settings->split == FC_SPLIT_FIXED, "split=fixed", "split=none"},
               {settings->split == FC_SPLIT_ADAPTIVE, "split=adaptive", "split=none"},
               {settings->splits_trsm != 0, "trsm=split", "trsm=whole"},
               {settings->matrix == FC_MATRIX_IN_ACCELERATOR, "matrix=accelerator", "matrix=host"}};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (all[i].applies && as_comments)
            (void)fprintf(out, "# The predicted rate needs a vendor HPL that can do %s.\n", all[i].needed);
        else if (all[i].applies)
            (void)fprintf(out, "%s\n", all[i].stock);
}

void fc_hpl_restrictions(const fc_job_setup *setup, FILE *out) {
    list_restricted(setup, false, out);
}

/* HPL knows no tiles, so each rank gets the number that has its position in HPL's grid. */
static int number_in_hpl(const fc_job_setup *setup, int rank) {
    const fc_lu_settings *settings = setup->settings;
    bool by_columns = settings->pmap == FC_COLUMN_MAJOR;
    fc_grid_position at =
        fc_grid_position_of(NULL, settings->grid, (fc_grid_order){by_columns, settings->tile}, rank);
    return (int)(by_columns ? at.column * settings->grid.rows + at.row
                            : at.row * settings->grid.columns + at.column);
}

/* Hosts are numbered within the allocation, as the platform's nodes are. A lone host has no allocation,
 * without which Open MPI refuses a number. Cores that drive accelerators come last. */
void fc_hpl_write_ranks(const fc_job_setup *setup, FILE *out) {
    const fc_lu_settings *settings = setup->settings;
    const char *use = settings->matrix == FC_MATRIX_IN_ACCELERATOR ? "keeps its matrix on" : "hands DGEMM to";
    for (int rank = 0, core = 0; rank < setup->demand->ranks; rank++) {
        fc_place place = setup->places[rank];
        int number = number_in_hpl(setup, rank);
        core = rank > 0 && place.node == setup->places[rank - 1].node ? core : 0;
        if (place.accelerator >= 0)
            (void)fprintf(out, "# rank %d %s accelerator %d\n", number, use, place.accelerator);
        if (setup->platform_nodes == 1)
            (void)fprintf(out, "rank %d=localhost slot=%d", number, core);
        else
            (void)fprintf(out, "rank %d=+n%d slot=%d", number, place.node, core);
        if (place.threads > 1)
            (void)fprintf(out, "-%d", core + place.threads - 1);
        (void)fputc('\n', out);
        core += place.threads;
    }
}

/* rocHPL makes its own tiles of consecutive ranks. NVIDIA's code follows the rank file. */
static void write_vendors_cases(const fc_job_setup *setup, FILE *out) {
    const fc_lu_settings *settings = setup->settings;
    int on_a_node = 0;
    while (on_a_node < setup->demand->ranks && setup->places[on_a_node].node == setup->places[0].node)
        on_a_node++;
    if (setup->demand->spills)
        (void)fputs("# The matrix spills to the hosts' memory. NVIDIA's code can do that, but not rocHPL.\n",
                    out);
    if (settings->piece_bytes > 0)
        (void)fprintf(out, "# The broadcast's pieces are assumed to have %lld bytes.\n",
                      (long long)settings->piece_bytes);
    (void)fprintf(out,
                  "# PROGRAM may be NVIDIA's hpl.sh, or AMD's rochpl or run_rochpl.\n"
                  "for program; do :; done\n"
                  "case $program in\n"
                  "*rochpl) exec mpirun -np %d --map-by ppr:%d:node --bind-to none \"$@\" -i HPL.dat -f %.3g "
                  "-P %d -Q %d",
                  (int)setup->demand->ranks, on_a_node, settings->right_share, (int)settings->grid.rows,
                  (int)settings->grid.columns);
    if (settings->tile.rows * settings->tile.columns == on_a_node)
        (void)fprintf(out, " -p %d -q %d", (int)settings->tile.rows, (int)settings->tile.columns);
    (void)fprintf(out, " ;;\n*hpl.sh) export HPL_OOC_MODE=%d && set -- \"$@\" --dat HPL.dat ;;\nesac\n",
                  setup->demand->spills);
}

void fc_hpl_write_script(const fc_job_setup *setup, FILE *out) {
    int ranks = (int)setup->demand->ranks;
    (void)fputs("#!/bin/sh\n"
                "# sh launch.sh [PROGRAM], in this directory and in an allocation of the platform's nodes, "
                "in their order.\n"
                "# With no scheduler, list them: sh launch.sh --hostfile FILE PROGRAM\n"
                "# For hpcc, first copy HPL.dat to hpccinf.txt. Each rank's BLAS uses the cores that it is "
                "bound to.\n",
                out);
    list_restricted(setup, true, out);
    const fc_lu_settings *settings = setup->settings;
    if (fc_is_vendor(settings) && settings->matrix == FC_MATRIX_IN_ACCELERATOR)
        write_vendors_cases(setup, out);
    (void)fprintf(
        out,
        "case \"$(mpirun --version) $1\" in\n"
        "*'(Open MPI) '[5-9].* | *'(Open MPI) '[1-9][0-9].*) # which deprecate --rankfile\n"
        "    exec mpirun -np %d --map-by rankfile:file=rankfile \"${@:-./xhpl}\" ;;\n"
        "*' --hostfile') # Open MPI 4 knows a host by its number only under a scheduler\n"
        "    named=$(mktemp) && trap 'rm -f \"$named\"' EXIT\n"
        "    awk 'NR == FNR { if ($1 ~ /^[^#]/ && !seen[$1]++) host[\"+n\" count++] = $1; next }\n"
        "         split($2, part, \"=\") == 2 && part[2] in host { $2 = part[1] \"=\" host[part[2]] }\n"
        "         { print }' \"$2\" rankfile >\"$named\" && mpirun -np %d --rankfile \"$named\" \"$@\" ;;\n"
        "*) exec mpirun -np %d --rankfile rankfile \"${@:-./xhpl}\" ;;\n"
        "esac\n",
        ranks, ranks, ranks);
}
