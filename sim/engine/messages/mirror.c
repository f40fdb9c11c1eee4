/* An absent rank keeps in step with its stand-in. So it is ready for a message that is sent to it, and it
 * sends one at the moment at which the receive is posted. The traffic of both ways is in the bundles of the
 * sends, so a receive also waits until those have been delivered.
 *
 * Where the rows form classes, a message may come from any of them. So it is sent only once all stand-ins of
 * the column have posted their receives for it. */
#include "engine/messages/mirror.h"

#include <string.h>

typedef struct mirrored mirrored;

/* Of one stand-in. */
typedef struct {
    int under_way;     /* its sends */
    int64_t surplus;   /* of its sends over its completed receives */
    mirrored *waiting; /* receives that wait only for those */
    GQueue early;      /* receives that some other class has yet to post */
    GBytes *control;   /* the data of its latest send, if that had any */
} image_box;

struct mirrored {
    mirrored *next; /* among those that wait */
    fc_timer timer;
    fc_sim_rank *rank;
    fc_request *request; /* NULL for an eager send */
    fc_bundle *bundle;
    double bytes, bandwidth, share, weight;
    double time_s; /* of a receive, from when it is sent */
    fc_flow flow;
};

typedef struct fc_mirror {
    fc_pool messages;
    int count;
    image_box boxes[];
} fc_mirror;

static void mirror_clear(void *record) {
    fc_mirror *mirror = record;
    for (int i = 0; i < mirror->count; i++) {
        g_clear_pointer(&mirror->boxes[i].control, g_bytes_unref);
        g_queue_clear(&mirror->boxes[i].early);
    }
    fc_pool_clear(&mirror->messages);
}

void fc_mirror_init(fc_engine *engine) {
    size_t bytes = sizeof(fc_mirror) + sizeof(image_box) * (size_t)engine->present_count;
    engine->mirror = fc_engine_alloc(engine, bytes, mirror_clear);
    engine->mirror->count = engine->present_count;
}

static image_box *box_of(const fc_sim_rank *rank) {
    return &rank->engine->mirror->boxes[rank->fiber];
}

static mirrored *take(fc_sim_rank *rank, fc_request *request) {
    mirrored *message = fc_pool_take(&rank->engine->mirror->messages, sizeof *message);
    memset(message, 0, offsetof(mirrored, flow));
    message->rank = rank;
    message->request = request;
    return message;
}

fc_sim_rank *fc_find_mirrored_peer(const fc_comm *comm, int other) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    const fc_rank_grid *grid = rank->engine->grid;
    fc_grid_position at = grid->positions[rank->id];
    if (other == FC_ANY_SOURCE)
        fc_need_every_rank(rank, "a rank receives from any process row");
    if (rank->common.pending)
        fc_need_every_rank(rank, "the ranks run non-blocking collectives");
    if (grid->classes > 1 && (!fc_stands_for_all(comm) || other == comm->me))
        fc_need_every_rank(rank, "a message names one of several classes of process rows");
    if (fc_stands_for_all(comm))
        return other == comm->me
                   ? NULL
                   : &rank->engine->ranks[fc_rank_at(
                         grid, (at.row + other - comm->me + grid->rows) % grid->rows, at.column)];
    fc_sim_rank *peer = &rank->engine->ranks[comm->group->world[other]];
    if (peer->absent && fc_stand_in_of(peer) != rank)
        fc_need_every_rank(rank, "a message goes to another process row and column at once");
    return peer->absent ? peer : NULL;
}

/* That of a message from the request's rank to its peer, between two memories of one kind. */
static fc_bundle *bundle_for(const fc_request *request, fc_memory memory) {
    const fc_sim_rank *rank = request->rank;
    const fc_sim_rank *peer = &rank->engine->ranks[request->event.peer];
    memory = request->event.bytes > 0 ? memory : FC_IN_HOST;
    return fc_bundle_of(&(fc_ends){rank, peer, fc_end_at(rank, memory), fc_end_at(peer, memory)}, false);
}

/* Rows that are in step send as much as they receive. One that only waits is a stage of a pipeline, and has a
 * lag that no single row can show. Of several classes, only one need have sent. */
static void complete_receive(mirrored *message) {
    fc_request *request = message->request;
    fc_engine *engine = request->rank->engine;
    image_box *box = box_of(request->rank);
    if (--box->surplus < 0 && engine->grid->classes == 1)
        engine->pass->rows_differ = "the process rows wait for each other in turn";
    else if (request->buffer &&
             (!box->control || (int64_t)g_bytes_get_size(box->control) != request->event.bytes))
        engine->pass->rows_differ = "a rank needs values from another process row";
    else if (request->buffer)
        memcpy(request->buffer, g_bytes_get_data(box->control, NULL), (size_t)request->event.bytes);
    fc_request_complete(request, fc_clock(engine));
    fc_pool_return(&engine->mirror->messages, message);
}

/* ---- Sending ---- */

static void deliver(fc_flow *flow) {
    mirrored *message = FC_OWNER(flow, mirrored, flow);
    fc_engine *engine = message->rank->engine;
    image_box *box = box_of(message->rank);
    if (message->request)
        fc_request_complete(message->request, fc_clock(engine));
    fc_pool_return(&engine->mirror->messages, message);
    if (--box->under_way > 0)
        return;
    while (box->waiting) {
        mirrored *receive = box->waiting;
        box->waiting = receive->next;
        complete_receive(receive);
    }
}

static void start_flow(fc_timer *timer) {
    mirrored *message = FC_OWNER(timer, mirrored, timer);
    fc_path path = fc_bundle_path(message->bundle, message->share, message->bandwidth);
    fc_flow_start(message->rank->engine->machine, &message->flow, &path, message->bytes, message->weight,
                  deliver);
}

/* A buffer that is marked as fresh is so at the receiver. */
static double bandwidth_into(const fc_sim_rank *rank, const fc_message_cost *cost, bool fresh) {
    return fresh ? 1 / (1 / cost->bandwidth + 1 / rank->type->kernels[FC_TOUCH_SLOT].bandwidth)
                 : cost->bandwidth;
}

fc_request *fc_mirror_send(fc_request *request, fc_data data, bool synchronous) {
    fc_sim_rank *rank = request->rank;
    int64_t bytes = request->event.bytes;
    fc_memory memory = fc_memory_of(&rank->common, data);
    fc_bundle *bundle = bundle_for(request, memory);
    fc_message_cost cost = fc_bundle_cost(bundle, bytes);
    request->done = !synchronous && !cost.rendezvous;
    mirrored *message = take(rank, request->done ? NULL : request);
    message->bundle = bundle;
    message->bytes = cost.wire_bytes;
    message->bandwidth = bandwidth_into(rank, &cost, data.fresh && memory == FC_IN_HOST);
    message->share = 1 - rank->spared;
    message->weight = rank->weight;
    rank->network_bytes += cost.wire_bytes * message->share * fc_bundle_remote_share(bundle);

    image_box *box = box_of(rank);
    box->under_way++;
    box->surplus++;
    g_clear_pointer(&box->control, g_bytes_unref);
    box->control = data.base ? g_bytes_new(fc_address(data), (size_t)bytes) : NULL;

    request->event.spared = 1 - fc_bundle_coverage(bundle);
    request->event.across = true;
    request->event.n = MAX(rank->repeats, 1);
    double departure_s = fc_begin_send(rank, request, &cost, fc_bundle_remote_share(bundle) == 0);
    request->cause = message->request ? fc_mark_now(rank) : NULL;
    fc_set_timer(rank->engine, &message->timer, departure_s + cost.latency_s, start_flow);
    return request;
}

/* ---- Receiving ---- */

static void arrive(fc_timer *timer) {
    mirrored *message = FC_OWNER(timer, mirrored, timer);
    image_box *box = box_of(message->rank);
    if (box->under_way == 0) {
        complete_receive(message);
        return;
    }
    message->next = box->waiting;
    box->waiting = message;
}

/* Once each stand-in of the column has posted a receive, their messages leave together. */
static void send_if_all_wait(fc_engine *engine, int column) {
    const int stride = engine->grid->columns;
    const fc_request *last = NULL;
    for (int i = column; i < engine->present_count; i += stride) {
        const mirrored *oldest = g_queue_peek_head(&engine->mirror->boxes[i].early);
        if (!oldest)
            return;
        last = !last || oldest->request->posted_s > last->posted_s ? oldest->request : last;
    }
    for (int i = column; last && i < engine->present_count; i += stride) {
        mirrored *message = g_queue_pop_head(&engine->mirror->boxes[i].early);
        fc_mark *cause = fc_mark_hold(last->cause);
        fc_mark_release(engine->path, message->request->cause);
        message->request->cause = cause;
        message->request->event.met_s = last->posted_s;
        fc_set_timer(engine, &message->timer, last->posted_s + message->time_s, arrive);
    }
}

/* It is timed as a message the other way, whose bundle the rank is likely to have already. */
fc_request *fc_mirror_receive(fc_request *request) {
    fc_sim_rank *rank = request->rank;
    fc_message_cost cost = fc_bundle_cost(bundle_for(request, request->memory), request->event.bytes);
    cost.bandwidth = bandwidth_into(rank, &cost, request->fresh);
    request->overhead_s = cost.receive_s;
    request->event.across = true;
    mirrored *message = take(rank, request);
    message->time_s = fc_one_way_s(&cost) - cost.receive_s;
    g_queue_push_tail(&box_of(rank)->early, message);
    send_if_all_wait(rank->engine, rank->common.lines->row.me);
    return request;
}
