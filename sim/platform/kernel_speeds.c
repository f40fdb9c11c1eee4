/* Reading the kernels' speeds, of a core or of an accelerator. */
#include "base/units.h"
#include "platform/readers.h"

#define SPEED(field) offsetof(fc_kernel_speed, field)
static const fc_setting arithmetic_settings[] = {
    {"rate", FC_FLOP_RATE, SPEED(rate), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST, "the rate of a very large call",
     NULL},
    {"half_m", FC_NUMBER, SPEED(half_m), FC_OPTIONAL, 0, 1e6,
     "the m at which a call reaches half of the rate", NULL},
    {"half_n", FC_NUMBER, SPEED(half_n), FC_OPTIONAL, 0, 1e6,
     "the n at which a call reaches half of the rate", NULL},
    {"half_k", FC_NUMBER, SPEED(half_k), FC_OPTIONAL, 0, 1e6,
     "the k at which a call reaches half of the rate", NULL},
    {"by_k", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "how the speed differs at some values of k", NULL},
    {0},
};
static const fc_setting at_k_settings[] = {
    {"k", FC_NUMBER, offsetof(fc_at_k, k), FC_REQUIRED, 1, 1e9, "the k at which these figures hold", NULL},
    {"speed", FC_NUMBER, offsetof(fc_at_k, speed), FC_OPTIONAL, 1e-3, 1e3, "the factor on the rate at this k",
     NULL},
    {"half_m", FC_NUMBER, offsetof(fc_at_k, half_m), FC_OPTIONAL, 0, 1e6, "half_m at this k", NULL},
    {"half_n", FC_NUMBER, offsetof(fc_at_k, half_n), FC_OPTIONAL, 0, 1e6, "half_n at this k", NULL},
    {0},
};
static const fc_setting movement_settings[] = {
    {"bandwidth", FC_BANDWIDTH, SPEED(bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "the speed at which the kernel moves data", NULL},
    {"overhead", FC_SECONDS, SPEED(overhead_s), FC_OPTIONAL, 0, FC_LONGEST_S, "a fixed time for each call",
     NULL},
    {"variation", FC_NUMBER, SPEED(variation), FC_OPTIONAL, 0, 1,
     "how much the time varies between calls, as standard deviation / mean", NULL},
    {"cache", FC_BYTES, SPEED(cache_bytes), FC_OPTIONAL, 0, 0x1p50,
     "the most bytes that a call can move and still run from cache", NULL},
    {"cache_gain", FC_NUMBER, SPEED(cache_gain), FC_OPTIONAL, 1, 1e3,
     "how many times faster a call is when it runs from cache", NULL},
    {0},
};

void fc_derive(fc_config *group, const char *key, fc_type type, double *field, double value,
               const char *note) {
    if (*field > 0)
        return;
    *field = value;
    fc_config_assume(group, key, fc_quantity(value, type).text, note);
}

/* Each speed's room for a table by k follows them all. */
fc_kernel_speed *fc_speeds_new(const fc_kernel_table *table) {
    return g_malloc0_n((size_t)table->count, sizeof(fc_kernel_speed) + sizeof(fc_by_k));
}

static fc_by_k *room_of(fc_kernel_speed *speeds, const fc_kernel_table *table, int slot) {
    return (fc_by_k *)(speeds + table->count) + slot;
}

bool fc_needs_shape(const fc_config *dgemm) {
    for (const char *const *key = (const char *const[]){"half_m", "half_n", "half_k", "by_k", NULL}; *key;
         key++)
        if (fc_config_get(dgemm, *key))
            return false;
    return !fc_is_evidence(fc_config_get(dgemm, "rate"));
}

static bool read_by_k(fc_config *list, fc_kernel_speed *speed, fc_by_k *room, GError **error) {
    if (!list || !fc_config_expect(list, FC_LIST, error))
        return !list;
    if (fc_config_count(list) > FC_MAX_DEPTHS)
        return fc_refuse(error, list->where, "by_k: more than the limit of %d entries", FC_MAX_DEPTHS);
    FC_EACH_CHILD (group, list) {
        fc_at_k *entry = &room->entries[room->count++];
        *entry = (fc_at_k){0, 1, speed->half_m, speed->half_n};
        if (!fc_settings_bind(group, at_k_settings, entry, error))
            return false;
        if (room->count > 1 && entry->k <= entry[-1].k)
            return fc_refuse(error, group->where, "by_k: each k must be greater than the one before");
        speed->by_k = room;
    }
    return true;
}

static bool read_speed(fc_config *group, const fc_kernel *kernel, fc_kernel_speed *speed, fc_by_k *room,
                       GError **error) {
    const fc_setting *tables[] = {movement_settings, kernel->flops ? arithmetic_settings : NULL, NULL};
    return fc_settings_known(group, tables, error) &&
           fc_settings_read(group, movement_settings, speed, error) &&
           fc_settings_read(group, arithmetic_settings, speed, error) &&
           read_by_k(fc_config_get(group, "by_k"), speed, room, error);
}

static bool read_slot(fc_config *group, const fc_kernel_table *table, int slot, fc_kernel_speed *speeds,
                      GError **error) {
    return read_speed(group, table->kernels[slot], &speeds[slot], room_of(speeds, table, slot), error);
}

/* A platform must open without the plug-ins that it has figures for, so these may have any names. */
static bool read_own(const fc_config *group, const fc_kernel_table *table, fc_kernel_speed *speeds,
                     GError **error) {
    if (group && !fc_config_expect(group, FC_GROUP, error))
        return false;
    FC_EACH_CHILD (entry, group) {
        const fc_kernel *kernel = fc_kernel_named(table, entry->name);
        if (kernel && fc_kernel_is_shipped(table, kernel))
            return fc_refuse(error, entry->where,
                             "'%s' is one of flopcast's kernels, and belongs under 'kernels'", entry->name);
        if (kernel ? !read_slot(entry, table, fc_kernel_slot(table, kernel), speeds, error)
                   : !read_speed(entry, table->kernels[FC_DGEMM_SLOT], &(fc_kernel_speed){0}, &(fc_by_k){0},
                                 error))
            return false;
    }
    return true;
}

/* A measurement outranks a data sheet. */
static void raise_peak(fc_config *owner, double dgemm_rate, double dgemm_share, double *peak) {
    g_autofree char *note = g_strdup_printf("DGEMM's rate / %g, because that rate is above the stated %s",
                                            dgemm_share, fc_quantity(*peak, FC_FLOP_RATE).text);
    fc_config_free(fc_config_take(owner, "peak"));
    *peak = 0;
    fc_derive(owner, "peak", FC_FLOP_RATE, peak, dgemm_rate / dgemm_share, note);
}

/* Among the stated rates of double precision. A fitted one may be far above what any call reaches. */
static int fastest_slot(const fc_config *kernels, const fc_kernel_table *table,
                        const fc_kernel_speed *speeds) {
    int fastest = FC_DGEMM_SLOT;
    for (int slot = 0; slot < table->count; slot++) {
        const fc_config *rate = fc_config_get(fc_config_get(kernels, table->kernels[slot]->name), "rate");
        if (rate && !fc_is_evidence(rate) && !table->kernels[slot]->single &&
            speeds[slot].rate > speeds[fastest].rate)
            fastest = slot;
    }
    return fastest;
}

bool fc_kernels_read(fc_config *owner, const fc_kernel_table *table, fc_kernel_speed *speeds, double *peak,
                     double dgemm_share, GError **error) {
    g_autofree fc_setting *names = g_new0(fc_setting, (size_t)table->shipped + 1);
    for (int slot = 0; slot < table->shipped; slot++)
        names[slot].key = table->kernels[slot]->name;
    fc_config *group = fc_config_group(owner, "kernels", error);
    if (!group || !fc_settings_known(group, (const fc_setting *const[]){names, NULL}, error) ||
        !read_own(fc_config_get(owner, "own_kernels"), table, speeds, error))
        return false;
    for (int slot = 0; slot < table->count; slot++) {
        fc_config *entry = fc_config_get(group, table->kernels[slot]->name);
        if (entry && !read_slot(entry, table, slot, speeds, error))
            return false;
    }
    fc_config *dgemm = fc_config_group(group, "dgemm", error);
    if (*peak == 0 && speeds[FC_DGEMM_SLOT].rate == 0)
        return fc_refuse(error, owner->where, "%s: no speed is given; expected 'peak' or kernels.dgemm.rate",
                         owner->name);
    g_autofree char *share = g_strdup_printf("%.0f %% of peak", 100 * dgemm_share);
    fc_derive(dgemm, "rate", FC_FLOP_RATE, &speeds[FC_DGEMM_SLOT].rate, *peak * dgemm_share, share);
    int fastest = fastest_slot(group, table, speeds);
    g_autofree char *taken = g_strdup_printf(
        "%s is taken as %s", fastest == FC_DGEMM_SLOT ? "DGEMM" : "the fastest kernel", share);
    fc_derive(owner, "peak", FC_FLOP_RATE, peak, speeds[fastest].rate / dgemm_share, taken);
    if (speeds[FC_DGEMM_SLOT].rate > *peak && fc_is_evidence(fc_config_get(dgemm, "rate")))
        raise_peak(owner, speeds[FC_DGEMM_SLOT].rate, dgemm_share, peak);
    return true;
}
