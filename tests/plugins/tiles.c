/* A plug-in that tunes itself, reads an input file and emits files. It has no rate. Its time is least with
 * tile=24, shape=4x4 and fused=yes, which its stock program lacks.
 *
 * Variables change it: COUNT and SHAPE rename the first two keys, TUNING replaces its `tuning` and drops its
 * `search`, FILE renames its first file, and FAULT names a mistake. */
#include <flopcast/flopcast.h>
#include <flopcast/tuning.h>

#include <math.h>
#include <stdlib.h>

typedef struct {
    int64_t tile;
    fc_grid shape;
    int64_t fused, cells;
} settings;

static fc_setting table[] = {
    {"tile", FC_COUNT, offsetof(settings, tile), "3", 1, 1000, "the side of a tile"},
    {"shape", FC_GRID, offsetof(settings, shape), "2x8", 0, 0, "of a group of tiles"},
    {"fused", FC_CHOICE, offsetof(settings, fused), "no", 0, 0, "whether two loops are one",
     FC_KEYS("no", "yes")},
    {"cells", FC_COUNT, offsetof(settings, cells), "1000", 1, 1e12, "of the whole problem"},
    {0},
};

static bool has(const char *fault) {
    const char *chosen = getenv("FAULT");
    return chosen && strcmp(chosen, fault) == 0;
}

/* ---- Running ---- */

static double count_bytes(double m, double n, double k) {
    return m;
}

static void no_body(const fc_call *call) {
}

static const fc_kernel pass = {.name = "pass", .bytes = count_bytes, .body = no_body};

static fc_demand plan(void *given, fc_room room) {
    return (fc_demand){.ranks = 1, .repetitions = 1, .events = 1};
}

static double memory(const void *given, int rank) {
    return 1e6 * (double)((const settings *)given)->cells;
}

typedef struct {
    fc_rank *rank;
    const settings *chosen;
} state;

static void *prepare(fc_rank *rank, const void *given) {
    state *self = fc_alloc(rank, sizeof *self);
    *self = (state){rank, given};
    return self;
}

static void run(void *prepared) {
    const state *self = prepared;
    const settings *chosen = self->chosen;
    double cost = 2 + fabs(log2((double)chosen->tile / 24)) + fabs(log2((double)chosen->shape.rows / 4)) +
                  fabs(log2((double)chosen->shape.columns / 4)) - (double)chosen->fused;
    fc_compute(self->rank, &(fc_call){&pass, (int64_t)(1e9 * cost)});
}

/* ---- Tuning ---- */

static void twice_and_half(const fc_job_setup *setup, FILE *out) {
    const settings *chosen = setup->settings;
    (void)fprintf(out, "tile=%d\ntile=%d\n", (int)chosen->tile * 2, (int)chosen->tile / 2);
    (void)fputs(has("prints-no-key") ? "tiel=3" : has("prints-no-word") ? "tile 3" : "", out);
}

static void open_fused(const fc_job_setup *setup, FILE *out) {
    const fc_value_list *fused = fc_list_for(setup->tried, "fused");
    (void)fprintf(out, "tile=12 fused=%s\n", fused->values[fused->count - 1]);
}

static void no_fusion(const fc_job_setup *setup, FILE *out) {
    if (((const settings *)setup->settings)->fused)
        (void)fputs("fused=no\n", out);
}

static int64_t whole_hundreds(const void *given, int64_t cells) {
    return cells - cells % 100;
}

static void write_input(const fc_job_setup *setup, FILE *out) {
    const settings *chosen = setup->settings;
    (void)fprintf(out, "tile %d\nfused %s\n", (int)chosen->tile, chosen->fused ? "yes" : "no");
}

/* Its line has no end. */
static void write_hosts(const fc_job_setup *setup, FILE *out) {
    (void)fprintf(out, "node%d", setup->places[0].node);
}

/* ---- Its input file has lines of a key and its values, and comments ---- */

static void read_input(fc_input_file *file) {
    for (int line = 1; fc_input_line(file, line); line++) {
        const char *const *words = fc_input_words(file, line);
        if (!words[0] || words[0][0] == '#')
            continue;
        if (!words[1]) {
            fc_input_refuse(file, line, "expected a value after %s", words[0]);
            return;
        }
        for (int i = 1; words[i]; i++)
            fc_input_set(file, line, words[0], words[i]);
    }
    fc_input_note(file, "The comments of %s have no effect.", fc_input_name(file));
}

static const char *tuning[] = {"tile=any", "shape=any", "fused=no,yes", NULL};
static fc_named_writer neighbours[] = {{"tile", twice_and_half}, {0}};
static fc_named_writer files[] = {{"tiles.in", write_input}, {"hosts", write_hosts}, {0}};
static fc_input input = {"a tiles.in", read_input, FC_KEYS("fused")};
static fc_search search = {.ignores_seed = true,
                           .neighbours = neighbours,
                           .openings = open_fused,
                           .round_size = whole_hundreds,
                           .program = "Tiler",
                           .restrictions = no_fusion,
                           .files = files};

static fc_workload tiles = {.name = "tiles",
                            .summary = "a loop over tiles",
                            .settings = table,
                            .settings_bytes = sizeof(settings),
                            .size_key = "cells",
                            .activities = FC_KEYS("work"),
                            .kernels = (const fc_kernel *const[]){&pass, NULL},
                            .plan = plan,
                            .memory = memory,
                            .prepare = prepare,
                            .run = run,
                            .tuning = tuning,
                            .search = &search,
                            .input = &input};

__attribute__((constructor)) static void change(void) {
    static const char *const unknown[] = {"size", NULL};
    table[0].key = getenv("COUNT") ? getenv("COUNT") : table[0].key;
    table[1].key = getenv("SHAPE") ? getenv("SHAPE") : table[1].key;
    files[0].name = getenv("FILE") ? getenv("FILE") : files[0].name;
    if (getenv("TUNING")) {
        tuning[0] = getenv("TUNING");
        tuning[1] = has("twice") ? tuning[0] : NULL;
        tuning[2] = NULL;
        tiles.search = NULL;
    }
    tuning[0] = has("idle-neighbours") ? "tile=1,2" : tuning[0];
    neighbours[0].write = has("no-writer") ? NULL : twice_and_half;
    search.program = has("no-program") ? NULL : search.program;
    search.setup_keys = has("setup-key") ? unknown : NULL;
    search.stock_keys = has("stock-key") ? unknown : NULL;
    search.accelerator_keys = has("accelerator-key")      ? unknown
                              : has("needs-accelerators") ? input.order
                                                          : NULL;
    search.openings = has("needs-accelerators") ? NULL : open_fused;
    input.order = has("order") ? unknown : input.order;
    input.read = has("no-reader") ? NULL : read_input;
}

FC_PLUGIN(tiles);
