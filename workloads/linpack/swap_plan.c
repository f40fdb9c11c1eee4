#include "workloads/linpack/swap_plan.h"

#include "base/random.h"
#include "flopcast/kernels.h"

#include <glib.h>
#include <stdlib.h>

/* The places that the swaps touch: the m top rows, then the outside rows in order of first mention. */
typedef struct {
    int count;
    int64_t *name;
    int *content; /* the place whose first row this one holds after all the swaps */
} places;

static places follow_swaps(const fc_call *call) {
    const double *pivots = fc_address(call->a);
    int top = (int)call->m;
    places touched = {top, g_new0(int64_t, 2 * (size_t)top), g_new0(int, 2 * (size_t)top)};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int i = 0; i < top; i++) {
        touched.name[i] = (call->option[FC_PLAN_TOP] + i) * call->n + call->option[FC_PLAN_ROOT];
        touched.content[i] = i;
        g_hash_table_add(by_name, &touched.name[i]);
    }
    for (int i = 0; i < top; i++) {
        int64_t name = (int64_t)pivots[i];
        int64_t *place = g_hash_table_lookup(by_name, &name);
        if (!place) {
            place = &touched.name[touched.count];
            *place = name;
            touched.content[touched.count] = touched.count;
            touched.count++;
            g_hash_table_add(by_name, place);
        }
        int other = (int)(place - touched.name);
        int held = touched.content[i];
        touched.content[i] = touched.content[other];
        touched.content[other] = held;
    }
    return touched;
}

typedef struct {
    int key, index;
} ranked;

static int by_key(const void *a, const void *b) {
    const ranked *x = a;
    const ranked *y = b;
    return x->key != y->key ? x->key - y->key : x->index - y->index;
}

/* The position of the process row at each distance from the root. */
static int *order_pieces(const fc_call *call, const int *lengths) {
    int rows = (int)call->n;
    int *position = g_new0(int, (size_t)rows);
    if (call->option[FC_PLAN_ORDER] != FC_ORDER_TREE) {
        int cube =
            call->option[FC_PLAN_ORDER] == FC_ORDER_CUBE ? 1 << (g_bit_storage((gulong)rows) - 1) : rows;
        for (int distance = 0; distance < rows; distance++)
            position[distance] = fc_cube_position(distance, cube, rows);
        return position;
    }
    g_autofree ranked *pieces = g_new(ranked, (size_t)rows);
    g_autofree ranked *slots = g_new(ranked, (size_t)rows);
    for (int i = 0; i < rows; i++) {
        pieces[i] = (ranked){-lengths[i], i};
        slots[i] = (ranked){__builtin_popcount((unsigned)i), i};
    }
    qsort(pieces + 1, (size_t)rows - 1, sizeof *pieces, by_key);
    qsort(slots + 1, (size_t)rows - 1, sizeof *slots, by_key);
    for (int i = 0; i < rows; i++)
        position[pieces[i].index] = slots[i].index;
    return position;
}

static void lay_out_pieces(const fc_call *call, const places *touched, fc_swap_plan *plan) {
    int rows = (int)call->n;
    int root = (int)call->option[FC_PLAN_ROOT];
    g_autofree int *lengths = g_new0(int, (size_t)rows);
    for (int place = (int)call->m; place < touched->count; place++)
        lengths[(touched->name[place] + rows - root) % rows]++;
    *plan = (fc_swap_plan){lengths[0], rows};
    lengths[0] += 2 * (int)call->m - touched->count;

    g_autofree int *position = order_pieces(call, lengths);
    int32_t *members = plan->tables;
    int32_t *positions = members + rows;
    int32_t *starts = positions + rows;
    for (int distance = 0; distance < rows; distance++) {
        members[position[distance]] = (root + distance) % rows;
        positions[(root + distance) % rows] = position[distance];
        starts[position[distance] + 1] = lengths[distance];
    }
    starts[0] = 0;
    for (int i = 0; i < rows; i++)
        starts[i + 1] += starts[i];
}

static void fill_lists(const fc_call *call, const places *touched, const fc_swap_plan *plan, int32_t *lists) {
    int top = (int)call->m;
    int32_t *top_rows = lists + FC_LIST_TOP * call->m;
    int32_t *outside_rows = lists + FC_LIST_OUTSIDE * call->m;
    int32_t *final_slots = lists + FC_LIST_FINAL * call->m;
    g_autofree int32_t *next = g_memdup2(fc_swap_starts(plan), sizeof(int32_t) * (size_t)call->n);
    g_autofree int32_t *slot_of = g_new0(int32_t, (size_t)touched->count);
    for (int place = top; place < touched->count; place++) {
        int32_t slot = slot_of[place] = next[fc_swap_positions(plan)[touched->name[place] % call->n]]++;
        top_rows[slot] = (int32_t)(call->option[FC_PLAN_TOP] + touched->content[place]);
        outside_rows[slot] = (int32_t)(touched->name[place] / call->n);
    }
    for (int i = 0; i < top; i++) {
        int source = touched->content[i];
        final_slots[i] = source < top ? next[0]++ : slot_of[source];
        lists[FC_LIST_PLACE * call->m + final_slots[i]] = i;
        if (source < top)
            top_rows[final_slots[i]] = (int32_t)(call->option[FC_PLAN_TOP] + source);
    }
}

static void make_plan(const fc_call *call) {
    places touched = follow_swaps(call);
    lay_out_pieces(call, &touched, fc_address(call->c));
    if (fc_address(call->b))
        fill_lists(call, &touched, fc_address(call->c), fc_address(call->b));
    g_free(touched.name);
    g_free(touched.content);
}

/* The plan for pivots drawn evenly from the rows that are left, as they are in a random matrix. */
static void typical_plan(const fc_call *call, uint64_t seed) {
    int64_t block = call->option[FC_PLAN_BLOCK];
    uint64_t step = fc_hash(seed, (uint64_t)call->k);
    g_autofree double *pivots = g_new0(double, (size_t)call->m);
    for (int64_t i = 0; i < call->m; i++) {
        int64_t row = i + (int64_t)(fc_uniform(fc_hash(step, (uint64_t)i)) * (double)(call->k - i));
        int64_t local = call->option[FC_PLAN_TOP] + row / block / call->n * block + row % block;
        pivots[i] = (double)(local * call->n + (call->option[FC_PLAN_ROOT] + row / block) % call->n);
    }
    fc_call typical = *call;
    typical.a = fc_control(pivots);
    make_plan(&typical);
}

static double plan_bytes(double m, double n, double k) {
    return sizeof(double) * 3 * m;
}

const fc_kernel fc_plan_swap = {"plan_swap", false, NULL, plan_bytes, typical_plan, .body = make_plan};
