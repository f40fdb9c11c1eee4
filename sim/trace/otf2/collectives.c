/* The events of collectives. Their bytes are Score-P's: as if every rank sent its part straight to each that
 * needs it, itself included. */
#include "base/random.h"
#include "trace/otf2/cursor.h"

/* With MPI_IN_PLACE, Score-P leaves a rank's own part out. */
static uint64_t piece_of(uint64_t total, uint64_t ranks) {
    return total / (total % ranks == 0 ? ranks : ranks - 1);
}

/* Sets an action's operation, and gives its size. False if it moves nothing. */
static bool translate(OTF2_CollectiveOp operation, uint64_t ranks, uint64_t sent, uint64_t received,
                      fc_action *action, uint64_t *bytes) {
    uint64_t others = MAX(ranks - 1, 1);
    const struct {
        fc_collective_kind kind;
        uint64_t bytes;
    } forms[] = {
        [OTF2_COLLECTIVE_OP_BARRIER] = {FC_OP_BARRIER},
        [OTF2_COLLECTIVE_OP_BCAST] = {FC_OP_BCAST, received > 0 ? received : sent / others},
        [OTF2_COLLECTIVE_OP_GATHER] = {FC_OP_GATHER, sent},
        [OTF2_COLLECTIVE_OP_GATHERV] = {FC_OP_GATHERV, sent},
        [OTF2_COLLECTIVE_OP_SCATTER] = {FC_OP_SCATTER, received > 0 ? received : sent / others},
        [OTF2_COLLECTIVE_OP_SCATTERV] = {FC_OP_SCATTERV, received},
        [OTF2_COLLECTIVE_OP_ALLGATHER] = {FC_OP_ALLGATHER, piece_of(received, ranks)},
        [OTF2_COLLECTIVE_OP_ALLGATHERV] = {FC_OP_ALLGATHERV, sent / ranks},
        [OTF2_COLLECTIVE_OP_ALLTOALL] = {FC_OP_ALLTOALL, piece_of(received, ranks)},
        [OTF2_COLLECTIVE_OP_ALLTOALLV] = {FC_OP_ALLTOALLV, sent / ranks},
        [OTF2_COLLECTIVE_OP_ALLTOALLW] = {FC_OP_ALLTOALLV, sent / ranks},
        [OTF2_COLLECTIVE_OP_ALLREDUCE] = {FC_OP_ALLREDUCE, piece_of(received, ranks)},
        [OTF2_COLLECTIVE_OP_REDUCE] = {FC_OP_REDUCE, sent > 0 ? sent : received / others},
        [OTF2_COLLECTIVE_OP_REDUCE_SCATTER] = {FC_OP_REDUCE_SCATTER, received / ranks},
        [OTF2_COLLECTIVE_OP_SCAN] = {FC_OP_SCAN, (sent + received) / (ranks + 1)},
        [OTF2_COLLECTIVE_OP_EXSCAN] = {FC_OP_SCAN, (sent + received) / others},
        [OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK] = {FC_OP_ALLTOALLV, received / ranks},
        [OTF2_COLLECTIVE_OP_CREATE_HANDLE] = {FC_OP_ALLGATHER, 2 * sizeof(int)}}; /* a colour and a key */
    if (operation >= G_N_ELEMENTS(forms))
        return false;
    action->operation = (uint8_t)forms[operation].kind;
    action->tag = action->operation == FC_OP_ALLGATHERV ? (int)(fc_hash(0, received) & INT32_MAX) : 0;
    *bytes = forms[operation].bytes;
    return true;
}

static OTF2_CallbackCode on_parameter(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                      void *context, OTF2_AttributeList *attributes,
                                      OTF2_ParameterRef parameter, uint64_t value) {
    fc_cursor *at = context;
    if (fc_otf2_is_piece(at->reading, parameter) && (int)at->pieces->len < at->script->rank_count) {
        fc_cursor_seconds(at, ticks);
        g_array_append_vals(at->pieces, &(int64_t){fc_cursor_bytes(at, value)}, 1);
    }
    return fc_cursor_verdict(at);
}

static void take_part(fc_cursor *at, const fc_otf2_group *group, uint32_t root, fc_action action,
                      double time_s) {
    if (fc_has_root(action.operation) && !fc_cursor_peer(at, group, root, &action))
        fc_cursor_refuse(at, "this collective needs a root, but names none");
    for (int peer = 0; (int)at->pieces->len == group->size && peer < group->size; peer++)
        fc_cursor_add(
            at, (fc_action){FC_DO_PIECE, .peer = peer, .bytes = g_array_index(at->pieces, int64_t, peer)},
            at->now_s);
    fc_cursor_add(at, action, time_s);
}

static OTF2_CallbackCode on_collective(OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position,
                                       void *context, OTF2_AttributeList *attributes,
                                       OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root,
                                       uint64_t bytes_sent, uint64_t bytes_received) {
    fc_cursor *at = context;
    double time_s = fc_cursor_seconds(at, ticks);
    fc_action action = {FC_DO_COLLECTIVE, .milestone = true};
    const fc_otf2_group *group = fc_cursor_group(at, comm, &action);
    uint64_t bytes = 0;
    if (group && group->size > 1 &&
        translate(operation, at->reading->by_eztrace ? 1 : (uint64_t)group->size, bytes_sent, bytes_received,
                  &action, &bytes)) {
        action.bytes = fc_cursor_bytes(at, bytes);
        take_part(at, group, root, action, time_s);
    } else if (group) {
        fc_cursor_end_polling(at);
        fc_cursor_add(at, (fc_action){FC_DO_PAUSE, .amount = at->call ? fc_cursor_advance(at, time_s) : 0},
                      time_s);
    }
    g_array_set_size(at->pieces, 0);
    return fc_cursor_verdict(at);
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

/* Non-blocking collectives are not modelled. */
static OTF2_CallbackCode on_collective_complete(OTF2_LocationRef location, OTF2_TimeStamp ticks,
                                                uint64_t position, void *at, OTF2_AttributeList *attributes,
                                                OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root,
                                                uint64_t bytes_sent, uint64_t bytes_received, uint64_t id) {
    fc_cursor_hold(at, fc_cursor_seconds(at, ticks));
    return OTF2_CALLBACK_SUCCESS;
}

void fc_cursor_take_collectives(OTF2_EvtReaderCallbacks *callbacks) {
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(callbacks, on_parameter);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on_collective_begin);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_collective_complete);
}
