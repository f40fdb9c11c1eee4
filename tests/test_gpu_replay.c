/* Replaying nvprof's and PyTorch's traces. */
#include "base/statistics.h"
#include "tests/support.h"

#include <math.h>
#include <zlib.h>

static const json_t *replayed(const char *arguments) {
    return json_array_get(runs_of(flopcast(format("replay %s --json", arguments))), 0);
}

/* Two streams, each with a copy of 1 ms and then a kernel of 2 ms that fills a GTX 950. */
static const char *nvprof_text(double second_start_ms) {
    const char *copy = "%g,1000,,,,,,,,,,6,5.8,\"GeForce GTX 950 (0)\",\"1\",\"%d\",\"[CUDA memcpy HtoD]\"\n";
    const char *kernel =
        "%g,2000,12,4,1,256,1,1,16,0,0,,,\"GeForce GTX 950 (0)\",\"1\",\"%d\",\"add(float*, int) [7]\"\n";
    g_autoptr(GString) text =
        g_string_new("the program's own, output\n==1== Profiling result:\n\"Start\",\"Duration\",\"Grid "
                     "X\",\"Grid Y\",\"Grid Z\",\"Block X\",\"Block Y\",\"Block Z\","
                     "\"Registers Per Thread\",\"Static SMem\",\"Dynamic "
                     "SMem\",\"Size\",\"Throughput\",\"Device\",\"Context\",\"Stream\",\"Name\"\nms,us,,,,,,,"
                     ",KB,B,MB,GB/s,,,,\n");
    for (int row = 0; row < 4; row++) {
        g_autoptr(GString) line = g_string_new(row % 2 ? kernel : copy);
        g_string_replace(line, "%g", format("%g", row < 2 ? 100.0 + row : second_start_ms + 2 * (row - 2)),
                         1);
        g_string_replace(line, "%d", row < 2 ? "13" : "14", 1);
        g_string_append(text, line->str);
    }
    return format("%s", text->str);
}

Test(gpu_replay, starts_come_from_the_model_and_not_from_the_trace) {
    const json_t *run = replayed(scratch_file("a.csv", nvprof_text(101)));
    assert_close(number_at(run, "time_s"), 5e-3, 0.002);
    assert_close(number_at(run, "measured_s"), 5e-3, 1e-9);
    assert_close(number_at(run, "no_overlap_s"), 6e-3, 1e-9);
    assert_close(number_at(run, "perfect_overlap_s"), 4e-3, 1e-9);
    cr_assert_str_eq(text_at(run, "launches.0.name"), "add(float*, int)");
    const json_t *late = replayed(scratch_file("b.csv", nvprof_text(200)));
    cr_assert_eq(number_at(late, "time_s"), number_at(run, "time_s"));
    assert_close(number_at(late, "measured_s"), 104e-3, 1e-9);
}

Test(gpu_replay, the_device_and_the_sharing_can_be_changed) {
    const char *trace = scratch_file("a.csv", nvprof_text(101));
    /* With twice the SMs, the arithmetic and the bandwidth, both kernels run at once, at half their blocks an
     * SM. */
    const char *device = "platform.nodes.host.accelerator";
    const json_t *twice =
        replayed(format("%s %s.sms=12 %s.single_peak=3140Gflop/s %s.memory_bandwidth=212GB/s", trace, device,
                        device, device));
    assert_close(number_at(twice, "time_s"), 3e-3, 0.003);
    assert_close(number_at(replayed(format("%s %s.link.bandwidth=24GB/s", trace, device)), "time_s"), 4.51e-3,
                 0.003);
    cr_assert_lt(number_at(replayed(format("%s -p h100", trace)), "time_s"), 1e-3);
    assert_close(number_at(replayed(format("%s -p h100 recorded_on=h100", trace)), "time_s"), 4e-3, 0.003);
    assert_close(number_at(replayed(format("%s host_threads=2 contexts=switched %s.context_switch=1ms", trace,
                                           device)),
                           "time_s"),
                 6e-3, 0.003);
    const json_t *swept = json_of(flopcast(format("sweep %s platform=gtx950,a100 --json", trace)));
    cr_assert_lt(number_at(swept, "runs.1.time_s"), number_at(swept, "runs.0.time_s"));
    scratch_file("a.csv", nvprof_text(200));
    assert_close(number_at(json_of(flopcast(format("sweep %s platform=gtx950,a100 --json", trace))),
                           "runs.0.measured_s"),
                 104e-3, 1e-9);
    for (int share = 0; share <= 1; share++)
        cr_assert_str_eq(text_at(json_of(flopcast(format("explain %s memory_share=%d --json", trace, share))),
                                 "gains.0.resource"),
                         share ? "accelerator memory" : "accelerator");
}

static const char *call(const char *name, int start_us, int length_us, int number) {
    return format("{\"cat\": \"cuda_runtime\", \"name\": \"%s\", \"ts\": %d, \"dur\": %d, \"args\": "
                  "{\"correlation\": %d}},\n",
                  name, start_us, length_us, number);
}

static const char *kernel(int stream, int start_us, int length_us, int number) {
    return format(
        "{\"cat\": \"kernel\", \"name\": \"k%d\", \"ts\": %d, \"dur\": %d, \"args\": {\"correlation\": %d, "
        "\"stream\": %d, \"device\": 0, \"grid\": [1, 1, 1], \"block\": [32, 1, 1]}},\n",
        number, start_us, length_us, number, stream);
}

/* A kernel of 1,000 us; one of 500 us that follows it by an event; a wait for both; 300 us of the host's; and
 * one of 100 us. */
static const char *kineto_text(void) {
    g_autofree char *events =
        g_strconcat(call("cudaLaunchKernel", 0, 10, 1), kernel(7, 12, 1000, 1),
                    call("cudaEventRecord", 20, 1, 2), call("cudaStreamWaitEvent", 30, 1, 3),
                    "{\"cat\": \"cuda_sync\", \"args\": {\"correlation\": 3, \"stream\": 20, "
                    "\"wait_on_stream\": 7, \"wait_on_cuda_event_record_corr_id\": 2}},\n",
                    call("cudaLaunchKernel", 40, 10, 4), kernel(20, 1014, 500, 4),
                    call("cudaDeviceSynchronize", 60, 1454, 5), call("cudaLaunchKernel", 1814, 10, 6),
                    kernel(7, 1826, 100, 6), NULL);
    return format("{\"schemaVersion\": 1, \"traceEvents\": [\n%s{\"ph\": \"M\"}], \"deviceProperties\": "
                  "[{\"id\": 0, \"name\": \"NVIDIA A100-SXM4\"}]}",
                  events);
}

Test(gpu_replay, a_hosts_waits_shrink_with_the_kernels_and_its_own_time_stays) {
    const char *trace = scratch_file("t.json", kineto_text());
    const json_t *run = replayed(trace);
    assert_close(number_at(run, "time_s"), 1926e-6, 1e-6);
    assert_close(number_at(run, "launches.1.measured_delay_s"), 964e-6, 1e-6);
    cr_assert_lt(number_at(run, "delay.worst_error_s"), 1e-9);
    const json_t *fast =
        replayed(format("%s memory_share=0 platform.nodes.host.accelerator.single_peak=39Tflop/s", trace));
    assert_close(number_at(fast, "time_s"), 1126e-6, 1e-6);

    gzFile packed = gzopen(scratch_path("t.json.gz"), "wb");
    gzputs(packed, kineto_text());
    gzclose(packed);
    cr_assert_eq(number_at(replayed("t.json.gz"), "time_s"), number_at(run, "time_s"));
    assert_contains(flopcast("check t.json.gz").out, "3 launches and 0 copies in 2 streams");
}

Test(gpu_replay, a_damaged_trace_is_refused_at_its_line) {
    assert_refused(format("replay %s", scratch_file("cut.json", format("%.300s", kineto_text()))),
                   "cut.json:4: this is not valid JSON");
    assert_refused(format("replay %s", scratch_file("cut.csv", format("%.460s", nvprof_text(101)))),
                   "cut.csv:7: this row has");
    assert_refused(format("replay %s -p k20", scratch_file("cpu.json", "{\"traceEvents\": []}")),
                   "holds no kernel or copy");
    assert_refused(format("replay %s -p k20",
                          scratch_file("summary.csv", "==1== Profiling result:\n\"Type\",\"Time(%)\"\n")),
                   "--print-gpu-trace");
    assert_refused(format("replay %s -p k20", scratch_file("other.txt", "hello")),
                   "other.txt:1: this is not a trace");
    assert_refused(format("replay %s -p dahu", scratch_file("t.json", kineto_text())),
                   "no rank has an accelerator");
    assert_refused("replay t.json gpu=3", "of that GPU");
    assert_refused("replay t.json --timeline t.json", "exists already");
}

Test(gpu_replay, real_traces_replay_better_than_naive_models) {
    const char *folder = corpus_path("gpu/nvprof_gtx950");
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) errors = fc_samples_new();
    for (const char *name = NULL; (name = g_dir_read_name(files));)
        fc_samples_add(errors, fabs(number_at(replayed(format("%s/%s -p gtx950", folder, name)), "error")));
    cr_assert_eq(errors->len, 8);
    cr_assert_lt(fc_median(errors), 0.02);
    const json_t *alexnet =
        replayed(format("%s -p a100", corpus_path("gpu/kineto/a100_alexnet_2streams.json")));
    cr_assert_lt(number_at(alexnet, "delay.median_error_s"),
                 0.1 * number_at(alexnet, "delay.naive_median_error_s"));
}
