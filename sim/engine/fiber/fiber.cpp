#include "engine/fiber/fiber.h"

#include <boost/context/detail/fcontext.hpp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <sys/mman.h>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define FC_TELL_ASAN(call) call
#else
#define FC_TELL_ASAN(call)
#endif

namespace context = boost::context::detail;

/* The stacks are one mapping without guard pages, which would exceed vm.max_map_count on a large run.
 * Instead the words just above each stack must stay zero. The stack above it overwrites them before it does
 * any harm, and they lie in a page that the fiber is about to use. */
struct fc_fibers {
    void (*body)(void *, int) = nullptr;
    void *argument = nullptr;
    char *stacks = nullptr;
    size_t stack_bytes = 0;
    std::vector<context::fcontext_t> suspended;
    context::fcontext_t caller = nullptr;
    int running = -1;
    const void *caller_stack = nullptr;
    size_t caller_stack_bytes = 0;
};

namespace {

constexpr size_t guard_words = 8;
constexpr size_t line_bytes = 64;
constexpr size_t hot_lines = 16;

/* Stack tops that are a power of two apart would all fall in the same few cache sets. */
size_t stagger(int fiber) {
    return static_cast<size_t>(fiber) % 32 * line_bytes;
}

char *stack_of(const fc_fibers *fibers, int fiber) {
    return fibers->stacks + static_cast<size_t>(fiber + 1) * fibers->stack_bytes;
}

/* The fiber -1 is a stack that nobody uses, so that the first has a guard too. */
char *top_of(const fc_fibers *fibers, int fiber) {
    return stack_of(fibers, fiber + 1) - stagger(fiber) - line_bytes;
}

void check_guard_above(const fc_fibers *fibers, int fiber) {
    uint64_t seen = 0;
    for (size_t word = 0; word < guard_words; word++)
        seen |= reinterpret_cast<const uint64_t *>(top_of(fibers, fiber))[word];
    if (seen != 0) {
        (void)std::fprintf(stderr, "rank %d overran its stack of %zu KiB\n", fiber + 1,
                           fibers->stack_bytes >> 10U);
        std::abort();
    }
}

void enter(context::transfer_t from) {
    auto *fibers = static_cast<fc_fibers *>(from.data);
    FC_TELL_ASAN(
        __sanitizer_finish_switch_fiber(nullptr, &fibers->caller_stack, &fibers->caller_stack_bytes));
    fibers->caller = from.fctx;
    fibers->body(fibers->argument, fibers->running);
    fibers->running = -1;
    FC_TELL_ASAN(__sanitizer_start_switch_fiber(nullptr, fibers->caller_stack, fibers->caller_stack_bytes));
    context::jump_fcontext(fibers->caller, nullptr);
}

} // namespace

fc_fibers *fc_fibers_new(int count, size_t stack_bytes, void (*body)(void *, int), void *argument) {
    size_t bytes = (static_cast<size_t>(count) + 1) * stack_bytes;
    void *stacks =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks == MAP_FAILED)
        return nullptr;
    madvise(stacks, bytes, MADV_NOHUGEPAGE); /* or the unused part of every stack would take memory too */
    auto *fibers = new fc_fibers;
    fibers->body = body;
    fibers->argument = argument;
    fibers->stacks = static_cast<char *>(stacks);
    fibers->stack_bytes = stack_bytes;
    for (int fiber = 0; fiber < count; fiber++) {
        auto usable = static_cast<size_t>(top_of(fibers, fiber) - stack_of(fibers, fiber));
        fibers->suspended.push_back(context::make_fcontext(top_of(fibers, fiber), usable, enter));
    }
    return fibers;
}

void fc_fibers_free(fc_fibers *fibers) {
    size_t bytes = (fibers->suspended.size() + 1) * fibers->stack_bytes;
    FC_TELL_ASAN(__asan_unpoison_memory_region(fibers->stacks, bytes));
    munmap(fibers->stacks, bytes);
    delete fibers;
}

void fc_fiber_resume(fc_fibers *fibers, int fiber) {
    context::fcontext_t &state = fibers->suspended[static_cast<size_t>(fiber)];
    [[maybe_unused]] void *frames = nullptr;
    fibers->running = fiber;
    /* Its stack has left the cache since it last ran. Fetched together, the lines cost one wait and not many.
     */
    for (size_t line = 0; line < hot_lines; line++)
        __builtin_prefetch(static_cast<const char *>(state) + line * line_bytes);
    check_guard_above(fibers, fiber);
    FC_TELL_ASAN(__sanitizer_start_switch_fiber(&frames, stack_of(fibers, fiber), fibers->stack_bytes));
    state = context::jump_fcontext(state, fibers).fctx;
    FC_TELL_ASAN(__sanitizer_finish_switch_fiber(frames, nullptr, nullptr));
    if (fibers->running < 0)
        check_guard_above(fibers, fiber - 1);
}

void fc_fiber_yield(fc_fibers *fibers) {
    [[maybe_unused]] void *frames = nullptr;
    FC_TELL_ASAN(__sanitizer_start_switch_fiber(&frames, fibers->caller_stack, fibers->caller_stack_bytes));
    context::fcontext_t caller = context::jump_fcontext(fibers->caller, nullptr).fctx;
    fibers->caller = caller;
    FC_TELL_ASAN(__sanitizer_finish_switch_fiber(frames, &fibers->caller_stack, &fibers->caller_stack_bytes));
}
