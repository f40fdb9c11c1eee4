/* A real rank's threads, clock and record of events. Nothing is approximated. */
#include "validate/native/rank.h"

#include <errno.h>
#include <unistd.h>

fc_native_rank *fc_native_rank_alloc(fc_process process, fc_native_access access) {
    fc_native_rank *rank = g_new(fc_native_rank, 1);
    *rank = (fc_native_rank){{&rank->process},
                             process,
                             .start_s = fc_native_clock(),
                             .access = access,
                             .helper = fc_helper_new(access.backend)};
    return rank;
}

char *fc_native_rank_release(fc_native_rank *rank) {
    fc_helper_free(rank->helper);
    char *failure = fc_feeder_free(rank);
    g_free(rank->answer);
    fc_rank_clear(&rank->common);
    g_free(rank);
    return failure;
}

void *fc_native_prepare(fc_rank *rank, const fc_job *job) {
    fc_native(rank)->job = job;
    rank->home = fc_home_of(job, rank->id);
    void *context = fc_has_accelerator(rank) ? fc_feeder_context(rank) : NULL;
    void *state = job->workload->prepare(rank, job->settings);
    if (job->workload->fill)
        job->workload->fill(state);
    if (context) {
        fc_native(rank)->access.backend->ready(context, !job->workload->streaming);
        fc_native_check_accelerator(rank);
    }
    return state;
}

double fc_native_time(fc_rank *rank, void *state, FILE *events) {
    fc_native_rank *self = fc_native(rank);
    self->events = events;
    fc_feeder_begin(self);
    self->start_s = fc_native_clock();
    self->job->workload->run(state);
    fc_queue_wait(rank, FC_QUEUE_END);
    fc_feeder_drain(self);
    double time_s = fc_now(rank);
    fc_feeder_record(self);
    self->events = NULL;
    return time_s;
}

typedef struct {
    fc_native_rank self;
    fc_thread_body *body;
    void *context;
    GThread *running;
} host_thread;

static void *run_thread(void *given) {
    host_thread *thread = given;
    thread->body(&thread->self.common, thread->self.thread, thread->context);
    return NULL;
}

void fc_parallel(fc_rank *rank, fc_thread_body *body, void *context) {
    int count = fc_native(rank)->access.host_threads;
    if (fc_native(rank)->in_parallel)
        fc_misused(rank, FC_NESTS_THREADS);
    fc_native(rank)->in_parallel = count > 1;
    g_autofree host_thread *threads = g_new(host_thread, (size_t)count);
    for (int number = 1; number < count; number++) {
        threads[number] = (host_thread){*fc_native(rank), body, context};
        threads[number].self.thread = number;
        threads[number].self.events = NULL;
        threads[number].running = g_thread_new("host", run_thread, &threads[number]);
    }
    body(rank, 0, context);
    double start_s = fc_native_mark(rank);
    for (int number = 1; number < count; number++)
        g_thread_join(threads[number].running);
    fc_native(rank)->in_parallel = false;
    if (count > 1)
        fc_native_record(rank, &(fc_event){.kind = FC_EVENT_STREAM, .tag = -1}, start_s);
}

void fc_backend_stop(fc_rank *rank, const char *message) {
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
    if (fc_native(rank)->stop_others)
        fc_native(rank)->stop_others();
    _exit(FC_ERROR_RUN);
}

static int count_of(const char *const *names) {
    return names ? (int)g_strv_length((GStrv)names) : 0;
}

/* A rank without a job runs only our own code. */
fc_limits fc_backend_limits(fc_rank *rank) {
    const fc_job *job = fc_native(rank)->job;
    return (fc_limits){job ? count_of(job->workload->activities) : G_MAXINT,
                       job ? count_of(job->workload->stages) : G_MAXINT, job ? job->demand.part_count : 0,
                       fc_native(rank)->access.host_threads, false};
}

void fc_spend(fc_rank *rank, double time_s) {
    fc_check_time(rank, "fc_spend", time_s);
    double start_s = fc_now(rank);
    while (fc_now(rank) < start_s + time_s)
        g_thread_yield();
    fc_event event = fc_call_event(rank->process->kernels, &(fc_call){0}, FC_EVENT_KERNEL);
    fc_native_record(rank, &event, start_s);
}

void fc_pause(fc_rank *rank, double time_s) {
    fc_check_time(rank, "fc_pause", time_s);
    double start_s = fc_native_mark(rank);
    g_usleep((gulong)(time_s * G_USEC_PER_SEC));
    fc_native_record(rank, &(fc_event){.kind = FC_EVENT_PAUSE}, start_s);
}

double fc_now(fc_rank *rank) {
    return fc_native_clock() - fc_native(rank)->start_s;
}

double fc_stopwatch(fc_rank *rank) {
    return fc_now(rank);
}

/* Events wait in a file, so that memory does not grow with the run. Its error flag is checked afterwards. */
void fc_native_write(fc_rank *rank, fc_event *event) {
    event->rank = rank->id;
    (void)fwrite_unlocked(event, sizeof *event, 1, fc_native(rank)->events);
}

void fc_native_record(fc_rank *rank, fc_event *event, double start_s) {
    if (!fc_native(rank)->events)
        return;
    event->end_s = fc_now(rank);
    bool waits = fc_event_is_messaging(event) && event->kind != FC_EVENT_SEND;
    event->start_s = waits && rank->queue.requests ? fc_record_hidden(rank, start_s, event->end_s) : start_s;
    event->activity = event->queued ? event->activity : rank->activity;
    fc_native_write(rank, event);
}

void fc_backend_sample(fc_loop *loop, int64_t stages, fc_steps steps, fc_nesting nesting) {
}

void fc_backend_step(const fc_loop *loop) {
    if (fc_native(loop->rank)->progress)
        fc_native(loop->rank)->progress(fc_loop_done(loop));
}

int fc_backend_merge_point(const fc_ring *ring) {
    return -1;
}

int fc_backend_merge(const fc_ring *ring, int round) {
    return 0;
}

bool fc_backend_joins(fc_rank *rank, int64_t pieces) {
    return false;
}

double fc_backend_share(fc_rank *rank, double share) {
    return 1;
}

void fc_backend_repeat(fc_rank *rank, int64_t turns) {
}

bool fc_series_begin(fc_rank *rank, int64_t turn, int64_t turns) {
    return true;
}

void fc_series_end(fc_rank *rank) {
}
