/* A message is held up only by the busiest link on its path. The messages that have one link as their busiest
 * share it evenly while they overlap, and take as long as that link needs for all that it carries in the
 * batch. What a link has yet to carry from earlier batches goes first. */
#include "engine/messages/batch.h"

#include "base/each.h"

#include <math.h>

/* A link or a NIC, at which messages queue. */
typedef struct {
    fc_resource *resource; /* NULL for a NIC */
    double began_s,
        free_s;         /* of its latest batch: when the first message came, and when all could be through */
    double load_s;      /* the time that it needs for all of this batch, ... */
    double own_load_s;  /* ... and for the messages that queue here */
    double foreign_s;   /* the rest of that */
    double spreading_s; /* by how much further apart its messages leave than they came */
    double earliest_s, latest_s;          /* starts of this batch's flows on it */
    double earlier_load_s, earlier_end_s; /* of the batch that used it last */
    double end_s;                         /* of its flows so far */
    int count, first;                     /* of those, and their place in `queued` */
} server;

/* What consecutive messages have in common if they are of one size, and between the same sockets. */
typedef struct {
    fc_ends ends;
    int64_t bytes;
    fc_message_cost cost;
    double alone_s;                     /* on the wire */
    double copies;                      /* of all its messages */
    double earliest_s, latest_s, end_s; /* of their flows: two starts, and the last end */
    int first_link, links;
    int nic, busiest; /* servers; -1 for none */
    bool streaming;
} way;

typedef struct {
    int from, to, way;
    double copies;
    double start_s, end_s; /* of its flow. The first is its departure until the NICs have been passed */
} message;

typedef struct {
    double time_s;
    int message;
} entry;

struct fc_batch {
    fc_engine *engine;
    fc_batch_clock *clocks;
    GArray *servers; /* the NICs, and then the links that have been used */
    GArray *ways, *links, *messages;
    GArray *busy;            /* the servers that have a queue */
    GArray *queued, *active; /* of entry */
    double held_hops;
};

#define AT(array, type, index) (&g_array_index(array, type, index))

static GArray *array_of(size_t bytes) {
    return g_array_new(FALSE, FALSE, (guint)bytes);
}

fc_batch *fc_batch_new(fc_engine *engine, fc_batch_clock *clocks) {
    fc_batch made = {engine,
                     clocks,
                     g_array_set_size(g_array_new(FALSE, TRUE, sizeof(server)), 1),
                     array_of(sizeof(way)),
                     array_of(sizeof(int)),
                     array_of(sizeof(message)),
                     array_of(sizeof(int)),
                     array_of(sizeof(entry)),
                     array_of(sizeof(entry))};
    g_array_set_size(made.servers, (guint)fc_nic_count(engine));
    return g_memdup2(&made, sizeof made);
}

void fc_batch_free(fc_batch *batch) {
    FC_EACH (server, each, batch->servers)
        if (each->resource)
            each->resource->server = 0;
    GArray *const all[] = {batch->servers, batch->ways,   batch->links, batch->messages,
                           batch->busy,    batch->queued, batch->active};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        g_array_unref(all[i]);
    g_free(batch);
}

/* ---- Posting ---- */

static bool goes_as(const way *last, const fc_ends *ends, int64_t bytes) {
    return last->bytes == bytes && last->streaming == ends->sender->common.streaming &&
           fc_is_same_way(&last->ends, ends);
}

static void add_way(fc_batch *batch, const fc_ends *ends, int64_t bytes) {
    fc_message_cost cost = fc_cost_between(ends, bytes);
    fc_path path = fc_path_between(ends, cost.bandwidth);
    bool queues = cost.node_gap_s > 0 && ends->from.node != ends->to.node;
    way made = {*ends,
                bytes,
                cost,
                cost.wire_bytes / fc_path_rate(&path),
                0,
                INFINITY,
                0,
                0,
                (int)batch->links->len,
                cost.wire_bytes > 0 ? path.there.count : 0,
                queues ? (int)fc_sending_nic(ends) : -1,
                .streaming = ends->sender->common.streaming};
    g_array_append_val(batch->ways, made);
    g_array_set_size(batch->links, (guint)(made.first_link + made.links));
    for (int hop = 0; hop < made.links; hop++) {
        fc_resource *link = path.there.resources[hop];
        if (link->server == 0) {
            link->server = (int)batch->servers->len;
            g_array_append_vals(batch->servers, &(server){link}, 1);
        }
        *AT(batch->links, int, made.first_link + hop) = link->server;
    }
}

void fc_batch_send(fc_batch *batch, const fc_ends *ends, fc_batch_message sent) {
    if (batch->ways->len == 0 || !goes_as(AT(batch->ways, way, batch->ways->len - 1), ends, sent.bytes))
        add_way(batch, ends, sent.bytes);
    way *own = AT(batch->ways, way, batch->ways->len - 1);
    const fc_message_cost *cost = &own->cost;
    fc_batch_clock *clock = &batch->clocks[sent.from];
    double *free_s =
        &batch->engine->ranks[ends->sender->id].next_departure_s[ends->from.node == ends->to.node];
    double departure_s = MAX(clock->now_s + cost->send_s, *free_s);
    clock->now_s += sent.copies * (cost->send_s + cost->late_send_s);
    *free_s = departure_s +
              sent.copies * (cost->gap_s + (cost->rendezvous ? 0 : cost->wire_bytes / cost->bandwidth));
    own->copies += sent.copies;
    g_array_append_vals(batch->messages,
                        &(message){sent.from, sent.to, (int)batch->ways->len - 1, sent.copies, departure_s},
                        1);
}

/* ---- Queues ---- */

static int by_time(const void *a, const void *b) {
    const entry *x = a;
    const entry *y = b;
    return x->time_s != y->time_s ? (x->time_s > y->time_s) - (x->time_s < y->time_s)
                                  : x->message - y->message;
}

static void sort(entry *queue, int count) {
    int ordered = 1;
    while (ordered < count && queue[ordered - 1].time_s <= queue[ordered].time_s)
        ordered++;
    if (ordered < count)
        qsort(queue, (size_t)count, sizeof *queue, by_time);
}

static server *server_of(const fc_batch *batch, const message *each, bool nic) {
    const way *own = AT(batch->ways, way, each->way);
    int number = nic ? own->nic : own->busiest;
    return number < 0 ? NULL : AT(batch->servers, server, number);
}

typedef void service(fc_batch *batch, server *at, entry *queue);

/* Serves each NIC's messages, or each link's, in the order of their starts. */
static void serve_all(fc_batch *batch, bool nics, service *serve) {
    g_array_set_size(batch->busy, 0);
    FC_EACH (const message, each, batch->messages) {
        server *at = server_of(batch, each, nics);
        if (at && at->count++ == 0)
            g_array_append_vals(batch->busy, &(int){(int)(at - AT(batch->servers, server, 0))}, 1);
    }
    int total = 0;
    FC_EACH (const int, number, batch->busy) {
        server *at = AT(batch->servers, server, *number);
        at->first = total;
        total += at->count;
        at->count = 0;
    }
    g_array_set_size(batch->queued, (guint)total);
    for (guint i = 0; total > 0 && i < batch->messages->len; i++) {
        const message *each = AT(batch->messages, message, i);
        server *at = server_of(batch, each, nics);
        if (at)
            *AT(batch->queued, entry, at->first + at->count++) = (entry){each->start_s, (int)i};
    }
    FC_EACH (const int, number, batch->busy) {
        server *at = AT(batch->servers, server, *number);
        entry *queue = AT(batch->queued, entry, at->first);
        sort(queue, at->count);
        /* Ranks that are ahead may come before those of the last batch did. */
        at->free_s = MAX(queue->time_s < at->began_s ? 0 : at->free_s, queue->time_s);
        at->began_s = queue->time_s;
        serve(batch, at, queue);
        at->count = 0;
        at->own_load_s = 0;
    }
}

/* A message that stands for several gets the departure of the first, and as its end that of the last. */
static void pass_nic(fc_batch *batch, server *nic, entry *queue) {
    double free_s = nic->free_s;
    for (const entry *next = queue; next < queue + nic->count; next++) {
        message *each = AT(batch->messages, message, next->message);
        double gap_s = AT(batch->ways, way, each->way)->cost.node_gap_s;
        each->start_s = MAX(each->start_s, free_s);
        free_s = each->start_s + each->copies * gap_s;
        each->end_s = free_s - gap_s;
        nic->free_s += each->copies * gap_s;
    }
}

static double service_s(const fc_batch *batch, const server *link, const message *each) {
    return each->copies * AT(batch->ways, way, each->way)->cost.wire_bytes / link->resource->capacity *
           link->load_s / link->own_load_s;
}

/* Processor sharing. `served_s` is the service that a message gets if it is there all the time, and each
 * active one leaves when that reaches its entry's time. No message goes faster than it would alone. */
static void share_link(fc_batch *batch, server *link, entry *queue) {
    entry *active = AT(g_array_set_size(batch->active, (guint)link->count), entry, 0);
    double fastest = 0;
    for (const entry *next = queue; next < queue + link->count; next++) {
        const message *each = AT(batch->messages, message, next->message);
        fastest = MAX(fastest, service_s(batch, link, each) / (each->end_s - each->start_s));
    }
    double now_s = link->free_s;
    double served_s = 0;
    double first_end_s = 0;
    for (int gone = 0, come = 0; gone < link->count;) {
        double rate = MIN(1.0 / MAX(come - gone, 1), fastest);
        double leaves_s = come > gone ? now_s + (active[gone].time_s - served_s) / rate : INFINITY;
        double next_s = MAX(come < link->count ? MIN(queue[come].time_s, leaves_s) : leaves_s, now_s);
        served_s += (next_s - now_s) * rate;
        now_s = next_s;
        if (now_s >= leaves_s) {
            first_end_s = gone == 0 ? now_s : first_end_s;
            message *each = AT(batch->messages, message, active[gone++].message);
            if (now_s > each->end_s * (1 + 1e-9))
                batch->held_hops += each->copies * AT(batch->ways, way, each->way)->links;
            each->end_s = MAX(each->end_s, now_s);
            continue;
        }
        entry joining = {served_s + service_s(batch, link, AT(batch->messages, message, queue[come].message)),
                         queue[come].message};
        int place = come++;
        for (; place > gone && active[place - 1].time_s > joining.time_s; place--)
            active[place] = active[place - 1];
        active[place] = joining;
    }
    link->spreading_s = now_s - first_end_s - (queue[link->count - 1].time_s - queue->time_s);
    link->free_s += link->load_s;
    link->foreign_s = link->load_s - link->own_load_s;
}

/* ---- Finishing ---- */

static server *link_of(const fc_batch *batch, const way *own, int hop) {
    return AT(batch->servers, server, *AT(batch->links, int, own->first_link + hop));
}

static void load_links(fc_batch *batch, double weight) {
    FC_EACH (const way, each, batch->ways) {
        for (int hop = 0; hop < each->links; hop++) {
            server *link = link_of(batch, each, hop);
            link->earliest_s = link->load_s > 0 ? MIN(link->earliest_s, each->earliest_s) : each->earliest_s;
            link->latest_s = link->load_s > 0 ? MAX(link->latest_s, each->latest_s) : each->latest_s;
            link->load_s += each->copies * each->cost.wire_bytes / link->resource->capacity;
            link->resource->carried +=
                weight * each->ends.sender->weight * each->copies * each->cost.wire_bytes;
        }
    }
    FC_EACH (way, each, batch->ways) {
        server *busiest = NULL;
        for (int hop = 0; hop < each->links; hop++) {
            server *link = link_of(batch, each, hop);
            busiest = !busiest || link->load_s > busiest->load_s * (1 + 1e-9) ? link : busiest;
        }
        each->busiest = busiest ? (int)(busiest - AT(batch->servers, server, 0)) : -1;
        if (busiest)
            busiest->own_load_s += each->copies * each->cost.wire_bytes / busiest->resource->capacity;
    }
}

/* Gives each flow its start, and the end that it would have alone. */
static void start_flows(fc_batch *batch) {
    FC_EACH (message, each, batch->messages) {
        way *own = AT(batch->ways, way, each->way);
        const fc_message_cost *cost = &own->cost;
        double period_s =
            MAX(cost->send_s + cost->late_send_s, cost->gap_s + (cost->rendezvous ? 0 : own->alone_s));
        double last_s = MAX(each->end_s, each->start_s + (each->copies - 1) * period_s);
        double posted_s = cost->rendezvous ? batch->clocks[each->to].posted_s : 0;
        each->start_s = MAX(each->start_s + cost->latency_s, posted_s);
        each->end_s = MAX(last_s + cost->latency_s, posted_s) + own->alone_s;
        own->earliest_s = MIN(own->earliest_s, each->start_s);
        own->latest_s = MAX(own->latest_s, each->start_s);
    }
}

static void wait_for_all(fc_batch *batch) {
    FC_EACH (const message, each, batch->messages) {
        way *own = AT(batch->ways, way, each->way);
        own->end_s = MAX(own->end_s, each->end_s);
        if (own->cost.rendezvous)
            batch->clocks[each->from].now_s = MAX(batch->clocks[each->from].now_s, each->end_s);
    }
    FC_EACH (const message, each, batch->messages) {
        double *now_s = &batch->clocks[each->to].now_s;
        double receive_s = AT(batch->ways, way, each->way)->cost.receive_s;
        *now_s = MAX(MAX(*now_s, each->start_s) + (each->copies - 1) * receive_s, each->end_s) + receive_s;
    }
}

/* The sharing is right while the ranks keep in step. Two things are in doubt once they do not: flows that
 * meet those of an earlier batch, and flows that are taken to take their share although they start at other
 * times, or are held up elsewhere. */
static double doubt_on(const server *link) {
    return MAX(MIN(MIN(link->earlier_end_s - link->earliest_s, link->earlier_load_s), link->load_s), 0) +
           MIN(link->foreign_s, MAX(link->latest_s - link->earliest_s, link->end_s - link->free_s));
}

fc_batch_doubt fc_batch_finish(fc_batch *batch, double weight) {
    serve_all(batch, true, pass_nic);
    start_flows(batch);
    load_links(batch, weight);
    serve_all(batch, false, share_link);
    wait_for_all(batch);
    FC_EACH (const way, each, batch->ways) {
        for (int hop = 0; hop < each->links; hop++) {
            server *link = link_of(batch, each, hop);
            link->end_s = MAX(link->end_s, each->end_s);
        }
    }
    fc_batch_doubt doubt = {.held_hops = batch->held_hops};
    batch->held_hops = 0;
    FC_EACH (const int, number, batch->busy) {
        const server *link = AT(batch->servers, server, *number);
        doubt.sharing_s = MAX(doubt.sharing_s, doubt_on(link));
        doubt.spreading_s = MAX(doubt.spreading_s, link->spreading_s);
    }
    FC_EACH (const int, number, batch->links) {
        server *link = AT(batch->servers, server, *number);
        link->earlier_end_s = link->end_s;
        link->earlier_load_s = link->load_s > 0 ? link->load_s : link->earlier_load_s;
        link->load_s = 0;
    }
    g_array_set_size(batch->ways, 0);
    g_array_set_size(batch->links, 0);
    g_array_set_size(batch->messages, 0);
    return doubt;
}
