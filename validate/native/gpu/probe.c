/* A device's costs, each from the difference between two short runs. None is a case that the program
 * compares. */
#include "base/output.h"
#include "base/statistics.h"
#include "base/units.h"
#include "flopcast/kernels.h"
#include "validate/native/gpu/gpu.h"

#include <math.h>

void fc_gpu_set(const fc_gpu *gpu, fc_config *group, const char *path, double value, fc_type type) {
    if (*gpu->error || !isfinite(value) || value < 0 ||
        (value == 0 && type != FC_SECONDS && type != FC_NUMBER))
        return;
    g_auto(GStrv) names = g_strsplit(path, ".", -1);
    GStrv name = names;
    for (; name[1]; name++)
        group = fc_config_group(group, *name, NULL);
    fc_config *figure = fc_config_set(group, *name, fc_quantity(value, type).text, NULL);
    figure->origin = FC_MEASURED;
    figure->note = g_strdup("by flopcast-gpu"); /* with a note, it may exceed a peak that is only stated */
}

static void set(const fc_gpu *self, const char *path, double value, fc_type type) {
    fc_gpu_set(self, self->accelerator, path, value, type);
}

/* The median, over interleaved rounds, of the first job's time less the second's. */
static double difference_s(const fc_gpu *self, const char *longer, const char *shorter) {
    g_autoptr(GArray) differences = fc_samples_new();
    for (int round = 0; round < self->rounds && !*self->error; round++) {
        double longer_s = fc_gpu_run(longer, NULL, self->error);
        fc_samples_add(differences, longer_s - (*self->error ? 0 : fc_gpu_run(shorter, NULL, self->error)));
    }
    return fmax(fc_median(differences), 0);
}

/* The median length of a job's events of one kind, and of one kernel unless that is NULL. */
static double event_s(const fc_gpu *self, const char *line, fc_event_kind kind, const fc_kernel *kernel) {
    g_autoptr(FILE) events = *self->error ? NULL : fc_spool_new(self->error);
    g_autoptr(GArray) lengths = fc_samples_new();
    if (!events || fc_gpu_run(line, events, self->error) < 0)
        return 0;
    rewind(events);
    for (fc_event event; fread(&event, sizeof event, 1, events) == 1;)
        if (event.kind == kind && (!kernel || fc_gpu_kernels()->kernels[event.kernel] == kernel))
            fc_samples_add(lengths, event.end_s - event.start_s);
    return fc_median(lengths);
}

static void probe_link(fc_gpu *self) {
    const double long_bytes = 32e6;
    double byte_s = difference_s(self, "streams streams=1 kernels=1 kernel_time=0s copy=33MB",
                                 "streams streams=1 kernels=1 kernel_time=0s copy=1MB") /
                    (2 * long_bytes);
    set(self, "link.bandwidth", 1 / byte_s, FC_BANDWIDTH);
    self->latency_s =
        event_s(self, "streams streams=21 kernels=1 kernel_time=0s copy=8", FC_EVENT_COPY_IN, NULL);
    set(self, "link.latency", self->latency_s, FC_SECONDS);
}

/* Kernels that take no time are bound by the host's calls, and those of 20 us by the device. */
static void probe_calls(const fc_gpu *self) {
    const double calls = 600;
    const double kernel_s = 20e-6;
    set(self, "launch",
        difference_s(self, "streams streams=6 kernels=110 kernel_time=0s order=breadth-first",
                     "streams streams=6 kernels=10 kernel_time=0s order=breadth-first") /
            calls,
        FC_SECONDS);
    set(self, "lock",
        difference_s(self, "streams streams=6 kernels=100 kernel_time=0s host_threads=6",
                     "streams streams=6 kernels=100 kernel_time=0s order=breadth-first") /
            calls,
        FC_SECONDS);
    set(self, "dispatch",
        fmax(difference_s(self, "streams streams=1 kernels=610 kernel_time=20us",
                          "streams streams=1 kernels=10 kernel_time=20us") /
                     calls -
                 kernel_s,
             0),
        FC_SECONDS);
    if (self->under_mps)
        return;
    /* Two contexts with 60 ms of short kernels between them change places once in each slice. */
    const double slices = 30;
    set(self, "context_switch",
        difference_s(self, "streams streams=2 kernels=300 kernel_time=100us host_threads=2 contexts=switched",
                     "streams streams=1 kernels=600 kernel_time=100us") /
            slices,
        FC_SECONDS);
}

static void probe_kernels(const fc_gpu *self) {
    const fc_kernel *const kernels[] = {&fc_fft, &fc_matched_filter, &fc_regrid};
    const double side = self->quick ? 128 : 1024;
    g_autofree char *line = g_strdup_printf("sar size=%.0f frames=3 host_threads=1", side);
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        double time_s = event_s(self, line, FC_EVENT_LAUNCH, kernels[i]);
        g_autofree char *rate = g_strdup_printf("kernels.%s.rate", kernels[i]->name);
        g_autofree char *bandwidth = g_strdup_printf("kernels.%s.bandwidth", kernels[i]->name);
        set(self, rate, kernels[i]->flops(side, 1, 1) / time_s, FC_FLOP_RATE);
        set(self, bandwidth, kernels[i]->bytes(side, 1, 1) / time_s, FC_BANDWIDTH);
    }
}

void fc_gpu_probe(fc_gpu *gpu) {
    probe_link(gpu);
    probe_calls(gpu);
    probe_kernels(gpu);
}
