/* The events of messages and collectives, and the requests that tie them together. */
#include "workloads/replay/otf2_cursor.h"

typedef struct {
    uint64_t id;
    int64_t address;
    fc_action action;
    int peer; /* of a send, in the world */
} request;

static OTF2_CallbackCode verdict(const fc_cursor *at) {
    return at->trouble ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

static bool is_world(const fc_cursor *at, const fc_otf2_group *group) {
    bool same = group->size == at->script->rank_count;
    for (int i = 0; same && i < group->size; i++)
        same = group->members[i] == i;
    return same;
}

static bool has_distinct_ranks(const fc_cursor *at, const fc_otf2_group *group) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int_hash, g_int_equal);
    for (int i = 0; i < group->size; i++)
        if (group->members[i] >= at->script->rank_count || !g_hash_table_add(seen, &group->members[i]))
            return false;
    return true;
}

/* Sets the action's communicator. NULL for an inter-communicator, or with trouble. The first with all ranks
 * is the world. */
static const fc_otf2_group *group_of(fc_cursor *at, OTF2_CommRef id, fc_action *action) {
    fc_otf2_comm_info *comm = fc_otf2_find(at->reading->comms, id);
    const fc_otf2_group *group = comm ? fc_otf2_find(at->reading->groups, comm->group_id) : NULL;
    at->reading->between_groups += !group;
    if (!group || !group->members)
        return group;
    if (comm->split < 0 && has_distinct_ranks(at, group)) {
        bool world = !at->reading->has_world && is_world(at, group);
        at->reading->has_world = at->reading->has_world || world;
        comm->split = world ? 0 : fc_script_comm(at->script, group->members, group->size);
    }
    const GArray *own = at->script->ranks[at->rank].memberships;
    int key = comm->split >= 0 && (guint)comm->split < own->len
                  ? g_array_index(own, fc_membership, comm->split).key
                  : group->size;
    action->comm = comm->split;
    if (key < group->size && group->members[key] == at->rank)
        return group;
    fc_cursor_refuse(at, "it uses a communicator that it is not in, or whose members are no ranks");
    return NULL;
}

/* Sets the action's peer, and returns it as a world rank; -1 for none. */
static int peer_in(fc_cursor *at, const fc_otf2_group *group, uint32_t peer, fc_action *action) {
    if (!group || peer > INT32_MAX)
        return -1;
    if (!group->members)
        return action->peer = at->rank;
    action->peer = group->by_world_rank ? 0 : (int)peer;
    while (group->by_world_rank && action->peer < group->size && group->members[action->peer] != (int)peer)
        action->peer++;
    if (action->peer < group->size)
        return group->members[action->peer];
    fc_cursor_refuse(at, "it names a rank outside its communicator");
    return -1;
}

static int64_t bytes_of(fc_cursor *at, uint64_t bytes) {
    if ((double)bytes > FC_MAX_TRACE_BYTES)
        fc_cursor_refuse(at, "it has a message of more than the limit of 16 TiB");
    return at->trouble ? 0 : (int64_t)bytes;
}

/* A request id that comes again takes the place of the old request, which is then never waited for. */
static void follow(fc_cursor *at, request started) {
    const request *old = fc_otf2_find(at->requests, started.id);
    at->reading->open_receives += old && old->action.kind == FC_DO_NOTHING;
    if (old && old->action.slot >= 0)
        fc_script_free_slot(at->script, at->rank, old->action.slot);
    g_hash_table_add(at->requests, g_memdup2(&started, sizeof started));
}

static OTF2_CallbackCode sent(fc_cursor *at, OTF2_TimeStamp ticks, uint32_t to, OTF2_CommRef comm,
                              uint32_t tag, uint64_t bytes, const uint64_t *id) {
    double time_s = fc_cursor_seconds(at, ticks);
    fc_action action = {FC_DO_SEND,
                        0,
                        at->call && at->call->synchronous,
                        !fc_cursor_in_replayed_collective(at),
                        .tag = (int)(tag & INT32_MAX),
                        .bytes = bytes_of(at, bytes)};
    int peer = peer_in(at, group_of(at, comm, &action), to, &action);
    if (peer < 0)
        return verdict(at);
    bool both_ways = !id && at->call && at->call->both_ways;
    action.slot = at->call && at->call->buffered ? FC_NEVER_WAITS
                  : id || both_ways              ? fc_script_take_slot(at->script, at->rank)
                                                 : FC_WAITS_AT_ONCE;
    at->sending = both_ways ? action.slot : at->sending;
    at->reading->unreceived[peer]++;
    int64_t address = fc_cursor_add(at, action, false, time_s);
    if (id)
        follow(at, (request){*id, address, action, peer});
    return verdict(at);
}

static OTF2_CallbackCode on_send(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position, void *at,
                                 OTF2_AttributeList *attributes, uint32_t to, OTF2_CommRef comm, uint32_t tag,
                                 uint64_t bytes) {
    return sent(at, ticks, to, comm, tag, bytes, NULL);
}

static OTF2_CallbackCode on_isend(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                  void *at, OTF2_AttributeList *attributes, uint32_t to, OTF2_CommRef comm,
                                  uint32_t tag, uint64_t bytes, uint64_t id) {
    return sent(at, ticks, to, comm, tag, bytes, &id);
}

static OTF2_CallbackCode on_isend_complete(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                           void *context, OTF2_AttributeList *attributes, uint64_t id) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    const request *started = fc_otf2_find(at->requests, id);
    if (started && started->action.slot >= 0)
        fc_cursor_wait_for(at, started->action.slot, time_s);
    g_hash_table_remove(at->requests, &id);
    return OTF2_CALLBACK_SUCCESS;
}

/* The sender is known only at the completion, which amends this. */
static OTF2_CallbackCode on_irecv_request(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                          void *context, OTF2_AttributeList *attributes, uint64_t id) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    fc_action action = {FC_DO_NOTHING, .slot = fc_script_take_slot(at->script, at->rank), .path = at->path,
                        .end_s = time_s};
    follow(at, (request){id, fc_cursor_add(at, action, true, time_s), action});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode received(fc_cursor *at, OTF2_TimeStamp ticks, uint32_t from, OTF2_CommRef comm,
                                  uint32_t tag, const request *posted) {
    double time_s = fc_cursor_seconds(at, ticks);
    fc_action action = posted ? posted->action : (fc_action){.slot = FC_WAITS_AT_ONCE};
    if (peer_in(at, group_of(at, comm, &action), from, &action) < 0)
        return verdict(at);
    action.kind = FC_DO_RECEIVE;
    action.tag = (int)(tag & INT32_MAX);
    at->reading->unreceived[at->rank]--;
    if (!posted) {
        fc_cursor_add(at, action, true, time_s);
        return OTF2_CALLBACK_SUCCESS;
    }
    fc_script_amend(at->script, at->rank, posted->address, &action);
    fc_cursor_wait_for(at, action.slot, time_s);
    g_hash_table_remove(at->requests, posted);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_recv(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position, void *at,
                                 OTF2_AttributeList *attributes, uint32_t from, OTF2_CommRef comm,
                                 uint32_t tag, uint64_t bytes) {
    return received(at, ticks, from, comm, tag, NULL);
}

static OTF2_CallbackCode on_irecv(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                  void *at, OTF2_AttributeList *attributes, uint32_t from, OTF2_CommRef comm,
                                  uint32_t tag, uint64_t bytes, uint64_t id) {
    const request *posted = fc_otf2_find(((fc_cursor *)at)->requests, id);
    return received(at, ticks, from, comm, tag,
                    posted && posted->action.kind == FC_DO_NOTHING ? posted : NULL);
}

static OTF2_CallbackCode on_cancelled(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                      void *context, OTF2_AttributeList *attributes, uint64_t id) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    request *started = fc_otf2_find(at->requests, id);
    if (!started)
        return OTF2_CALLBACK_SUCCESS;
    at->reading->unreceived[started->peer] -= started->action.kind == FC_DO_SEND;
    started->action.kind = FC_DO_NOTHING;
    fc_script_amend(at->script, at->rank, started->address, &started->action);
    if (started->action.slot >= 0)
        fc_cursor_wait_for(at, started->action.slot, time_s);
    g_hash_table_remove(at->requests, &id);
    return OTF2_CALLBACK_SUCCESS;
}

/* ---- Collectives ---- */

static OTF2_CallbackCode on_parameter(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                      void *context, OTF2_AttributeList *attributes,
                                      OTF2_ParameterRef parameter, uint64_t value) {
    fc_cursor *at = context;
    if (fc_otf2_is_piece(at->reading, parameter) && at->pieces < at->script->rank_count)
        fc_cursor_add(at, (fc_action){FC_DO_PIECE, .peer = at->pieces++, .bytes = bytes_of(at, value)}, false,
                      fc_cursor_seconds(at, ticks));
    return verdict(at);
}

static OTF2_CallbackCode on_collective(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                       void *context, OTF2_AttributeList *attributes,
                                       OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root,
                                       uint64_t bytes_sent, uint64_t bytes_received) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    fc_action action = {FC_DO_COLLECTIVE, .milestone = true};
    const fc_otf2_group *group = group_of(at, comm, &action);
    uint64_t bytes = 0;
    at->pieces = 0;
    if (!group)
        return verdict(at);
    if (group->size == 1 ||
        !fc_otf2_collective(operation, at->reading->by_eztrace ? 1 : (uint64_t)group->size, bytes_sent,
                            bytes_received, &action, &bytes)) {
        fc_cursor_add(at, (fc_action){FC_DO_PAUSE, .amount = at->call ? time_s - at->now_s : 0}, false,
                      time_s);
        return OTF2_CALLBACK_SUCCESS;
    }
    action.bytes = bytes_of(at, bytes);
    peer_in(at, group, root, &action);
    fc_cursor_add(at, action, false, time_s);
    return verdict(at);
}

static OTF2_CallbackCode on_collective_begin(OTF2_LocationRef location, OTF2_TimeStamp ticks,
                                             uint64_t position, void *context,
                                             OTF2_AttributeList *attributes) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    if (!at->call)
        fc_cursor_compute_until(at, time_s);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_test(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position, void *at,
                                 OTF2_AttributeList *attributes, uint64_t id) {
    fc_cursor_seconds(at, ticks);
    return OTF2_CALLBACK_SUCCESS;
}

void fc_cursor_take_messages(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_isend);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_isend_complete);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_irecv_request);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_recv);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_irecv);
    OTF2_EvtReaderCallbacks_SetMpiRequestTestCallback(callbacks, on_test);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_cancelled);
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(callbacks, on_parameter);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on_collective_begin);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective);
}

static void count_open(void *key, void *value, void *reading) {
    ((fc_otf2_reading *)reading)->open_receives += ((const request *)key)->action.kind == FC_DO_NOTHING;
}

void fc_cursor_count_open(const fc_cursor *at) {
    g_hash_table_foreach(at->requests, count_open, at->reading);
}
