/* What the parts of Linpack share. The algorithm is HPL's (Petitet, Whaley, Dongarra and Cleary):
 * right-looking LU with partial pivoting on [A | b], N x (N + 1), dealt in NB x NB blocks over a P x Q grid.
 */
#pragma once

#include "flopcast/kernels.h"
#include "workloads/linpack/deal.h"
#include "workloads/linpack/swap_plan.h"

/* HPL's numbers. */
enum { FC_RING, FC_RING_MODIFIED, FC_TWO_RINGS, FC_TWO_RINGS_MODIFIED, FC_LONG, FC_LONG_MODIFIED };
enum { FC_SWAP_BINARY, FC_SWAP_LONG, FC_SWAP_MIXED };
enum { FC_LEFT, FC_CROUT, FC_RIGHT };
enum { FC_ROW_MAJOR, FC_COLUMN_MAJOR };

enum { FC_FORWARD_ANYHOW, FC_FORWARD_BY_POLLING, FC_FORWARD_BY_THREAD };
enum { FC_MATRIX_ANYWHERE, FC_MATRIX_IN_HOST, FC_MATRIX_IN_ACCELERATOR };

enum { FC_SCHEDULE_ANY, FC_SCHEDULE_STOCK, FC_SCHEDULE_VENDOR };
enum { FC_PANEL_ANYWHERE, FC_PANEL_ON_HOST, FC_PANEL_ON_SHARED_CORES, FC_PANEL_ON_ACCELERATOR };
enum { FC_SPLIT_NONE, FC_SPLIT_FIXED, FC_SPLIT_ADAPTIVE };

enum { FC_IN_PANEL, FC_IN_BROADCAST, FC_IN_SWAP, FC_IN_UPDATE, FC_IN_SOLVE };

/* Each panel's broadcast has a tag of its own, from the last of these on. */
enum { FC_TAG_SWAP, FC_TAG_PIVOT, FC_TAG_SOLVE, FC_TAG_PANELS };

typedef struct {
    int64_t n, nb;
    fc_grid grid;
    int64_t pmap, bcast, depth, forward, matrix, splits_trsm, swap, swap_threshold, equil;
    int64_t pfact, rfact, nbmin, ndiv;
    int64_t split;
    double cpu_share, threshold;
    int64_t schedule, panel, piece_bytes;
    double right_share;
    fc_grid tile;

    /* What fc_lu_choose has found. */
    const char *refusal, *remark; /* or NULL */
    int64_t device_bytes;         /* that a rank may fill before its columns spill; 0 if none do */
    const fc_grid_map *map;       /* of a weighted job, with the deal of the columns as its extra */
} fc_lu_settings;

typedef struct fc_lu fc_lu;

/* Consecutive local columns, or slots of a swap. */
typedef struct {
    int64_t first, count;
} fc_span;

/* One step's panel, as one rank sees it. Rows and columns are local. */
typedef struct {
    fc_lu *lu;
    int64_t ordinal, index;
    int64_t width;
    int row, column; /* of the process that holds its diagonal block */
    bool has_top;    /* this rank is in that process row */
    bool
        is_root; /* the same; but a stand-in always has the top, and is the root only if one of its rows is */
    int64_t top; /* the first row of the diagonal block, in that process row */
    int64_t first_row, first_column;
    int64_t lower_row, lower_rows;     /* below the diagonal block */
    double mean_rows;                  /* of those, in a stand-in's process rows */
    int64_t next_column, columns_left; /* to its right, and still to be updated */

    fc_data buffer; /* what is broadcast: l2, then l1 */
    int64_t doubles;
    fc_data l1; /* the diagonal block, with the pivots as one more column */
    fc_data l2;
    fc_data lists; /* of its swap's plan */
    bool is_fresh; /* stock HPL would get its buffer new from the system */
    fc_watch arrival;
} fc_panel;

struct fc_lu {
    const fc_lu_settings *settings;
    fc_rank *rank;
    fc_comm row, column; /* this rank's process row and column; so row.me is its column */
    fc_deal rows, columns;
    int64_t local_rows, local_columns;
    int depth;
    double cpu_share;           /* of the update's DGEMM, on an accelerator rank */
    int threads, panel_threads; /* that a call asks for; 0 as in stock HPL, where only BLAS has threads */
    int panel_sharers;       /* the ranks of its process column on its node, which factor at the same time */
    int64_t spilled_columns; /* the first ones, which lie in the host's memory */

    fc_data a;
    fc_panel *panels;      /* depth + 1, used in turn */
    fc_data pivot, rival;  /* records of a pivot search */
    fc_data slots, u;      /* the rows of U in transit, and in order; both transposed */
    fc_data x, sums, part; /* back substitution */
};

static inline int64_t fc_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t fc_most(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t fc_lu_blocks(const fc_lu_settings *settings) {
    return (settings->n + settings->nb - 1) / settings->nb;
}

static inline bool fc_is_vendor(const fc_lu_settings *settings) {
    return settings->schedule == FC_SCHEDULE_VENDOR;
}

/* The most that a process row holds of so many consecutive rows, which begin with a block. */
static inline int64_t fc_most_rows(const fc_lu *lu, int64_t rows) {
    return fc_deal_held(&(fc_deal){NULL, lu->column.size, rows, lu->settings->nb}, 0);
}

/* Data that both sides can reach, as the host's cores and its MPI see it. */
static inline fc_data fc_on_host(fc_data data) {
    data.memory = FC_IN_HOST;
    return data;
}

/* A place in the matrix, for a call on the columns from there on. */
static inline fc_data fc_lu_at(const fc_lu *lu, int64_t row, int64_t column) {
    return fc_at(column < lu->spilled_columns ? fc_on_host(lu->a) : lu->a, row, column);
}

/* Of one rank's matrix and workspace. */
double fc_lu_bytes(const fc_lu_settings *settings, int world_rank);

fc_effort fc_lu_effort(const fc_lu_settings *settings);

/* Chooses each setting that was left open, as a site would for that machine. */
void fc_lu_choose(fc_lu_settings *settings, fc_room room);

/* ---- lu.c: stock HPL's schedule, and what split_update.c shares with it for the vendors' ---- */

void fc_lu_factor(fc_lu *lu);
void fc_lu_factor_split(fc_lu *lu);
void fc_lu_solve(const fc_lu *lu);

/* Sets up the panel of a step of the loop, in the place of an earlier one. */
fc_panel *fc_panel_begin(fc_lu *lu, const fc_loop *loop, int64_t ordinal);

/* A call of a swap or an update. The vendors' schedule queues it. */
void fc_lu_call(const fc_lu *lu, fc_call call);

/* Of work that grows with the panel's lower rows and `more` others: see fc_mean_share, which it calls. */
double fc_panel_share(const fc_panel *panel, int64_t more);

/* Pays for the first write to so many doubles of a panel's buffer. */
void fc_panel_touch(const fc_panel *panel, fc_data data, int64_t doubles);

/* ---- The panel ---- */

static inline bool fc_factors_on_accelerator(const fc_lu *lu) {
    return lu->settings->panel == FC_PANEL_ON_ACCELERATOR && lu->a.memory == FC_IN_ACCELERATOR;
}

void fc_panel_factor(const fc_panel *panel);

/* Gives the whole process column the best of its ranks' records, and the diagonal's row. */
void fc_pivot_exchange(const fc_panel *panel);

/* Does what need not wait, and sets `arrival` to watch for the rest. */
void fc_broadcast_begin(fc_panel *panel);
void fc_broadcast_finish(fc_panel *panel);

/* ---- The update ---- */

/* Applies the pivots to some columns across the process column, and returns U, transposed. */
fc_data fc_panel_swap(const fc_panel *panel, fc_span columns, fc_watch *watch);

/* Applies the panel to columns that have been swapped. `watch` may be NULL. */
void fc_panel_apply(const fc_panel *panel, fc_span columns, fc_data u, fc_watch *watch);

/* Swaps and updates its next `columns`, looking out for another panel meanwhile. */
void fc_panel_update(fc_panel *panel, int64_t columns, fc_watch *watch);

/* Runs one of the update's DGEMMs to its end. `watch` may be NULL. */
void fc_lu_multiply(fc_lu *lu, const fc_call *product, fc_watch *watch);

void fc_lu_fill(void *state);
fc_verdict fc_lu_check(void *state);
