#include "base/child.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

static int parent_channel = -1;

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

static G_NORETURN void be_child(fc_child_task *task, const void *argument, int index, int channel,
                                pid_t parent) {
    fc_end_with_parent(&parent);
    (void)setlocale(LC_NUMERIC, "C");
    dup2(STDERR_FILENO, STDOUT_FILENO); /* what a plug-in prints must not spoil the result */
    parent_channel = channel;
    bool answered = answer(task, argument, index);
    (void)fflush(stdout);
#ifdef __SANITIZE_ADDRESS__
    __lsan_do_leak_check(); /* _exit would skip it */
#endif
    _exit(answered ? 0 : 1);
}

typedef struct {
    pid_t process; /* 0 for none */
    int channel, index;
} child;

static bool start(child *new, fc_child_task *task, const void *argument, int index, GError **error) {
    int channel[2];
    pid_t parent = getpid();
    (void)fflush(NULL); /* or a child that calls exit would write the same again */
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
        be_child(task, argument, index, channel[1], parent);
    }
    close(channel[1]);
    *new = (child){process, channel[0], index};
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

GString *fc_run_in_child(fc_child_task *task, const void *argument, GError **error) {
    child only = {0};
    return start(&only, task, argument, 0, error) ? finish(&only, error) : NULL;
}

/* One of the children that has begun to answer. */
static child *first_to_answer(child *children, int count) {
    g_autofree struct pollfd *channels = g_new(struct pollfd, (size_t)count);
    for (int i = 0; i < count; i++)
        channels[i] = (struct pollfd){children[i].process ? children[i].channel : -1, POLLIN, 0};
    for (;;) {
        poll(channels, (nfds_t)count, -1);
        for (int i = 0; i < count; i++)
            if (channels[i].revents)
                return &children[i];
    }
}

static void free_answer(void *answer) {
    if (answer)
        g_string_free(answer, TRUE);
}

GPtrArray *fc_run_in_children(fc_child_task *task, const void *argument, int count, int workers,
                              void (*progress)(double done), GError **error) {
    workers = MIN(count, workers > 0 ? workers : (int)g_get_num_processors());
    g_autofree child *children = g_new0(child, (size_t)workers);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(free_answer);
    g_ptr_array_set_size(results, count);
    bool well = true;
    for (int started = 0, done = 0; well && done < count; done++) {
        for (int i = 0; well && i < workers && started < count; i++)
            well = children[i].process || start(&children[i], task, argument, started++, error);
        child *ready = well ? first_to_answer(children, workers) : NULL;
        if (ready)
            results->pdata[ready->index] = finish(ready, error);
        well = ready && results->pdata[ready->index];
        if (progress)
            progress((double)(done + 1) / count);
    }
    for (int i = 0; i < workers; i++)
        if (children[i].process && kill(children[i].process, SIGTERM) == 0)
            free_answer(finish(&children[i], NULL));
    return well ? g_steal_pointer(&results) : NULL;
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
