/* The ways in which a rank waits. A wait for a message is left to the simulation. One for something that is
 * not modelled keeps its recorded time, as a pause. Neither is computing. */
#include "trace/otf2/cursor.h"

/* Polls that are closer together than this are a loop that waits. A tracing tool's own work lies between
 * them. */
static const double tight_s = 2e-6;

static fc_placed add_pause(const fc_cursor *at, double pause_s, const fc_otf2_region_info *call) {
    return fc_cursor_append(at, (fc_action){FC_DO_PAUSE, .amount = pause_s}, at->now_s, call);
}

/* ---- Probes that do not say what they found ---- */

/* It stays a pause unless a receive follows. */
static void add_probe(fc_cursor *at, double probing_s, const fc_otf2_region_info *call) {
    fc_placed probe = add_pause(at, probing_s, call);
    if (!at->reading->annotated && (!at->probe.address || probing_s > at->probe.action.amount))
        at->probe = probe;
}

void fc_cursor_probed(fc_cursor *at, double time_s) {
    fc_cursor_end_polling(at);
    add_probe(at, fc_cursor_advance(at, time_s), at->call);
}

/* ---- Requests that are not modelled, where the archive does not say which call completes them ---- */

static void withdraw_mixed_wait(fc_cursor *at) {
    if (!at->mixed_wait.address)
        return;
    at->reading->paused_s -= at->mixed_wait.action.amount;
    at->mixed_wait.action.kind = FC_DO_NOTHING;
    fc_cursor_amend(at, &at->mixed_wait);
    at->mixed_wait.address = 0;
}

/* A wait without messages was for them. */
static void complete_unmodelled(fc_cursor *at, const fc_otf2_region_info *call) {
    at->unmodelled = call->traits & FC_COMPLETES_ALL ? 0 : MAX(at->unmodelled - 1, 0);
    if (at->unmodelled == 0)
        withdraw_mixed_wait(at);
}

/* If none comes before the next such request, the longest MPI_Waitall was. */
static void start_unmodelled(fc_cursor *at) {
    at->unmodelled = at->mixed_wait.address ? 1 : at->unmodelled + 1;
    at->mixed_wait.address = 0;
}

static void consider_mixed_wait(fc_cursor *at, double waiting_s) {
    if (at->mixed_wait.address && at->mixed_wait.action.amount >= waiting_s)
        return;
    withdraw_mixed_wait(at);
    at->mixed_wait = add_pause(at, waiting_s, at->call);
    at->reading->paused_s += waiting_s;
}

void fc_cursor_pause(fc_cursor *at, double time_s) {
    fc_cursor_end_polling(at);
    double pause_s = fc_cursor_advance(at, time_s);
    at->reading->paused_s += pause_s;
    add_pause(at, pause_s, at->call);
    if (fc_call_has(at, FC_WAITS))
        complete_unmodelled(at, at->call);
    else if (at->call->kind == FC_OTHER_CALL && fc_call_has(at, FC_MAKES_REQUEST) && !at->reading->annotated)
        start_unmodelled(at);
}

/* ---- Polls ---- */

void fc_cursor_polled(fc_cursor *at, double time_s) {
    at->polled = at->call;
    at->polls++;
    at->polled_s += fc_cursor_advance(at, time_s);
    at->polled_until_s = time_s;
}

bool fc_cursor_polls_until(fc_cursor *at, double time_s) {
    if (at->polled && time_s - at->polled_until_s < tight_s)
        at->polled_s += fc_cursor_advance(at, time_s);
    else
        fc_cursor_end_polling(at);
    return at->polled != NULL;
}

/* Returns the loop's time. */
static double leave_loop(fc_cursor *at) {
    double polled_s = at->polled_s;
    at->polled = NULL;
    at->polled_s = 0;
    at->polls = 0;
    return polled_s;
}

/* Polls that completed no message. A loop ends when it has found something. A lone poll among other work
 * costs its time, unless it is one of our recorder's, which stands for a loop. */
void fc_cursor_end_polling(fc_cursor *at) {
    const fc_otf2_region_info *polled = at->polled;
    if (!polled)
        return;
    bool found = at->polls > 1 || at->reading->recorded;
    double polled_s = leave_loop(at);
    if (found && polled->kind == FC_IPROBE_CALL) {
        add_probe(at, polled_s, polled);
    } else if (found && (at->unmodelled > 0 || at->reading->recorded)) {
        at->reading->paused_s += polled_s;
        add_pause(at, polled_s, polled);
        complete_unmodelled(at, polled);
    } else {
        fc_script_compute(at->script, at->rank, at->path, polled_s, at->now_s);
    }
}

/* ---- Calls that complete requests ---- */

static void add_wait(fc_cursor *at, int slot, double time_s) {
    fc_cursor_add(at, (fc_action){FC_DO_WAIT, .slot = slot}, time_s);
    fc_script_free_slot(at->script, at->rank, slot);
}

void fc_cursor_wait_for(fc_cursor *at, int slot, double time_s) {
    if (slot >= 0 && at->call)
        g_array_append_val(at->awaited, slot);
    else if (slot >= 0)
        add_wait(at, slot, time_s);
}

void fc_cursor_hold(fc_cursor *at, double until_s) {
    at->held = at->call != NULL;
    at->held_until_s = until_s;
}

/* A loop of tests that the call ends is part of its wait. The pause comes first, since the messages go on
 * meanwhile. */
void fc_cursor_end_waits(fc_cursor *at, double time_s) {
    if (!at->held && at->awaited->len == 0)
        return;
    bool ends_loop = at->polled && (at->polled == at->call || at->polled->traits & FC_KEEPS_REQUEST);
    double waiting_s = ends_loop ? leave_loop(at) : 0;
    fc_cursor_end_polling(at);
    if (at->held) {
        waiting_s += fc_cursor_advance(at, at->held_until_s);
        at->reading->paused_s += waiting_s;
        add_pause(at, waiting_s, at->call);
        complete_unmodelled(at, at->call);
    } else if (at->unmodelled > 0 && fc_call_has(at, FC_COMPLETES_ALL)) {
        consider_mixed_wait(at, waiting_s + fc_cursor_advance(at, time_s));
    }
    for (guint i = 0; i < at->awaited->len; i++)
        add_wait(at, g_array_index(at->awaited, int, i), time_s);
    g_array_set_size(at->awaited, 0);
    at->held = false;
    at->acted = true;
}
