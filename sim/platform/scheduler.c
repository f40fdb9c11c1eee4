/* Reading how an accelerator takes work. Its compute capability gives the defaults. */
#include "base/units.h"
#include "platform/readers.h"

#include <math.h>

#define AT(field) offsetof(fc_scheduler, field)
const fc_setting fc_scheduler_settings[] = {
    {"capability", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "CUDA's compute capability", NULL},
    {"sms", FC_COUNT, AT(sms), FC_OPTIONAL, 1, FC_MAX_SMS, "the number of streaming multiprocessors (SMs)",
     NULL},
    {"sm", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the resources of one SM", NULL},
    {"kernels_at_once", FC_COUNT, AT(kernels_at_once), FC_OPTIONAL, 1, 1024,
     "the most kernels that can run concurrently", NULL},
    {"queues", FC_COUNT, AT(queues), FC_OPTIONAL, 1, 128, "the hardware queues that a process uses", NULL},
    {"copy_engines", FC_COUNT, AT(copy_engines), FC_OPTIONAL, 0, 16, "copy engines", NULL},
    {"launch", FC_SECONDS, AT(launch_s), FC_OPTIONAL, 0, FC_LONGEST_S, "the host's time in one driver call",
     NULL},
    {"lock", FC_SECONDS, AT(lock_s), FC_OPTIONAL, 0, FC_LONGEST_S,
     "the extra time of a call if another thread last held the driver's lock", NULL},
    {"dispatch", FC_SECONDS, AT(dispatch_s), FC_OPTIONAL, 0, FC_LONGEST_S,
     "the delay from an operation being ready to its start", NULL},
    {"context_switch", FC_SECONDS, AT(switch_s), FC_OPTIONAL, 0, FC_LONGEST_S, "the time of a context switch",
     NULL},
    {"time_slice", FC_SECONDS, AT(slice_s), FC_OPTIONAL, 1e-6, FC_LONGEST_S, "a context's turn", NULL},
    {0},
};

const fc_setting fc_sm_settings[] = {
    {"warps", FC_COUNT, AT(sm.warps), FC_OPTIONAL, 1, 1024, "resident warps", NULL},
    {"blocks", FC_COUNT, AT(sm.blocks), FC_OPTIONAL, 1, FC_MAX_SM_BLOCKS, "resident blocks", NULL},
    {"registers", FC_COUNT, AT(sm.registers), FC_OPTIONAL, 1, 0x1p24, "registers", NULL},
    {"shared", FC_BYTES, AT(sm.shared_bytes), FC_OPTIONAL, 1, 0x1p28, "shared memory", NULL},
    {0},
};

/* Figures of the CUDA C++ Programming Guide and of cuda_occupancy.h. */
typedef struct {
    const char *name;
    int version, kernels_at_once, warps, blocks, registers_k, shared_kib;
} capability;

static const capability capabilities[] = {
    {"1.3", 13, 1, 32, 8, 16, 16},       {"2.0", 20, 16, 48, 8, 32, 48},
    {"3.0", 30, 16, 64, 16, 64, 48},     {"3.5", 35, 32, 64, 16, 64, 48},
    {"5.0", 50, 32, 64, 32, 64, 64},     {"5.2", 52, 32, 64, 32, 64, 96},
    {"6.0", 60, 128, 64, 32, 64, 64},    {"6.1", 61, 32, 64, 32, 64, 96},
    {"6.2", 62, 16, 64, 32, 64, 64},     {"7.0", 70, 128, 64, 32, 64, 96},
    {"7.5", 75, 128, 32, 16, 64, 64},    {"8.0", 80, 128, 64, 32, 64, 164},
    {"8.6", 86, 128, 48, 16, 64, 100},   {"8.7", 87, 128, 48, 16, 64, 164},
    {"8.9", 89, 128, 48, 24, 64, 100},   {"9.0", 90, 128, 64, 32, 64, 228},
    {"10.0", 100, 128, 64, 32, 64, 228}, {"10.3", 103, 128, 64, 32, 64, 228},
    {"11.0", 110, 128, 48, 24, 64, 228}, {"12.0", 120, 128, 48, 24, 64, 100},
    {"12.1", 121, 128, 48, 24, 64, 100},
};

static const capability *capability_named(const fc_config *given, GError **error) {
    double number = 0;
    if (!fc_setting_parse(given, &(fc_setting){"capability", FC_NUMBER, .most = 100}, &number, error))
        return NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
        if (fabs(10 * number - capabilities[i].version) < 1e-6)
            return &capabilities[i];
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", capabilities[i].name);
    }
    fc_refuse(
        error, given->where,
        "capability: %.20s is unknown; use the nearest of %s, and give the SM's resources as sm = { ... }",
        given->text, names->str);
    return NULL;
}

static void set_rules(fc_scheduler *scheduler, const capability *known) {
    int version = known->version;
    scheduler->late_signals = version == 20;
    scheduler->preempts = version >= 60;
    scheduler->sm = (fc_sm){.warps = known->warps,
                            .blocks = known->blocks,
                            .registers = known->registers_k * INT64_C(1024),
                            .shared_bytes = known->shared_kib * INT64_C(1024),
                            .block_threads = version < 20 ? 512 : 1024,
                            .thread_registers = version < 20   ? 124
                                                : version < 35 ? 63
                                                               : 255,
                            .block_registers = version == 62 ? 32768 : INT32_MAX,
                            .block_shared_bytes = version < 70 ? 49152 : INT32_MAX,
                            .register_unit = version == 20 ? 64 : 256,
                            .shared_unit = version < 20                     ? 512
                                           : version == 20 || version >= 80 ? 128
                                                                            : 256,
                            .reserved_bytes = version >= 80 ? 1024 : 0,
                            .partitions = version < 30 || version == 60 ? 2 : 4,
                            .checked_partitions = version < 30 ? 2 : 4};
}

static void assume_costs(fc_config *group, const capability *known) {
    const char *note = "from the compute capability";
    fc_config_assume(group, "kernels_at_once", fc_quantity(known->kernels_at_once, FC_COUNT).text, note);
    fc_config_assume(
        group, "queues", known->version < 35 ? "1" : "8",
        known->version < 35 ? note : "the default of CUDA_DEVICE_MAX_CONNECTIONS, which may be up to 32");
    fc_config_assume(group, "copy_engines", "2", "default");
    fc_config_assume(group, "launch", "5 us", "default");
    fc_config_assume(group, "lock", "2 us", "default");
    fc_config_assume(group, "dispatch", "2 us", "default");
    fc_config_assume(group, "context_switch", known->version < 60 ? "25 us" : "145 us",
                     known->version < 60 ? "NVIDIA's bound for Fermi"
                                         : "measured by Gilman et al. on an RTX 3090");
    fc_config_assume(group, "time_slice", "2 ms", "measured by Gilman et al. on an RTX 3090");
}

bool fc_scheduler_read(fc_config *group, fc_scheduler *scheduler, GError **error) {
    const fc_config *given = fc_config_get(group, "capability");
    const fc_config *sms = fc_config_get(group, "sms");
    fc_config *sm = fc_config_get(group, "sm");
    *scheduler = (fc_scheduler){
        .sms = 1,
        .kernels_at_once = 1,
        .queues = 1,
        .copy_engines = 2,
        .slice_s = 2e-3,
        .sm = {FC_WARP, 1, INT32_MAX, INT32_MAX, 1024, INT32_MAX, INT32_MAX, INT32_MAX, 1, 1, 0, 1, 1}};
    if (given && !sms)
        return fc_refuse(error, given->where,
                         "'capability' needs 'sms', the number of streaming multiprocessors");
    if (!given && (sms || sm))
        return fc_refuse(error, (sms ? sms : sm)->where,
                         "'sms' and 'sm' need a compute capability, as in capability = \"8.0\";");
    const capability *known = given ? capability_named(given, error) : NULL;
    if (known) {
        set_rules(scheduler, known);
        assume_costs(group, known);
    }
    return (known || !given) && fc_settings_read(group, fc_scheduler_settings, scheduler, error) &&
           (!sm || fc_settings_bind(sm, fc_sm_settings, scheduler, error));
}
