/* The ways out of an accelerator: the fabric to the others of its node, and its NIC to other nodes. */
#include "platform/readers.h"

#include <math.h>

static const fc_setting fabric_settings[] = {
    {"topology", FC_CHOICE, offsetof(fc_fabric, topology), "switched", 0, 0,
     "how the accelerators of a node are joined", (const char *const[]){"switched", "mesh", "none", NULL}},
    {"bandwidth", FC_BANDWIDTH, offsetof(fc_fabric, bandwidth), FC_OPTIONAL, FC_SLOWEST, FC_FASTEST,
     "what one accelerator sends to all the others together", NULL},
    {"reduces", FC_NUMBER, offsetof(fc_fabric, reduces), FC_OPTIONAL, 0, 1,
     "the share of the bandwidth at which the switch itself sums and multicasts", NULL},
    {"pairs", FC_OTHER, 0, FC_OPTIONAL, 0, 0, "the links of a mesh", NULL},
    {0},
};

typedef struct {
    int64_t from, to;
    double bandwidth;
} pair;

static const fc_setting pair_settings[] = {
    {"from", FC_COUNT, offsetof(pair, from), FC_REQUIRED, 0, FC_MAX_ACCELERATORS - 1,
     "an accelerator's number, from 0", NULL},
    {"to", FC_COUNT, offsetof(pair, to), FC_REQUIRED, 0, FC_MAX_ACCELERATORS - 1,
     "the other accelerator's number", NULL},
    {"bandwidth", FC_BANDWIDTH, offsetof(pair, bandwidth), FC_REQUIRED, FC_SLOWEST, FC_FASTEST,
     "their link's bandwidth, in each direction", NULL},
    {0},
};

static bool refuse_keys(const fc_config *group, const char *const *keys, const char *reason, GError **error) {
    for (; *keys; keys++)
        if (fc_config_get(group, *keys))
            return fc_refuse(error, fc_config_get(group, *keys)->where, "%s: %s", *keys, reason);
    return true;
}

static bool read_hloggp(fc_config *group, const fc_setting *own, fc_port *port, fc_wire *wire,
                        GError **error) {
    return fc_settings_known(
               group, (const fc_setting *const[]){own, fc_port_settings, fc_wire_settings, NULL}, error) &&
           refuse_keys(group, (const char *const[]){"G_loaded", NULL},
                       "no core copies an accelerator's messages, so the cores' load does not slow them",
                       error) &&
           fc_port_read(group, port, error) && fc_wire_read(group, wire, error);
}

/* A device describes its whole design, of which a node may have only the first accelerators. `widest` gets
 * the most that one has in all. */
static bool read_pairs(const fc_config *list, fc_fabric *fabric, int64_t count, double *widest,
                       GError **error) {
    uint64_t joined[FC_MAX_ACCELERATORS] = {0};
    double sums[FC_MAX_ACCELERATORS] = {0};
    if (!fc_config_expect(list, FC_LIST, error))
        return false;
    FC_EACH_CHILD (entry, list) {
        pair read = {0};
        if (!fc_settings_bind(entry, pair_settings, &read, error))
            return false;
        uint64_t bit = UINT64_C(1) << (uint64_t)MAX(read.from, read.to);
        if (read.from == read.to || joined[MIN(read.from, read.to)] & bit)
            return fc_refuse(error, entry->where,
                             read.from == read.to
                                 ? "an accelerator cannot be paired with itself"
                                 : "this pair is given twice; one entry covers both directions");
        joined[MIN(read.from, read.to)] |= bit;
        sums[read.from] += read.bandwidth;
        sums[read.to] += read.bandwidth;
        *widest = MAX(*widest, MAX(sums[read.from], sums[read.to]));
        const fc_config *last = fc_config_get(entry, read.from > read.to ? "from" : "to");
        if (MAX(read.from, read.to) < count)
            fabric->pairs[read.from * count + read.to] = fabric->pairs[read.to * count + read.from] =
                read.bandwidth;
        else if (fc_config_was_typed(last))
            return fc_refuse(error, last->where, "a node has only %d accelerators, numbered from 0",
                             (int)count);
    }
    return true;
}

/* Breadth first. Among the routes with the fewest hops it takes the widest. */
static void route_to(fc_fabric *fabric, int count, int target) {
    int order[FC_MAX_ACCELERATORS] = {target};
    int hops[FC_MAX_ACCELERATORS] = {0};
    double width[FC_MAX_ACCELERATORS] = {0};
    width[target] = INFINITY;
    for (int from = 0; from < count; from++)
        fabric->next[from * count + target] = -1;
    for (int done = 0, found = 1; done < found; done++) {
        int via = order[done];
        for (int turn = 1; turn < count; turn++) {
            int from = (target + turn) % count;
            double through = MIN(fabric->pairs[from * count + via], width[via]);
            if (through > 0 && width[from] == 0)
                hops[order[found++] = from] = hops[via] + 1;
            if (hops[from] == hops[via] + 1 && through > width[from]) {
                width[from] = through;
                fabric->next[from * count + target] = via;
            }
        }
    }
}

static bool read_mesh(fc_config *group, fc_fabric *fabric, int count, GError **error) {
    const fc_config *pairs = fc_config_get(group, "pairs");
    double widest = 0;
    fabric->pairs = g_new0(double, (size_t)count *(size_t)count);
    fabric->next = g_new(int, (size_t)count *(size_t)count);
    if (pairs && !read_pairs(pairs, fabric, count, &widest, error))
        return false;
    if (widest > 0)
        fc_derive(group, "bandwidth", FC_BANDWIDTH, &fabric->bandwidth, MIN(widest, FC_FASTEST),
                  "the sum of an accelerator's links");
    for (int at = 0; !pairs && at < count * count; at++)
        fabric->pairs[at] = at / count == at % count ? 0 : fabric->bandwidth / (count - 1);
    for (int target = 0; target < count; target++)
        route_to(fabric, count, target);
    return true;
}

static bool read_fabric(fc_config *group, fc_fabric *fabric, int count, GError **error) {
    fabric->topology = FC_NO_FABRIC;
    if (!group)
        return true;
    if (!fc_config_expect(group, FC_GROUP, error))
        return false;
    const fc_config *pairs = fc_config_get(group, "pairs");
    if (pairs)
        fc_config_assume(group, "topology", "mesh", "it has pairs");
    fc_config_assume(group, "L", "2.5 us", "default");
    fc_config_assume(group, "rendezvous", "4 KiB", "default");
    if (!read_hloggp(group, fabric_settings, &fabric->port, &fabric->wire, error) ||
        !refuse_keys(group, (const char *const[]){"node_gap", NULL}, "this key is for messages between nodes",
                     error) ||
        !fc_settings_read(group, fabric_settings, fabric, error) ||
        (fabric->topology == FC_MESH && !read_mesh(group, fabric, count, error)))
        return false;
    if (pairs && fabric->topology == FC_SWITCHED_FABRIC && !pairs->inherited)
        return fc_refuse(error, pairs->where, "pairs: this key needs topology = \"mesh\"");
    return fabric->bandwidth > 0 || fabric->topology == FC_NO_FABRIC ||
           fc_refuse(error, group->where,
                     "'bandwidth' is missing; add what one accelerator sends to the others, as bandwidth = "
                     "\"300 GB/s\"");
}

static bool read_messages(fc_config *group, fc_accelerator *accelerator, GError **error) {
    bool direct = accelerator->fabric.bandwidth > 0 || accelerator->host_memory == FC_ONE_POOL;
    const fc_setting own[] = {
        {"path", FC_CHOICE, offsetof(fc_device_messages, path), direct ? "direct" : "staged", 0, 0,
         "whether the NIC reads the accelerator's memory, or the data crosses the host link first",
         (const char *const[]){"direct", "staged", NULL}},
        {0}};
    fc_device_messages *messages = &accelerator->messages;
    messages->wire.rendezvous_bytes = -1;
    return group && read_hloggp(group, own, &messages->port, &messages->wire, error) &&
           fc_settings_read(group, own, messages, error);
}

static bool read_nics(const fc_config *list, fc_accelerator *accelerator, GError **error) {
    const fc_setting rail = {.key = "nics", .type = FC_COUNT, .most = FC_MAX_RAILS - 1};
    if (!list)
        return true;
    if (!fc_config_expect(list, FC_LIST, error))
        return false;
    if (fc_config_count(list) < accelerator->count || fc_config_count(list) > FC_MAX_ACCELERATORS)
        return fc_refuse(error, list->where,
                         "nics: expected a rail for each of the %d accelerators, but the list has %d",
                         (int)accelerator->count, fc_config_count(list));
    FC_EACH_CHILD (entry, list)
        if (!fc_setting_parse(entry, &rail, &accelerator->nics[accelerator->nic_count++], error))
            return false;
    return true;
}

bool fc_accelerator_paths_read(fc_config *group, fc_accelerator *accelerator, GError **error) {
    return read_fabric(fc_config_get(group, "fabric"), &accelerator->fabric, (int)accelerator->count,
                       error) &&
           read_messages(fc_config_group(group, "messages", error), accelerator, error) &&
           read_nics(fc_config_get(group, "nics"), accelerator, error);
}

double fc_fabric_bandwidth(const fc_accelerator *accelerator, int from, int to) {
    const fc_fabric *fabric = &accelerator->fabric;
    double bandwidth = fabric->topology == FC_NO_FABRIC ? 0 : fabric->bandwidth;
    for (int count = (int)accelerator->count; fabric->topology == FC_MESH && from != to;) {
        int next = fabric->next[from * count + to];
        if (next < 0)
            return 0;
        bandwidth = MIN(bandwidth, fabric->pairs[from * count + next]);
        from = next;
    }
    return bandwidth;
}

int fc_rail_of(const fc_platform *platform, fc_end end, int choice) {
    const fc_accelerator *accelerator = &fc_type_of(platform, end.node)->accelerator;
    int rails = (int)fc_network_of(platform, end.node)->rails;
    if (end.accelerator < 0)
        return choice % rails;
    int gpu = end.accelerator / (int)accelerator->instance.count;
    int gpus = (int)(accelerator->count / accelerator->instance.count);
    int first = gpu * rails / gpus;
    return accelerator->nic_count > 0 ? (int)accelerator->nics[gpu]
                                      : first + choice % MAX((gpu + 1) * rails / gpus - first, 1);
}
