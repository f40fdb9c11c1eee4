/* The part of a result that only a simulation has: the machine used, and the level of detail. */
#include "engine/gpu/device.h"

/* Peak counts every core of the nodes used, and the accelerators used. */
static void add_machine(const fc_engine *engine, json_t *run) {
    g_autofree bool *used = g_new0(bool, (size_t)engine->platform->node_count);
    int nodes = 0;
    double peak = 0;
    double dgemm_rate = 0;
    for (int rank = 0; rank < engine->job->ranks; rank++) {
        const fc_sim_rank *self = &engine->ranks[rank];
        dgemm_rate += self->device
                          ? self->type->accelerator.kernels[FC_DGEMM_SLOT].rate / self->device->users
                          : self->type->kernels[FC_DGEMM_SLOT].rate * self->place.threads * self->speed;
        int node = engine->job->places[rank].node;
        if (!used[node]) {
            used[node] = true;
            nodes++;
            peak += (double)self->type->cores * self->type->peak;
        }
    }
    for (guint i = 0; i < engine->devices->len; i++)
        peak += fc_type_of(engine->platform, ((const fc_device *)engine->devices->pdata[i])->node)
                    ->accelerator.peak;
    json_object_set_new(run, "platform", json_string(engine->platform->name));
    json_object_set_new(run, "nodes", json_integer(nodes));
    if (!engine->job->demand.pooled)
        json_object_set(run, "layout", engine->job->layout);
    json_object_set_new(run, "accelerators", json_integer(engine->devices->len));
    /* The peak is that of double precision. */
    if (engine->job->workload->streaming)
        return;
    if (engine->job->demand.flops > 0)
        json_object_update_new(
            run, json_pack("{s:f, s:f}", "peak_gflops", peak / 1e9, "dgemm_gflops", dgemm_rate / 1e9));
    if (fc_number_in(run, "gflops") > peak / 1e9)
        json_array_append_new(
            json_object_get(run, "notes"),
            json_string(
                "The rate is above the peak: the platform's DGEMM rate and its peak contradict each other."));
}

static json_t *detail_of(const fc_engine *engine) {
    const fc_detail *detail = &engine->detail;
    const fc_pass *pass = engine->pass;
    return json_pack("{s:I, s:I, s:b, s:b, s:b, s:I, s:f, s:i, s:s*}", "steps", (json_int_t)detail->steps,
                     "steps_simulated", (json_int_t)detail->sampled_steps, "folded_series",
                     detail->folded_series, "merged_rolls", detail->merged_rings, "gathered_sharing",
                     detail->gathered_sharing, "contended_flows", (json_int_t)engine->sharing.shared_flows,
                     "estimated_error", pass->estimated_error, "passes", pass->number, "not_sampled",
                     detail->sampled_steps == detail->steps ? pass->why : NULL);
}

void fc_summarise(const fc_engine *engine, json_t *run) {
    const double most_unsettled = 0.1;
    double time_s = json_real_value(json_object_get(run, "time_s")) * engine->job->demand.repetitions;
    add_machine(engine, run);
    if (engine->parts)
        fc_parts_report(engine, run);
    fc_add_link_use(engine, time_s, run);
    json_object_set_new(run, "exact", json_boolean(fc_detail_is_exact(&engine->detail)));
    json_object_set_new(run, "detail", detail_of(engine));
    if (engine->pass->unsettled > most_unsettled)
        json_array_append_new(
            json_object_get(run, "notes"),
            json_string("The slowest rank's delay had not reached all others when the sample "
                        "ended. The time follows that rank, but some of what is shown as idle "
                        "would be spent waiting for messages."));
}
