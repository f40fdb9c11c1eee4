/* A collective worked out on arrays of clocks, round by round, with no fibers, timers or flows. */
#pragma once

#include "engine/messages/messages.h"
#include "runtime/collectives/schedule.h"

/* With fewer messages, meeting costs about as much as they do. The usual sample of them is about a second's
 * work. Repeated calls share it, as long as each keeps enough rounds. */
enum { FC_FEWEST_ON_ARRAYS = 1024, FC_USUAL_ON_ARRAYS = 1 << 22, FC_ENOUGH_ROUNDS = 128 };

typedef struct {
    fc_sim_rank *rank;
    const fc_member *member;
    double clock_s; /* at which it enters, and then at which it leaves */
    double local_s; /* that it spends on copies and sums */
    double bytes;   /* that it sends */
} fc_array_member;

/* How far a calculation can be trusted, and what it has spared. */
typedef struct {
    double doubt_s;
    double messages, held_hops; /* see fc_batch_doubt */
    double worked;              /* the messages that it has gone through */
} fc_array_report;

/* About how many messages a schedule has. */
double fc_schedule_messages(const fc_schedule *schedule);

/* `members` are the schedule's, in order. Of a phase with more than about `most_messages`, only a sample of
 * the rounds is worked out. Data that has storage is moved and combined, and then every round is. */
fc_array_report fc_arrays_run(fc_array_member *members, double most_messages);
