#include "base/child.h"

#include "base/meter.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

static int parent_channel = -1;
static volatile double *parent_gauge; /* in shared memory: the share of this process's task that is done */

static void tell_parent(double done) {
    *parent_gauge = done;
}

/* The answer is the error's code or 0, in one byte, and then its message or the task's bytes. Takes those
 * over. */
static bool send_answer(GString *bytes, const GError *error) {
    g_autoptr(GString) result = bytes;
    if (error)
        result = g_string_assign(result ? result : g_string_new(NULL), error->message);
    FILE *stream = fdopen(parent_channel, "w");
    bool written = stream && result && fputc(error ? error->code : 0, stream) != EOF &&
                   fwrite(result->str, 1, result->len, stream) == result->len;
    return stream && fclose(stream) == 0 && written;
}

static bool answer(fc_child_task *task, const void *argument, int index) {
    g_autoptr(GError) error = NULL;
    GString *result = task(argument, index, &error);
    return send_answer(result, error);
}

void fc_child_give_up(const GError *error) {
    g_assert(parent_channel >= 0);
    _exit(send_answer(NULL, error) ? 0 : 1);
}

void fc_end_with_parent(void *parent) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != *(const pid_t *)parent)
        _exit(1);
}

typedef struct {
    pid_t process; /* 0 for none */
    int channel, index;
    volatile double *gauge; /* NULL if nobody watches */
} child;

static G_NORETURN void be_child(fc_child_task *task, const void *argument, child self, pid_t parent) {
    fc_end_with_parent(&parent);
    (void)setlocale(LC_NUMERIC, "C");
    dup2(STDERR_FILENO, STDOUT_FILENO); /* what a plug-in prints must not spoil the result */
    parent_channel = self.channel;
    parent_gauge = self.gauge;
    fc_meter meter = {.tell = self.gauge ? tell_parent : NULL};
    fc_meter_forget();
    fc_meter_begin(&meter);
    fc_meter_next(1);
    bool answered = answer(task, argument, self.index);
    (void)fflush(stdout);
#ifdef __SANITIZE_ADDRESS__
    __lsan_do_leak_check(); /* _exit would skip it */
#endif
    _exit(answered ? 0 : 1);
}

static bool start(child *new, fc_child_task *task, const void *argument, int index, GError **error) {
    int channel[2];
    pid_t parent = getpid();
    (void)fflush(NULL); /* or a child that calls exit would write the same again */
    if (new->gauge)
        *new->gauge = 0;
    bool piped = pipe(channel) == 0;
    pid_t process = piped ? fork() : -1;
    if (process < 0) {
        fc_fail(error, "cannot start a process: %s", g_strerror(errno));
        for (int end = 0; piped && end < 2; end++)
            close(channel[end]);
        return false;
    }
    if (process == 0) {
        close(channel[0]);
        be_child(task, argument, (child){0, channel[1], index, new->gauge}, parent);
    }
    close(channel[1]);
    *new = (child){process, channel[0], index, new->gauge};
    return true;
}

static GString *finish(child *running, GError **error) {
    g_autoptr(GString) reply = g_string_new(NULL);
    char block[1 << 14];
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(running->channel, block, sizeof block))) > 0;)
        g_string_append_len(reply, block, count);
    close(running->channel);
    int status = 0;
    while (waitpid(running->process, &status, 0) < 0 && errno == EINTR) {
    }
    running->process = 0;
    if (reply->len == 0 || status != 0) {
        fc_fail(error, "the run's process ended without a result: %s%s",
                WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it called exit",
                WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV
                    ? ". If the workload is your own, check that it does not access fc_bulk memory directly "
                      "(a simulated rank has no storage behind fc_bulk), and that a rank needs at most 100 "
                      "kB of stack"
                    : "");
        return NULL;
    }
    if (reply->str[0] == 0)
        return g_string_erase(g_steal_pointer(&reply), 0, 1);
    g_set_error_literal(error, FC_ERROR, reply->str[0], reply->str + 1);
    return NULL;
}

/* The children that work on a list of tasks. */
typedef struct {
    child *children;
    int count;
    double *gauges;
    const double *weights;
    double whole, finished; /* the weights of all tasks, and of those that have answered */
} brood;

static double weight_of(const brood *self, int index) {
    return self->weights ? self->weights[index] : 1;
}

static brood brood_new(int workers, const double *weights, int tasks) {
    brood self = {g_new0(child, (size_t)workers), workers, MAP_FAILED, weights};
    if (fc_meter_is_watched())
        self.gauges = mmap(NULL, sizeof(double) * (size_t)workers, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; self.gauges != MAP_FAILED && i < workers; i++)
        self.children[i].gauge = &self.gauges[i];
    for (int index = 0; index < tasks; index++)
        self.whole += weight_of(&self, index);
    return self;
}

static void free_answer(void *answer) {
    if (answer)
        g_string_free(answer, TRUE);
}

static void brood_clear(brood *self) {
    for (child *each = self->children; each < self->children + self->count; each++)
        if (each->process && kill(each->process, SIGTERM) == 0)
            free_answer(finish(each, NULL));
    if (self->gauges != MAP_FAILED)
        munmap(self->gauges, sizeof(double) * (size_t)self->count);
    g_free(self->children);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(brood, brood_clear)

static void report(const brood *self) {
    double done = self->finished;
    for (const child *each = self->children; each < self->children + self->count; each++)
        done += each->process && each->gauge ? *each->gauge * weight_of(self, each->index) : 0;
    fc_meter_report(self->whole > 0 ? done / self->whole : 0);
}

/* One of the children that has begun to answer. */
static child *first_to_answer(const brood *self) {
    enum { BETWEEN_REPORTS_MS = 100 };
    g_autofree struct pollfd *channels = g_new(struct pollfd, (size_t)self->count);
    for (int i = 0; i < self->count; i++)
        channels[i] = (struct pollfd){self->children[i].process ? self->children[i].channel : -1, POLLIN, 0};
    for (;;) {
        poll(channels, (nfds_t)self->count, self->gauges != MAP_FAILED ? BETWEEN_REPORTS_MS : -1);
        report(self);
        for (int i = 0; i < self->count; i++)
            if (channels[i].revents)
                return &self->children[i];
    }
}

GString *fc_run_in_child(fc_child_task *task, const void *argument, GError **error) {
    g_auto(brood) one = brood_new(1, NULL, 1);
    return start(one.children, task, argument, 0, error) ? finish(first_to_answer(&one), error) : NULL;
}

GPtrArray *fc_run_in_children(fc_child_task *task, const void *argument, int count, int workers,
                              const double *weights, GError **error) {
    g_auto(brood) all =
        brood_new(MIN(count, workers > 0 ? workers : (int)g_get_num_processors()), weights, count);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(free_answer);
    g_ptr_array_set_size(results, count);
    for (int started = 0, done = 0; done < count; done++) {
        for (int i = 0; i < all.count && started < count; i++)
            if (!all.children[i].process && !start(&all.children[i], task, argument, started++, error))
                return NULL;
        child *ready = first_to_answer(&all);
        results->pdata[ready->index] = finish(ready, error);
        if (!results->pdata[ready->index])
            return NULL;
        all.finished += weight_of(&all, ready->index);
        report(&all);
    }
    return g_steal_pointer(&results);
}

/* The first of these variables that is set, or 0. */
static int from_launcher(const char *const *names) {
    while (*names && !g_getenv(*names))
        names++;
    return *names ? (int)CLAMP(g_ascii_strtoll(g_getenv(*names), NULL, 10), 0, G_MAXINT) : 0;
}

int fc_launched_copy(void) {
    return from_launcher((const char *const[]){"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", NULL});
}

int fc_launched_copies(void) {
    return from_launcher(
        (const char *const[]){"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", NULL});
}
