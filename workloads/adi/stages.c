/* The stages of a step: (1 - Ax)(1 - Ay)(1 - Az) change = (Ax + Ay + Az) u + forcing. */
#include "workloads/adi/adi.h"

#include "flopcast/helpers.h"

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

static void sweep(const fc_adi_box *box, int axis, bool backward, int64_t first, int64_t rows) {
    const fc_adi_axis *along = &box->axes[axis];
    int ahead = backward ? -1 : 1;
    face before = face_of(box, box->rhs, axis, backward ? along->count : -1, first, rows);
    fc_request *incoming = expect(box, &along->line, along->line.me - ahead, before);
    if (incoming) {
        fc_wait(box->rank, incoming);
        copy(box, box->in, before.data, rows);
    }
    fc_call call = call_on(box, axis ? &fc_adi_z : &fc_adi_y, fc_control(NULL),
                           fc_skip(box->factors, fc_doubles(2 * along->first)),
                           face_of(box, box->rhs, axis, 0, first, rows).data);
    *(axis ? &call.n : &call.k) = rows;
    call.option[2] = backward;
    fc_compute(box->rank, &call);
    send(box, &along->line, along->line.me + ahead,
         face_of(box, box->rhs, axis, backward ? 0 : along->count - 1, first, rows));
}

static void solve_along(const fc_adi_box *box, int axis) {
    int64_t rows = box->axes[!axis].count;
    int bundles = box->axes[axis].line.size == 1 ? 1 : rows < BUNDLES ? (int)rows : BUNDLES;
    for (int turn = 0; turn < 2 * bundles; turn++)
        sweep(box, axis, turn >= bundles, fc_share_start(rows, turn % bundles, bundles),
              fc_share_length(rows, turn % bundles, bundles));
}

void fc_adi_stage(void *box, int stage) {
    const fc_adi_box *self = box;
    fc_activity(self->rank, stage);
    fc_stage(self->rank, stage);
    fc_call call = stage == FC_ADI_RHS ? call_on(self, &fc_adi_rhs, self->u, self->forcing, self->rhs)
                   : stage == FC_ADI_X ? call_on(self, &fc_adi_x, fc_control(NULL), self->factors, self->rhs)
                                       : call_on(self, &fc_adi_add, self->rhs, fc_control(NULL), self->u);
    call.option[2] = fc_adi_step(self->settings);
    if (stage == FC_ADI_FACES)
        exchange_faces(self);
    else if (stage == FC_ADI_Y || stage == FC_ADI_Z)
        solve_along(self, stage == FC_ADI_Z);
    else
        fc_compute(self->rank, &call);
}
