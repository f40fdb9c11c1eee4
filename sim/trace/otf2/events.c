/* One rank's events, turned into actions. Time outside MPI is computing, and time inside is left to the
 * simulation. */
#include "base/meter.h"
#include "trace/otf2/cursor.h"

#include <inttypes.h>
#include <math.h>

OTF2_CallbackCode fc_cursor_refuse(fc_cursor *at, const char *what) {
    at->trouble = at->trouble ? at->trouble : what;
    return OTF2_CALLBACK_INTERRUPT;
}

static double seconds_at(const fc_otf2_reading *reading, OTF2_TimeStamp ticks) {
    return (ticks >= reading->zero ? (double)(ticks - reading->zero) : -(double)(reading->zero - ticks)) *
           reading->tick_s;
}

bool fc_cursor_attribute(const fc_cursor *at, const OTF2_AttributeList *list, fc_otf2_attribute which,
                         uint64_t *value) {
    OTF2_Type type = OTF2_TYPE_NONE;
    OTF2_AttributeValue found;
    if (!at->reading->annotated || !list ||
        !OTF2_AttributeList_TestAttributeByID(list, at->reading->ours[which]) ||
        OTF2_AttributeList_GetAttributeByID(list, at->reading->ours[which], &type, &found) != OTF2_SUCCESS ||
        type != fc_otf2_attributes[which].type)
        return false;
    *value = type == OTF2_TYPE_COMM ? found.commRef : found.uint64;
    return true;
}

double fc_cursor_seconds(fc_cursor *at, OTF2_TimeStamp ticks) {
    if (at->reading->zero == UINT64_MAX)
        at->reading->zero = ticks;
    double time_s = seconds_at(at->reading, ticks);
    if (at->handled++ == 0)
        at->now_s = at->script->ranks[at->rank].start_s = time_s;
    return MAX(time_s, at->now_s);
}

/* Events that follow a flush may be stamped before its end. */
double fc_cursor_advance(fc_cursor *at, double time_s) {
    double still_to_flush_s = CLAMP(at->flushed_until_s - time_s, 0, at->flushing_s);
    double spent_s = fmax(0, time_s - at->now_s - (at->flushing_s - still_to_flush_s));
    at->flushing_s = still_to_flush_s;
    at->now_s = fmax(at->now_s, time_s);
    return spent_s;
}

static bool is_timed(const fc_cursor *at) {
    return !at->ended && (at->started || !at->reading->awaits_init);
}

void fc_cursor_compute_until(fc_cursor *at, double time_s) {
    if (fc_cursor_polls_until(at, time_s))
        return;
    double spent_s = fc_cursor_advance(at, time_s);
    if (is_timed(at))
        fc_script_compute(at->script, at->rank, at->path, spent_s, time_s);
}

fc_placed fc_cursor_append(const fc_cursor *at, fc_action action, double time_s,
                           const fc_otf2_region_info *call) {
    action.path = at->path;
    action.end_s = time_s;
    return (fc_placed){fc_script_add(at->script, at->rank, &action, call ? call->before : NULL), action};
}

fc_placed fc_cursor_add(fc_cursor *at, fc_action action, double time_s) {
    if (!at->call)
        fc_cursor_compute_until(at, time_s);
    fc_cursor_end_polling(at);
    if (action.kind == FC_DO_SEND || action.kind == FC_DO_COLLECTIVE)
        at->probe.address = 0;
    at->acted = true;
    return fc_cursor_append(at, action, time_s, at->call);
}

void fc_cursor_amend(const fc_cursor *at, const fc_placed *placed) {
    fc_script_amend(at->script, at->rank, placed->address, &placed->action);
}

/* ---- Regions ---- */

/* The archive of a replay has each collective as a region round its messages. */
bool fc_cursor_in_replayed_collective(const fc_cursor *at) {
    return at->reading->of_replay && at->path > 0 &&
           g_str_equal(fc_path_at(at->script, fc_path_at(at->script, at->path)->outermost)->name,
                       "collective");
}

static OTF2_CallbackCode on_enter(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                  void *context, OTF2_AttributeList *attributes, OTF2_RegionRef id) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    fc_otf2_region_info *region = fc_otf2_find(at->reading->regions, id);
    if (!region)
        return fc_cursor_refuse(at, "the rank enters a region that is not defined");
    if (at->call || at->ended) {
        at->depth++;
        return OTF2_CALLBACK_SUCCESS;
    }
    fc_cursor_compute_until(at, time_s);
    if (region->kind == FC_USER_REGION) {
        g_array_append_val(at->outer_paths, at->path);
        at->path = fc_script_path(at->script, at->path, region->name);
        return OTF2_CALLBACK_SUCCESS;
    }
    at->call = region;
    at->depth = 1;
    at->acted = false;
    if (region->kind == FC_INIT_CALL)
        at->reading->last_in_s = fmax(at->reading->last_in_s, time_s);
    if (region->kind == FC_FINALIZE_CALL) {
        fc_cursor_add(at, (fc_action){FC_DO_NOTHING}, time_s);
        at->ended = true;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static void leave_empty_call(fc_cursor *at, double time_s) {
    at->call->empty_calls++;
    switch (at->call->kind) {
    case FC_TEST_CALL:
    case FC_IPROBE_CALL:
        fc_cursor_polled(at, time_s);
        break;
    case FC_PROBE_CALL:
        fc_cursor_probed(at, time_s);
        break;
    case FC_MATCHED_CALL:
        fc_cursor_receive_unknown(at, time_s);
        break;
    case FC_MESSAGE_CALL:
    case FC_OTHER_CALL:
        fc_cursor_pause(at, time_s);
        break;
    case FC_TOOL_REGION:
        at->reading->flushing_s += fc_cursor_advance(at, time_s);
        break;
    case FC_INIT_CALL:
        at->started = true;
        at->script->ranks[at->rank].start_s = time_s;
        at->reading->first_out_s = fmin(at->reading->first_out_s, time_s);
        break;
    default:
        fc_cursor_compute_until(at, time_s);
    }
}

static void leave_call(fc_cursor *at, const OTF2_AttributeList *attributes, double time_s) {
    uint64_t held_until = 0;
    at->call->calls++;
    if (fc_cursor_attribute(at, attributes, FC_OTF2_HELD_UNTIL, &held_until))
        fc_cursor_hold(at, fmin(seconds_at(at->reading, held_until), time_s));
    fc_cursor_leave_messages(at, attributes, time_s);
    fc_cursor_end_waits(at, time_s);
    if (!at->acted)
        leave_empty_call(at, time_s);
    fc_cursor_advance(at, time_s);
    at->call = NULL;
}

static OTF2_CallbackCode on_leave(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                  void *context, OTF2_AttributeList *attributes, OTF2_RegionRef id) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    if (at->ended || (at->call && --at->depth > 0))
        return OTF2_CALLBACK_SUCCESS;
    if (at->call) {
        leave_call(at, attributes, time_s);
    } else if (at->outer_paths->len > 0) {
        fc_cursor_compute_until(at, time_s);
        if (at->outer_paths->len == 1 && fc_cursor_in_replayed_collective(at))
            fc_cursor_add(at, (fc_action){FC_DO_NOTHING, .milestone = true}, time_s);
        at->path = g_array_index(at->outer_paths, int, at->outer_paths->len - 1);
        g_array_set_size(at->outer_paths, at->outer_paths->len - 1);
    }
    return OTF2_CALLBACK_SUCCESS;
}

/* A tool that unwinds the stack writes these in place of the plain events. */
static OTF2_CallbackCode on_enter_context(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                          void *at, OTF2_AttributeList *attributes, OTF2_CallingContextRef id,
                                          uint32_t distance) {
    return on_enter(location, ticks, position, at, attributes,
                    fc_otf2_region_of(((fc_cursor *)at)->reading, id));
}

/* ---- The tool's own time ---- */

static OTF2_CallbackCode on_flush(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                  void *context, OTF2_AttributeList *attributes, OTF2_TimeStamp end) {
    fc_cursor *at = context;
    double start_s = fc_cursor_seconds(at, ticks);
    double end_s = seconds_at(at->reading, end);
    if (is_timed(at) && end_s > start_s) {
        at->flushing_s += end_s - start_s;
        at->flushed_until_s = end_s;
        at->reading->flushing_s += end_s - start_s;
    }
    return OTF2_CALLBACK_SUCCESS;
}

/* Nothing is known of the time in which the measurement is off. */
static OTF2_CallbackCode on_switch(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                   void *context, OTF2_AttributeList *attributes, OTF2_MeasurementMode mode) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    if (at->switched_off && is_timed(at) && !at->call) {
        double off_s = fc_cursor_advance(at, time_s);
        at->reading->unmeasured_s += off_s;
        fc_cursor_add(at, (fc_action){FC_DO_PAUSE, .amount = off_s}, time_s);
    } else if (!at->call) {
        fc_cursor_compute_until(at, time_s);
    }
    at->switched_off = mode == OTF2_MEASUREMENT_OFF;
    return OTF2_CALLBACK_SUCCESS;
}

/* ---- The whole rank ---- */

static OTF2_CallbackCode on_begin(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                  void *at, OTF2_AttributeList *attributes, OTF2_StringRef name,
                                  uint32_t count, const OTF2_StringRef *arguments) {
    fc_cursor_seconds(at, ticks);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_end(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position, void *at,
                                OTF2_AttributeList *attributes, int64_t status) {
    fc_cursor_seconds(at, ticks);
    return OTF2_CALLBACK_SUCCESS;
}

static bool read_all(fc_cursor *at, OTF2_EvtReader *events, uint64_t expected, uint64_t *count) {
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_enter_context);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(callbacks, on_flush);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_switch);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, on_end);
    fc_cursor_take_messages(callbacks);
    fc_cursor_take_collectives(callbacks);
    OTF2_Reader_RegisterEvtCallbacks(at->reading->reader, events, callbacks, at);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    enum { AT_A_TIME = 1 << 16 };
    bool read = true;
    *count = 0;
    fc_meter_next(1);
    for (uint64_t more = AT_A_TIME; read && more == AT_A_TIME; *count += more) {
        read = OTF2_Reader_ReadLocalEvents(at->reading->reader, events, AT_A_TIME, &more) == OTF2_SUCCESS;
        fc_meter_report((double)(*count + more) / (double)MAX(expected, 1));
    }
    return read;
}

/* A location's own definitions, which it need not have, translate its ids and correct its clock. */
bool fc_otf2_read_events(fc_otf2_reading *reading, fc_mpi_script *script, const fc_otf2_location *location,
                         int rank, const char *file, GError **error) {
    g_autoptr(GArray) outer_paths = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GHashTable) requests = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GArray) awaited = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) matched = g_array_new(FALSE, FALSE, sizeof(fc_action));
    fc_cursor at = {reading,
                    script,
                    rank,
                    .outer_paths = outer_paths,
                    .awaited = awaited,
                    .pieces = pieces,
                    .requests = requests,
                    .matched = matched};
    uint64_t count = 0;
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reading->reader, location->id);
    OTF2_DefReader *own = OTF2_Reader_GetDefReader(reading->reader, location->id);
    bool read =
        events && (!own || OTF2_Reader_ReadAllLocalDefinitions(reading->reader, own, &count) == OTF2_SUCCESS);
    if (own)
        OTF2_Reader_CloseDefReader(reading->reader, own);
    fc_otf2_listen();
    read = read && read_all(&at, events, location->events, &count);
    if (events)
        OTF2_Reader_CloseEvtReader(reading->reader, events);

    fc_cursor_end_polling(&at);
    script->ranks[rank].end_s = at.now_s;
    reading->passed_over += (int64_t)(count - at.handled);
    reading->unstarted = reading->unstarted || !at.started;
    fc_cursor_end_requests(&at);
    if (!read)
        return fc_refuse(error, file, "rank %d, event %" PRIu64 ": %s", rank, count,
                         at.trouble ? at.trouble : "the file is damaged");
    if (count < location->events)
        return fc_refuse(error, file,
                         "the file is cut short: rank %d has %" PRIu64 " of its %" PRIu64 " events", rank,
                         count, location->events);
    if (at.ended || at.switched_off || !(at.call || reading->awaits_finalize))
        return true;
    return fc_refuse(error, file, "the file is cut short: rank %d ends %s %s; was the program stopped early?",
                     rank, at.call ? "inside" : "before", at.call ? at.call->name : "MPI_Finalize");
}
