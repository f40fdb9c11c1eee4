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

/* Hosts are numbered within the allocation, as the platform's nodes are. A lone host has no allocation,
 * without which Open MPI refuses a number. Cores that drive accelerators come last. */
void fc_hpl_write_ranks(const fc_job_setup *setup, FILE *out) {
    const fc_lu_settings *settings = setup->settings;
    const char *use = settings->matrix == FC_MATRIX_IN_ACCELERATOR ? "keeps its matrix on" : "hands DGEMM to";
    for (int rank = 0, core = 0; rank < setup->demand->ranks; rank++) {
        fc_place place = setup->places[rank];
        core = rank > 0 && place.node == setup->places[rank - 1].node ? core : 0;
        if (place.accelerator >= 0)
            (void)fprintf(out, "# rank %d %s accelerator %d\n", rank, use, place.accelerator);
        if (setup->platform_nodes == 1)
            (void)fprintf(out, "rank %d=localhost slot=%d", rank, core);
        else
            (void)fprintf(out, "rank %d=+n%d slot=%d", rank, place.node, core);
        if (place.threads > 1)
            (void)fprintf(out, "-%d", core + place.threads - 1);
        (void)fputc('\n', out);
        core += place.threads;
    }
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
