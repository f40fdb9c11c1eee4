/* What one core draws from memory, with all cores busy and alone. */
#include "base/units.h"
#include "validate/calibrate/fit/draft.h"

#include <math.h>

/* Of one core, in the bytes that kernels count; 0 if it was not measured. */
typedef struct {
    double bandwidth;
    const char *source;
} draw;

/* The fastest of the runs with one thread, or of those with the most. */
static const fc_stream_run *best_run(const fc_evidence *evidence, bool alone) {
    const fc_stream_run *best = NULL;
    FC_EACH (const fc_stream_run, run, evidence->streams)
        if ((run->threads == 1) == alone && (!best || run->threads > best->threads ||
                                             (run->threads == best->threads && run->triad > best->triad)))
            best = run;
    return best;
}

/* STREAM does not say where its threads ran. Returns how many sockets they filled, or 0 if they were too few.
 */
static int64_t sockets_filled(fc_draft *draft, const fc_stream_run *run, const fc_node_type *type,
                              bool socket_is_known) {
    enum { CORES_FOR_A_THREAD = 4 }; /* up to which threads still fill the memory's channels */
    if (run->threads >= type->cores)
        return type->sockets;
    if (run->threads * type->sockets == type->cores &&
        !(socket_is_known && run->triad > type->memory_bandwidth)) {
        fc_note(
            draft->notes,
            "%s: its %d threads are assumed to have run on one socket. If they were spread over the node, "
            "the bandwidth is too high; run STREAM on all %d cores.",
            run->source, (int)run->threads, (int)type->cores);
        return 1;
    }
    bool enough = run->threads * CORES_FOR_A_THREAD >= type->cores;
    fc_note(draft->undetermined,
            "The memory bandwidth with all cores busy: %s used only %d threads for %d cores, %s.",
            run->source, (int)run->threads, (int)type->cores,
            enough ? "which are assumed to have filled the node's memory" : "and is left out");
    return enough ? type->sockets : 0;
}

static bool is_stated(const fc_platform *platform, const fc_config *type, const char *key) {
    const fc_config *figure =
        fc_config_get(fc_config_get(fc_config_get(platform->figures, "nodes"), type->name), key);
    return figure && !figure->derived;
}

static bool fit_socket(fc_draft *draft, const fc_stream_run *run, fc_config *type, draw *busy,
                       GError **error) {
    g_autoptr(fc_platform) platform = fc_draft_platform(draft, error);
    if (!platform)
        return false;
    const fc_node_type *before = fc_draft_type(platform, type);
    int64_t sockets = sockets_filled(draft, run, before, is_stated(platform, type, "memory_bandwidth"));
    if (sockets == 0)
        return true;
    double socket = FC_TRIAD_WITH_WRITE_ALLOCATE * run->triad / (double)sockets;
    fc_draft_quantity(type, "memory_bandwidth", socket, FC_BANDWIDTH, (fc_basis){FC_MEASURED, run->source});
    *busy = (draw){socket * (double)before->sockets / (double)before->cores, run->source};
    return true;
}

/* alone_bandwidth is a factor on core_bandwidth, so both are written. The one that was not measured keeps the
 * bytes a second that the platform gave it. */
static void write_draws(fc_draft *draft, fc_config *type, const fc_platform *platform, draw busy,
                        draw alone) {
    const fc_node_type *before = fc_draft_type(platform, type);
    double core = busy.bandwidth > 0 ? busy.bandwidth : fmin(before->core_bandwidth, alone.bandwidth);
    double lone = alone.bandwidth > 0 ? alone.bandwidth : before->core_bandwidth * before->alone_bandwidth;
    if (busy.bandwidth > 0)
        fc_draft_quantity(type, "core_bandwidth", core, FC_BANDWIDTH, (fc_basis){FC_MEASURED, busy.source});
    else if (core < before->core_bandwidth || !is_stated(platform, type, "core_bandwidth"))
        fc_draft_quantity(type, "core_bandwidth", core, FC_BANDWIDTH, fc_unknown_basis);
    fc_draft_quantity(type, "alone_bandwidth", CLAMP(lone / core, 1, 1e3), FC_NUMBER,
                      alone.bandwidth > 0 ? (fc_basis){FC_MEASURED, alone.source} : fc_unknown_basis);
    if (before->cores > 1 && (busy.bandwidth == 0 || alone.bandwidth == 0))
        fc_note(draft->undetermined, "A core's memory bandwidth %s: %s is kept. Add STREAM with %s.",
                busy.bandwidth > 0 ? "alone" : "with all cores busy",
                fc_quantity(busy.bandwidth > 0 ? fmax(lone, core) : core, FC_BANDWIDTH).text,
                busy.bandwidth > 0 ? "one thread" : "a thread on every core");
}

bool fc_fit_memory(fc_draft *draft, const fc_node_evidence *run, fc_config *type, GError **error) {
    draw busy = run ? (draw){run->bandwidths[FC_BUSY], run->source} : (draw){0};
    draw alone = run ? (draw){run->bandwidths[FC_ALONE], run->source} : (draw){0};
    const fc_stream_run *one = best_run(draft->evidence, true);
    const fc_stream_run *many = best_run(draft->evidence, false);
    if (one)
        alone = (draw){FC_TRIAD_WITH_WRITE_ALLOCATE * one->triad, one->source};
    if (many && !fit_socket(draft, many, type, &busy, error))
        return false;
    if (busy.bandwidth == 0 && alone.bandwidth == 0)
        return true;
    g_autoptr(fc_platform) platform = fc_draft_platform(draft, error);
    if (platform)
        write_draws(draft, type, platform,
                    busy.bandwidth == 0 && fc_draft_type(platform, type)->cores == 1 ? alone : busy, alone);
    return platform != NULL;
}
