#include "study/hpl_files.h"

#include "base/output.h"
#include "workloads/linpack/hpl_dat.h"
#include "workloads/workloads.h"

static const char *const names[] = {"HPL.dat", "rankfile", "launch.sh"};

json_t *fc_hpl_patches(const fc_job *job) {
    static const char *const stock[][2] = {
        {"forward", "poll"}, {"split", "none"}, {"trsm", "whole"}, {"matrix", "host"}};
    g_autoptr(json_t) values = fc_job_settings_json(job);
    json_t *patches = json_array();
    if (job->workload != &fc_linpack)
        return patches;
    if (fc_is_weighted(job))
        json_array_append_new(
            patches, json_pack("{s:s, s:s, s:s}", "key", "balance", "value", "weighted", "stock", "virtual"));
    for (size_t i = 0; i < G_N_ELEMENTS(stock); i++)
        if (!g_str_equal(fc_text_in(values, stock[i][0]), stock[i][1]))
            json_array_append_new(patches, json_pack("{s:s, s:s, s:s}", "key", stock[i][0], "value",
                                                     fc_text_in(values, stock[i][0]), "stock", stock[i][1]));
    return patches;
}

bool fc_hpl_files_check(const char *directory, GError **error) {
    return fc_output_check(directory, error);
}

/* Hosts are numbered within the allocation, as the platform's nodes are. A lone host has no allocation,
 * without which Open MPI refuses a number. Cores that drive accelerators come last. */
static char *rank_file(const fc_job *job) {
    GString *out = g_string_new(NULL);
    for (int rank = 0, core = 0; rank < job->ranks; rank++) {
        fc_place place = job->places[rank];
        core = rank > 0 && place.node == job->places[rank - 1].node ? core : 0;
        if (place.accelerator >= 0)
            g_string_append_printf(out, "# rank %d hands DGEMM to accelerator %d\n", rank, place.accelerator);
        if (job->platform->node_count == 1)
            g_string_append_printf(out, "rank %d=localhost slot=%d", rank, core);
        else
            g_string_append_printf(out, "rank %d=+n%d slot=%d", rank, place.node, core);
        if (place.threads > 1)
            g_string_append_printf(out, "-%d", core + place.threads - 1);
        g_string_append_c(out, '\n');
        core += place.threads;
    }
    return g_string_free(out, FALSE);
}

static char *launch_script(const fc_job *job) {
    GString *out = g_string_new("#!/bin/sh\n"
                                "# sh launch.sh [PROGRAM], in this directory and in an allocation of the "
                                "platform's nodes, in their order.\n"
                                "# With no scheduler, list them: sh launch.sh --hostfile FILE PROGRAM\n"
                                "# For hpcc, first copy HPL.dat to hpccinf.txt. Each rank's BLAS uses the "
                                "cores that it is bound to.\n");
    g_autoptr(json_t) patches = fc_hpl_patches(job);
    for (size_t i = 0; i < json_array_size(patches); i++)
        g_string_append_printf(out, "# The predicted rate needs an HPL that is patched for %s=%s.\n",
                               fc_text_in(json_array_get(patches, i), "key"),
                               fc_text_in(json_array_get(patches, i), "value"));
    g_string_append_printf(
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
        job->ranks, job->ranks, job->ranks);
    return g_string_free(out, FALSE);
}

static bool add_files(const fc_staging *staging, const char *within, const fc_job *job, json_t *written,
                      GError **error) {
    g_autoptr(json_t) settings = fc_job_settings_json(job);
    g_autofree char *dat = fc_hpl_dat_text(settings);
    g_autofree char *ranks = rank_file(job);
    g_autofree char *script = launch_script(job);
    const char *texts[] = {dat, ranks, script};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *name = g_build_filename(within, names[i], NULL);
        g_autofree char *path = g_build_filename(staging->folder, name, NULL);
        g_autofree char *shown = g_filename_display_name(path);
        if (!fc_staging_add(staging, name, texts[i], error))
            return false;
        json_array_append_new(written, json_string(shown));
    }
    return true;
}

bool fc_hpl_files_write(const char *folder, const fc_job *best, const fc_job *stock, json_t *written,
                        GError **error) {
    g_autoptr(fc_staging) staging = fc_staging_new(folder, error);
    return staging && add_files(staging, "", best, written, error) &&
           (!stock || add_files(staging, fc_hpl_output.subfolder, stock, written, error)) &&
           fc_staging_publish(staging, error);
}
