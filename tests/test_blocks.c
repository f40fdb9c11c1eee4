/* Occupancy and the block scheduler, against NVIDIA's calculator, published placements and a plain reference.
 */
#include "model/blocks.h"
#include "tests/support.h"

#include <math.h>

#ifdef FC_WITH_CUDA
#include <cuda_occupancy.h>
#endif

static const fc_accelerator *device(const char *capability, int sms) {
    return &platform_of(format("nodes = { a = { count = 1; cores = 1; memory = \"1 GiB\"; peak = \"1 "
                               "Gflop/s\"; accelerator = { capability = \"%s\"; sms = %d;"
                               "peak = \"1 Tflop/s\"; memory = \"1 GiB\"; link = { bandwidth = \"1 GB/s\"; "
                               "}; }; }; }; network = { bandwidth = \"1 GB/s\"; };",
                               capability, sms))
                ->types[0]
                .accelerator;
}

static fc_grid_run timed(const fc_accelerator *on, fc_geometry geometry, double block_s) {
    return (fc_grid_run){
        fc_launch_cost_on(on, &(fc_operation){.geometry = geometry, .block_s = block_s}, NULL)};
}

#ifdef FC_WITH_CUDA
static int calculated(const char *capability, const fc_sm *sm, fc_geometry geometry) {
    int version = (int)lround(10 * g_ascii_strtod(capability, NULL));
    size_t shared = (size_t)sm->shared_bytes;
    size_t reserved = version >= 80 ? 1024 : 0;
    cudaOccDeviceProp properties = {version / 10,
                                    version % 10,
                                    1024,
                                    (int)sm->warps * 32,
                                    version == 62 ? 32768 : 65536,
                                    65536,
                                    32,
                                    49152,
                                    shared,
                                    1,
                                    shared - reserved,
                                    reserved};
    cudaOccFuncAttributes kernel = {1024,
                                    (int)geometry.registers,
                                    0,
                                    PARTITIONED_GC_OFF,
                                    FUNC_SHMEM_LIMIT_OPTIN,
                                    (size_t)geometry.shared_bytes};
    cudaOccDeviceState state = {CACHE_PREFER_NONE, SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result = {0};
    cr_assert_eq(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &kernel, &state,
                                                         (int)geometry.threads,
                                                         (size_t)geometry.shared_bytes),
                 CUDA_OCC_SUCCESS, "%s", capability);
    return result.activeBlocksPerMultiprocessor;
}

Test(blocks, an_sm_holds_what_the_toolkit_calculates) {
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (const char *const *name = WORDS("3.0", "3.5", "5.0", "5.2", "6.0", "6.1", "6.2", "7.0", "7.5", "8.0",
                                         "8.6", "8.7", "8.9", "9.0", "10.0", "10.3", "11.0", "12.0", "12.1");
         *name; name++) {
        const fc_sm *sm = &device(*name, 1)->scheduler.sm;
        int fitting = 0;
        for (int trial = 0; trial < 4000; trial++) {
            fc_geometry geometry = {
                1, g_rand_int_range(random, 1, trial % 2 ? 1100 : 260),
                g_rand_int_range(random, 0, (int)sm->thread_registers + 1),
                trial % 3 ? g_rand_int_range(random, 0, (int)sm->shared_bytes / (trial % 3 == 1 ? 1 : 10))
                          : 0};
            int expected = calculated(*name, sm, geometry);
            int most = fc_block_size_on(sm, geometry).most;
            if (most != expected)
                cr_assert_fail("%s: %d threads, %d registers, %d bytes: %d blocks, not %d", *name,
                               (int)geometry.threads, (int)geometry.registers, (int)geometry.shared_bytes,
                               most, expected);
            fitting += most > 0;
        }
        cr_assert(fitting > 1000 && fitting < 4000, "%s", *name);
    }
}
#endif

/* The calculator is told an SM's warps and shared memory, so those need a test of their own. */
Test(blocks, the_latest_capabilities_have_their_limits) {
    const struct {
        const char *capability;
        int small, of_512_threads, of_32_kib;
    } cases[] = {{"8.7", 16, 3, 4}, {"10.3", 32, 4, 6}, {"11.0", 24, 3, 6}, {"12.1", 24, 3, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const fc_sm *sm = &device(cases[i].capability, 1)->scheduler.sm;
        cr_assert_eq(fc_block_size_on(sm, (fc_geometry){1, 32}).most, cases[i].small);
        cr_assert_eq(fc_block_size_on(sm, (fc_geometry){1, 512}).most, cases[i].of_512_threads);
        cr_assert_eq(fc_block_size_on(sm, (fc_geometry){1, 32, 0, 32768}).most, cases[i].of_32_kib);
    }
}

Test(blocks, fermi_hands_out_registers_in_units_of_64) {
    /* 21 registers x 32 threads = 672, so 704 a warp; 2 x floor(16,384 / 704) = 46 warps, or 5 blocks of 8.
     */
    cr_assert_eq(fc_block_size_on(&device("2.0", 1)->scheduler.sm, (fc_geometry){1, 256, 21, 0}).most, 5);
    cr_assert_eq(fc_block_size_on(&device("2.0", 1)->scheduler.sm, (fc_geometry){1, 256, 20, 0}).most, 6);
}

/* Five blocks of 1,024 threads, of which the one on SM 0 has ended; then three small ones. */
static const char *gilmans_placement(int threads) {
    const fc_accelerator *gpu = device("6.1", 5);
    fc_sms sms = fc_sms_new(&gpu->scheduler);
    fc_grid_run runs[] = {timed(gpu, (fc_geometry){1, 1024}, 1), timed(gpu, (fc_geometry){4, 1024}, 9),
                          timed(gpu, (fc_geometry){3, threads}, 1)};
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    fc_sms_submit(&sms, &runs[0]);
    fc_sms_submit(&sms, &runs[1]);
    fc_sms_advance(&sms, fc_sms_place(&sms, 0, true), ended);
    fc_sms_submit(&sms, &runs[2]);
    double next_s = fc_sms_place(&sms, 1, true);
    const uint8_t *on = runs[2].on_sm;
    const char *placed = format("%d%d%d%d%d", on[0], on[1], on[2], on[3], on[4]);
    while (isfinite(next_s)) {
        fc_sms_advance(&sms, next_s, ended);
        next_s = fc_sms_place(&sms, 0, true);
    }
    fc_sms_clear(&sms);
    return placed;
}

Test(blocks, placement_follows_gilman) {
    cr_assert_str_eq(gilmans_placement(32), "21000");
    cr_assert_str_eq(gilmans_placement(33), "30000");
}

/* ---- The same rules, block by block, in whole seconds ---- */

enum { KERNELS = 12, SMS = 5, MOST_RESIDENT = SMS * 16 };

typedef struct {
    fc_grid_run run;
    int arrival_s, placed, resident, end_s;
} kernel;

typedef struct {
    kernel *of; /* NULL for none */
    int sm, end_s;
} block;

static int plain_room(const fc_sm *limits, const block *blocks, const kernel *next, int sm) {
    fc_block_size size = next->run.cost.size;
    fc_sm_room left = {(int)limits->warps, (int)limits->blocks, (int)limits->registers,
                       (int)limits->shared_bytes};
    for (const block *each = blocks; each < blocks + MOST_RESIDENT; each++) {
        if (!each->of || each->sm != sm)
            continue;
        fc_block_size taken = each->of->run.cost.size;
        left = (fc_sm_room){left.warps - taken.warps, left.blocks - 1, left.registers - taken.registers,
                            left.shared_bytes - taken.shared_bytes};
        size.most -= each->of == next;
    }
    return MIN(MIN(MIN(size.most, left.blocks), left.warps / size.warps),
               MIN(left.registers / size.registers, left.shared_bytes / size.shared_bytes));
}

static bool place_one(const fc_sm *limits, kernel *kernels, block *blocks, int now_s) {
    kernel *next = NULL;
    for (kernel *each = kernels; each < kernels + KERNELS; each++)
        if (each->arrival_s <= now_s && each->placed < each->run.cost.blocks &&
            (!next || each->run.priority < next->run.priority))
            next = each;
    int best = 0;
    for (int sm = 1; next && sm < SMS; sm++)
        best = plain_room(limits, blocks, next, sm) > plain_room(limits, blocks, next, best) ? sm : best;
    if (!next || plain_room(limits, blocks, next, best) <= 0)
        return false;
    while (blocks->of)
        blocks++;
    next->placed++;
    next->end_s = now_s + (int)next->run.cost.block_s;
    *blocks = (block){next, best, next->end_s};
    return true;
}

static void run_plainly(const fc_sm *limits, kernel *kernels, int until_s) {
    block blocks[MOST_RESIDENT] = {{0}};
    for (int now_s = 0; now_s < until_s; now_s++) {
        for (block *each = blocks; each < blocks + MOST_RESIDENT; each++)
            each->of = each->end_s > now_s ? each->of : NULL;
        while (place_one(limits, kernels, blocks, now_s)) {
        }
    }
}

static int run_by_cohorts(const fc_scheduler *scheduler, kernel *kernels, int *ends_s) {
    fc_sms sms = fc_sms_new(scheduler);
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    double now_s = 0;
    for (int arrived = 0; ended->len < KERNELS;) {
        while (arrived < KERNELS && kernels[arrived].arrival_s <= now_s)
            fc_sms_submit(&sms, &kernels[arrived++].run);
        double step_s = fmin(fc_sms_place(&sms, now_s, true),
                             arrived < KERNELS ? kernels[arrived].arrival_s - now_s : INFINITY);
        bool within = isfinite(step_s);
        for (const fc_sm_room *left = sms.free; left < sms.free + SMS; left++)
            within = within && left->warps >= 0 && left->blocks >= 0 && left->registers >= 0 &&
                     left->shared_bytes >= 0;
        if (!within)
            cr_assert_fail("an SM is over a limit, or a kernel is lost");
        guint before = ended->len;
        fc_sms_advance(&sms, step_s, ended);
        now_s += step_s;
        for (guint i = before; i < ended->len; i++)
            ends_s[(kernel *)ended->pdata[i] - kernels] = (int)now_s;
    }
    cr_assert_eq(sms.warps, 0);
    fc_sms_clear(&sms);
    return (int)now_s;
}

Test(blocks, cohorts_and_folded_waves_equal_single_blocks) {
    const fc_accelerator *gpu = device("3.5", SMS);
    for (guint32 seed = 0; seed < 40; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        kernel kernels[KERNELS];
        for (int i = 0, at_s = 0; i < KERNELS; i++, at_s += g_rand_int_range(random, 0, 30)) {
            fc_geometry geometry = {g_rand_int_range(random, 1, i % 3 ? 30 : 300),
                                    g_rand_int_range(random, 1, 1025), g_rand_int_range(random, 1, 64),
                                    g_rand_int_range(random, 1, 20000)};
            kernels[i] = (kernel){timed(gpu, geometry, g_rand_int_range(random, 1, i % 4 ? 6 : 60)), at_s};
            kernels[i].run.priority = g_rand_int_range(random, -1, 1);
        }
        int ends_s[KERNELS];
        run_plainly(&gpu->scheduler.sm, kernels, run_by_cohorts(&gpu->scheduler, kernels, ends_s));
        for (int i = 0; i < KERNELS; i++)
            cr_assert_eq(ends_s[i], kernels[i].end_s, "seed %u, kernel %d: %d, not %d", seed, i, ends_s[i],
                         kernels[i].end_s);
    }
}

Test(blocks, a_kernel_that_fills_the_device_runs_at_its_stated_rate) {
    const fc_accelerator *gpu = device("8.0", 4);
    /* 2 x 1000^3 flops at 0.75 Tflop/s, in 10 waves of 4 x 8 blocks. */
    fc_grid_run run = {fc_launch_cost_on(
        gpu, &(fc_operation){.call = {&fc_dgemm, 1000, 1000, 1000}, .geometry = {320, 256}}, NULL)};
    fc_sms sms = fc_sms_new(&gpu->scheduler);
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    double time_s = 0;
    for (fc_sms_submit(&sms, &run); ended->len == 0;) {
        double step_s = fc_sms_place(&sms, time_s, true);
        fc_sms_advance(&sms, step_s, ended);
        time_s += step_s;
    }
    fc_sms_clear(&sms);
    assert_close(time_s, 2e9 / 0.75e12, 1e-9);
}
