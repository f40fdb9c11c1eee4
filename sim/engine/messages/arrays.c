/* Going through a schedule's rounds for all members at once, or through a sample of them. */
#include "engine/messages/arrays.h"

#include "base/each.h"
#include "engine/core/progress.h"
#include "engine/messages/batch.h"

#include <math.h>

typedef struct {
    fc_round round;
    int later;      /* the next member in its round's list, or -1 */
    bool posted;    /* it has had a message in this batch */
    double after_s; /* of the copies and sums that wait for the batch */
    int first, end; /* its moves in this round, which are kept if there is data */
} seat;

typedef struct {
    const fc_schedule *schedule;
    fc_array_member *members;
    fc_batch_clock *clocks;
    seat *seats;
    fc_batch *batch;
    bool has_data;
    fc_moves moves;
    GArray *active;   /* the members that have a part in this batch */
    GArray *deferred; /* of kept_move */
    int phase;
    fc_array_report report;
} calculation;

typedef struct {
    int member;
    fc_move move;
} kept_move;

/* ---- One batch ---- */

static double time_of(const calculation *self, int number, const fc_move *move) {
    const fc_array_member *own = &self->members[number];
    if (fc_is_hidden(self->schedule, self->phase))
        return 0;
    if (move->kind == FC_MOVE_COPY)
        return fc_copy_time(own->rank, fc_data_at(own->member, move->to), &move->shape);
    fc_call call = fc_fold_call(own->member, move);
    return fc_call_time(own->rank, &call);
}

static void change_data(const calculation *self, int number, const fc_move *move) {
    const fc_member *member = self->members[number].member;
    if (move->kind == FC_MOVE_COPY) {
        fc_copy_pieces(fc_data_at(member, move->to), fc_data_at(member, move->from), &move->shape);
        return;
    }
    fc_call call = fc_fold_call(member, move);
    if (call.kernel->stand_in)
        call.kernel->stand_in(&call, fc_seed(&self->members[number].rank->common));
}

static void send(calculation *self, int number, const fc_move *move, double copies) {
    fc_array_member *own = &self->members[number];
    const fc_array_member *peer = &self->members[move->peer];
    fc_data data = fc_data_at(own->member, move->from);
    int64_t bytes = move->shape.bytes;
    fc_memory memories[] = {fc_memory_of(&own->rank->common, data),
                            fc_memory_of(&peer->rank->common, peer->member->buffers[FC_MAIN])};
    fc_ends ends = {own->rank, peer->rank, fc_end_at(own->rank, bytes > 0 ? memories[0] : FC_IN_HOST),
                    fc_end_at(peer->rank, bytes > 0 ? memories[1] : FC_IN_HOST)};
    fc_tally_message(own->rank, peer->rank->id, data, bytes);
    own->rank->common.streaming = move->streaming;
    fc_batch_send(self->batch, &ends, (fc_batch_message){number, move->peer, bytes, copies});
    own->rank->common.streaming = false;
}

static void begin_posting(calculation *self, int number, double weight) {
    fc_array_member *own = &self->members[number];
    double overhead_s = self->schedule->overhead_s * own->rank->fold;
    self->seats[number].posted = true;
    self->clocks[number].posted_s = self->clocks[number].now_s += overhead_s;
    own->rank->tally.work[FC_WORK_SECONDS] += weight * overhead_s * own->rank->weight;
}

/* One round of one member. In this batch it stands for `copies` rounds, and the batch for `weight` batches.
 * Returns the number of its team's rounds. */
static int take_round(calculation *self, int number, int round, double copies, double weight) {
    fc_array_member *own = &self->members[number];
    seat *at = &self->seats[number];
    at->first = self->moves.count = self->has_data ? self->moves.count : 0;
    int rounds = fc_round_moves(&at->round, round);
    at->end = self->moves.count = round < rounds ? self->moves.count : at->first;
    double usual_weight = own->rank->weight;
    for (const fc_move *move = self->moves.items + at->first; move < self->moves.items + at->end; move++) {
        own->rank->weight = usual_weight;
        if (fc_is_message(move) && !at->posted)
            begin_posting(self, number, weight);
        own->rank->weight *= copies * weight;
        if (move->kind == FC_MOVE_SEND) {
            send(self, number, move, copies);
            own->bytes += copies * weight * (double)move->shape.bytes;
            self->report.messages += copies * weight;
            self->report.worked++;
        } else if (!fc_is_message(move)) {
            double time_s = copies * time_of(self, number, move);
            *(at->posted ? &at->after_s : &self->clocks[number].now_s) += time_s;
            own->local_s += weight * time_s;
            if (self->has_data && at->posted)
                g_array_append_vals(self->deferred, &(kept_move){number, *move}, 1);
            else if (self->has_data)
                change_data(self, number, move);
        }
    }
    own->rank->weight = usual_weight;
    return rounds;
}

/* No member sends what it receives in the same round, so the data goes straight from buffer to buffer. A
 * receive that has been matched loses its peer. */
static void deliver(calculation *self, int sender, const fc_move *sent) {
    seat *to = &self->seats[sent->peer];
    for (fc_move *move = self->moves.items + to->first; move < self->moves.items + to->end; move++) {
        if (move->kind != FC_MOVE_RECEIVE || move->peer != sender)
            continue;
        fc_copy_pieces(fc_data_at(self->members[sent->peer].member, move->to),
                       fc_data_at(self->members[sender].member, sent->from),
                       &(fc_copy_shape){MIN(sent->shape.bytes, move->shape.bytes), 1});
        move->peer = -1;
        to->first += move == self->moves.items + to->first;
        return;
    }
}

static void end_round(calculation *self) {
    fc_pass_progress_on_arrays(self->members->rank->engine, self->active->len);
    if (!self->has_data)
        return;
    FC_EACH (const int, number, self->active)
        for (int i = self->seats[*number].first; i < self->seats[*number].end; i++)
            if (self->moves.items[i].kind == FC_MOVE_SEND)
                deliver(self, *number, &self->moves.items[i]);
    self->moves.count = 0;
}

static void end_batch(calculation *self, double weight) {
    /* A ring's flows meet those of other rounds all the time, and its pace is right all the same. Leads even
     * out over many rounds. */
    const double of_rings = 0.1;
    unsigned traits = self->schedule->phases[self->phase].algorithm->traits;
    fc_batch_doubt doubt = fc_batch_finish(self->batch, weight);
    self->report.doubt_s += weight * (traits & FC_ROUNDS_ALIKE   ? of_rings * doubt.sharing_s
                                      : traits & FC_ROUNDS_SHIFT ? doubt.sharing_s
                                                                 : MAX(doubt.sharing_s, doubt.spreading_s));
    self->report.held_hops += weight * doubt.held_hops;
    FC_EACH (const kept_move, kept, self->deferred)
        change_data(self, kept->member, &kept->move);
    g_array_set_size(self->deferred, 0);
    FC_EACH (const int, number, self->active) {
        seat *at = &self->seats[*number];
        self->clocks[*number].now_s += at->after_s;
        at->after_s = 0;
        at->posted = false;
    }
}

/* ---- Phases in which members may be idle: each round has a list of those that are not ---- */

static int by_number(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static void run_every_round(calculation *self, int rounds) {
    g_autofree int *lists = g_new0(int, (size_t)rounds); /* of members, counted from 1 */
    for (int round = 0; round < rounds; round++) {
        for (int next = lists[round]; next > 0; next = self->seats[next - 1].later)
            g_array_append_vals(self->active, &(int){next - 1}, 1);
        if (lists[round] > 0)
            g_array_sort(self->active, by_number);
        FC_EACH (const int, number, self->active)
            take_round(self, *number, round, 1, 1);
        end_round(self);
        end_batch(self, 1);
        guint staying = 0;
        FC_EACH (const int, number, self->active) {
            seat *at = &self->seats[*number];
            if (at->round.next == round + 1) {
                g_array_index(self->active, int, staying++) = *number;
            } else if (at->round.next < rounds) {
                at->later = lists[at->round.next];
                lists[at->round.next] = *number + 1;
            }
        }
        g_array_set_size(self->active, staying);
    }
}

/* ---- Phases of many rounds, in which all members are busy ---- */

/* A place in the stretch of that number. The golden ratio keeps the places out of step with any period. */
static int place_in(int stretch, double first, double length) {
    const double golden = 0.6180339887498949;
    return (int)(first + length * (stretch + fmod(0.5 + golden * stretch, 1)));
}

/* Rounds [first, end) as one batch, or `most` of them for all. A first round has work of its own. */
static void run_window(calculation *self, int first, int end, int most, double weight) {
    int count = MIN(end - first, MAX(most, 2));
    int plain = first == 0 || count == end - first;
    double copies = count > plain ? (double)(end - first - plain) / (count - plain) : 1;
    for (int i = 0; i < count; i++) {
        int round = copies == 1 || i < plain ? first + i : place_in(i - plain, first + plain, copies);
        FC_EACH (const int, number, self->active)
            take_round(self, *number, round, i < plain ? 1 : copies, weight);
        end_round(self);
    }
    end_batch(self, weight);
}

typedef struct {
    double latest_s, mean_s;
} front;

static front front_of(const calculation *self) {
    front found = {0};
    FC_EACH (const int, number, self->active) {
        found.latest_s = MAX(found.latest_s, self->clocks[*number].now_s);
        found.mean_s += self->clocks[*number].now_s / self->active->len;
    }
    return found;
}

/* The first rounds settle the ring, and as many more give its pace. A slow link shows in the latest clock,
 * and a long latency in the mean. Returns the time of the rounds that are left out. */
static double sample_alike(calculation *self, int rounds, int most) {
    int period = 2 * self->schedule->map->widest;
    int half = most / 2 >= period ? most / 2 / period * period : most / 4 * 2;
    double weight = (double)(rounds - half) / half;
    for (int round = 0; round < half; round++)
        run_window(self, round, round + 1, 1, 1);
    front before = front_of(self);
    for (int round = half; round < 2 * half; round++)
        run_window(self, round, round + 1, 1, weight);
    front after = front_of(self);
    return (weight - 1) * MAX(after.latest_s - before.latest_s, after.mean_s - before.mean_s);
}

/* Each window of the sample stands for a stretch of them, but for the first and the last. */
static double sample_windows(calculation *self, int rounds, int window, int most) {
    enum { FEWEST_WINDOWS = 16, FEWEST_IN_WINDOW = 8 };
    int windows = (rounds - 1) / window + 1;
    int each = rounds <= most ? window
                              : MIN(window, MAX(most / CLAMP(windows, 1, FEWEST_WINDOWS), FEWEST_IN_WINDOW));
    int count = rounds <= most ? windows : MIN(MAX(most / each, 3), windows);
    double stride = count > 2 ? (double)(windows - 2) / (count - 2) : 1;
    double skipped_s = 0;
    for (int i = 0; i < count; i++) {
        bool plain = i == 0 || i == count - 1 || stride == 1;
        int first = window * (!plain ? place_in(i - 1, 1, stride) : i == count - 1 ? windows - 1 : i);
        double before_s = plain ? 0 : front_of(self).latest_s;
        run_window(self, first, first + MIN(window, rounds - first), each, plain ? 1 : stride);
        skipped_s += plain ? 0 : (stride - 1) * (front_of(self).latest_s - before_s);
    }
    return skipped_s;
}

/* ---- Phases ---- */

/* A member's sends in its first round, and the number of its team's rounds. */
static int look_at(fc_round *round, int *sends) {
    int rounds = fc_round_moves(round, 0);
    while (round->moves->count > 0)
        *sends += round->moves->items[--round->moves->count].kind == FC_MOVE_SEND;
    return rounds;
}

static void run_phase(calculation *self, double most_messages) {
    enum { FEWEST_ROUNDS = 16 };
    const fc_phase *phase = &self->schedule->phases[self->phase];
    int rounds = 0;
    int sends = 0;
    g_array_set_size(self->active, 0);
    self->moves.count = 0;
    for (int number = 0; number < self->schedule->size; number++) {
        fc_round *round = &self->seats[number].round;
        if (!fc_round_begin(round, self->members[number].member, self->phase, &self->moves))
            continue;
        g_array_append_val(self->active, number);
        int own = look_at(round, &sends);
        rounds = MAX(rounds, own);
    }
    unsigned traits = phase->algorithm->traits;
    if (!(traits & (FC_ROUNDS_ALIKE | FC_ROUNDS_SHIFT))) {
        run_every_round(self, rounds);
        return;
    }
    int most = self->has_data ? rounds : (int)CLAMP(most_messages / MAX(sends, 1), FEWEST_ROUNDS, INT_MAX);
    double skipped_s = traits & FC_ROUNDS_ALIKE && rounds > most
                           ? sample_alike(self, rounds, most)
                           : sample_windows(self, rounds, fc_window_of(phase), most);
    FC_EACH (const int, number, self->active)
        self->clocks[*number].now_s += skipped_s;
}

/* Each phase is judged by its root. */
double fc_schedule_messages(const fc_schedule *schedule) {
    const fc_collective_call call = {schedule->operation, schedule->root,
                                     .bytes = fc_has_pieces(schedule->operation) ? 0 : schedule->whole_bytes};
    const fc_member root = {schedule, &call, schedule->root};
    fc_moves moves = {0};
    double messages = 0;
    for (int phase = 0; phase < schedule->count; phase++) {
        fc_round round;
        int rounds = fc_round_begin(&round, &root, phase, &moves) ? look_at(&round, &(int){0}) : 0;
        double members = round.phase->scope == FC_LEADERS ? round.size : schedule->size;
        messages += members * (round.phase->algorithm->traits & FC_ONE_ROUND_EACH ? 1 : rounds);
    }
    g_free(moves.items);
    return messages;
}

fc_array_report fc_arrays_run(fc_array_member *members, double most_messages) {
    const fc_schedule *schedule = members->member->schedule;
    g_autofree fc_batch_clock *clocks = g_new0(fc_batch_clock, (size_t)schedule->size);
    g_autofree seat *seats = g_new0(seat, (size_t)schedule->size);
    g_autoptr(fc_batch) batch = fc_batch_new(members->rank->engine, clocks);
    g_autoptr(GArray) active = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) deferred = g_array_new(FALSE, FALSE, sizeof(kept_move));
    calculation self = {schedule, members, clocks, seats, batch, .active = active, deferred};
    for (int number = 0; number < schedule->size; number++) {
        const fc_data *buffers = members[number].member->buffers;
        clocks[number].now_s = members[number].clock_s;
        members[number].rank->common.extra_wire = schedule->extra_wire;
        members[number].rank->common.least_gap_s = schedule->least_gap_s;
        self.has_data |= buffers[FC_MAIN].base || buffers[FC_SECOND].base;
    }
    for (; self.phase < schedule->count; self.phase++)
        run_phase(&self, most_messages);
    for (int number = 0; number < schedule->size; number++) {
        members[number].clock_s = clocks[number].now_s;
        members[number].rank->common.extra_wire = members[number].rank->common.least_gap_s = 0;
    }
    g_free(self.moves.items);
    return self.report;
}
