/* The stages of a step: (1 - Ax)(1 - Ay)(1 - Az) change = (Ax + Ay + Az) u + forcing. */
#include "workloads/adi/adi.h"

#include "flopcast/helpers.h"

#include <math.h>

/* A line that crosses ranks is solved in a pipeline, over so many bundles of lines. */
enum { BUNDLES = 8 };

static fc_call call_on(const fc_adi_box *box, const fc_kernel *kernel, fc_data a, fc_data b, fc_data c) {
    return (fc_call){kernel,
                     box->settings->n,
                     box->axes[0].count,
                     box->axes[1].count,
                     a,
                     b,
                     c,
                     {box->axes[0].stride, box->axes[1].stride}};
}

/* Some rows of the layer at a position along an axis. */
typedef struct {
    fc_data data;
    int64_t rows;
} face;

static face face_of(const fc_adi_box *box, fc_data field, int axis, int64_t position, int64_t first,
                    int64_t rows) {
    int64_t across = box->axes[!axis].stride;
    return (face){
        fc_matrix(fc_skip(field, fc_doubles(position * box->axes[axis].stride + first * across)), across),
        rows};
}

static void copy(const fc_adi_box *box, fc_data from, fc_data to, int64_t rows) {
    fc_compute(box->rank, &(fc_call){&fc_copy, FC_ADI_FIELDS * box->settings->n, rows, .a = from, .c = to});
}

static int64_t bytes_of(const fc_adi_box *box, face part) {
    return fc_doubles(FC_ADI_FIELDS * box->settings->n * part.rows);
}

static bool has_rank(const fc_comm *line, int peer) {
    return peer >= 0 && peer < line->size;
}

static void send(const fc_adi_box *box, const fc_comm *line, int peer, face part) {
    if (!has_rank(line, peer))
        return;
    copy(box, part.data, box->out, part.rows);
    fc_send(line, peer, 0, box->out, bytes_of(box, part));
}

static fc_request *expect(const fc_adi_box *box, const fc_comm *line, int peer, face part) {
    return has_rank(line, peer) ? fc_irecv(line, peer, 0, box->in, bytes_of(box, part)) : NULL;
}

/* With no neighbour, the layer gets the boundary's values. */
static void exchange_faces(const fc_adi_box *box) {
    for (int turn = 0; turn < 4; turn++) {
        const fc_adi_axis *along = &box->axes[turn / 2];
        int ahead = turn % 2 ? 1 : -1;
        int64_t rows = box->axes[!(turn / 2)].count;
        face outside = face_of(box, box->u, turn / 2, ahead > 0 ? -1 : along->count, 0, rows);
        fc_request *incoming = expect(box, &along->line, along->line.me - ahead, outside);
        fc_data values = incoming ? box->in : box->boundary;
        send(box, &along->line, along->line.me + ahead,
             face_of(box, box->u, turn / 2, ahead > 0 ? along->count - 1 : 0, 0, rows));
        fc_wait(box->rank, incoming);
        copy(box, values, outside.data, rows);
    }
}

/* Some of the lines along an axis, and the way in which they are being solved. */
typedef struct {
    int axis;
    bool backward;
    int64_t first, rows;
} bundle;

static face face_before(const fc_adi_box *box, bundle lines) {
    return face_of(box, box->rhs, lines.axis, lines.backward ? box->axes[lines.axis].count : -1, lines.first,
                   lines.rows);
}

static fc_request *expect_lines(const fc_adi_box *box, bundle lines) {
    const fc_comm *line = &box->axes[lines.axis].line;
    return expect(box, line, line->me + (lines.backward ? 1 : -1), face_before(box, lines));
}

static void take_lines(const fc_adi_box *box, bundle lines, fc_request *incoming) {
    if (!incoming)
        return;
    fc_wait(box->rank, incoming);
    copy(box, box->in, face_before(box, lines).data, lines.rows);
}

static void sweep(const fc_adi_box *box, bundle lines) {
    const fc_adi_axis *along = &box->axes[lines.axis];
    fc_call call = call_on(box, lines.axis ? &fc_adi_z : &fc_adi_y, fc_control(NULL),
                           fc_skip(box->factors, fc_doubles(2 * along->first)),
                           face_of(box, box->rhs, lines.axis, 0, lines.first, lines.rows).data);
    *(lines.axis ? &call.n : &call.k) = lines.rows;
    call.option[2] = lines.backward;
    fc_compute(box->rank, &call);
}

static void pass_lines(const fc_adi_box *box, bundle lines) {
    const fc_adi_axis *along = &box->axes[lines.axis];
    send(box, &along->line, along->line.me + (lines.backward ? -1 : 1),
         face_of(box, box->rhs, lines.axis, lines.backward ? 0 : along->count - 1, lines.first, lines.rows));
}

/* Returns the receive of what the rank before passes on at the same time. */
static fc_request *sweep_ahead(const fc_adi_box *box, bundle lines) {
    sweep(box, lines);
    fc_request *incoming = expect_lines(box, lines);
    pass_lines(box, lines);
    return incoming;
}

/* A rank that stands for the whole pipeline fills it itself, while the others only wait. From then on no
 * bundle has to wait for the one before it. */
static void sweep_for_all(const fc_adi_box *box, const bundle *all, int count) {
    double share = fc_mean_share(box->rank, 0);
    fc_repeat(box->rank, box->axes[0].line.size - 1);
    take_lines(box, all[0], sweep_ahead(box, all[0]));
    fc_repeat(box->rank, 1);
    fc_mean_share(box->rank, share);
    fc_request *incoming[BUNDLES] = {NULL};
    for (int i = 0; i < count; i++)
        incoming[i] = sweep_ahead(box, all[i]);
    for (int i = 0; i < count; i++)
        take_lines(box, all[i], incoming[i]);
}

static void solve_along(const fc_adi_box *box, int axis, bool backward) {
    int64_t rows = box->axes[!axis].count;
    int count = box->axes[axis].line.size == 1 ? 1 : rows < BUNDLES ? (int)rows : BUNDLES;
    bundle all[BUNDLES] = {{0}};
    for (int i = 0; i < count; i++)
        all[i] = (bundle){axis, backward, fc_share_start(rows, i, count), fc_share_length(rows, i, count)};
    if (axis == 0 && fc_is_stand_in(box->rank)) {
        sweep_for_all(box, all, count);
        return;
    }
    for (int i = 0; i < count; i++) {
        take_lines(box, all[i], expect_lines(box, all[i]));
        sweep(box, all[i]);
        pass_lines(box, all[i]);
    }
}

void fc_adi_stage(void *box, int stage) {
    const fc_adi_box *self = box;
    fc_activity(self->rank, stage);
    fc_stage(self->rank, stage);
    fc_call call = stage == FC_ADI_RHS ? call_on(self, &fc_adi_rhs, self->u, self->forcing, self->rhs)
                   : stage == FC_ADI_X ? call_on(self, &fc_adi_x, fc_control(NULL), self->factors, self->rhs)
                                       : call_on(self, &fc_adi_add, self->rhs, fc_control(NULL), self->u);
    call.option[2] = fc_adi_step(self->settings);
    double mean_rows = (double)self->settings->n / self->axes[0].line.size;
    fc_mean_share(self->rank, fmin(mean_rows / (double)self->axes[0].count, 1));
    if (stage == FC_ADI_FACES) {
        exchange_faces(self);
    } else if (stage == FC_ADI_Y || stage == FC_ADI_Z) {
        solve_along(self, stage == FC_ADI_Z, false);
        solve_along(self, stage == FC_ADI_Z, true);
    } else {
        fc_compute(self->rank, &call);
    }
    fc_mean_share(self->rank, 1);
}
