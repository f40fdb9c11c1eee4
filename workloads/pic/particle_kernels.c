/* The kernels that load particles, deposit their charge and push them. */
#include "base/random.h"
#include "flopcast/kernels.h"
#include "kernels/libraries.h"
#include "workloads/pic/plasma.h"

#include <math.h>
#include <string.h>

static double load_flops(double m, double n, double k) {
    return 120 * m;
}

static double particle_bytes(double m, double n, double k) {
    return 2 * sizeof(fc_particle) * m + sizeof(double) * n * k;
}

static double thermal(uint64_t key) {
    return 2 * FC_PIC_THERMAL_SPEED *
           (fc_uniform(fc_hash(key, 0)) + fc_uniform(fc_hash(key, 1)) + fc_uniform(fc_hash(key, 2)) - 1.5);
}

/* Warm, and with one sound wave across the rows. */
static void load(fc_chunk *chunk) {
    const double wave_speed = 0.2;
    const fc_call *call = chunk->call;
    fc_particle *particles = fc_address(call->c);
    int64_t in_a_cell = call->option[FC_IN_A_CELL];
    for (int64_t i = chunk->first; i < chunk->end; i++) {
        int64_t number = call->option[FC_FIRST_ROW] * call->n * in_a_cell + i;
        int64_t row = number / in_a_cell / call->n;
        uint64_t key = fc_hash((uint64_t)call->option[FC_LOAD_SEED], (uint64_t)number);
        double y = (double)row + ((double)(number % in_a_cell) + 0.5) / (double)in_a_cell;
        particles[i] = (fc_particle){
            (double)(number / in_a_cell % call->n) + 0.999 * fc_uniform(key), y, thermal(key + 1),
            thermal(key + 2) + wave_speed * sin(2 * M_PI * y / (double)call->option[FC_ALL_ROWS])};
    }
}

static void load_particles_body(const fc_call *call) {
    fc_in_chunks(load, call, call->m, NULL);
}

const fc_kernel fc_load_particles = {
    "load_particles", true, load_flops, particle_bytes, .share_of_dgemm = 0.08, .body = load_particles_body};

static double deposit_flops(double m, double n, double k) {
    return 20 * m;
}

static double deposit_bytes(double m, double n, double k) {
    return sizeof(fc_particle) * m + sizeof(double) * 2 * n * k;
}

/* Each thread but the first deposits into a field of its own, in the context. */
static void deposit(fc_chunk *chunk) {
    const fc_call *call = chunk->call;
    const fc_particle *particles = fc_address(call->a);
    double charge = 1 / (double)call->option[FC_IN_A_CELL];
    double *own = chunk->number == 0
                      ? fc_address(call->c)
                      : (double *)chunk->context + (chunk->number - 1) * (call->k + 1) * call->n;
    for (int64_t i = chunk->first; i < chunk->end; i++) {
        fc_cell in = fc_cell_of(call, particles[i]);
        own[in.left] += charge * (1 - in.x) * (1 - in.y);
        own[in.right] += charge * in.x * (1 - in.y);
        own[in.left + call->n] += charge * (1 - in.x) * in.y;
        own[in.right + call->n] += charge * in.x * in.y;
    }
}

static void add_other_threads(fc_chunk *chunk) {
    double *rho = fc_address(chunk->call->c);
    const double *others = chunk->context;
    int64_t values = (chunk->call->k + 1) * chunk->call->n;
    for (int other = 0; other < fc_kernel_thread_count() - 1; other++)
        for (int64_t i = chunk->first; i < chunk->end; i++)
            rho[i] += others[other * values + i];
}

static void deposit_body(const fc_call *call) {
    int64_t values = (call->k + 1) * call->n;
    g_autofree double *others = g_new0(double, (size_t)((fc_kernel_thread_count() - 1) * values));
    memset(fc_address(call->c), 0, sizeof(double) * (size_t)values);
    fc_in_chunks(deposit, call, call->m, others);
    fc_in_chunks(add_other_threads, call, values, others);
}

FC_IF_LINKED fc_gpu_body fc_deposit_on_gpu;
const fc_kernel fc_deposit = {"deposit",
                              true,
                              deposit_flops,
                              deposit_bytes,
                              .share_of_dgemm = 0.08,
                              .body = deposit_body,
                              .gpu_body = fc_deposit_on_gpu};

static double push_flops(double m, double n, double k) {
    return 30 * m;
}

/* The thermal flux through each face of the slab. */
static void push_stand_in(const fc_call *call, uint64_t seed) {
    int64_t leaving = llround((double)(call->n * call->option[FC_IN_A_CELL]) * FC_PIC_THERMAL_SPEED *
                              FC_PIC_STEP / sqrt(2 * M_PI));
    *(fc_pushed *)fc_address(call->c) = (fc_pushed){{leaving, leaving}, call->m - 2 * leaving};
}

/* Sums the products of old and new velocities, and lists those that leave the slab in the context.
 */
static void push(fc_chunk *chunk) {
    const fc_call *call = chunk->call;
    GArray *leavers = ((GArray **)chunk->context)[chunk->number] = g_array_new(FALSE, FALSE, sizeof(int64_t));
    fc_particle *particles = fc_address(call->a);
    const double *phi = fc_address(call->b);
    double squares = 0;
    for (int64_t i = chunk->first; i < chunk->end; i++) {
        fc_particle moved = fc_leapfrog(call, phi, particles[i]);
        squares += moved.vx * particles[i].vx + moved.vy * particles[i].vy;
        particles[i] = moved;
        if (fc_has_left(call, moved))
            g_array_append_val(leavers, i);
    }
    chunk->sums[0] = squares;
}

/* Leavers are taken from the back, so that the particle that fills a gap is never one of them. */
static void push_body(const fc_call *call) {
    fc_particle *particles = fc_address(call->a);
    int64_t box = call->n * call->option[FC_IN_A_CELL];
    int chunks = fc_kernel_thread_count();
    g_autofree GArray **leavers = g_new(GArray *, (size_t)chunks);
    double squares = fc_in_chunks(push, call, call->m, (void *)leavers).sums[0];
    fc_pushed *result = fc_address(call->c);
    *result = (fc_pushed){.staying = call->m, .kinetic = 0.5 * squares / (double)call->option[FC_IN_A_CELL]};
    for (int chunk = chunks - 1; chunk >= 0; chunk--) {
        for (guint i = leavers[chunk]->len; i-- > 0;) {
            fc_particle *gap = &particles[g_array_index(leavers[chunk], int64_t, i)];
            int up = gap->y >= (double)call->option[FC_FIRST_ROW];
            gap->y = fc_wrapped(gap->y, call->option[FC_ALL_ROWS]);
            if (result->leaving[up] < box)
                particles[call->option[FC_CAPACITY] + up * box + result->leaving[up]++] = *gap;
            *gap = particles[--result->staying];
        }
        g_array_unref(leavers[chunk]);
    }
}

FC_IF_LINKED fc_gpu_body fc_push_on_gpu;
const fc_kernel fc_push = {"push",
                           true,
                           push_flops,
                           particle_bytes,
                           push_stand_in,
                           .share_of_dgemm = 0.08,
                           .body = push_body,
                           .gpu_body = fc_push_on_gpu};
