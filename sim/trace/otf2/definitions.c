/* An archive's definitions, which may come in any order, and with any ids. */
#include "trace/otf2/reader.h"

typedef struct {
    uint64_t id, value;
} pair;

typedef struct {
    uint64_t id;
    const char *text;
} string_record;

static OTF2_CallbackCode keep(GHashTable *table, const void *record, size_t bytes) {
    g_hash_table_add(table, g_memdup2(record, bytes));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_clock(void *reading, uint64_t resolution, uint64_t offset, uint64_t length,
                                  uint64_t date) {
    ((fc_otf2_reading *)reading)->tick_s = resolution > 0 ? 1 / (double)resolution : 0;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *reading, OTF2_StringRef id, const char *bytes) {

    return keep(((fc_otf2_reading *)reading)->strings, &(string_record){id, fc_valid_text(bytes)},
                sizeof(string_record));
}

static OTF2_CallbackCode on_region(void *reading, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef canonical, OTF2_StringRef description, OTF2_RegionRole role,
                                   OTF2_Paradigm paradigm, OTF2_RegionFlag flags, OTF2_StringRef file,
                                   uint32_t first, uint32_t last) {
    return keep(((fc_otf2_reading *)reading)->regions, &(fc_otf2_region_info){id, name, paradigm},
                sizeof(fc_otf2_region_info));
}

static OTF2_CallbackCode on_context(void *reading, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                    OTF2_SourceCodeLocationRef source, OTF2_CallingContextRef parent) {
    return keep(((fc_otf2_reading *)reading)->contexts, &(pair){id, region}, sizeof(pair));
}

static OTF2_CallbackCode on_attribute(void *reading, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type) {
    return keep(((fc_otf2_reading *)reading)->attributes, &(pair){id, name}, sizeof(pair));
}

static OTF2_CallbackCode on_process(void *reading, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                    OTF2_LocationGroupRef creator) {
    return keep(((fc_otf2_reading *)reading)->nodes, &(pair){id, node}, sizeof(pair));
}

static OTF2_CallbackCode on_location(void *reading, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events, OTF2_LocationGroupRef process) {
    return keep(((fc_otf2_reading *)reading)->locations, &(fc_otf2_location){id, events, process},
                sizeof(fc_otf2_location));
}

static OTF2_CallbackCode on_parameter(void *reading, OTF2_ParameterRef id, OTF2_StringRef name,
                                      OTF2_ParameterType type) {
    return keep(((fc_otf2_reading *)reading)->parameters, &(pair){id, name}, sizeof(pair));
}

static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t size,
                                  const uint64_t *members) {
    fc_otf2_reading *reading = context;
    if (paradigm == OTF2_PARADIGM_MPI && type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        g_array_append_vals(g_array_set_size(reading->ranks, 0), members, size);
    if (paradigm != OTF2_PARADIGM_MPI ||
        (type != OTF2_GROUP_TYPE_COMM_GROUP && type != OTF2_GROUP_TYPE_COMM_SELF))
        return OTF2_CALLBACK_SUCCESS;
    fc_otf2_group group = {id, type == OTF2_GROUP_TYPE_COMM_SELF ? 1 : (int)MIN(size, FC_MAX_TRACE_RANKS),
                           .by_world_rank = flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS};
    group.members = type == OTF2_GROUP_TYPE_COMM_SELF ? NULL : g_new(int, (size_t)group.size + 1);
    for (int i = 0; group.members && i < group.size; i++)
        group.members[i] = (int)MIN(members[i], INT32_MAX);
    return keep(reading->groups, &group, sizeof group);
}

static OTF2_CallbackCode on_comm(void *reading, OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group,
                                 OTF2_CommRef parent, OTF2_CommFlag flags) {
    return keep(((fc_otf2_reading *)reading)->comms, &(fc_otf2_comm_info){id, group, -1},
                sizeof(fc_otf2_comm_info));
}

const char *fc_otf2_text(const fc_otf2_reading *reading, OTF2_StringRef string) {
    const string_record *found = fc_otf2_find(reading->strings, string);
    return found ? found->text : g_intern_static_string("");
}

uint64_t fc_otf2_node_of(const fc_otf2_reading *reading, int rank) {
    const fc_otf2_location *location =
        fc_otf2_find(reading->locations, g_array_index(reading->ranks, uint64_t, rank));
    const pair *node = location ? fc_otf2_find(reading->nodes, location->process) : NULL;
    return node ? node->value : 0;
}

bool fc_otf2_is_piece(const fc_otf2_reading *reading, OTF2_ParameterRef parameter) {
    const pair *name = fc_otf2_find(reading->parameters, parameter);
    return name && g_str_equal(fc_otf2_text(reading, (OTF2_StringRef)name->value), FC_OTF2_PIECE);
}

OTF2_RegionRef fc_otf2_region_of(const fc_otf2_reading *reading, OTF2_CallingContextRef context) {
    const pair *region = fc_otf2_find(reading->contexts, context);
    return region ? (OTF2_RegionRef)region->value : OTF2_UNDEFINED_REGION;
}

static void recognise_attribute(void *key, void *value, void *context) {
    fc_otf2_reading *reading = context;
    const pair *attribute = key;
    for (int ours = 0; ours < FC_OTF2_ATTRIBUTES; ours++) {
        if (g_str_equal(fc_otf2_text(reading, (OTF2_StringRef)attribute->value),
                        fc_otf2_attributes[ours].name)) {
            reading->ours[ours] = (OTF2_AttributeRef)attribute->id;
            reading->annotated = true;
        }
    }
}

static void free_group(void *group) {
    g_free(((fc_otf2_group *)group)->members);
    g_free(group);
}

bool fc_otf2_read_definitions(fc_otf2_reading *reading, GError **error) {
    GHashTable **tables[] = {&reading->strings,   &reading->regions,   &reading->comms,
                             &reading->locations, &reading->nodes,     &reading->parameters,
                             &reading->contexts,  &reading->attributes};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *tables[i] = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    reading->groups = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_group, NULL);
    reading->ranks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    OTF2_GlobalDefReader *reader = OTF2_Reader_GetGlobalDefReader(reading->reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(callbacks, on_context);
    OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(callbacks, on_attribute);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetParameterCallback(callbacks, on_parameter);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_comm);
    uint64_t count = 0;
    bool read =
        reader &&
        OTF2_Reader_RegisterGlobalDefCallbacks(reading->reader, reader, callbacks, reading) == OTF2_SUCCESS &&
        OTF2_Reader_ReadAllGlobalDefinitions(reading->reader, reader, &count) == OTF2_SUCCESS;
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    g_hash_table_foreach(reading->attributes, recognise_attribute, reading);
    if (!read)
        return fc_refuse(error, reading->anchor, "the archive's definitions are damaged: %s",
                         fc_otf2_complaint());
    if (reading->ranks->len == 0 || reading->tick_s == 0)
        return fc_refuse(error, reading->anchor, "the archive defines no %s",
                         reading->ranks->len == 0 ? "MPI ranks; expected the trace of an MPI program"
                                                  : "clock");
    return true;
}

void fc_otf2_reading_clear(fc_otf2_reading *reading) {
    GHashTable *tables[] = {reading->strings,    reading->regions,   reading->groups,
                            reading->comms,      reading->locations, reading->nodes,
                            reading->parameters, reading->contexts,  reading->attributes};
    for (size_t i = 0; i < G_N_ELEMENTS(tables) && tables[i]; i++)
        g_hash_table_unref(tables[i]);
    g_clear_pointer(&reading->ranks, g_array_unref);
    if (reading->reader)
        OTF2_Reader_Close(reading->reader);
}
