#include "model/occupancy.h"

#include "model/kernel_cost.h"
#include "model/staging.h"

#include <inttypes.h>
#include <math.h>

static const double shortest_block_s = 1e-12;

static int64_t rounded_up(int64_t amount, int64_t unit) {
    return (amount + unit - 1) / unit * unit;
}

static int64_t warps_of(fc_geometry geometry) {
    return (geometry.threads + FC_WARP - 1) / FC_WARP;
}

static int64_t warp_registers(const fc_sm *sm, fc_geometry geometry) {
    return rounded_up(geometry.registers * FC_WARP, sm->register_unit);
}

static int64_t shared_bytes(const fc_sm *sm, fc_geometry geometry) {
    return rounded_up(geometry.shared_bytes + sm->reserved_bytes, sm->shared_unit);
}

char *fc_block_misfit(const fc_sm *sm, fc_geometry geometry) {
    const struct {
        int64_t needed, most;
        const char *what;
    } limits[] = {
        {geometry.threads, MIN(sm->block_threads, sm->warps * FC_WARP), "threads"},
        {geometry.registers, sm->thread_registers, "registers per thread"},
        {warp_registers(sm, geometry) * rounded_up(warps_of(geometry), sm->checked_partitions),
         MIN(sm->block_registers, sm->registers), "registers"},
        {shared_bytes(sm, geometry), MIN(sm->block_shared_bytes, sm->shared_bytes), "bytes of shared memory"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (limits[i].needed > limits[i].most)
            return g_strdup_printf("a block needs %" PRId64 " %s, but the limit is %" PRId64,
                                   limits[i].needed, limits[i].what, limits[i].most);
    return NULL;
}

fc_block_size fc_block_size_on(const fc_sm *sm, fc_geometry geometry) {
    g_autofree char *misfit = fc_block_misfit(sm, geometry);
    int64_t warps = warps_of(geometry);
    if (misfit || warps < 1)
        return (fc_block_size){0};
    int64_t registers = warp_registers(sm, geometry);
    int64_t shared = shared_bytes(sm, geometry);
    int64_t most = MIN(sm->blocks, sm->warps / warps);
    if (registers > 0)
        most = MIN(most, sm->registers / sm->partitions / registers * sm->partitions / warps);
    if (shared > 0)
        most = MIN(most, sm->shared_bytes / shared);
    return (fc_block_size){(int)(sm->blocks == 1 ? sm->warps : warps), (int)(registers * warps), (int)shared,
                           (int)most};
}

/* A kernel's stated speed is that of a full device. An SM reaches it with half of its warps, or with as many
 * as the kernel can place; a block has its warps' part of that. */
static fc_launch_cost modelled(const fc_accelerator *device, const fc_call *call, fc_launch_cost cost) {
    const fc_kernel *kernel = call->kernel;
    fc_kernel_speed speed = device->kernels[fc_kernel_slot(device->kernel_table, kernel)];
    double sms = (double)device->scheduler.sms;
    double part =
        fmin(1, fmax(2.0 * cost.size.warps / (double)device->scheduler.sm.warps, 1.0 / cost.size.most));
    double m = (double)call->m;
    double n = (double)call->n;
    double k = (double)call->k;
    double whole_s = fmax(fc_kernel_time(&speed, kernel, 1, m, n, k), shortest_block_s);
    cost.block_s = whole_s * sms / (double)cost.blocks / part;
    cost.memory_share =
        part / sms * fmin(1, fc_kernel_bytes(&speed, kernel, m, n, k) / speed.bandwidth / whole_s);
    speed.bandwidth = INFINITY;
    cost.sm_share = part * fc_kernel_time(&speed, kernel, 1, m, n, k) / whole_s;
    return cost;
}

static double blocks_on_an_sm(const fc_accelerator *device, fc_geometry geometry) {
    return fmin(fc_block_size_on(&device->scheduler.sm, geometry).most,
                ceil((double)geometry.blocks / (double)device->scheduler.sms));
}

/* The recorded time is that of whole waves. A block's time goes with the blocks that share its SM, and with
 * the SM's arithmetic and its part of the bandwidth, as `memory_share` weighs them. */
static double replayed_block_s(const fc_accelerator *device, const fc_operation *launch,
                               const fc_accelerator *recorder) {
    double recorded_sms = (double)recorder->scheduler.sms;
    double crowd = blocks_on_an_sm(recorder, launch->geometry);
    double waves = ceil((double)launch->geometry.blocks / (crowd * recorded_sms));
    double slower = (1 - launch->memory_share) * recorder->single_peak / device->single_peak +
                    launch->memory_share * recorder->memory_bandwidth / device->memory_bandwidth;
    return launch->recorded_s / waves * blocks_on_an_sm(device, launch->geometry) / crowd * slower *
           (double)device->scheduler.sms / recorded_sms;
}

fc_launch_cost fc_launch_cost_on(const fc_accelerator *device, const fc_operation *launch,
                                 const fc_accelerator *recorder) {
    fc_launch_cost cost = {fc_block_size_on(&device->scheduler.sm, launch->geometry),
                           launch->geometry.blocks};
    if (launch->call.kernel)
        cost = modelled(device, &launch->call, cost);
    else if (launch->recorded_s > 0)
        cost.block_s = replayed_block_s(device, launch, recorder);
    else
        cost =
            (fc_launch_cost){cost.size, cost.blocks, launch->block_s, launch->sm_share, launch->memory_share};
    cost.block_s = fmax(cost.block_s, shortest_block_s);
    return cost;
}

static double transfer_s(const fc_accelerator *device, int64_t bytes) {
    if (device->scheduler.copy_engines > 0)
        return fc_host_link_s(device, (double)bytes);
    return fc_kernel_time(&device->kernels[FC_TRANSFER_SLOT], fc_shared_kernels[FC_TRANSFER_SLOT], 1,
                          (double)bytes / sizeof(double), 1, 1);
}

double fc_copy_time_on(const fc_accelerator *device, const fc_operation *copy,
                       const fc_accelerator *recorder) {
    int64_t bytes = MAX(copy->call.m, 1);
    return transfer_s(device, bytes) *
           (copy->recorded_s > 0 ? copy->recorded_s / transfer_s(recorder, bytes) : 1);
}
