/* The figures. Dahu's were measured, and simulated with SMPI, by Tom Cornebize for his thesis
 * (github.com/Ezibenroc/thesis, MIT licence). The others are Rmax from the TOP500 lists. */
#include "validate/compare/published.h"

typedef struct {
    const char *settings;
    double gflops, deviation, smpi_gflops;
    bool fitted;
} measurement;

static const measurement settings[] = {
    {"nb=128 bcast=0 depth=0 swap=0", 23580, 74, 23590},
    {"nb=128 bcast=0 depth=0 swap=1", 24034, 60, 25140},
    {"nb=128 bcast=0 depth=0 swap=2", 24042, 64, 25140},
    {"nb=128 bcast=2 depth=0 swap=0", 23270, 120, 23060},
    {"nb=128 bcast=2 depth=0 swap=1", 24038, 62, 24520},
    {"nb=128 bcast=2 depth=0 swap=2", 24036, 57, 24520},
    {"nb=128 bcast=4 depth=0 swap=0", 19940, 17, 20650},
    {"nb=128 bcast=4 depth=0 swap=1", 22335, 43, 22460},
    {"nb=128 bcast=4 depth=0 swap=2", 22361, 27, 22460},
    {"nb=128 bcast=1 depth=1 swap=0", 23755, 96, 25160},
    {"nb=128 bcast=1 depth=1 swap=1", 21905, 104, 21890},
    {"nb=128 bcast=1 depth=1 swap=2", 21914, 115, 21970},
    {"nb=128 bcast=3 depth=1 swap=0", 23950, 94, 25000},
    {"nb=128 bcast=3 depth=1 swap=1", 22025, 84, 21820},
    {"nb=128 bcast=3 depth=1 swap=2", 22068, 117, 21790},
    {"nb=128 bcast=5 depth=1 swap=0", 21026, 75, 21580},
    {"nb=128 bcast=5 depth=1 swap=1", 22650, 57, 23740},
    {"nb=128 bcast=5 depth=1 swap=2", 22666, 37, 23760},
    {"nb=256 bcast=1 depth=0 swap=0", 21932, 81, 21930},
    {"nb=256 bcast=1 depth=0 swap=1", 22318, 79, 22530},
    {"nb=256 bcast=1 depth=0 swap=2", 22344, 89, 22530},
    {"nb=256 bcast=3 depth=0 swap=0", 21785, 85, 21600},
    {"nb=256 bcast=3 depth=0 swap=1", 22348, 74, 22200},
    {"nb=256 bcast=3 depth=0 swap=2", 22325, 93, 22200},
    {"nb=256 bcast=5 depth=0 swap=0", 19674, 51, 19830},
    {"nb=256 bcast=5 depth=0 swap=1", 21355, 74, 21770},
    {"nb=256 bcast=5 depth=0 swap=2", 21348, 75, 21770},
    {"nb=256 bcast=0 depth=1 swap=0", 21660, 63, 22640},
    {"nb=256 bcast=0 depth=1 swap=1", 20608, 96, 18940},
    {"nb=256 bcast=0 depth=1 swap=2", 20594, 141, 18560},
    {"nb=256 bcast=2 depth=1 swap=0", 21752, 77, 22560},
    {"nb=256 bcast=2 depth=1 swap=1", 20372, 128, 17180},
    {"nb=256 bcast=2 depth=1 swap=2", 20392, 101, 17240},
    {"nb=256 bcast=4 depth=1 swap=0", 18180, 23, 17990},
    {"nb=256 bcast=4 depth=1 swap=1", 20011, 44, 19400},
    {"nb=256 bcast=4 depth=1 swap=2", 20018, 43, 19420},
    {0},
};

static const measurement grids[] = {
    {"grid=1x960", 7984, 35, 7813},   {"grid=3x320", 13694, 93, 14110},
    {"grid=5x192", 16201, 50, 17100}, {"grid=8x120", 19030, 130, 20530},
    {"grid=12x80", 21089, 49, 21530}, {"grid=16x60", 21343, 98, 22100},
    {"grid=24x40", 22147, 69, 21950}, {"grid=32x30", 21787, 123, 21740},
    {"grid=48x20", 21064, 95, 20380}, {"grid=64x15", 20123, 44, 19020},
    {"grid=96x10", 16573, 46, 15340}, {"grid=160x6", 10527, 26, 10000},
    {"grid=240x4", 8118, 7, 7645},    {"grid=480x2", 4321, 9, 4052},
    {"grid=960x1", 2031, 1, 1773},    {0},
};

static const measurement sizes[] = {
    {"n=50000", 13454, 52, 13960},   {"n=100000", 19066, 181, 19640},
    {"n=150000", 21339, 103, 22170}, {"n=200000", 22934, 66, 23150},
    {"n=300000", 24239, 118, 24570}, {"n=400000", 25036, 52, 25320},
    {"n=500000", 25278, 102, 25490}, {0},
};

static const measurement slow_sizes[] = {
    {"n=50000", 10961, 873, 0},  {"n=100000", 17200, 516, 0},
    {"n=150000", 19267, 265, 0}, {"n=200000", 20600, 144, 0},
    {"n=300000", 21657, 120, 0}, {"n=400000", 21607, 64, 0},
    {"n=500000", 22003, 146, 0}, {0},
};

static const measurement tsubame_1[] = {
    {"tsubame-2006-06", 38180, .fitted = true},
    {"tsubame-2006-11", 47380, .fitted = true},
    {"tsubame-2007-06", 48880},
    {"tsubame-2007-11", 56430},
    {0},
};

static const measurement later[] = {
    {"tsubame-2.0", 1192000}, {"tsubame-4.0", 39620000}, {"jureca", 3782570}, {"frontier", 1102000000}, {0},
};

static const char cornebize[] = "Cornebize's thesis", top500[] = "TOP500";
static const char blind[] = "blind", reconstruction[] = "reconstruction";

#define SETTINGS "n=250000 grid=32x32 "
#define GRIDS "n=250000 nb=128 bcast=2 depth=1 swap=0 "
#define SIZES "nb=128 grid=32x32 bcast=2 depth=1 swap=0 "

static const struct {
    fc_published_group group;
    const char *common;
    const measurement *runs;
} studies[] = {
    {{"Dahu's settings", cornebize, blind}, "linpack platform=dahu " SETTINGS, settings},
    {{"Dahu's grids", cornebize, blind}, "linpack platform=dahu " GRIDS, grids},
    {{"Dahu's sizes", cornebize, blind}, "linpack platform=dahu " SIZES, sizes},
    {{"Dahu's sizes, with slow nodes", cornebize, blind},
     "linpack platform=dahu-slow-nodes " SIZES,
     slow_sizes},
    {{"Dahu's settings, anchored", cornebize, "anchored"},
     "linpack platform=dahu-anchored " SETTINGS,
     settings},
    {{"Dahu's sizes, anchored", cornebize, "anchored"}, "linpack platform=dahu-anchored " SIZES, sizes},
    {{"TSUBAME 1", top500, reconstruction}, "", tsubame_1},
    {{"Later machines", top500, reconstruction}, "", later},
};

static void clear_run(void *run) {
    g_free(((fc_published_run *)run)->job);
}

GArray *fc_published_runs(void) {
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(fc_published_run));
    g_array_set_clear_func(runs, clear_run);
    for (size_t i = 0; i < G_N_ELEMENTS(studies); i++) {
        for (const measurement *each = studies[i].runs; each->settings; each++) {
            bool is_anchor =
                g_str_equal(studies[i].group.status, "anchored") && g_str_equal(each->settings, "n=500000");
            fc_published_run run = {
                &studies[i].group,        g_strconcat(studies[i].common, each->settings, NULL),
                each->settings,           each->gflops,
                each->deviation,          each->smpi_gflops,
                each->fitted || is_anchor};
            g_array_append_val(runs, run);
        }
    }
    return runs;
}
