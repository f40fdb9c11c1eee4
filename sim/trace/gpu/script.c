#include "trace/gpu/script.h"

#include "base/settings.h"
#include "base/statistics.h"
#include "base/units.h"

#include <math.h>

static void script_free(void *content) {
    fc_gpu_script *script = content;
    g_array_unref(script->steps);
    g_array_unref(script->streams);
    g_hash_table_unref(script->slots);
    g_string_chunk_free(script->texts);
    g_free(script);
}

/* The naive makespans: one thing at a time, and each engine without a pause. */
static void add_bounds(const fc_gpu_script *script, fc_result *run) {
    double busy_s[3] = {0};
    FC_EACH (fc_gpu_step, step, script->steps)
        busy_s[step->operation.kind] += step->operation.recorded_s;
    run->no_overlap_s = busy_s[0] + busy_s[1] + busy_s[2];
    run->perfect_overlap_s = fmax(busy_s[0], fmax(busy_s[1], busy_s[2]));
}

static void compare(const fc_trace *trace, fc_result *run) {
    const fc_gpu_script *script = trace->content;
    g_autoptr(GArray) errors = fc_samples_new();
    g_autoptr(GArray) delays = fc_samples_new();
    for (int i = 0; i < run->launches.count + run->copies.count; i++) {
        fc_launch *entry =
            i < run->launches.count ? &run->launches.items[i] : &run->copies.items[i - run->launches.count];
        const fc_gpu_step *step = fc_gpu_step_at(script, entry->index);
        entry->measured_start_s = step->start_s;
        entry->measured_end_s = step->start_s + step->operation.recorded_s;
        if (step->operation.kind != FC_LAUNCH || isnan(step->delay_s))
            continue;
        entry->measured_delay_s = step->delay_s;
        fc_samples_add(errors, fabs(entry->start_s - entry->issued_s - step->delay_s));
        fc_samples_add(delays, fabs(step->delay_s));
    }
    if (errors->len > 0) {
        run->delay = fc_result_alloc(run, sizeof *run->delay);
        *run->delay = (fc_delay_errors){errors->len, fc_median(errors), fc_quantile(errors, 1),
                                        fc_median(delays), fc_quantile(delays, 1)};
    }
    if (!script->has_calls)
        add_bounds(script, run);
}

bool fc_gpu_script_begin(fc_trace *trace, const fc_config *settings, GError **error) {
    fc_gpu_script *script = trace->content = g_new(fc_gpu_script, 1);
    *script = (fc_gpu_script){
        g_array_new(FALSE, FALSE, sizeof(fc_gpu_step)), g_array_new(FALSE, FALSE, sizeof(fc_gpu_stream)),
        g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL), g_string_chunk_new(1 << 16), .gpu = -1};
    trace->free_content = script_free;
    trace->compare = compare;
    trace->kind = FC_GPU_TRACE;
    const fc_config *gpu = fc_config_get(settings, "gpu");
    return !gpu ||
           fc_setting_parse(gpu, &(fc_setting){"gpu", FC_COUNT, .most = INT32_MAX}, &script->gpu, error);
}

bool fc_gpu_script_takes(fc_gpu_script *script, int64_t gpu) {
    script->gpu = script->gpu < 0 ? gpu : script->gpu;
    script->elsewhere += gpu != script->gpu;
    return gpu == script->gpu;
}

int fc_gpu_script_stream(fc_gpu_script *script, int number, fc_stream_kind kind) {
    const int *known = g_hash_table_lookup(script->slots, &number);
    if (known)
        return known[1];
    g_hash_table_add(script->slots, g_memdup2((int[]){number, (int)script->streams->len}, 2 * sizeof(int)));
    g_array_append_vals(script->streams, &(fc_gpu_stream){{number, .kind = kind}}, 1);
    return (int)script->streams->len - 1;
}

bool fc_gpu_script_admit(fc_trace *trace, fc_operation *operation, int64_t line, GError **error) {
    fc_gpu_script *script = trace->content;
    const double shortest_s = 1e-9;
    const double longest_s = 1e6;
    const fc_geometry *shape = &operation->geometry;
    if (!(operation->recorded_s >= 0 && operation->recorded_s <= longest_s))
        return fc_refuse(error, NULL, "expected a duration from 0 to 1,000,000 s");
    if (operation->kind == FC_LAUNCH &&
        (shape->blocks < 1 || shape->threads < 1 || shape->threads > INT32_MAX || shape->registers < 0 ||
         shape->registers > INT32_MAX || shape->shared_bytes < 0))
        return fc_refuse(error, NULL,
                         "kernel '%.60s' lacks its grid or its block, or has an invalid count of threads, "
                         "registers or shared memory",
                         operation->name);
    if (operation->call.m < 0)
        return fc_refuse(error, NULL, "a copy's size is not a valid number of bytes");
    operation->recorded_s = fmax(operation->recorded_s, shortest_s);
    operation->name = g_string_chunk_insert_const(script->texts, operation->name);
    g_autofree char *where = g_strdup_printf("%s:%" G_GINT64_FORMAT, trace->path, line);
    operation->where = g_string_chunk_insert(script->texts, where);
    return true;
}

void fc_gpu_script_add(fc_gpu_script *script, fc_gpu_step step) {
    step.operation.label = script->steps->len;
    fc_gpu_stream_at(script, step.stream)->entries += step.kind != FC_STEP_WAIT;
    g_array_append_val(script->steps, step);
}

bool fc_gpu_script_end(fc_trace *trace, GError **error) {
    const fc_gpu_script *script = trace->content;
    int64_t counts[2] = {0};
    FC_EACH (fc_gpu_step, step, script->steps)
        counts[step->operation.kind != FC_LAUNCH] += step->kind == FC_STEP_RUN;
    if (counts[0] + counts[1] == 0)
        return fc_refuse(error, NULL, "%s:1: the trace holds no kernel or copy %s", trace->path,
                         script->elsewhere > 0 ? "of that GPU" : "of a GPU");
    fc_note(trace->contents, "%s launches and %s copies in %u stream%s, over %s, on %s.",
            fc_thousands(counts[0]).text, fc_thousands(counts[1]).text, script->streams->len,
            fc_plural(script->streams->len), fc_quantity(trace->measured_s, FC_SECONDS).text,
            trace->device_name ? trace->device_name : "an unnamed GPU");
    if (script->elsewhere > 0)
        fc_note(trace->notes,
                "This is GPU %d. The %s operations on other GPUs are left out; gpu=N selects another GPU.",
                (int)script->gpu, fc_thousands(script->elsewhere).text);
    if (!script->has_calls)
        fc_note(trace->notes, "The trace does not say when the host issued each operation, so they are "
                              "issued back to back, in trace order.");
    return true;
}
