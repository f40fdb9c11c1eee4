/* A rank's clock: its sleep, its records of what it did, and the ways in which it stops early. */
#include "base/random.h"
#include "base/units.h"
#include "engine/core/core.h"
#include "model/kernel_cost.h"

typedef struct {
    void *memory;
    GDestroyNotify clear;
} kept;

void *fc_engine_alloc(fc_engine *engine, size_t bytes, GDestroyNotify clear) {
    kept made = {g_malloc0(bytes), clear};
    if (!engine->kept)
        engine->kept = g_array_new(FALSE, FALSE, sizeof made);
    g_array_append_val(engine->kept, made);
    return made.memory;
}

/* The latest goes first, so that `clear` may still use what was made before it. */
void fc_engine_free_all(fc_engine *engine) {
    for (guint i = engine->kept->len; i-- > 0;) {
        kept made = g_array_index(engine->kept, kept, i);
        if (made.clear)
            made.clear(made.memory);
        g_free(made.memory);
    }
    g_array_unref(engine->kept);
}

const char *fc_engine_name(fc_engine *engine, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(engine->names, name);
}

void fc_sleep(fc_sim_rank *rank) {
    fc_fiber_yield(rank->engine->fibers);
    rank->clock_s = MAX(rank->clock_s, fc_clock(rank->engine));
}

void fc_wake(fc_sim_rank *rank) {
    rank->next_ready = NULL;
    *rank->engine->ready_end = rank;
    rank->engine->ready_end = &rank->next_ready;
}

static void caught_up(fc_timer *timer) {
    fc_wake(FC_OWNER(timer, fc_sim_rank, timer));
}

void fc_catch_up(fc_sim_rank *rank) {
    fc_finish_computing(rank);
    if (rank->clock_s > fc_clock(rank->engine)) {
        fc_set_timer(rank->engine, &rank->timer, rank->clock_s, caught_up);
        fc_sleep(rank);
    }
}

double fc_stopwatch(fc_rank *rank) {
    fc_survey_refuse(fc_sim(rank), "the loop reads the clock");
    return fc_sim(rank)->clock_s;
}

/* The plan has checked a resident rank's memory. It knows nothing of what another puts on its accelerator. */
fc_data fc_bulk_in(fc_rank *rank, int64_t bytes, fc_memory memory) {
    fc_sim_rank *self = fc_sim(rank);
    if (memory != FC_IN_ACCELERATOR || self->place.accelerator < 0)
        return (fc_data){.memory = FC_IN_HOST};
    const fc_accelerator *model = &self->type->accelerator;
    self->placed_bytes += rank->home == FC_IN_HOST ? (double)bytes : 0;
    if (self->placed_bytes > (double)model->memory_bytes)
        fc_misused(rank, "puts %s on an accelerator that has %s",
                   fc_quantity(self->placed_bytes, FC_BYTES).text,
                   fc_quantity((double)model->memory_bytes, FC_BYTES).text);
    return (fc_data){.memory = FC_IN_ACCELERATOR};
}

/* Work that is repeated fills a pipeline through the rows, whose stages do not keep in step. */
static void account_of_stand_in(fc_sim_rank *rank, const fc_event *event) {
    double *spent_s = rank->tally.spent_s;
    bool is_message = fc_event_is_messaging(event);
    double time_s = event->weight * MAX(event->end_s - MAX(event->start_s, is_message ? event->met_s : 0), 0);
    if (is_message && (!event->across || event->tag == FC_TAG_COLLECTIVE))
        return;
    bool fills = rank->repeats > 1 && !is_message && !event->queued;
    if (fills || (event->kind == FC_EVENT_RECEIVE && rank->fold == 1))
        spent_s[FC_FROM_ROWS] += time_s;
    else
        spent_s[is_message ? FC_ACROSS_ROWS : FC_IN_SPARED] += (is_message ? 1 : event->spared) * time_s;
}

/* How much of the rank's time rests on each approximation, and how much is its own work. */
static void account(fc_sim_rank *rank, const fc_event *event, double time_s) {
    fc_event_kind kind = event->unfinished && event->kind == FC_EVENT_PAUSE ? FC_EVENT_RECEIVE : event->kind;
    double *spent_s = rank->tally.spent_s;
    time_s *= event->weight;
    rank->engine->detail.events++;
    rank->engine->detail.spent_s += time_s;
    if (rank->fold > (double)MAX(rank->repeats, 1)) {
        rank->engine->detail.spared_events += rank->fold - 1;
        spent_s[FC_IN_SERIES] += time_s;
    } else if (kind == FC_EVENT_SENT || kind == FC_EVENT_RECEIVE) {
        rank->engine->detail.waited_s += time_s;
    }
    if (kind <= FC_EVENT_SEND || kind == FC_EVENT_PAUSE)
        rank->tally.least_s += time_s;
    if (rank->engine->grid)
        account_of_stand_in(rank, event);
}

static void record(fc_sim_rank *rank, fc_event *event, double start_s, double end_s) {
    event->rank = rank->id;
    event->start_s = start_s;
    event->end_s = end_s;
    event->weight = fc_whole_weight(rank);
    account(rank, event, end_s - start_s);
    if (rank->engine->on_record)
        rank->engine->on_record(rank, event);
    if (rank->thread == 0)
        fc_observe(&rank->engine->observers, event);
}

/* A wait for a message costs nothing while queued calls run, so that part counts as theirs. Returns its end.
 */
static double record_hidden(fc_sim_rank *rank, double start_s) {
    FC_EACH_POINTER (const fc_request, queued, rank->common.queue.requests) {
        double end_s = MIN(queued->done_s, rank->clock_s);
        if (end_s <= start_s)
            continue;
        fc_event part = queued->event;
        part.unfinished = true;
        record(rank, &part, start_s, end_s);
        start_s = end_s;
    }
    return start_s;
}

void fc_record(fc_sim_rank *rank, fc_event *event, double start_s) {
    if (rank->engine->surveyed)
        return;
    if (start_s < rank->queue_end_s && fc_event_is_messaging(event) && event->kind != FC_EVENT_SEND)
        start_s = record_hidden(rank, start_s);
    if (!event->queued) {
        event->activity = rank->common.activity;
        event->spared += rank->spared * (1 - event->spared);
    }
    record(rank, event, start_s, rank->clock_s);
}

void fc_draws_restart(fc_sim_rank *rank, int64_t step) {
    rank->draws = fc_hash(fc_hash(rank->engine->process.seed, (uint64_t)rank->id), (uint64_t)step);
}

uint64_t fc_next_draw(fc_sim_rank *rank) {
    return fc_hash(rank->draws++, 0);
}

double fc_next_variation(fc_sim_rank *rank, double variation) {
    return fc_variation_factor(variation, fc_next_draw(rank));
}

fc_limits fc_backend_limits(fc_rank *rank) {
    return fc_sim(rank)->engine->limits;
}

void fc_misuse(fc_sim_rank *rank, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!rank->engine->error)
        fc_fail(&rank->engine->error, "rank %d %s", rank->id, what);
}

G_NORETURN static void halt(fc_sim_rank *rank) {
    for (;;)
        fc_sleep(rank);
}

void fc_backend_stop(fc_rank *rank, const char *message) {
    if (!fc_sim(rank)->engine->error)
        fc_fail(&fc_sim(rank)->engine->error, "%s", message);
    halt(fc_sim(rank));
}

void fc_pass_abandon(fc_sim_rank *rank, const char *reason) {
    if (!rank->engine->pass->abandoned)
        rank->engine->pass->abandoned = reason;
    halt(rank);
}

void fc_need_every_rank(fc_sim_rank *rank, const char *reason) {
    rank->engine->pass->rows_differ = reason;
    halt(rank);
}
