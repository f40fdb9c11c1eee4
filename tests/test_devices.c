/* The shipped devices, the machines that are made of them, and the nodes that `flopcast new` writes. */
#include "base/files.h"
#include "tests/support.h"

#include <string.h>

static const char *const todays[] = {"k20x", "p100",      "v100",      "a100",   "a100-80gb",
                                     "h100", "h100-94gb", "h100-pcie", "h200",   "gh200",
                                     "b200", "mi250x",    "mi300a",    "mi300x", NULL};
static const int64_t gib = INT64_C(1) << 30;

static const fc_platform *shipped(const char *name) {
    return platform_of(format("base = \"%s\";", name));
}

static const char *new_text(const char *keys) {
    outcome done = flopcast(format("new %s", keys));
    cr_assert_eq(done.status, 0, "%s: %s", keys, done.err);
    return done.out;
}

static const fc_platform *made_by(const char *keys) {
    const char *first_line = "format = 1;";
    return platform_of(strstr(new_text(keys), first_line) + strlen(first_line));
}

static const fc_node_type *node_by(const char *keys) {
    const fc_platform *platform = made_by(keys);
    return &platform->types[platform->type_count - 1];
}

static const char *manual(void) {
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(FC_SOURCE "/docs/devices.md", &text, NULL, NULL));
    return format("%s", text);
}

Test(devices, each_is_one_accelerator_that_states_what_it_sustains) {
    for (const char *const *name = todays; *name; name++) {
        const fc_platform *platform = shipped(*name);
        const fc_accelerator *device = &platform->types[0].accelerator;
        cr_assert(platform->node_count == 1 && device->count == 1, "%s", *name);
        for (const char *const *key = WORDS("peak", "kernels.dgemm.rate", "kernels.dgemm.half_k",
                                            "sustained_bandwidth", "power.busy");
             *key; key++) {
            const fc_config *figure =
                fc_config_find(platform->figures, format("nodes.host.accelerator.%s", *key));
            cr_assert(figure && !figure->derived && figure->note &&
                          !g_str_has_prefix(figure->note, "follows"),
                      "%s gives no source for %s", *name, *key);
        }
        double dgemm_share = device->kernels[FC_DGEMM_SLOT].rate / device->peak;
        double triad_share = device->sustained_bandwidth / device->memory_bandwidth;
        cr_assert(dgemm_share > 0.4 && dgemm_share < 0.97 && triad_share > 0.55 && triad_share < 0.96, "%s",
                  *name);
    }
}

Test(devices, the_manual_has_their_figures_and_the_keys_of_new) {
    for (const char *const *name = todays; *name; name++) {
        const fc_accelerator *device = &shipped(*name)->types[0].accelerator;
        g_autoptr(GString) plain = g_string_new(manual());
        g_string_replace(plain, "*", "", 0);
        assert_contains(plain->str,
                        format("| `%s` | %g | %g | %g | %d | %g | %g |", *name, device->peak / 1e12,
                               device->vector_peak / 1e12, device->kernels[FC_DGEMM_SLOT].rate / 1e12,
                               (int)(device->memory_bytes / gib), device->memory_bandwidth / 1e9,
                               device->sustained_bandwidth / 1e9));
        const fc_platform *design = made_by(format("device=%s", *name));
        const fc_node_type *node = design->types;
        assert_contains(plain->str, format("| %d | %d x %d | %d | %d x %g |", (int)node->accelerator.count,
                                           (int)node->sockets, (int)(node->cores / node->sockets),
                                           (int)(node->memory_bytes / gib), (int)design->modules[0].rails,
                                           design->modules[0].bandwidth * 8 / 1e9));
    }
    for (const fc_setting *setting = fc_starter_settings; setting->key; setting++)
        assert_contains(manual(), format("`%s`", setting->key));
}

Test(devices, the_fabrics_have_their_shapes) {
    /* A switch gives one pair all of a GPU's links. On a board of four, a pair has a third of them. */
    assert_close(fc_fabric_bandwidth(&node_by("device=h100")->accelerator, 0, 7), 367e9, 1e-12);
    assert_close(fc_fabric_bandwidth(&node_by("device=h100 accelerators=4")->accelerator, 0, 3), 367e9 / 3,
                 1e-12);
    assert_close(fc_fabric_bandwidth(&shipped("tsubame-4.0")->types[0].accelerator, 0, 3), 367e9 / 3, 1e-12);
    /* An MI300X has one link to each peer, however few there are. */
    assert_close(fc_fabric_bandwidth(&node_by("device=mi300x accelerators=2")->accelerator, 0, 1), 48e9,
                 1e-12);
    cr_assert_eq(fc_fabric_bandwidth(&node_by("device=h100-pcie")->accelerator, 0, 1), 0);
    /* Frontier's dies have four links to their twins, and two or one to some others. */
    const fc_accelerator *dies = &shipped("frontier")->types[0].accelerator;
    assert_close(fc_fabric_bandwidth(dies, 6, 7), 150e9, 1e-12);
    assert_close(fc_fabric_bandwidth(dies, 0, 6), 75e9, 1e-12);
    assert_close(fc_fabric_bandwidth(dies, 1, 5), 37.5e9, 1e-12);
    for (int die = 0; die < 8; die++)
        cr_assert_gt(fc_fabric_bandwidth(dies, die, 7 - die), 0);
}

Test(devices, new_gives_a_whole_node_of_the_design) {
    const fc_platform *offer = made_by("nodes=16 accelerators=4 device=h100 rails=4 link=200Gb/s");
    const fc_node_type *node = offer->types;
    cr_assert(offer->node_count == 16 && node->accelerator.count == 4 && offer->modules[0].rails == 4);
    assert_close(offer->modules[0].bandwidth, 25e9, 1e-12);
    cr_assert(node->cores == 112 && node->sockets == 2 && node->memory_bytes == 1024 * gib);
    assert_close(node->memory_bandwidth, 307e9, 1e-12);
    cr_assert(node->power.busy_w == 1500 && node->accelerator.power.busy_w == 700);
    assert_contains(new_text("accelerators=4 device=h100 rails=2"), "# nics = (0, 0, 1, 1);");

    g_auto(GStrv) designs = fc_shipped_names("design");
    cr_assert_eq(g_strv_length(designs), G_N_ELEMENTS(todays) - 1);
    assert_contains(flopcast("list").out, "Designs\n  a100              DGX A100\n");
}

Test(devices, a_new_dragonfly_routes_adaptively) {
    assert_contains(new_text("nodes=64 device=mi250x topology=dragonfly"), "routing = \"adaptive\";");
}

Test(devices, the_comments_of_new_are_true) {
    for (const char *const *keys = WORDS("device=h100 accelerators=4", "device=mi250x", "device=mi300a");
         *keys; keys++) {
        g_autoptr(GRegex) hidden = g_regex_new("^      +# ([a-z_]+ = )", G_REGEX_MULTILINE, 0, NULL);
        g_autofree char *shown = g_regex_replace(hidden, new_text(*keys), -1, 0, "\\1", 0, NULL);
        const fc_platform *platforms[] = {made_by(*keys), platform_of(strstr(shown, "description"))};
        const fc_accelerator *plain = &platforms[0]->types[0].accelerator;
        const fc_accelerator *stated = &platforms[1]->types[0].accelerator;
        cr_assert(plain->nic_count == 0 && stated->nic_count == stated->count, "%s", *keys);
        cr_assert_eq(plain->memory_bytes, stated->memory_bytes);
        assert_close(stated->sustained_bandwidth, plain->sustained_bandwidth, 1e-9);
        assert_close(stated->link_bandwidth, plain->link_bandwidth, 1e-9);
        assert_close(fc_fabric_bandwidth(stated, 0, 1), fc_fabric_bandwidth(plain, 0, 1), 1e-9);
        for (int i = 0; i < plain->count; i++)
            cr_assert_eq(fc_rail_of(platforms[0], (fc_end){0, i}, 0),
                         fc_rail_of(platforms[1], (fc_end){0, i}, 0));
    }
}

Test(devices, the_users_keys_win_over_the_design) {
    const fc_platform *platform = made_by(
        "device=h100 cores=1 node_peak=50Gflop/s memory=64GiB memory_bandwidth=90GB/s power=300W rails=1 "
        "link=100Gb/s accelerator_memory=40GiB accelerator_bandwidth=1675GB/s accelerator_power=500W "
        "host_link=20GB/s fabric=100GB/s");
    const fc_node_type *node = platform->types;
    cr_assert(node->cores == 1 && node->sockets == 1 && node->peak == 50e9 && node->memory_bytes == 64 * gib);
    cr_assert(node->memory_bandwidth == 90e9 && node->power.busy_w == 300);
    cr_assert(platform->modules[0].rails == 1 && platform->modules[0].bandwidth == 12.5e9);
    const fc_accelerator *device = &node->accelerator;
    cr_assert(device->count == 8 && device->memory_bytes == 40 * gib && device->power.busy_w == 500);
    cr_assert(device->link_bandwidth == 20e9 && device->fabric.bandwidth == 100e9);
    assert_close(device->sustained_bandwidth, 3127e9 / 2, 1e-9);
}

Test(devices, the_host_suits_any_number_of_accelerators) {
    for (const char *const *name = todays; *name; name++)
        for (int count = 1; count <= 9; count += 4) {
            const fc_node_type *node = node_by(format("device=%s accelerators=%d", *name, count));
            cr_assert_geq(node->memory_bytes, count * node->accelerator.memory_bytes, "%s", *name);
            cr_assert_geq(node->cores, count, "%s", *name);
        }
    cr_assert_eq(node_by("device=mi250x accelerator_memory=141GiB")->memory_bytes, gib * 8 * 141);
    cr_assert_eq(made_by("device=mi250x accelerators=3")->modules[0].rails, 2);
    /* A module brings its own CPU, and an APU's memory is the node's. */
    const fc_node_type *node = node_by("device=gh200 accelerators=1");
    cr_assert(node->cores == 72 && node->sockets == 1 && node->accelerator.host_memory == FC_COHERENT_MEMORY);
    node = node_by("device=mi300a accelerators=2 cores=512");
    cr_assert(node->memory_bytes == 256 * gib && node->accelerator.host_memory == FC_ONE_POOL);
    cr_assert_eq(node_by("device=mi300a accelerator_memory=64GiB")->memory_bytes, 256 * gib);
    cr_assert_eq(node_by("device=mi300a memory=256GiB")->accelerator.memory_bytes, 64 * gib);
}

Test(devices, a_data_sheet_is_enough_for_another_gpu) {
    const fc_node_type *node = node_by("accelerators=8 accelerator_peak=80Tflop/s accelerator_memory=192GiB "
                                       "accelerator_bandwidth=5TB/s fabric=400GB/s");
    cr_assert_eq(node->memory_bytes, gib * 8 * 192);
    assert_close(node->accelerator.kernels[FC_DGEMM_SLOT].rate, 0.75 * 80e12, 1e-9);
    assert_close(node->accelerator.sustained_bandwidth, 0.9 * 5e12, 1e-9);
    assert_close(fc_fabric_bandwidth(&node->accelerator, 0, 7), 400e9, 1e-9);
}

Test(devices, only_a_named_device_brings_a_design) {
    const fc_node_type *node = node_by("accelerated=50%");
    cr_assert(node->cores == 32 && node->accelerator.count == 1 && node->accelerator.peak == 19.5e12);
    cr_assert_eq(node_by("device=k20")->accelerator.count, 1);
    cr_assert(!strstr(new_text("nodes=4"), "rails") && !strstr(new_text("nodes=4"), "accelerator"));
    cr_assert_eq(made_by("rails=2")->modules[0].rails, 2);
}

Test(devices, new_refuses_a_key_that_cannot_act) {
    assert_refused("new device=h100 accelerators=1 fabric=100GB/s", "fabric: a fabric joins");
    assert_refused("new accelerators=0 accelerator_memory=80GiB", "accelerator_memory: no node has");
    assert_refused("new device=mi300a host_link=50GB/s", "has no such link");
    assert_refused("new device=h100 sockets=200", "more sockets than cores");
    assert_refused("new device=h100 rails=0", "rails");
    assert_refused("new device=dahu", "describes no accelerator");
    assert_refused("new device=../designs/h100", "not a shipped device");
}
