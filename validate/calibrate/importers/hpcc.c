/* The summary sections of HPC Challenge. "Star" figures are of a rank while all run, and "Single" of one
 * alone. hpcc does not say how its ranks were placed, so that is inferred from the spread of its ping-pong
 * latencies. */
#include "base/units.h"
#include "validate/calibrate/importers/hpl_log.h"

#include <math.h>
#include <string.h>

/* The sizes of hpcc's latency and bandwidth tests. */
enum { SHORT_BYTES = 8, LONG_BYTES = 2000000 };

/* Networks take longer than this, and messages within a node mostly less. */
static const double least_network_latency_us = 0.7;

typedef struct {
    const fc_import *file;
    int line;
    GHashTable *values;
    double ranks;
} summary;

typedef struct {
    double least, mean, most;
} range;

static const char *text_of(const summary *run, const char *key) {
    const char *text = g_hash_table_lookup(run->values, key);
    return text ? text : "";
}

/* hpcc prints -1 for a test that did not run. */
static double value_of(const summary *run, const char *key) {
    double value = fc_import_number(text_of(run, key));
    return value > 0 && value < 1e9 ? value : 0;
}

static range range_of(const summary *run, const char *least, const char *mean, const char *most) {
    double any = MAX(value_of(run, least), MAX(value_of(run, mean), value_of(run, most)));
    return (range){value_of(run, least) > 0 ? value_of(run, least) : any,
                   value_of(run, mean) > 0 ? value_of(run, mean) : any,
                   value_of(run, most) > 0 ? value_of(run, most) : any};
}

static double ranks_per_node(const summary *run, range latency, double threads) {
    double nodes = (double)run->file->evidence->nodes;
    double room = floor((double)run->file->evidence->cores / threads);
    bool two_levels = latency.most > 2.5 * latency.least;
    if (nodes == 1 || latency.most < least_network_latency_us)
        return room > 0 && nodes != 1 ? MIN(room, run->ranks) : run->ranks;
    if (!two_levels && latency.least >= least_network_latency_us && (nodes == 0 || run->ranks <= nodes))
        return 1;
    if (room > 0 && (run->ranks > room || !two_levels))
        return MIN(room, run->ranks);
    if (nodes > 0 && run->ranks > nodes && fmod(run->ranks, nodes) == 0)
        return run->ranks / nodes;
    if (!two_levels)
        return run->ranks;
    /* The mean latency tells what share of the pairs is within a node. */
    double share = (latency.most - latency.mean) / (latency.most - latency.least);
    double spanned = round(run->ranks / (1 + CLAMP(share, 0, 1) * (run->ranks - 1)));
    return ceil(run->ranks / MAX(spanned, 1));
}

static fc_link_evidence *add_link(const summary *run, fc_reach reach, double latency_us, double gigabytes) {
    fc_link_evidence *link = fc_link_add(run->file->evidence, run->file->source->name, reach);
    fc_timing_add(link->curves[FC_ONE_WAY], SHORT_BYTES, latency_us * 1e-6);
    fc_timing_add(link->curves[FC_ONE_WAY], LONG_BYTES, LONG_BYTES / (gigabytes * 1e9));
    return link;
}

static void add_links(const summary *run, range latency, double per_node) {
    range speed = range_of(run, "MinPingPongBandwidth_GBytes", "AvgPingPongBandwidth_GBytes",
                           "MaxPingPongBandwidth_GBytes");
    if (latency.mean == 0 || speed.mean == 0)
        return;
    double inside = (per_node - 1) / MAX(run->ranks - 1, 1); /* the share of pairs within a node */
    double ring = value_of(run, "RandomlyOrderedRingBandwidth_GBytes") * 1e9; /* what each rank sends */
    bool apart = inside > 0 && inside < 1 && speed.most > 2 * speed.least;
    if (inside > 0) {
        fc_link_evidence *link = add_link(run, FC_WITHIN, inside < 1 ? latency.least : latency.mean,
                                          apart ? speed.most : speed.mean);
        link->fills_node = inside >= 1 && per_node >= (double)run->file->evidence->cores;
        if (link->fills_node && ring > 0)
            fc_timing_add(link->curves[FC_NODE_STREAM], LONG_BYTES, LONG_BYTES / (ring * per_node));
    }
    if (inside < 1) {
        double latency_us = (latency.mean - inside * latency.least) / (1 - inside);
        double gigabytes = apart ? (speed.mean - inside * speed.most) / (1 - inside) : speed.mean;
        fc_link_evidence *link = add_link(run, FC_BETWEEN, CLAMP(latency_us, latency.least, latency.most),
                                          MAX(gigabytes, speed.least));
        if (ring > 0)
            fc_timing_add(link->curves[FC_NODE_STREAM], LONG_BYTES,
                          LONG_BYTES / (ring * per_node * (1 - inside)));
    }
}

static void add_node(const summary *run, double per_node, double threads) {
    fc_node_evidence *node = fc_node_add(run->file->evidence, run->file->source->name);

    node->ranks = (int64_t)run->ranks;
    node->count = (int64_t)ceil(run->ranks / per_node);
    node->cores = (int64_t)(per_node * threads);
    node->rates[FC_BUSY] = value_of(run, "StarDGEMM_Gflops") * 1e9 / threads;
    node->rates[FC_ALONE] = value_of(run, "SingleDGEMM_Gflops") * 1e9 / threads;
    node->bandwidths[FC_BUSY] =
        value_of(run, "StarSTREAM_Triad") * 1e9 * FC_TRIAD_WITH_WRITE_ALLOCATE / threads;
    node->bandwidths[FC_ALONE] =
        value_of(run, "SingleSTREAM_Triad") * 1e9 * FC_TRIAD_WITH_WRITE_ALLOCATE / threads;
}

/* The summary has only the best Linpack run. The section above it, where it was kept, has them all. */
static bool add_linpack(const summary *run, guint *next_run, guint logged, double per_node, double threads) {
    GPtrArray *runs = run->file->evidence->runs;
    guint first = *next_run;
    while (*next_run < logged && ((const fc_recorded_run *)runs->pdata[*next_run])->line < run->line)
        ++*next_run;
    guint end = *next_run;
    if (first == end && value_of(run, "HPL_Tflops") > 0) {
        fc_hpl_variant variant = {
            text_of(run, "HPL_order"),  text_of(run, "HPL_depth"), text_of(run, "HPL_ctop"),
            text_of(run, "HPL_crfact"), text_of(run, "HPL_nbdiv"), text_of(run, "HPL_cpfact"),
            text_of(run, "HPL_nbmin"),  text_of(run, "HPL_N"),     text_of(run, "HPL_NB"),
            text_of(run, "HPL_nprow"),  text_of(run, "HPL_npcol")};
        if (!fc_hpl_run_add(run->file, run->line, &variant, value_of(run, "HPL_Tflops") * 1e3))
            return false;
        first = runs->len - 1;
        end = runs->len;
    }
    for (guint i = first; i < end; i++) {
        const fc_recorded_run *linpack = runs->pdata[i];
        fc_config_override(linpack->settings, "layout.cpu_ranks", fc_quantity(per_node, FC_COUNT).text,
                           linpack->where, NULL);
        fc_config_override(linpack->settings, "layout.threads", fc_quantity(threads, FC_COUNT).text,
                           linpack->where, NULL);
    }
    return true;
}

static bool read_summary(summary *run, guint *next_run, guint logged) {
    const fc_import *file = run->file;
    run->ranks = floor(value_of(run, "CommWorldProcs"));
    if (run->ranks < 1 || value_of(run, "StarDGEMM_Gflops") == 0)
        return fc_import_refuse(file, run->line,
                                "expected CommWorldProcs and StarDGEMM_Gflops in hpcc's summary");
    if (g_str_equal(text_of(run, "Success"), "0"))
        fc_import_note(file, "hpcc reports that one of its checks failed.");
    range latency =
        range_of(run, "MinPingPongLatency_usec", "AvgPingPongLatency_usec", "MaxPingPongLatency_usec");
    double threads = MAX(1, floor(value_of(run, "omp_get_num_threads")));
    double per_node = ranks_per_node(run, latency, threads);
    if (file->evidence->cores > 0 && per_node > 2 * (double)file->evidence->cores)
        return fc_import_refuse(file, run->line,
                                "this run's %.0f ranks do not fit the machine's nodes of %d cores",
                                run->ranks, (int)file->evidence->cores);
    fc_import_note(file, "the %.0f ranks are assumed to have run %.0f to a node.", run->ranks, per_node);
    add_links(run, latency, per_node);
    add_node(run, per_node, threads);
    fc_import_found(file, "hpcc summary", true);
    return add_linpack(run, next_run, logged, per_node, threads);
}

/* hpcc prints six digits and a newline. Three digits and a point are still near the whole figure. */
static bool ends_cut(const fc_import *file, int line, const char *figure) {
    return line == file->line_count - 1 &&
           !(strchr(figure, '.') && strlen(figure + strspn(figure, "0.")) > 3);
}

bool fc_import_hpcc(const fc_import *file) {
    guint logged = file->evidence->runs->len;
    guint next_run = logged - (guint)file->source->runs;
    for (int line = 0;;) {
        g_auto(GStrv) opening =
            fc_import_find(file, "^\\s*(VersionMajor|Success|CommWorldProcs)\\s*=", &line, file->line_count);
        if (!opening) {
            g_auto(GStrv) banner =
                fc_import_find(file, "HPC Challenge Benchmark", &(int){0}, file->line_count);
            return !banner || file->source->calibrates || file->source->runs > 0 ||
                   fc_import_refuse(file, file->line_count - 1 - !*file->lines[file->line_count - 1],
                                    "hpcc's output ends before its summary section");
        }
        g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        summary run = {file, line, values};
        for (; line < file->line_count && !g_str_has_prefix(file->lines[line], "End of Summary"); line++) {
            g_auto(GStrv) sides = g_strsplit(file->lines[line], "=", 2);
            if (g_strv_length(sides) < 2)
                continue;
            if (g_str_equal(g_strstrip(sides[0]), opening[1]) && line > run.line)
                break;
            g_strstrip(sides[1]);
            bool measured = g_regex_match_simple(
                "^(CommWorldProcs|HPL_Tflops|S\\w+(DGEMM_Gflops|Triad)|\\w+(PingPong|Ring)\\w+)$", sides[0],
                0, 0);
            if (measured && ends_cut(file, line, sides[1])) {
                fc_import_note_cut(file, line);
                continue;
            }
            if (measured && isnan(fc_import_number(sides[1])) && !strstr(sides[1], "nan"))
                return fc_import_refuse(file, line,
                                        "expected a number for %.60s, with a point for decimals, not '%.60s'",
                                        sides[0], sides[1]);
            g_hash_table_insert(values, g_strdup(sides[0]), g_strdup(g_strstrip(sides[1])));
        }
        if (!read_summary(&run, &next_run, logged))
            return false;
    }
}
