/* Entering and leaving a call, and folding loops that poll. */
#include "trace/record/recorder.h"

#include <dlfcn.h>
#include <string.h>
#include <time.h>

fc_recorder_state fc_recorder;
static _Thread_local bool is_first_thread;

void fc_function_enrol(fc_function *function, void *next) {
    char name[64];
    g_snprintf(name, sizeof name, "P%s", function->name);
    void *found = dlsym(RTLD_NEXT, name);
    memcpy(next, &found, sizeof found);
    if (!fc_recorder.functions)
        fc_recorder.functions = g_ptr_array_new();
    function->region = fc_recorder.functions->len;
    g_ptr_array_add(fc_recorder.functions, function);
}

void fc_calls_begin(void) {
    is_first_thread = true;
    fc_recorder.attributes = OTF2_AttributeList_New();
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t fc_clock_ns(void) {
    return read_clock(CLOCK_MONOTONIC) - fc_recorder.zero_ns;
}

static bool claim(void) {
    if (fc_recorder.one_thread && !is_first_thread) {
        fc_recorder.of_other_threads++;
        return false;
    }
    bool listening = fc_recorder.listening;
    fc_recorder.listening = false;
    return listening;
}

/* Polls that are less than TIGHT_NS apart are a loop that waits. Reading the clock would double the cost of
 * such a poll, so after the first few only every STRIDE-th does. A slow stride holds work, or else the thread
 * was not running; its CPU time tells which. */
enum { TIGHT_NS = 1000, TIMED_POLLS = 8, STRIDE = 128, TIGHT_STRIDE_NS = 2 * STRIDE * TIGHT_NS, TARGETS = 8 };

static struct {
    uint64_t polls;
    uint64_t start_ns, last_ns;  /* of its first poll, and the clock's last reading */
    uint64_t strides_ns, cpu_ns; /* the clock and the thread's CPU time as the strides began */
    uint64_t slow_ns;            /* the length of the slow ones */
    uintptr_t targets[TARGETS];
    int target_count; /* beyond TARGETS, it may be any */
} loop;

bool fc_enter(const fc_function *function) {
    if (!claim())
        return false;
    loop.polls = 0;
    fc_recorder.blind_polls = 0;
    fc_recorder.now_ns = fc_clock_ns();
    OTF2_EvtWriter_Enter(fc_recorder.events, NULL, fc_recorder.now_ns, function->region);
    return true;
}

void fc_returned(void) {
    fc_recorder.now_ns = fc_clock_ns();
}

int fc_leave(const fc_function *function, int result) {
    OTF2_EvtWriter_Leave(fc_recorder.events, fc_recorder.attributes, fc_recorder.now_ns, function->region);
    fc_recorder.listening = true;
    return result;
}

int fc_leave_unmodelled(fc_function *function, int result) {
    function->unmodelled++;
    fc_returned();
    return fc_leave(function, result);
}

bool fc_poll_begin(void) {
    if (!claim())
        return false;
    if (loop.polls >= TIMED_POLLS)
        return true;
    uint64_t now_ns = fc_clock_ns();
    if (loop.polls == 0 || now_ns - loop.last_ns >= TIGHT_NS) {
        loop.polls = 0;
        loop.target_count = 0;
        loop.start_ns = now_ns;
    }
    loop.last_ns = now_ns;
    return true;
}

static bool has_polled(uintptr_t target) {
    for (int i = 0; i < MIN(loop.target_count, TARGETS); i++)
        if (loop.targets[i] == target)
            return true;
    return loop.target_count > TARGETS;
}

static void end_stride(uint64_t now_ns) {
    loop.slow_ns += now_ns - loop.last_ns > TIGHT_STRIDE_NS ? now_ns - loop.last_ns : 0;
    loop.last_ns = now_ns;
}

int fc_poll_count(uintptr_t target, int result) {
    if (!has_polled(target))
        loop.targets[loop.target_count++ % TARGETS] = target;
    if (++loop.polls <= TIMED_POLLS) {
        loop.cpu_ns = loop.polls == TIMED_POLLS ? read_clock(CLOCK_THREAD_CPUTIME_ID) : 0;
        loop.slow_ns = 0;
        loop.strides_ns = loop.last_ns = fc_clock_ns();
    } else if (fc_recorder.blind_polls-- == 0) {
        end_stride(fc_clock_ns());
        fc_recorder.blind_polls = STRIDE;
    }
    fc_recorder.blind_target = target;
    fc_recorder.listening = true;
    return result;
}

static uint64_t work_in_strides(void) {
    end_stride(fc_recorder.now_ns);
    uint64_t tight_ns = fc_recorder.now_ns - loop.strides_ns - loop.slow_ns;
    uint64_t cpu_ns = loop.slow_ns > 0 ? read_clock(CLOCK_THREAD_CPUTIME_ID) - loop.cpu_ns : 0;
    return cpu_ns > tight_ns ? MIN(cpu_ns - tight_ns, loop.slow_ns) : 0;
}

void fc_poll_succeeded(const fc_function *function, uintptr_t target) {
    fc_returned();
    bool timed = loop.polls < TIMED_POLLS;
    uint64_t start_ns = has_polled(target) ? loop.start_ns + (timed ? 0 : work_in_strides())
                        : timed            ? loop.last_ns
                                           : fc_recorder.now_ns;
    loop.polls = 0;
    fc_recorder.blind_polls = 0;
    OTF2_EvtWriter_Enter(fc_recorder.events, NULL, start_ns, function->region);
}
