/* The part of a result that only a simulation has: the machine used, and the level of detail. */
#include "engine/summary/summary.h"

#include "engine/gpu/device.h"
#include "engine/modules/parts.h"

#include <math.h>

static bool has_worked(const fc_engine *engine, const fc_device *device) {
    return fc_has_worked(engine, device->node, device->number);
}

/* Peak counts every core of the nodes used, and the accelerators used. */
static void add_machine(const fc_engine *engine, fc_result *run) {
    g_autofree bool *used = g_new0(bool, (size_t)engine->platform->node_count);
    double peak = 0;
    run->nodes = 0;
    double dgemm_rate = 0;
    for (int rank = 0; rank < engine->job->ranks; rank++) {
        const fc_sim_rank *self = &engine->ranks[rank];
        dgemm_rate += self->device && has_worked(engine, self->device)
                          ? self->type->accelerator.kernels[FC_DGEMM_SLOT].rate / self->device->users
                          : self->type->kernels[FC_DGEMM_SLOT].rate * self->place.threads * self->speed;
        int node = engine->job->places[rank].node;
        if (!used[node]) {
            used[node] = true;
            run->nodes++;
            peak += (double)self->type->cores * self->type->peak;
        }
    }
    run->accelerators = 0;
    for (guint i = 0; i < engine->gpus->devices->len; i++) {
        const fc_device *device = engine->gpus->devices->pdata[i];
        run->accelerators += has_worked(engine, device);
        peak += has_worked(engine, device) ? device->model->peak : 0;
    }
    if (run->accelerators == 0 && engine->gpus->devices->len > 0)
        fc_result_note(run,
                       engine->job->demand.accelerator_use == FC_ON_CORES
                           ? "The ranks' accelerators are idle, since they cannot run this job's kernels."
                           : "The ranks' accelerators are idle, since no kernel or message had its data "
                             "there. For a rank on each core, give accelerated=0.");
    /* The peak is that of double precision, which a workload of streams need not use. */
    if (engine->job->workload->streaming || engine->job->demand.flops <= 0)
        return;
    run->peak_gflops = peak / 1e9;
    run->dgemm_gflops = dgemm_rate / 1e9;
    if (run->gflops > run->peak_gflops)
        fc_result_note(
            run, "The rate is above the peak: the platform's DGEMM rate and its peak contradict each other.");
}

static void note_spill(const fc_engine *engine, fc_result *run) {
    double most = 0;
    for (int rank = 0; rank < engine->job->ranks; rank++)
        most = MAX(most, engine->ranks[rank].spill);
    if (most > 0)
        fc_result_note(
            run, "Up to %.0f %% of an accelerator's data does not fit its memory, and is used in the host's.",
            ceil(100 * most));
}

/* Each as "allreduce: ring (nccl)". */
static void add_algorithms(const fc_engine *engine, fc_result *run) {
    const fc_libraries *libraries = &engine->job->libraries;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (fc_collective_operation operation = 0; operation < FC_COLLECTIVE_OPERATIONS; operation++)
        for (int on_gpus = 0; on_gpus <= 1; on_gpus++)
            for (int number = 0; fc_collective_algorithm(operation, false, number); number++)
                if (engine->process.ran[operation][on_gpus] >> (unsigned)number & 1U)
                    g_ptr_array_add(
                        texts, g_strdup_printf("%s: %s (%s)", fc_operation_names[operation],
                                               fc_collective_algorithm(operation, false, number),
                                               (on_gpus ? libraries->on_gpus : libraries->on_hosts)->name));
    if (texts->len == 0 && fc_job_library(engine->job))
        fc_result_note(run, "The key 'library' had no effect, since the job called no collective.");
    if (texts->len == 0)
        return;
    FC_LIST_RESERVE(run, run->algorithms, texts->len);
    for (guint i = 0; i < texts->len; i++)
        FC_LIST_ADD(run->algorithms) = fc_result_text(run, texts->pdata[i]);
}

void fc_summarise(const fc_engine *engine, fc_result *run) {
    const double most_unsettled = 0.1;
    const fc_detail *detail = &engine->detail;
    const fc_pass *pass = engine->pass;
    add_machine(engine, run);
    note_spill(engine, run);
    add_algorithms(engine, run);
    if (engine->parts)
        fc_parts_report(engine, run);
    fc_add_link_use(engine, run->time_s * engine->job->demand.repetitions, run);
    run->engine = fc_engine_names[pass->on_simgrid ? FC_SIMGRID_ENGINE : FC_FAST_ENGINE];
    run->exact = fc_detail_is_exact(detail);
    run->detail = fc_result_alloc(run, sizeof *run->detail);
    *run->detail = (fc_result_detail){detail->steps,
                                      detail->sampled_steps,
                                      detail->folded_series,
                                      detail->merged_rings,
                                      detail->gathered_sharing,
                                      engine->machine->contended_flows,
                                      pass->estimated_error,
                                      pass->number,
                                      detail->sampled_steps == detail->steps ? pass->why : NULL,
                                      detail->on_arrays,
                                      detail->short_messages,
                                      detail->rows > 0 ? detail->rows : FC_MISSING,
                                      detail->rows > 0 ? detail->classes : FC_MISSING,
                                      pass->rows_differ};
    if (pass->unsettled > most_unsettled)
        fc_result_note(run, "The sampled steps ended before the slowest rank's delay had reached all other "
                            "ranks. The total time follows the slowest rank, but some of the time shown as "
                            "idle would really be spent waiting for messages.");
}
