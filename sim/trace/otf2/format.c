#include "trace/otf2/format.h"

const struct fc_otf2_attribute_form fc_otf2_attributes[] = {
    [FC_OTF2_SEND_MODE] = {"FLOPCAST::SEND_MODE", OTF2_TYPE_UINT64},
    [FC_OTF2_PROBED_COMM] = {"FLOPCAST::PROBED_COMMUNICATOR", OTF2_TYPE_COMM},
    [FC_OTF2_PROBED_SENDER] = {"FLOPCAST::PROBED_SENDER", OTF2_TYPE_UINT64},
    [FC_OTF2_PROBED_TAG] = {"FLOPCAST::PROBED_TAG", OTF2_TYPE_UINT64},
    [FC_OTF2_HELD_UNTIL] = {"FLOPCAST::HELD_UNTIL", OTF2_TYPE_UINT64}};

static char complaint[200];

static OTF2_ErrorCode keep_complaint(void *context, const char *file, uint64_t line, const char *function,
                                     OTF2_ErrorCode code, const char *format, va_list arguments) {
    if (!*complaint && code > OTF2_SUCCESS)
        g_strlcpy(complaint, OTF2_Error_GetDescription(code), sizeof complaint);
    return code;
}

void fc_otf2_listen(void) {
    *complaint = 0;
    OTF2_Error_RegisterCallback(keep_complaint, NULL);
}

const char *fc_otf2_complaint(void) {
    return *complaint ? complaint : NULL;
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                                   bool last) {
    return OTF2_FLUSH;
}

uint64_t fc_otf2_chunk_bytes(uint64_t longest_list) {
    const uint64_t bytes_of_a_member = 10;
    return CLAMP(bytes_of_a_member * longest_list, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
}

/* OTF2 keeps the address of `flushing`. */
static OTF2_Archive *create(const char *folder, uint64_t chunk_bytes, const OTF2_FlushCallbacks *flushing) {
    fc_otf2_listen();
    OTF2_Archive *archive = OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                              chunk_bytes, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, flushing, NULL);
    OTF2_Archive_SetCreator(archive, "flopcast");
    return archive;
}

OTF2_Archive *fc_otf2_create(const char *folder, int ranks) {
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    return create(folder, fc_otf2_chunk_bytes((uint64_t)ranks), &flushing);
}

OTF2_Archive *fc_otf2_create_live(const char *folder, OTF2_PostFlushCallback now) {
    static OTF2_FlushCallbacks flushing = {always_flush};
    flushing.otf2_post_flush = now;
    return create(folder, OTF2_UNDEFINED_UINT64, &flushing);
}

OTF2_StringRef fc_otf2_string(fc_otf2_definer *definer, const char *text) {
    OTF2_GlobalDefWriter_WriteString(definer->writer, definer->strings, text);
    return definer->strings++;
}

enum { NO_TEXT };

fc_otf2_definer fc_otf2_define(OTF2_Archive *archive, uint64_t length_ns) {
    fc_otf2_definer definer = {OTF2_Archive_GetGlobalDefWriter(archive)};
    OTF2_GlobalDefWriter_WriteClockProperties(definer.writer, 1000000000, 0, length_ns,
                                              OTF2_UNDEFINED_TIMESTAMP);
    fc_otf2_string(&definer, "");
    OTF2_GlobalDefWriter_WriteParadigm(definer.writer, OTF2_PARADIGM_MPI, fc_otf2_string(&definer, "MPI"),
                                       OTF2_PARADIGM_CLASS_PROCESS);
    return definer;
}

void fc_otf2_region(fc_otf2_definer *definer, OTF2_RegionRef region, const char *name, OTF2_RegionRole role) {
    OTF2_StringRef text = fc_otf2_string(definer, name);
    OTF2_GlobalDefWriter_WriteRegion(definer->writer, region, text, text, NO_TEXT, role,
                                     g_str_has_prefix(name, "MPI_") ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER,
                                     OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
}

static OTF2_StringRef numbered(fc_otf2_definer *definer, const char *noun, int number) {
    g_autofree char *text = g_strdup_printf("%s %d", noun, number);
    return fc_otf2_string(definer, text);
}

void fc_otf2_ranks(fc_otf2_definer *definer, int ranks, const int *nodes, const uint64_t *events) {
    OTF2_StringRef machine = fc_otf2_string(definer, "machine");
    OTF2_StringRef node = fc_otf2_string(definer, "node");
    OTF2_StringRef thread = fc_otf2_string(definer, "Master thread");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definer->writer, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    int last_node = 0;
    for (int rank = 0; rank < ranks; rank++)
        last_node = MAX(last_node, nodes[rank]);
    g_autofree OTF2_SystemTreeNodeRef *branches = g_new0(OTF2_SystemTreeNodeRef, (size_t)last_node + 1);
    g_autofree uint64_t *all = g_new(uint64_t, (size_t)ranks);
    for (uint32_t rank = 0, made = 0; rank < (uint32_t)ranks; rank++) {
        if (!branches[nodes[rank]])
            OTF2_GlobalDefWriter_WriteSystemTreeNode(definer->writer, branches[nodes[rank]] = ++made,
                                                     numbered(definer, "node", nodes[rank]), node, 0);
        OTF2_GlobalDefWriter_WriteLocationGroup(
            definer->writer, rank, numbered(definer, "MPI Rank", (int)rank), OTF2_LOCATION_GROUP_TYPE_PROCESS,
            branches[nodes[rank]], OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(definer->writer, all[rank] = rank, thread,
                                           OTF2_LOCATION_TYPE_CPU_THREAD, events[rank], rank);
    }
    OTF2_GlobalDefWriter_WriteGroup(definer->writer, definer->groups++, NO_TEXT,
                                    OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                    (uint32_t)ranks, all);
    fc_otf2_comm(definer, 0, ranks, all);
}

void fc_otf2_comm(fc_otf2_definer *definer, OTF2_CommRef comm, int size, const uint64_t *members) {
    OTF2_GlobalDefWriter_WriteGroup(definer->writer, definer->groups, NO_TEXT, OTF2_GROUP_TYPE_COMM_GROUP,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, (uint32_t)size, members);
    OTF2_GlobalDefWriter_WriteComm(definer->writer, comm,
                                   comm == 0 ? fc_otf2_string(definer, "MPI_COMM_WORLD") : NO_TEXT,
                                   definer->groups++, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}
