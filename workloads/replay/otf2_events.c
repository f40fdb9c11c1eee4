/* One rank's events, turned into actions. Time outside MPI is computing, and time inside is left to the
 * simulation. */
#include "workloads/replay/otf2_cursor.h"

#include <inttypes.h>

/* Polls that are closer together than this are a loop that waits. A tracing tool's own work lies between
 * them. */
static const double tight_s = 2e-6;

OTF2_CallbackCode fc_cursor_refuse(fc_cursor *at, const char *what) {
    at->trouble = at->trouble ? at->trouble : g_strdup(what);
    return OTF2_CALLBACK_INTERRUPT;
}

double fc_cursor_seconds(fc_cursor *at, OTF2_TimeStamp ticks) {
    if (at->reading->zero == UINT64_MAX)
        at->reading->zero = ticks;
    double time_s = (ticks >= at->reading->zero ? (double)(ticks - at->reading->zero)
                                                : -(double)(at->reading->zero - ticks)) *
                    at->reading->tick_s;
    if (at->handled++ == 0)
        at->now_s = at->script->ranks[at->rank].start_s = time_s;
    return MAX(time_s, at->now_s);
}

void fc_cursor_compute_until(fc_cursor *at, double time_s) {
    if (at->polled && time_s - at->polled_until_s < tight_s)
        at->polled_s += time_s - at->now_s;
    else if (!at->ended && (at->started || !at->reading->awaits_init))
        fc_script_compute(at->script, at->rank, at->path, time_s - at->now_s, time_s);
    at->now_s = time_s;
}

/* A loop that waited is left out, since the simulation will wait. Polls among other work cost their time. */
static void end_polling(fc_cursor *at, bool waited) {
    if (!waited)
        fc_script_compute(at->script, at->rank, at->path, at->polled_s, at->now_s);
    at->polled = NULL;
    at->polled_s = 0;
}

int64_t fc_cursor_add(fc_cursor *at, fc_action action, bool receives, double time_s) {
    if (!at->call)
        fc_cursor_compute_until(at, time_s);
    end_polling(at, at->polled && (at->polled->kind == FC_PROBE_CALL ? receives : at->polled == at->call));
    action.path = at->path;
    action.end_s = time_s;
    at->acted = true;
    return fc_script_add(at->script, at->rank, &action, at->call ? at->call->before : NULL);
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
        return fc_cursor_refuse(at, "it enters a region that is not defined");
    if (at->call || at->ended) {
        at->depth++;
        return OTF2_CALLBACK_SUCCESS;
    }
    if (at->polled && (region->kind == FC_TEST_CALL || region->kind == FC_PROBE_CALL) &&
        time_s - at->polled_until_s >= tight_s)
        end_polling(at, false);
    fc_cursor_compute_until(at, time_s);
    if (region->kind == FC_USER_REGION) {
        g_array_append_val(at->outer_paths, at->path);
        at->path = fc_script_path(at->script, at->path, region->name);
        return OTF2_CALLBACK_SUCCESS;
    }
    at->call = region;
    at->depth = 1;
    at->acted = false;
    at->sending = FC_WAITS_AT_ONCE;
    if (region->kind == FC_FINALIZE_CALL) {
        fc_cursor_add(at, (fc_action){FC_DO_NOTHING}, false, time_s);
        at->ended = true;
    }
    return OTF2_CALLBACK_SUCCESS;
}

void fc_cursor_wait_for(fc_cursor *at, int slot, double time_s) {
    fc_cursor_add(at, (fc_action){FC_DO_WAIT, .slot = slot}, false, time_s);
    fc_script_free_slot(at->script, at->rank, slot);
}

static void leave_empty_call(fc_cursor *at, double time_s) {
    fc_region_kind kind = at->call->kind;
    at->call->empty_calls++;
    if (kind == FC_LOCAL_CALL) {
        fc_cursor_compute_until(at, time_s);
    } else if (kind == FC_TEST_CALL || kind == FC_PROBE_CALL) {
        at->polled = at->call;
        at->polled_s += time_s - at->now_s;
        at->polled_until_s = time_s;
    } else if (kind == FC_INIT_CALL) {
        at->started = true;
        at->script->ranks[at->rank].start_s = time_s;
    } else {
        at->reading->paused_s += time_s - at->now_s;
        fc_cursor_add(at, (fc_action){FC_DO_PAUSE, .amount = time_s - at->now_s}, false, time_s);
    }
}

static OTF2_CallbackCode on_leave(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                  void *context, OTF2_AttributeList *attributes, OTF2_RegionRef id) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    if (at->ended || (at->call && --at->depth > 0))
        return OTF2_CALLBACK_SUCCESS;
    if (at->call) {
        at->call->calls++;
        if (at->sending >= 0)
            fc_cursor_wait_for(at, at->sending, time_s);
        if (!at->acted)
            leave_empty_call(at, time_s);
        at->call = NULL;
        at->now_s = time_s;
    } else if (at->outer_paths->len > 0) {
        fc_cursor_compute_until(at, time_s);
        if (at->outer_paths->len == 1 && fc_cursor_in_replayed_collective(at))
            fc_cursor_add(at, (fc_action){FC_DO_NOTHING, .milestone = true}, false, time_s);
        at->path = g_array_index(at->outer_paths, int, at->outer_paths->len - 1);
        g_array_set_size(at->outer_paths, at->outer_paths->len - 1);
    }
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

static bool read_all(fc_cursor *at, OTF2_EvtReader *events, uint64_t *count) {
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, on_end);
    fc_cursor_take_messages(callbacks);
    OTF2_Reader_RegisterEvtCallbacks(at->reading->reader, events, callbacks, at);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    return OTF2_Reader_ReadAllLocalEvents(at->reading->reader, events, count) == OTF2_SUCCESS;
}

/* A location's own definitions, which it need not have, translate its ids and correct its clock. */
bool fc_otf2_read_events(fc_otf2_reading *reading, fc_mpi_script *script, const fc_otf2_location *location,
                         int rank, const char *file, GError **error) {
    g_autoptr(GArray) outer_paths = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GHashTable) requests = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    fc_cursor at = {reading, script, rank, .outer_paths = outer_paths, .requests = requests};
    uint64_t count = 0;
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reading->reader, location->id);
    OTF2_DefReader *own = OTF2_Reader_GetDefReader(reading->reader, location->id);
    bool read =
        events && (!own || OTF2_Reader_ReadAllLocalDefinitions(reading->reader, own, &count) == OTF2_SUCCESS);
    if (own)
        OTF2_Reader_CloseDefReader(reading->reader, own);
    fc_otf2_listen();
    read = read && read_all(&at, events, &count);
    if (events)
        OTF2_Reader_CloseEvtReader(reading->reader, events);
    g_autofree char *trouble = at.trouble;
    end_polling(&at, false);
    script->ranks[rank].end_s = at.now_s;
    reading->passed_over += (int64_t)(count - at.handled);
    reading->unstarted = reading->unstarted || !at.started;
    fc_cursor_count_open(&at);
    if (!read)
        return fc_refuse(error, file, "rank %d, event %" PRIu64 ": %s", rank, count,
                         trouble ? trouble : "the file is damaged");
    return count >= location->events ||
           fc_refuse(error, file, "it is cut short: rank %d has %" PRIu64 " of its %" PRIu64 " events", rank,
                     count, location->events);
}
