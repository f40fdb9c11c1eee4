#include "job/replay.h"

#include "base/files.h"
#include "platform/changes.h"
#include "trace/export/hosts.h"

#include <string.h>

/* The shipped platform whose name, with spaces or hyphens anywhere, is a word of the GPU's; or NULL. */
static char *shipped_gpu(const char *device_name) {
    g_auto(GStrv) names = fc_shipped_names("platform");
    const char *longest = NULL;
    for (GStrv name = names; *name && device_name; name++) {
        g_autoptr(GString) pattern = g_string_new("\\b");
        for (const char *letter = *name; *letter; letter++)
            if (g_ascii_isalnum(*letter))
                g_string_append_printf(pattern, "%s%c", letter > *name ? "[ -]?" : "", *letter);
        g_string_append(pattern, "(?!\\d)");
        if (strpbrk(*name, "0123456789") && (!longest || strlen(*name) > strlen(longest)) &&
            g_regex_match_simple(pattern->str, device_name, G_REGEX_CASELESS, 0))
            longest = *name;
    }
    return g_strdup(longest);
}

/* Overrides are left out, so that each is a what-if. */
static bool choose_recorder(fc_replay *replay, const fc_loaded *loaded, fc_config *settings,
                            const fc_platform_recipe *given, GError **error) {
    const fc_trace *trace = replay->recording.trace;
    const fc_config *stated = fc_config_get(settings, "recorded_on");
    if (stated && trace->in_flops)
        return fc_refuse(error, stated->where,
                         "recorded_on: this trace holds flops and no times, so the recording machine does "
                         "not matter; remove this key");
    g_autofree char *gpu = stated ? NULL : shipped_gpu(trace->device_name);
    g_autofree char *path = gpu ? fc_shipped_path("platform", gpu) : NULL;
    if (gpu && !fc_config_get(settings, "platform"))
        fc_config_set(settings, "platform", gpu, NULL);
    const fc_config *name = stated  ? stated
                            : given ? &(fc_config){FC_SCALAR, .text = (char *)given->name}
                                    : fc_config_get(settings, "platform");
    if (!name)
        return true;
    replay->host = given && !stated
                       ? fc_platform_from(given->name, given->file, NULL, &loaded->sources, error)
                       : fc_platform_named(name, NULL, &loaded->sources, error);
    if (replay->host && gpu)
        replay->device =
            fc_platform_named(&(fc_config){FC_SCALAR, .text = path}, NULL, &loaded->sources, error);
    const fc_platform *device = gpu ? replay->device : replay->host;
    if (!replay->host || !device)
        return false;
    if (loaded->workload->streaming && !fc_first_accelerated(device))
        return fc_refuse(error, name->where, "%s has no accelerator, but this is a GPU trace", device->name);
    replay->recording =
        (fc_recording){trace, replay->host, device,
                       trace->in_flops ? 1 : fc_type_of(replay->host, 0)->kernels[FC_DGEMM_SLOT].rate};
    replay->note =
        trace->in_flops
            ? json_string("The trace gives work in flops, which are simulated at a core's DGEMM rate.")
        : stated ? json_sprintf("The trace's times are scaled from those of %s, on which it was recorded.",
                                name->text)
        : gpu ? json_sprintf("The trace was recorded on a %s, which is taken to be the shipped %s; to change "
                             "that, give recorded_on=PLATFORM.",
                             trace->device_name, gpu)
              : json_sprintf("The trace is assumed to come from a machine as fast as %s, without overrides; "
                             "to change that, give recorded_on=PLATFORM.",
                             name->text);
    return true;
}

static const fc_loaded *replayer_of(const fc_context *context, const fc_trace *trace, GError **error) {
    for (guint i = 0; i < context->loaded->len; i++) {
        const fc_loaded *loaded = context->loaded->pdata[i];
        if (loaded->workload->input && g_strcmp0(loaded->workload->input->replays, trace->kind) == 0)
            return loaded;
    }
    fc_refuse(error, trace->path, "none of the loaded workloads can replay %s", trace->format->name);
    return NULL;
}

fc_replay *fc_replay_open(fc_context *context, fc_config *settings, const fc_platform_recipe *platform,
                          const fc_loaded **loaded, GError **error) {
    const fc_config *given = fc_config_get(settings, "trace");
    if (!fc_config_expect(given, FC_SCALAR, error))
        return NULL;
    bool as_given = !given->directory || g_path_is_absolute(given->text);
    g_autofree char *path =
        as_given ? g_strdup(given->text) : g_build_filename(given->directory, given->text, NULL);
    g_autoptr(fc_replay) replay = g_new0(fc_replay, 1);
    replay->recording.trace = fc_context_trace(context, path, settings, error);
    *loaded = replay->recording.trace ? replayer_of(context, replay->recording.trace, error) : NULL;
    return *loaded && choose_recorder(replay, *loaded, settings, platform, error) ? g_steal_pointer(&replay)
                                                                                  : NULL;
}

/* The node of each rank. Hosts that are all the platform's keep their numbers, and others are numbered in
 * turn. */
static int *nodes_of(const fc_trace *trace, const fc_platform *platform) {
    if (!trace->hosts)
        return g_memdup2(trace->nodes, sizeof(int) * (size_t)trace->ranks);
    g_autoptr(json_t) numbers = json_object();
    for (int rank = 0; rank < trace->ranks; rank++)
        if (!json_object_get(numbers, trace->hosts->pdata[rank]))
            json_object_set_new(numbers, trace->hosts->pdata[rank],
                                json_integer((json_int_t)json_object_size(numbers)));
    g_autoptr(json_t) known = json_object();
    for (int node = 0; node < platform->node_count; node++) {
        g_autofree char *name = fc_host_name(platform, node);
        if (json_object_get(numbers, name))
            json_object_set_new(known, name, json_integer(node));
    }
    const json_t *chosen = json_object_size(known) == json_object_size(numbers) ? known : numbers;
    int *nodes = g_new(int, (size_t)trace->ranks);
    for (int rank = 0; rank < trace->ranks; rank++)
        nodes[rank] = (int)json_integer_value(json_object_get(chosen, trace->hosts->pdata[rank]));
    return nodes;
}

/* The number of ranks on each node of the recording. */
static GArray *ranks_by_node(const int *nodes, int ranks) {
    GArray *counts = g_array_new(FALSE, TRUE, sizeof(int));
    for (int rank = 0; nodes && rank < ranks; rank++) {
        g_array_set_size(counts, MAX(counts->len, (guint)nodes[rank] + 1));
        g_array_index(counts, int, nodes[rank])++;
    }
    return counts;
}

static void set_count(fc_config *settings, const char *entry, const char *key, int count) {
    g_autofree char *path = g_strjoin(".", entry, key, NULL);
    g_autofree char *text = g_strdup_printf("%d", count);
    fc_config_override(settings, path, text, NULL, NULL);
}

/* An entry for each run of nodes that are filled alike. The last node may hold fewer than its entry says. */
static void write_layout(const int *counts, int nodes, fc_config *settings) {
    for (int first = 0, end = 0, entries = 0; first < nodes; first = end) {
        while (end < nodes &&
               (counts[end] == counts[first] || (end == nodes - 1 && counts[end] < counts[first])))
            end++;
        bool is_only = end - first == nodes;
        g_autofree char *entry = is_only ? g_strdup("layout") : g_strdup_printf("layout.%d", entries++);
        set_count(settings, entry, "cpu_ranks", counts[first]);
        if (!is_only)
            set_count(settings, entry, "nodes", end - first);
    }
}

static bool keep_placement(const int *nodes, int ranks, const fc_platform *platform, fc_config *settings) {
    g_autoptr(GArray) counts = ranks_by_node(nodes, ranks);
    bool fits =
        counts->len > 0 && (int)counts->len <= platform->node_count && !fc_config_get(settings, "layout");
    int most = 0;
    for (guint node = 0; node < counts->len; node++)
        most = MAX(most, g_array_index(counts, int, node));
    for (int type = 0; type < platform->type_count; type++)
        fits = fits && (platform->types[type].count == 0 || platform->types[type].cores >= most);
    if (fits)
        write_layout(&g_array_index(counts, int, 0), (int)counts->len, settings);
    return fits;
}

/* Such a layout fills one node after the other. This moves each rank to the node that it had. */
static void place_as_recorded(const int *nodes, fc_job *job) {
    g_autoptr(GArray) next = ranks_by_node(nodes, job->ranks);
    for (guint node = 0, before = 0; node < next->len; node++) {
        guint count = (guint)g_array_index(next, int, node);
        g_array_index(next, int, node) = (int)before;
        before += count;
    }
    g_autofree fc_place *in_turn = g_memdup2(job->places, sizeof(fc_place) * (size_t)job->ranks);
    for (int rank = 0; rank < job->ranks; rank++)
        job->places[rank] = in_turn[g_array_index(next, int, nodes[rank])++];
}

fc_job *fc_replay_job(const fc_replay *replay, fc_job basis, fc_config *settings, GError **error) {
    const fc_trace *trace = replay->recording.trace;
    g_autofree int *nodes = nodes_of(trace, basis.platform);
    bool kept = keep_placement(nodes, trace->ranks, basis.platform, settings);
    basis.recording = &replay->recording;
    fc_job *job = fc_job_new(&basis, settings, error);
    if (!job)
        return NULL;
    json_array_append(job->notes, replay->note);
    json_array_extend(job->notes, trace->notes);
    if (kept) {
        place_as_recorded(nodes, job);
        fc_note(job->notes,
                "The ranks share nodes as in the recording; to change that, give layout.cpu_ranks=N.");
    }
    return job;
}

void fc_replay_free(fc_replay *replay) {
    if (!replay)
        return;
    fc_platform_free(replay->host);
    fc_platform_free(replay->device);
    json_decref(replay->note);
    g_free(replay);
}
