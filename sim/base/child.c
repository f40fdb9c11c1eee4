#include "base/child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

static bool answer(fc_child_task *task, const void *argument, int channel) {
    g_autoptr(GError) error = NULL;
    json_t *result = task(argument, &error);
    g_autofree char *message = error ? g_utf8_make_valid(error->message, -1) : NULL;
    g_autoptr(json_t) reply = error ? json_pack("{s:i, s:s}", "code", error->code, "message", message)
                                    : json_pack("{s:o}", "result", result);
    FILE *stream = fdopen(channel, "w");
    bool written = stream && json_dumpf(reply, stream, JSON_COMPACT) == 0;
    return stream && fclose(stream) == 0 && written;
}

static G_NORETURN void be_child(fc_child_task *task, const void *argument, int channel, pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    bool answered = getppid() == parent && answer(task, argument, channel);
#ifdef __SANITIZE_ADDRESS__
    __lsan_do_leak_check(); /* _exit would skip it */
#endif
    _exit(answered ? 0 : 1);
}

json_t *fc_run_in_child(fc_child_task *task, const void *argument, GError **error) {
    int channel[2];
    pid_t parent = getpid();
    pid_t child = pipe(channel) == 0 ? fork() : -1;
    if (child < 0) {
        fc_fail(error, "cannot start a process: %s", g_strerror(errno));
        return NULL;
    }
    if (child == 0) {
        close(channel[0]);
        be_child(task, argument, channel[1], parent);
    }
    close(channel[1]);
    FILE *stream = fdopen(channel[0], "r");
    g_autoptr(json_t) reply = stream ? json_loadf(stream, 0, NULL) : NULL;
    if (stream)
        (void)fclose(stream);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (!reply || status != 0) {
        fc_fail(error, "the run's process ended without a result: %s",
                WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it exited with an error");
        return NULL;
    }
    if (json_object_get(reply, "code"))
        g_set_error_literal(error, FC_ERROR, (int)json_integer_value(json_object_get(reply, "code")),
                            json_string_value(json_object_get(reply, "message")));
    return json_incref(json_object_get(reply, "result"));
}
