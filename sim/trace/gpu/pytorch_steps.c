/* From Kineto's records to steps. The calls of all host threads make one history, in the order of their
 * returns. It keeps the time between calls and in launches, and leaves the time in waits to the model. */
#include "base/statistics.h"
#include "base/units.h"
#include "trace/gpu/pytorch.h"

#include <math.h>

typedef struct {
    fc_trace *trace;
    fc_gpu_script *script;
    const fc_pytorch_records *records;
    GPtrArray *issued; /* for each stream, when the call of each of its entries returned */
    GArray *unwaited;  /* the streams with entries since the last wait for all */
    double first_us, last_us;
    double accounted_us; /* of the host's history, by the steps so far */
    int64_t unknown;     /* waits whose object the trace does not give */
} writer;

/* The first record with that correlation, in an array that is sorted by it; or NULL. */
static void *find(const GArray *records, double correlation) {
    size_t size = g_array_get_element_size((GArray *)records);
    size_t low = fc_count_up_to(records, size, nextafter(correlation, -INFINITY));
    void *found = low < records->len ? records->data + low * size : NULL;
    return found && *(const double *)found == correlation ? found : NULL;
}

/* PyTorch's streams do not block the default one. */
static int slot_of(writer *to, int stream) {
    int slot = fc_gpu_script_stream(to->script, stream, FC_NON_BLOCKING);
    if (slot == (int)to->issued->len)
        g_ptr_array_add(to->issued, fc_samples_new());
    return slot;
}

static int64_t point_at(const writer *to, int slot, double time_us) {
    return fc_count_up_to(to->issued->pdata[slot], sizeof(double), time_us);
}

/* The step comes when the host reaches `time_us`. */
static void add(writer *to, fc_gpu_step step, double time_us) {
    step.before_s = 1e-6 * fmax(time_us - to->accounted_us, 0);
    to->accounted_us = fmax(to->accounted_us, time_us);
    fc_gpu_script_add(to->script, step);
}

static void note_entry(writer *to, int slot, double time_us) {
    fc_samples_add(to->issued->pdata[slot], time_us);
    if (to->unwaited->len == 0 || g_array_index(to->unwaited, int, to->unwaited->len - 1) != slot)
        g_array_append_val(to->unwaited, slot);
}

/* A copy of pageable memory returns only when it is done, and so does one that is not asynchronous. */
static void add_work(writer *to, const fc_pytorch_work *work, const fc_pytorch_call *call) {
    const double instant_s = 1e-12;
    fc_gpu_step step = {FC_STEP_RUN, .stream = slot_of(to, work->stream), .operation = work->operation,
                        .start_s = 1e-6 * (work->start_us - to->first_us),
                        .delay_s = call ? 1e-6 * (work->start_us - call->end_us) : NAN};
    bool blocks =
        call && work->operation.kind != FC_LAUNCH && (work->pageable || call->kind == FC_CALL_BLOCKING_COPY);
    if (!blocks)
        step.operation.recorded_call_s =
            call ? fmax(1e-6 * (call->end_us - fmax(call->start_us, to->accounted_us)), instant_s)
                 : instant_s;
    add(to, step, call ? call->start_us : to->first_us);
    note_entry(to, step.stream, call ? call->end_us : to->first_us);
    if (blocks)
        add(to,
            (fc_gpu_step){FC_STEP_WAIT, .stream = step.stream,
                          .point = fc_gpu_stream_at(to->script, step.stream)->entries},
            call->start_us);
    to->accounted_us = call ? fmax(to->accounted_us, call->end_us) : to->accounted_us;
    to->last_us = fmax(to->last_us, work->start_us + 1e6 * work->operation.recorded_s);
}

static void wait_for(writer *to, int slot, double point_us, const fc_pytorch_call *call) {
    add(to, (fc_gpu_step){FC_STEP_WAIT, .stream = slot, .point = point_at(to, slot, point_us)},
        call->start_us);
}

static void wait_for_all(writer *to, const fc_pytorch_call *call) {
    guint kept = 0;
    for (guint i = 0; i < to->unwaited->len; i++) {
        int slot = g_array_index(to->unwaited, int, i);
        wait_for(to, slot, call->start_us, call);
        if (point_at(to, slot, call->start_us) < fc_gpu_stream_at(to->script, slot)->entries)
            g_array_index(to->unwaited, int, kept++) = slot;
    }
    g_array_set_size(to->unwaited, kept);
}

/* Kineto writes no record of a stream's wait for an event that has passed. */
static void add_sync(writer *to, const fc_pytorch_call *call) {
    const fc_pytorch_sync *sync = find(to->records->syncs, call->correlation);
    const fc_pytorch_call *record =
        sync && sync->event_stream >= 0 ? find(to->records->calls, sync->event_record) : NULL;
    bool follows = call->kind == FC_CALL_FOLLOW;
    guint steps = to->script->steps->len;
    to->unknown += !sync && (!follows || to->records->syncs->len == 0);
    if (sync && sync->gpu != to->script->gpu)
        return;
    if (follows && record && sync->stream >= 0) {
        int other = slot_of(to, sync->event_stream);
        fc_gpu_step step = {FC_STEP_FOLLOW, .stream = slot_of(to, sync->stream), .other = other,
                            .point = point_at(to, other, record->start_us)};
        add(to, step, call->end_us);
        note_entry(to, step.stream, call->end_us);
    } else if (follows) {
        return;
    } else if (record) {
        wait_for(to, slot_of(to, sync->event_stream), record->start_us, call);
    } else if (sync && sync->stream >= 0) {
        wait_for(to, slot_of(to, sync->stream), call->start_us, call);
    } else if (!sync || !sync->on_event) {
        wait_for_all(to, call);
    }
    if (to->script->steps->len > steps)
        to->accounted_us = fmax(to->accounted_us, call->end_us);
}

static int by_return(const void *a, const void *b) {
    return fc_by_leading_double(&((const fc_pytorch_call *)a)->end_us, &((const fc_pytorch_call *)b)->end_us);
}

static int by_start(const void *a, const void *b) {
    return fc_by_leading_double(&((const fc_pytorch_work *)a)->start_us,
                                &((const fc_pytorch_work *)b)->start_us);
}

/* Work whose call is not in the trace was issued before it began. */
static void add_earlier_work(writer *to) {
    const fc_pytorch_records *records = to->records;
    g_autoptr(GArray) earlier = g_array_new(FALSE, FALSE, sizeof(fc_pytorch_work));
    FC_EACH (const fc_pytorch_work, work, records->work) {
        const fc_pytorch_call *call = find(records->calls, work->correlation);
        to->first_us = fmin(to->first_us, call ? call->start_us : work->start_us);
        to->script->has_calls |= call != NULL;
        g_array_append_vals(earlier, work, !call);
    }
    g_array_sort(earlier, by_start);
    to->accounted_us = to->last_us = to->first_us;
    for (guint i = 0; i < earlier->len; i++)
        add_work(to, &g_array_index(earlier, fc_pytorch_work, i), NULL);
    if (earlier->len > 0 && to->script->has_calls)
        fc_note(to->trace->notes,
                "%s GPU operations have no host call in the trace, so they are issued at the start.",
                fc_thousands(earlier->len).text);
}

/* One call may issue many operations, as the launch of a CUDA graph does. */
static void add_call(writer *to, const fc_pytorch_call *call) {
    const GArray *all = to->records->work;
    for (fc_pytorch_work *work = find(all, call->correlation);
         work && work < &g_array_index(all, fc_pytorch_work, all->len) &&
         work->correlation == call->correlation && !work->issued;
         work++) {
        add_work(to, work, call);
        work->issued = true;
    }
    if ((call->kind == FC_CALL_WAIT || call->kind == FC_CALL_FOLLOW) && call->start_us >= to->first_us)
        add_sync(to, call);
}

static void free_times(void *times) {
    g_array_unref(times);
}

void fc_pytorch_script(fc_trace *trace, const fc_pytorch_records *records) {
    g_array_sort(records->work, by_start);
    g_array_sort(records->work, fc_by_leading_double);
    g_array_sort(records->calls, fc_by_leading_double);
    g_array_sort(records->syncs, fc_by_leading_double);
    g_autoptr(GArray) history = g_array_copy(records->calls);
    g_array_sort(history, by_return);
    g_autoptr(GPtrArray) issued = g_ptr_array_new_with_free_func(free_times);
    g_autoptr(GArray) unwaited = g_array_new(FALSE, FALSE, sizeof(int));
    writer to = {trace, trace->content, records, issued, unwaited, INFINITY};
    add_earlier_work(&to);
    for (guint i = 0; i < history->len; i++)
        add_call(&to, &g_array_index(history, fc_pytorch_call, i));
    trace->measured_s = records->work->len > 0 ? 1e-6 * (fmax(to.last_us, to.accounted_us) - to.first_us) : 0;
    if (to.unknown > 0)
        fc_note(trace->notes,
                "The trace does not say what %s waits were for. The replay assumes that the host waits for "
                "all streams, and that a stream waits for nothing. To record this, use the profiler's "
                "enable_cuda_sync_events.",
                fc_thousands(to.unknown).text);
}
