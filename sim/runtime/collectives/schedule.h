/* A collective as data, so that one description serves messages, non-blocking calls and arrays of clocks.
 *
 * A *schedule* is a few phases. In each, a *team* of members follows a pattern, which is a pure function that
 * gives a member's *moves* in any one round. A message is sent and received in the same round. A round's
 * copies and sums that come after its first message wait until all its messages are complete. */
#pragma once

#include "runtime/backend.h"

/* A call's two buffers, and one of the runtime's that holds twice the whole and a double for each member. */
typedef enum { FC_MAIN, FC_SECOND, FC_TEMPORARY, FC_BUFFERS } fc_buffer;

typedef struct {
    fc_buffer buffer;
    int64_t offset;
} fc_spot;

typedef enum { FC_MOVE_SEND, FC_MOVE_RECEIVE, FC_MOVE_COPY, FC_MOVE_FOLD } fc_move_kind;

typedef struct {
    fc_move_kind kind;
    int peer; /* in the communicator */
    fc_spot from, to;
    fc_copy_shape shape; /* only a copy has more than its bytes */
    bool streaming;      /* of a send; see fc_rank */
} fc_move;

static inline bool fc_is_message(const fc_move *move) {
    return move->kind <= FC_MOVE_RECEIVE;
}

typedef struct {
    fc_move *items;
    int count, room;
} fc_moves;

/* Who forms a team: all members, those of each node, or one for each node. */
typedef enum { FC_EVERYONE, FC_EACH_NODE, FC_LEADERS } fc_scope;

typedef struct fc_schedule fc_schedule;
typedef struct fc_round fc_round;

/* Adds the round's moves, and returns how many rounds the team has. The team has at least two members. */
typedef int fc_pattern(fc_round *round);

/* Adds the phases of an algorithm that is made of others. */
typedef void fc_composition(fc_schedule *schedule, fc_scope scope);

enum {
    FC_CUTS = 1,          /* it gives each member a part of a reduction's vector */
    FC_NEEDS_EVEN = 2,    /* a member passes on pieces whose sizes only their owners know */
    FC_BY_NODE = 4,       /* it has teams of its own, and so cannot be a part of such an algorithm */
    FC_BUFFERED = 8,      /* it uses FC_TEMPORARY */
    FC_ROUNDS_ALIKE = 16, /* all members send in each of its rounds, which are many: to the same peers, ... */
    FC_ROUNDS_SHIFT = 32, /* ... or to others */
    FC_ALONE_TOO = 64,    /* a team of one has moves too */
    FC_ONE_ROUND_EACH = 128,  /* a member sends in about one of its rounds */
    FC_OF_PROGRAM = 256,      /* a program writes it with messages, so no library adds its overhead */
    FC_GATHERS_VECTORS = 512, /* its root's FC_TEMPORARY holds a vector for each member */
};

typedef struct {
    const char *name;
    fc_pattern *pattern; /* or NULL, and ... */
    unsigned traits;
    int parameter; /* such as a radix */
    int window;    /* the rounds that are posted together; 0 for one */
    fc_composition *compose;
} fc_algorithm;

typedef struct {
    const fc_algorithm *algorithm;
    fc_scope scope;
    bool split; /* a member's piece is an even part of the whole buffer, and not its rank's own piece */
} fc_phase;

enum { FC_MOST_PHASES = 16 };

/* It is the same on all members. */
struct fc_schedule {
    fc_collective_operation operation;
    int size, root;
    int64_t whole_bytes; /* by which algorithms are chosen */
    bool divisible, uneven;
    const fc_node_map *map;
    const struct fc_libraries *libraries;
    const struct fc_rules *rules;   /* may be NULL */
    bool fused;                     /* the library runs it as one GPU kernel */
    double overhead_s;              /* of the library, for each round or window of rounds */
    double extra_wire, least_gap_s; /* see fc_rank */
    const fc_algorithm *algorithm;
    int count;
    fc_phase phases[FC_MOST_PHASES];
};

/* One member's part in it. */
typedef struct {
    const fc_schedule *schedule;
    const fc_collective_call *call;
    int me;
    bool relays; /* others' pieces in a gather or a scatter, and so has a whole buffer of the runtime's */
    fc_data buffers[FC_BUFFERS];
} fc_member;

/* What a pattern sees. Members are numbered within the team. */
struct fc_round {
    int number;
    int next; /* the member's next round, which a pattern raises to skip those in which it is idle */
    int size, me, root;
    int parameter;
    int64_t bytes; /* of the whole buffer */

    const fc_member *member;
    const fc_phase *phase;
    int first; /* in the communicator, of a node's team */
    fc_moves *moves;
};

/* `libraries` may be NULL. */
void fc_schedule_init(fc_schedule *schedule, const struct fc_libraries *libraries,
                      const fc_collective_call *call, const fc_agreement *agreed);

/* Its buffers are the call's, and it has none of the runtime's yet. */
fc_member fc_member_of(const fc_schedule *schedule, const fc_collective_call *call, int me, fc_moves *moves);

/* The size of the member's whole buffer. */
int64_t fc_whole_bytes(const fc_member *member);

/* Readies the first round of a phase. Returns false if the member has no part in that phase. */
bool fc_round_begin(fc_round *round, const fc_member *member, int phase, fc_moves *moves);

/* Appends the moves of one round, sets `next`, and returns the number of rounds. */
static inline int fc_round_moves(fc_round *round, int number) {
    round->number = number;
    round->next = number + 1;
    return round->phase->algorithm->pattern(round);
}

static inline int fc_window_of(const fc_phase *phase) {
    return MAX(phase->algorithm->window, 1);
}

static inline fc_data fc_data_at(const fc_member *member, fc_spot spot) {
    return fc_skip(member->buffers[spot.buffer], spot.offset);
}

/* Whether a phase's copies and sums take no time of their own. The first phase of a fused call launches it.
 */
static inline bool fc_is_hidden(const fc_schedule *schedule, int phase) {
    return schedule->fused && phase > 0;
}

/* The kernel call of a fold. */
fc_call fc_fold_call(const fc_member *member, const fc_move *fold);

/* ---- A collective under way ---- */

/* A rank keeps these records, and uses them again. */
struct fc_pending {
    fc_pending *next;  /* among its rank's pending or spare ones */
    fc_pending *older; /* among all its rank's */
    fc_comm comm;
    fc_collective_call call;
    fc_schedule schedule;
    fc_member member;
    int tag; /* 0 while it is spare */

    int phase, rounds;
    fc_round round;
    fc_moves moves;
    int deferred;         /* the first of those that is a message, or waits for one */
    GPtrArray *requests;  /* the sends, and then the receives, ... */
    guint posted, waited; /* ... of which so many are in use, and complete */
    fc_data temporary[2]; /* in the host's memory, and in the accelerator's */
    int64_t temporary_bytes[2];
};
