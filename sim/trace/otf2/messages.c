/* The events of messages, and the requests that tie them together. */
#include "trace/otf2/cursor.h"

/* A request on an inter-communicator has no action. */
typedef struct {
    uint64_t id;
    fc_placed start;
    fc_placed probe; /* that a receive comes after */
    bool matched;    /* a probe has taken its message */
} request;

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

/* The first with all ranks is the world. */
const fc_otf2_group *fc_cursor_group(fc_cursor *at, OTF2_CommRef id, fc_action *action) {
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
    fc_cursor_refuse(at,
                     "the rank uses a communicator that it is not in, or whose members are not MPI ranks");
    return NULL;
}

bool fc_cursor_peer(fc_cursor *at, const fc_otf2_group *group, uint32_t peer, fc_action *action) {
    if (!group || peer > INT32_MAX)
        return false;
    action->peer = !group->members ? at->rank : group->by_world_rank ? 0 : (int)peer;
    while (group->members && group->by_world_rank && action->peer < group->size &&
           group->members[action->peer] != (int)peer)
        action->peer++;
    if (group->members && action->peer >= group->size)
        fc_cursor_refuse(at, "the event names a rank outside its communicator");
    return !at->trouble;
}

int64_t fc_cursor_bytes(fc_cursor *at, uint64_t bytes) {
    if ((double)bytes > FC_MAX_TRACE_BYTES)
        fc_cursor_refuse(at, "the message is larger than the limit of 16 TiB");
    return at->trouble ? 0 : (int64_t)bytes;
}

/* ---- Requests ---- */

/* A request that is never waited for. Such a receive can still take a message if the program freed it, or if
 * we have all its calls. Otherwise the tool may have left its completion out. */
static void abandon(fc_cursor *at, request *given_up) {
    fc_action *action = &given_up->start.action;
    if (!given_up->start.address || action->slot < 0)
        return;
    fc_script_free_slot(at->script, at->rank, action->slot);
    action->slot = FC_NEVER_WAITS;
    if (action->kind == FC_DO_NOTHING && (at->reading->has_all_calls || at->freed_receives-- > 0)) {
        action->kind = FC_DO_RECEIVE;
        action->peer = FC_UNKNOWN_SENDER;
    }
    at->reading->open_receives += action->kind == FC_DO_NOTHING;
    fc_cursor_amend(at, &given_up->start);
}

/* A request id that comes again takes the place of the old request. */
static void follow(fc_cursor *at, request started) {
    request *old = fc_otf2_find(at->requests, started.id);
    if (old)
        abandon(at, old);
    g_hash_table_add(at->requests, g_memdup2(&started, sizeof started));
}

static void abandon_each(void *key, void *value, void *at) {
    abandon(at, key);
}

void fc_cursor_end_requests(fc_cursor *at) {
    g_hash_table_foreach(at->requests, abandon_each, at);
}

static OTF2_CallbackCode on_cancelled(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                      void *context, OTF2_AttributeList *attributes, uint64_t id) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    request *started = fc_otf2_find(at->requests, id);
    if (started && started->start.address) {
        started->start.action.kind = FC_DO_NOTHING;
        fc_cursor_amend(at, &started->start);
        fc_cursor_wait_for(at, started->start.action.slot, time_s);
    }
    g_hash_table_remove(at->requests, &id);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_test(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position, void *at,
                                 OTF2_AttributeList *attributes, uint64_t id) {
    fc_cursor_seconds(at, ticks);
    return OTF2_CALLBACK_SUCCESS;
}

/* ---- Sends ---- */

static fc_send_mode mode_of_call(const fc_cursor *at) {
    return fc_call_has(at, FC_SYNCHRONOUS) ? FC_SYNCHRONOUS_SEND
           : fc_call_has(at, FC_BUFFERED)  ? FC_BUFFERED_SEND
                                           : FC_STANDARD_SEND;
}

/* OTF2 does not tie a start to the call that made its request. Without our attribute, a persistent send gets
 * the mode that waits least among those that its rank has made. */
static fc_send_mode mode_of(const fc_cursor *at, const OTF2_AttributeList *attributes) {
    uint64_t stated = FC_STANDARD_SEND;
    if (!fc_call_has(at, FC_STARTS_PERSISTENT))
        return mode_of_call(at);
    if (fc_cursor_attribute(at, attributes, FC_OTF2_SEND_MODE, &stated) || at->reading->annotated)
        return (fc_send_mode)stated;
    const bool *made = at->persistent_modes;
    at->reading->sends_of_unknown_mode +=
        made[FC_STANDARD_SEND] + made[FC_SYNCHRONOUS_SEND] + made[FC_BUFFERED_SEND] > 1;
    return made[FC_BUFFERED_SEND]                                 ? FC_BUFFERED_SEND
           : made[FC_SYNCHRONOUS_SEND] && !made[FC_STANDARD_SEND] ? FC_SYNCHRONOUS_SEND
                                                                  : FC_STANDARD_SEND;
}

static OTF2_CallbackCode sent(fc_cursor *at, OTF2_TimeStamp ticks, fc_send_mode mode, uint32_t to,
                              OTF2_CommRef comm, uint32_t tag, uint64_t bytes, const uint64_t *id) {
    double time_s = fc_cursor_seconds(at, ticks);
    fc_action action = {FC_DO_SEND,
                        0,
                        mode == FC_SYNCHRONOUS_SEND,
                        !fc_cursor_in_replayed_collective(at),
                        .tag = (int)(tag & INT32_MAX),
                        .bytes = fc_cursor_bytes(at, bytes)};
    const fc_otf2_group *group = fc_cursor_group(at, comm, &action);
    if (!group && id)
        follow(at, (request){*id});
    if (!fc_cursor_peer(at, group, to, &action))
        return fc_cursor_verdict(at);
    bool both_ways = !id && fc_call_has(at, FC_BOTH_WAYS);
    action.slot = mode == FC_BUFFERED_SEND ? FC_NEVER_WAITS
                  : id || both_ways        ? fc_script_take_slot(at->script, at->rank)
                                           : FC_WAITS_AT_ONCE;
    fc_placed start = fc_cursor_add(at, action, time_s);
    if (id)
        follow(at, (request){*id, start});
    if (both_ways)
        fc_cursor_wait_for(at, action.slot, time_s);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_send(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position, void *at,
                                 OTF2_AttributeList *attributes, uint32_t to, OTF2_CommRef comm, uint32_t tag,
                                 uint64_t bytes) {
    return sent(at, ticks, mode_of(at, attributes), to, comm, tag, bytes, NULL);
}

static OTF2_CallbackCode on_isend(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                  void *at, OTF2_AttributeList *attributes, uint32_t to, OTF2_CommRef comm,
                                  uint32_t tag, uint64_t bytes, uint64_t id) {
    return sent(at, ticks, mode_of(at, attributes), to, comm, tag, bytes, &id);
}

/* In MPI_Request_free the event only marks the release. */
static OTF2_CallbackCode on_isend_complete(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                           void *context, OTF2_AttributeList *attributes, uint64_t id) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    request *started = fc_otf2_find(at->requests, id);
    if (!started)
        return OTF2_CALLBACK_SUCCESS;
    if (fc_call_has(at, FC_FREES_REQUEST))
        abandon(at, started);
    else if (started->start.address)
        fc_cursor_wait_for(at, started->start.action.slot, time_s);
    else
        fc_cursor_hold(at, time_s);
    g_hash_table_remove(at->requests, &id);
    return OTF2_CALLBACK_SUCCESS;
}

/* ---- Receives ---- */

/* The probe before a receive is taken to have waited for its message. */
static void settle_probe(const fc_cursor *at, fc_placed probe, const fc_action *receive) {
    probe.action.kind = FC_DO_PROBE;
    probe.action.comm = receive->comm;
    probe.action.peer = receive->peer;
    probe.action.tag = receive->tag;
    if (probe.address)
        fc_cursor_amend(at, &probe);
}

static fc_placed take_probe(fc_cursor *at) {
    fc_placed probe = at->probe;
    at->probe.address = 0;
    return probe;
}

static bool is_alike(const fc_action *a, const fc_action *b) {
    return a->comm == b->comm && a->peer == b->peer && a->tag == b->tag;
}

/* A later call must not see a message that a probe has taken, so that one's receive is posted first. */
static void hide_matched(fc_cursor *at, const fc_action *later) {
    FC_EACH (fc_action, receive, at->matched) {
        if (receive->slot < 0 && is_alike(receive, later)) {
            receive->slot = fc_script_take_slot(at->script, at->rank);
            fc_cursor_add(at, *receive, at->now_s);
        }
    }
}

/* Waits for the receive of a message that a probe has taken, if that has been posted. Returns whether it has.
 */
static bool end_matched(fc_cursor *at, const fc_action *receive, double time_s) {
    guint i = 0;
    while (i < at->matched->len && !is_alike(&g_array_index(at->matched, fc_action, i), receive))
        i++;
    if (i == at->matched->len)
        return false;
    int slot = g_array_index(at->matched, fc_action, i).slot;
    g_array_remove_index(at->matched, i);
    fc_cursor_wait_for(at, slot, time_s);
    return slot >= 0;
}

static bool in_matched_call(const fc_cursor *at) {
    return at->call && at->call->kind == FC_MATCHED_CALL;
}

void fc_cursor_receive_unknown(fc_cursor *at, double time_s) {
    fc_action action = {FC_DO_RECEIVE, .peer = FC_UNKNOWN_SENDER,
                        .slot = fc_call_has(at, FC_MAKES_REQUEST) ? FC_NEVER_WAITS : FC_WAITS_AT_ONCE};
    fc_cursor_end_polling(at);
    action.amount = fc_cursor_advance(at, time_s);
    fc_cursor_add(at, action, time_s);
    settle_probe(at, take_probe(at), &action);
}

/* The sender is known only at the completion, which amends this. */
static OTF2_CallbackCode on_irecv_request(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                          void *context, OTF2_AttributeList *attributes, uint64_t id) {
    fc_cursor *at = context;
    fc_placed start =
        fc_cursor_add(at, (fc_action){FC_DO_NOTHING, .slot = fc_script_take_slot(at->script, at->rank)},
                      fc_cursor_seconds(at, ticks));
    follow(at, (request){id, start, take_probe(at), in_matched_call(at)});
    return OTF2_CALLBACK_SUCCESS;
}

static bool address_to(fc_cursor *at, fc_action *action, uint32_t from, OTF2_CommRef comm, uint32_t tag) {
    action->tag = (int)(tag & INT32_MAX);
    return fc_cursor_peer(at, fc_cursor_group(at, comm, action), from, action);
}

static OTF2_CallbackCode on_recv(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position, void *at,
                                 OTF2_AttributeList *attributes, uint32_t from, OTF2_CommRef comm,
                                 uint32_t tag, uint64_t bytes) {
    double time_s = fc_cursor_seconds(at, ticks);
    fc_action action = {FC_DO_RECEIVE, .slot = FC_WAITS_AT_ONCE};
    if (!address_to(at, &action, from, comm, tag) ||
        (in_matched_call(at) && end_matched(at, &action, time_s)))
        return fc_cursor_verdict(at);
    if (!in_matched_call(at))
        hide_matched(at, &action);
    fc_cursor_add(at, action, time_s);
    settle_probe(at, take_probe(at), &action);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_irecv(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                  void *context, OTF2_AttributeList *attributes, uint32_t from,
                                  OTF2_CommRef comm, uint32_t tag, uint64_t bytes, uint64_t id) {
    fc_cursor *at = context;
    request *posted = fc_otf2_find(at->requests, id);
    if (!posted || !posted->start.address || posted->start.action.kind != FC_DO_NOTHING)
        return on_recv(location, ticks, position, at, attributes, from, comm, tag, bytes);
    double time_s = fc_cursor_seconds(at, ticks);
    fc_action *action = &posted->start.action;
    if (!address_to(at, action, from, comm, tag)) {
        fc_cursor_hold(at, time_s);
    } else if (!posted->matched || !end_matched(at, action, time_s)) {
        action->kind = FC_DO_RECEIVE;
        fc_cursor_amend(at, &posted->start);
        settle_probe(at, posted->probe, action);
    }
    fc_cursor_wait_for(at, action->slot, time_s);
    g_hash_table_remove(at->requests, &id);
    return fc_cursor_verdict(at);
}

void fc_cursor_leave_messages(fc_cursor *at, const OTF2_AttributeList *attributes, double time_s) {
    at->freed_receives += fc_call_has(at, FC_FREES_REQUEST);
    if (fc_call_has(at, FC_MAKES_PERSISTENT_SEND))
        at->persistent_modes[mode_of_call(at)] = true;
    uint64_t comm = 0;
    uint64_t from = 0;
    uint64_t tag = 0;
    fc_action probe = {FC_DO_PROBE};
    if (fc_cursor_attribute(at, attributes, FC_OTF2_PROBED_COMM, &comm) &&
        fc_cursor_attribute(at, attributes, FC_OTF2_PROBED_SENDER, &from) &&
        fc_cursor_attribute(at, attributes, FC_OTF2_PROBED_TAG, &tag) &&
        address_to(at, &probe, (uint32_t)from, (OTF2_CommRef)comm, (uint32_t)tag)) {
        fc_cursor_end_polling(at);
        hide_matched(at, &probe);
        fc_action receive = {FC_DO_RECEIVE, .comm = probe.comm, probe.peer, probe.tag, FC_WAITS_AT_ONCE};
        g_array_append_vals(at->matched, &receive, fc_call_has(at, FC_MATCHES));
        probe.amount = fc_cursor_advance(at, time_s);
        fc_cursor_add(at, probe, time_s);
    }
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
}
