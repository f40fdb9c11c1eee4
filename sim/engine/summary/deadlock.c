/* Saying who waits for whom, when the queue is empty and ranks have not finished. */
#include "engine/messages/messages.h"
#include "engine/summary/summary.h"

enum { MOST_LINES = 12 };

/* The rank that this one waits for, or -1 if it is not a particular one. */
static int awaited_rank(const fc_sim_rank *rank) {
    if (rank->awaited)
        return fc_event_is_messaging(&rank->awaited->event) ? rank->awaited->event.peer : -1;
    const fc_group *group = rank->point ? rank->point->group : NULL;
    for (int member = 0; group && member < group->size; member++)
        if (rank->engine->ranks[group->world[member]].point != rank->point)
            return group->world[member];
    return -1;
}

static void describe_wait(GString *text, const fc_sim_rank *rank) {
    int peer = awaited_rank(rank);
    g_string_append_printf(text, "\n  rank %d (node %d, in %s) waits for ", rank->id, rank->place.node,
                           rank->engine->job->workload->activities[rank->common.activity]);
    if (rank->awaited && rank->awaited->event.kind == FC_EVENT_STREAM) {
        g_string_append_printf(text, rank->awaited->event.tag < 0 ? "its host threads" : "its stream %d",
                               rank->awaited->event.tag);
        return;
    }
    if (peer < 0)
        g_string_append(text, "any rank");
    else
        g_string_append_printf(text, "rank %d%s", peer,
                               rank->engine->ranks[peer].finished ? ", which has finished," : "");
    if (rank->awaited && rank->awaited->event.bytes == FC_ANY_BYTES)
        g_string_append_printf(text,
                               rank->awaited->event.tag == FC_ANY_TAG ? " to send a message"
                                                                      : " to send a message with tag %d",
                               rank->awaited->event.tag);
    else if (rank->awaited)
        g_string_append_printf(text, " to %s %" G_GINT64_FORMAT " bytes with tag %d",
                               rank->awaited->event.kind == FC_EVENT_RECEIVE ? "send" : "receive",
                               rank->awaited->event.bytes, rank->awaited->event.tag);
    else
        g_string_append_printf(text, " to %s", rank->point->purpose);
}

/* Follows the waits from a rank to their cause: a rank in a cycle, or the last one of a chain. */
static int root_cause(const fc_engine *engine, int rank) {
    g_autofree bool *seen = g_new0(bool, (size_t)engine->job->ranks);
    while (!seen[rank]) {
        seen[rank] = true;
        int next = awaited_rank(&engine->ranks[rank]);
        if (next >= 0 && !engine->ranks[next].finished)
            rank = next;
    }
    return rank;
}

bool fc_check_finished(const fc_engine *engine, GError **error) {
    int ranks = engine->job->ranks;
    int stuck = 0;
    int first = -1;
    for (int rank = ranks - 1; rank >= 0; rank--) {
        stuck += !engine->ranks[rank].finished;
        first = engine->ranks[rank].finished ? first : rank;
    }
    if (stuck == 0)
        return fc_check_received(engine, error);

    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree bool *shown = g_new0(bool, (size_t)ranks);
    int lines = 0;
    for (int start = -1; start < ranks && lines < MOST_LINES; start++) {
        int rank = start < 0 ? root_cause(engine, first) : start;
        for (; rank >= 0 && !shown[rank] && !engine->ranks[rank].finished && lines < MOST_LINES; lines++) {
            shown[rank] = true;
            describe_wait(text, &engine->ranks[rank]);
            rank = awaited_rank(&engine->ranks[rank]);
        }
    }
    if (lines < stuck)
        g_string_append_printf(text, "\n  and %d more", stuck - lines);
    return fc_fail(error, "deadlock: %d of %d ranks cannot go on%s", stuck, ranks, text->str);
}
