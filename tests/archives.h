/* Small OTF2 archives, written as other tools would. A region is MPI's if its name begins with "MPI_". */
#pragma once

#include "tests/support.h"
#include "trace/otf2/format.h"

enum { US = 1000 };
enum { WORLD, REVERSED, BETWEEN_GROUPS }; /* the second is of ranks 2 and 1, and the last has no group */

typedef struct {
    OTF2_EvtWriter *events;
    int me;
    uint64_t now;
    GPtrArray *regions;
} author;

/* All but `body` may be left out. */
typedef struct {
    void (*body)(author *at); /* of each rank, after its MPI_Init */
    int ranks;                /* 3 by default */
    const char *nodes;        /* a letter for each rank; by default each has its own */
    bool unmarked;            /* no region has MPI's paradigm */
    bool own_init;            /* the body calls MPI_Init */
} archive_plan;

static inline OTF2_RegionRef region_named(const author *at, const char *name) {
    guint number = at->regions->len;
    if (!g_ptr_array_find_with_equal_func(at->regions, name, g_str_equal, &number))
        g_ptr_array_add(at->regions, (void *)name);
    return number;
}

static inline void enter(author *at, const char *region) {
    OTF2_EvtWriter_Enter(at->events, NULL, at->now, region_named(at, region));
}

static inline void leave(author *at, const char *region, uint64_t after_us) {
    OTF2_EvtWriter_Leave(at->events, NULL, at->now += after_us * US, region_named(at, region));
}

static inline void spend(author *at, const char *region, uint64_t us) {
    enter(at, region);
    leave(at, region, us);
}

/* A call that takes `us`, and holds one event at its end. */
#define CALL(at, region, us, event, ...)                                                                     \
    (enter(at, region),                                                                                      \
     OTF2_EvtWriter_##event((at)->events, NULL, (at)->now += (us) * (uint64_t)US, __VA_ARGS__),              \
     leave(at, region, 0))

/* Ranks are a thousand locations apart. */
static inline uint64_t location_of(int rank) {
    return 1000 * (uint64_t)rank + 7;
}

static inline void define_archive(OTF2_Archive *archive, archive_plan plan, const GPtrArray *regions,
                                  const uint64_t *events) {
    fc_otf2_definer definer = fc_otf2_define(archive, 0);
    for (uint32_t region = 0; region < regions->len; region++) {
        OTF2_StringRef name = fc_otf2_string(&definer, regions->pdata[region]);
        OTF2_Paradigm paradigm = plan.unmarked                                      ? OTF2_PARADIGM_USER
                                 : g_str_has_prefix(regions->pdata[region], "MPI_") ? OTF2_PARADIGM_MPI
                                                                                    : OTF2_PARADIGM_COMPILER;
        OTF2_GlobalDefWriter_WriteRegion(definer.writer, region, name, name, 0, OTF2_REGION_ROLE_FUNCTION,
                                         paradigm, 0, 0, 0, 0);
        OTF2_GlobalDefWriter_WriteCallingContext(definer.writer, 100 + region, region,
                                                 OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
                                                 OTF2_UNDEFINED_CALLING_CONTEXT);
    }
    g_autofree uint64_t *locations = g_new(uint64_t, (size_t)plan.ranks);
    g_autofree uint64_t *all = g_new(uint64_t, (size_t)plan.ranks);
    for (uint32_t rank = 0; rank < (uint32_t)plan.ranks; rank++) {
        all[rank] = rank;
        OTF2_GlobalDefWriter_WriteLocationGroup(definer.writer, rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                plan.nodes ? (uint32_t)plan.nodes[rank] : rank,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(definer.writer, locations[rank] = location_of((int)rank), 0,
                                           OTF2_LOCATION_TYPE_CPU_THREAD, events[rank], rank);
    }
    OTF2_GlobalDefWriter_WriteGroup(definer.writer, definer.groups++, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, 0, (uint32_t)plan.ranks, locations);
    fc_otf2_comm(&definer, WORLD, plan.ranks, all);
    fc_otf2_comm(&definer, REVERSED, 2, (const uint64_t[]){2, 1});
}

/* Writes the archive "a", in place of any earlier one, and the platform "m.cfg". */
static inline void write_planned(archive_plan plan) {
    plan.ranks = plan.nodes ? (int)strlen(plan.nodes) : plan.ranks ? plan.ranks : 3;
    program("/bin/rm", "-rf a");
    OTF2_Archive *archive = fc_otf2_create(scratch_path("a"), plan.ranks);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    g_autofree uint64_t *events = g_new(uint64_t, (size_t)plan.ranks);
    for (int rank = 0; rank < plan.ranks; rank++) {
        author at = {OTF2_Archive_GetEvtWriter(archive, location_of(rank)), rank, 0, regions};
        if (!plan.own_init)
            spend(&at, "MPI_Init", 99999);
        plan.body(&at);
        OTF2_EvtWriter_GetNumberOfEvents(at.events, &events[rank]);
        OTF2_Archive_CloseEvtWriter(archive, at.events);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    define_archive(archive, plan, regions, events);
    OTF2_Archive_Close(archive);
    /* Between nodes a message of k bytes takes 2 us + (k - 1) ns, and within one 1 us + (k - 1) / 10 ns. */
    scratch_file("m.cfg", "format = 1; network = { bandwidth = \"1 GB/s\"; L = \"2 us\"; };\n"
                          "nodes = { n = { count = 4; cores = 4; memory = \"1 GiB\"; peak = \"10 Gflop/s\";\n"
                          "  within = { L = \"1 us\"; G = \"10 GB/s\"; bandwidth = \"10 GB/s\"; }; }; };\n");
}

static inline void write_archive(void (*body)(author *at)) {
    write_planned((archive_plan){body});
}
