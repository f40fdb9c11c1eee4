/* Which of an archive's regions are MPI's functions, and what each of those does. */
#include "trace/otf2/reader.h"

#include <string.h>

/* Patterns are for a name in lower case, without "MPI_", Fortran's underscore or TAU's brackets. */
static const struct {
    const char *pattern;
    fc_region_kind kind;
} kinds[] = {
    {"^init(_thread)?$", FC_INIT_CALL},
    {"^finalize$", FC_FINALIZE_CALL},
    {"^(test(all|any|some)?|request_get_status(_all|_any|_some)?)$", FC_TEST_CALL},
    {"^im?probe$", FC_IPROBE_CALL},
    {"^m?probe$", FC_PROBE_CALL},
    {"^i?mrecv$", FC_MATCHED_CALL},
    {"^(wait(all|any|some)?|i?[bsr]?send|i?recv|sendrecv(_replace)?|start(all)?)$", FC_MESSAGE_CALL},
    {"^((type|group|op|info|error|errhandler|attr|keyval|request|status)_|buffer_attach|comm_(rank|"
     "size|group|free|compare|[gs]et_|test_|remote_|create_[ke])|get_(count|elements|address|processor|"
     "version|library)|cart_(coords|rank|shift|get)|[a-z]+_init$|cartdim|dims_|wti|initialized|finalized|"
     "query_|is_|cancel|test_cancelled|pack|unpack|alloc_|free_|topo_|pcontrol|reduce_local)",
     FC_LOCAL_CALL}};

static const struct {
    const char *pattern;
    unsigned trait;
} traits[] = {{"^i?ssend", FC_SYNCHRONOUS},
              {"^i?bsend", FC_BUFFERED},
              {"^sendrecv", FC_BOTH_WAYS},
              {"^(i(?!nter)|r(put|get|accumulate)|file_i|comm_idup)", FC_MAKES_REQUEST},
              {"^[bsr]?send_init$", FC_MAKES_PERSISTENT_SEND},
              {"^start(all)?$", FC_STARTS_PERSISTENT},
              {"^request_free$", FC_FREES_REQUEST},
              {"^request_get_status", FC_KEEPS_REQUEST},
              {"^i?mprobe$", FC_MATCHES},
              {"^wait", FC_WAITS},
              {"^(wait|test)all$", FC_COMPLETES_ALL}};

static bool fits(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, 0, 0);
}

/* The paradigm decides. Some tools mark no region as MPI's, and then the name must have the standard's
 * spelling, or Fortran's. The activities and kernels of our own runs may have any name. */
static bool is_of_mpi(const fc_otf2_reading *reading, const fc_otf2_region_info *region, bool any_marked) {
    if (reading->of_run)
        return fits("^MPI_(Init|Isend|Irecv|Wait|Comm_spawn)$", region->name);
    return any_marked ? region->paradigm == OTF2_PARADIGM_MPI
                      : region->paradigm != OTF2_PARADIGM_COMPILER &&
                            fits("^(MPI_[A-Z][a-z0-9_]+(\\(\\) *)?|mpi_[a-z0-9_]+_)$", region->name);
}

static void classify_call(fc_otf2_region_info *region) {
    g_autofree char *lower = g_ascii_strdown(region->name, -1);
    char *stem = g_str_has_prefix(lower, "mpi_") ? lower + strlen("mpi_") : lower;
    for (char *end = strchr(stem, 0); end > stem && strchr("_() ", end[-1]);)
        *--end = 0;
    region->kind = FC_OTHER_CALL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && region->kind == FC_OTHER_CALL; i++)
        region->kind = fits(kinds[i].pattern, stem) ? kinds[i].kind : FC_OTHER_CALL;
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        region->traits |= fits(traits[i].pattern, stem) ? traits[i].trait : 0;
}

static void classify(fc_otf2_reading *reading, fc_otf2_region_info *region, bool any_marked) {
    region->name = fc_otf2_text(reading, region->text);
    if (is_of_mpi(reading, region, any_marked))
        classify_call(region);
    else if (reading->of_run && g_str_equal(region->name, FC_OTF2_PAUSE))
        region->kind = FC_MESSAGE_CALL;
    else if (region->paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM &&
             g_str_equal(region->name, "TRACE BUFFER FLUSH"))
        region->kind = FC_TOOL_REGION;
    g_autofree char *before = g_strconcat("before ", region->name, NULL);
    region->before = region->kind == FC_USER_REGION ? NULL : g_intern_string(before);
    reading->by_eztrace = reading->by_eztrace || g_str_has_prefix(region->name, "EZTrace");
    reading->awaits_init = reading->awaits_init || region->kind == FC_INIT_CALL;
    reading->awaits_finalize = reading->awaits_finalize || region->kind == FC_FINALIZE_CALL;
}

void fc_otf2_classify_regions(fc_otf2_reading *reading) {
    g_autoptr(GList) regions = g_hash_table_get_keys(reading->regions);
    bool any_marked = false;
    for (const GList *each = regions; each; each = each->next)
        any_marked = any_marked || ((const fc_otf2_region_info *)each->data)->paradigm == OTF2_PARADIGM_MPI;
    for (const GList *each = regions; each; each = each->next)
        classify(reading, each->data, any_marked);
}
