/* The kernels that a job may call. Each has a slot, by which platforms hold its speed and events name it. */
#pragma once

#include "flopcast/kernel.h"

/* Every table begins with the kernels that workloads share. The first five have a role in every run. */
extern const fc_kernel *const fc_shared_kernels[];
enum {
    FC_DGEMM_SLOT,    /* the reference for speed */
    FC_SPENT_SLOT,    /* work of which only the time is known */
    FC_TRANSFER_SLOT, /* moving data between a host and its accelerator */
    FC_SUM_SLOT,      /* the operation of a reduction */
    FC_TOUCH_SLOT,    /* the page faults of a fresh buffer */
};

typedef struct {
    const fc_kernel **kernels; /* by slot; ends with NULL */
    int count;
    int shipped; /* the slots from here on are a plug-in's */
    int *index;  /* the slots, hashed by the kernel's address; a free place holds `count` */
    size_t mask;
} fc_kernel_table;

/* A table of the shared kernels. */
fc_kernel_table *fc_shared_kernel_table(void);

/* Adds a shipped workload's kernels, whose list ends with NULL or is NULL. Only a table that is not yet in
 * use may grow. */
void fc_kernel_table_add(fc_kernel_table *table, const fc_kernel *const *kernels);

/* A table with a plug-in's kernels too. Those of `base` keep their slots. */
fc_kernel_table *fc_kernel_table_with(const fc_kernel_table *base, const fc_kernel *const *own);
void fc_kernel_table_free(fc_kernel_table *table);

static inline size_t fc_kernel_place(const fc_kernel_table *table, const fc_kernel *kernel) {
    size_t place = (uintptr_t)kernel / sizeof *kernel & table->mask;
    while (table->index[place] < table->count && table->kernels[table->index[place]] != kernel)
        place = (place + 1) & table->mask;
    return place;
}

/* `count` if the table lacks it. */
static inline int fc_kernel_slot(const fc_kernel_table *table, const fc_kernel *kernel) {
    return table->index[fc_kernel_place(table, kernel)];
}

/* NULL if there is none. */
const fc_kernel *fc_kernel_named(const fc_kernel_table *table, const char *name);

static inline bool fc_kernel_is_shipped(const fc_kernel_table *table, const fc_kernel *kernel) {
    return fc_kernel_slot(table, kernel) < table->shipped;
}
