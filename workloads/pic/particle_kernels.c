/* The bodies of the particle kernels. Threads take even chunks, so a result depends only on how many there
 * are. */
#include "base/random.h"
#include "kernels/bodies.h"
#include "workloads/pic/plasma.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static double thermal(uint64_t key) {
    return 2 * FC_PIC_THERMAL_SPEED *
           (fc_uniform(fc_hash(key, 0)) + fc_uniform(fc_hash(key, 1)) + fc_uniform(fc_hash(key, 2)) - 1.5);
}

/* Warm, and with one sound wave across the rows. */
void fc_load_particles_body(const fc_call *call) {
    const double wave_speed = 0.2;
    fc_particle *particles = fc_address(call->c);
    int64_t in_a_cell = call->option[FC_IN_A_CELL];
#pragma omp parallel for num_threads(fc_kernel_thread_count())
    for (int64_t i = 0; i < call->m; i++) {
        int64_t number = call->option[FC_FIRST_ROW] * call->n * in_a_cell + i;
        int64_t row = number / in_a_cell / call->n;
        uint64_t key = fc_hash((uint64_t)call->option[FC_LOAD_SEED], (uint64_t)number);
        double y = (double)row + ((double)(number % in_a_cell) + 0.5) / (double)in_a_cell;
        particles[i] = (fc_particle){
            (double)(number / in_a_cell % call->n) + 0.999 * fc_uniform(key), y, thermal(key + 1),
            thermal(key + 2) + wave_speed * sin(2 * M_PI * y / (double)call->option[FC_ALL_ROWS])};
    }
}

typedef struct {
    int64_t left, right; /* the lower corners in a field; the upper ones are a row on */
    double x, y;         /* within the cell */
} cell;

static cell cell_of(const fc_call *call, const fc_particle *particle) {
    int64_t column = CLAMP((int64_t)particle->x, 0, call->n - 1);
    int64_t row = CLAMP((int64_t)particle->y - call->option[FC_FIRST_ROW], 0, call->k - 1);
    return (cell){row * call->n + column, row * call->n + (column + 1 < call->n ? column + 1 : 0),
                  particle->x - (double)column, particle->y - (double)(row + call->option[FC_FIRST_ROW])};
}

void fc_deposit_body(const fc_call *call) {
    const fc_particle *particles = fc_address(call->a);
    double *rho = fc_address(call->c);
    double charge = 1 / (double)call->option[FC_IN_A_CELL];
    int chunks = fc_kernel_thread_count();
    int64_t values = (call->k + 1) * call->n;
    g_autofree double *others = g_new0(double, (size_t)((chunks - 1) * values));
    memset(rho, 0, sizeof(double) * (size_t)values);
#pragma omp parallel for num_threads(chunks)
    for (int chunk = 0; chunk < chunks; chunk++) {
        double *own = chunk == 0 ? rho : others + (chunk - 1) * values;
        for (int64_t i = fc_share_start(call->m, chunk, chunks),
                     end = fc_share_start(call->m, chunk + 1, chunks);
             i < end; i++) {
            cell in = cell_of(call, &particles[i]);
            own[in.left] += charge * (1 - in.x) * (1 - in.y);
            own[in.right] += charge * in.x * (1 - in.y);
            own[in.left + call->n] += charge * (1 - in.x) * in.y;
            own[in.right + call->n] += charge * in.x * in.y;
        }
    }
#pragma omp parallel for num_threads(chunks)
    for (int64_t i = 0; i < (chunks > 1 ? values : 0); i++)
        for (int chunk = 1; chunk < chunks; chunk++)
            rho[i] += others[(chunk - 1) * values + i];
}

static double wrapped(double position, int64_t length) {
    double end = (double)length;
    double inside = position < 0 ? position + end : position;
    return inside >= end ? inside - end : inside;
}

/* Leapfrog. Returns the sum of the products of old and new velocities, and lists those that leave the slab.
 */
static double push_chunk(const fc_call *call, int64_t first, int64_t end, GArray *leavers) {
    fc_particle *particles = fc_address(call->a);
    const double *phi = fc_address(call->b);
    double low = (double)call->option[FC_FIRST_ROW];
    double squares = 0;
    for (int64_t i = first; i < end; i++) {
        fc_particle *particle = &particles[i];
        cell in = cell_of(call, particle);
        const double *upper = phi + call->n;
        double vx = particle->vx - FC_PIC_STEP * ((1 - in.y) * (phi[in.right] - phi[in.left]) +
                                                  in.y * (upper[in.right] - upper[in.left]));
        double vy = particle->vy - FC_PIC_STEP * ((1 - in.x) * (upper[in.left] - phi[in.left]) +
                                                  in.x * (upper[in.right] - phi[in.right]));
        squares += vx * particle->vx + vy * particle->vy;
        *particle = (fc_particle){wrapped(particle->x + FC_PIC_STEP * vx, call->n),
                                  particle->y + FC_PIC_STEP * vy, vx, vy};
        if (particle->y < low || particle->y >= low + (double)call->k)
            g_array_append_val(leavers, i);
    }
    return squares;
}

/* Leavers are taken from the back, so that the particle that fills a gap is never one of them. */
void fc_push_body(const fc_call *call) {
    fc_particle *particles = fc_address(call->a);
    int64_t box = call->n * call->option[FC_IN_A_CELL];
    int chunks = fc_kernel_thread_count();
    g_autofree GArray **leavers = g_new(GArray *, (size_t)chunks);
    g_autofree double *squares = g_new(double, (size_t)chunks);
#pragma omp parallel for num_threads(chunks)
    for (int chunk = 0; chunk < chunks; chunk++) {
        leavers[chunk] = g_array_new(FALSE, FALSE, sizeof(int64_t));
        squares[chunk] = push_chunk(call, fc_share_start(call->m, chunk, chunks),
                                    fc_share_start(call->m, chunk + 1, chunks), leavers[chunk]);
    }
    fc_pushed *result = fc_address(call->c);
    *result = (fc_pushed){.staying = call->m};
    for (int chunk = chunks - 1; chunk >= 0; chunk--) {
        for (guint i = leavers[chunk]->len; i-- > 0;) {
            fc_particle *gap = &particles[g_array_index(leavers[chunk], int64_t, i)];
            int up = gap->y >= (double)call->option[FC_FIRST_ROW];
            gap->y = wrapped(gap->y, call->option[FC_ALL_ROWS]);
            if (result->leaving[up] < box)
                particles[call->option[FC_CAPACITY] + up * box + result->leaving[up]++] = *gap;
            *gap = particles[--result->staying];
        }
        result->kinetic += 0.5 * squares[chunk] / (double)call->option[FC_IN_A_CELL];
        g_array_unref(leavers[chunk]);
    }
}
