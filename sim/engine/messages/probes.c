/* What a rank can see of a message before it receives it. It sees the header, from the time at which that
 * arrives. That time is often known earlier, so a timer is set only for a rank that looks out for it. */
#include "engine/messages/message.h"
#include "engine/messages/mirror.h"

#include <math.h>

static fc_match_entry envelope_of(const fc_watch *watch) {
    return (fc_match_entry){.group = watch->comm->group, watch->from, watch->tag};
}

static void header_shows(fc_timer *timer) {
    fc_sim_rank *receiver = FC_OWNER(timer, fc_message, notice)->receiver;
    if (receiver->point && receiver->point->on_header)
        receiver->point->on_header(receiver);
    if (receiver->awaited && fc_watch_is_due(receiver->watch)) {
        receiver->awaited = NULL;
        fc_wake(receiver);
    }
}

static void show(fc_message *message) {
    if (isfinite(message->header_s) && !message->notice.is_set)
        fc_set_timer(message->engine, &message->notice, message->header_s, header_shows);
}

void fc_show_to_watch(fc_message *message) {
    const fc_watch *watch = message->receiver->watch;
    if (!watch || !watch->comm)
        return;
    fc_match_entry sought = envelope_of(watch);
    if (fc_matches(&message->entry, &sought))
        show(message);
}

/* The rank may go to sleep on its watch if the header has yet to arrive. */
static const fc_message *look(const fc_watch *watch) {
    fc_match_entry sought = envelope_of(watch);
    fc_message *message = fc_find_unexpected(fc_sim(watch->comm->rank), &sought);
    if (message && message->header_s > fc_clock(message->engine))
        show(message);
    return message;
}

bool fc_watch_is_due(const fc_watch *watch) {
    const fc_message *message = watch && watch->comm ? look(watch) : NULL;
    return message && message->header_s <= fc_clock(message->engine);
}

/* Whether no header can arrive by then, whatever the machine has yet to do. Where messages are matched as
 * they are sent, the next one departs after its sender's clock. */
static bool is_ruled_out(const fc_watch *watch, const fc_message *found, double by_s) {
    const fc_sim_rank *rank = fc_sim(watch->comm->rank);
    if (found)
        return isfinite(found->header_s) || found->departure_s > by_s;
    return !rank->mailbox->by_departure &&
           rank->engine->ranks[watch->comm->group->world[watch->from]].clock_s > by_s;
}

/* Open MPI looks at what it has already taken in, and only then at the network. */
bool fc_probe(const fc_comm *comm, int from, int tag) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    fc_check_receive(comm, from, tag, 0);
    fc_check_can_look(comm, from);
    fc_survey_refuse(rank, "the loop polls for messages");
    rank->engine->detail.polled = true;
    fc_finish_computing(rank);
    double by_s =
        rank->engine->platform->modules[rank->type->module].probes > 1 ? rank->progress_s : rank->clock_s;
    const fc_watch watch = {comm, from, tag};
    const fc_message *message = look(&watch);
    if (message && message->header_s <= by_s)
        return true;
    if (!is_ruled_out(&watch, message, by_s)) {
        fc_catch_up(rank);
        message = look(&watch);
    }
    rank->progress_s = rank->clock_s;
    return fc_polled(rank, message && message->header_s <= by_s);
}

/* `looking` is never completed. It tells a report of a deadlock whom the rank waits for. */
void fc_wait_for_message(const fc_comm *comm, int from, int tag) {
    fc_sim_rank *rank = fc_sim(comm->rank);
    fc_check_receive(comm, from, tag, 0);
    fc_check_can_look(comm, from);
    fc_finish_computing(rank);
    double start_s = rank->clock_s;
    int peer = from == FC_ANY_SOURCE ? FC_ANY_SOURCE : comm->group->world[from];
    fc_watch watch = {comm, from, tag};
    fc_request looking = {
        .event = {.kind = FC_EVENT_RECEIVE, .peer = peer, .tag = tag, .bytes = FC_ANY_BYTES}};
    while (!fc_watch_is_due(&watch)) {
        rank->awaited = &looking;
        rank->watch = &watch;
        fc_sleep(rank);
        rank->watch = NULL;
    }
    rank->progress_s = rank->clock_s;
    const fc_message *message = look(&watch);
    g_assert(message);
    if (rank->clock_s > start_s)
        fc_record(rank,
                  &(fc_event){.kind = FC_EVENT_PAUSE,
                              .peer = message->sender->id,
                              .unfinished = true,
                              .cause = fc_mark_hold(message->cause)},
                  start_s);
}
