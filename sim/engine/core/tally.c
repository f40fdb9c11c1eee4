/* The count of a rank's work, and in a survey the hashes by which its steps are compared. */
#include "base/random.h"
#include "engine/core/core.h"

#include <string.h>

/* A step with more calls is taken to be waiting for a value that will never come. */
enum { MOST_CALLS_A_STEP = 1 << 22 };

static void note(fc_sim_rank *rank, uint64_t call, uint64_t size) {
    fc_tally *tally = &rank->tally;
    tally->calls = fc_hash(tally->calls, call);
    tally->sizes = fc_hash(tally->sizes, size);
    if (++tally->step_calls > MOST_CALLS_A_STEP)
        fc_pass_abandon(rank, "a step cannot finish unless its messages are delivered");
}

void fc_tally_call(fc_sim_rank *rank, int slot, double time_s) {
    rank->tally.work[FC_WORK_SECONDS] += time_s * rank->weight * rank->fold;
    if (rank->tally.surveying)
        note(rank, (uint64_t)slot, fc_bits_of(time_s));
}

static uint64_t hash_of_bytes(const char *data, int64_t bytes) {
    uint64_t hash = 0;
    for (int64_t at = 0; at < bytes; at += (int64_t)sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, data + at, MIN(sizeof word, (size_t)(bytes - at)));
        hash = fc_hash(hash, word);
    }
    return hash;
}

/* Control data can steer its receiver, so its content counts as a part of the call. */
void fc_tally_message(fc_sim_rank *rank, int peer, fc_data sent, int64_t bytes) {
    rank->tally.work[FC_WORK_BYTES] += (double)bytes * rank->weight * rank->fold;
    uint64_t content = rank->engine->pass->on_trust && sent.base ? hash_of_bytes(fc_address(sent), bytes) : 0;
    if (content)
        rank->tally.control = fc_hash(rank->tally.control, content);
    if (rank->tally.surveying)
        note(rank, fc_hash(content, (uint64_t)peer), (uint64_t)bytes);
}
