#include "kernels/table.h"

#include "flopcast/shared_kernels.h"

#include <glib.h>

const fc_kernel *const fc_shared_kernels[] = {[FC_DGEMM_SLOT] = &fc_dgemm,
                                              [FC_SPENT_SLOT] = &fc_timed,
                                              [FC_TRANSFER_SLOT] = &fc_copy,
                                              [FC_SUM_SLOT] = &fc_combine,
                                              [FC_TOUCH_SLOT] = &fc_first_touch,
                                              &fc_dtrsm,
                                              &fc_dgemv,
                                              &fc_dger,
                                              &fc_dtrsv,
                                              &fc_dscal,

                                              &fc_transpose,
                                              &fc_permute,
                                              &fc_merge_rows,
                                              &fc_pack_rows,
                                              &fc_unpack_rows,
                                              &fc_exchange_rows,
                                              &fc_swap_rows,
                                              &fc_stencil,
                                              &fc_fft,
                                              &fc_parallel_work,
                                              &fc_serial_work,
                                              NULL};

void fc_kernel_table_add(fc_kernel_table *table, const fc_kernel *const *kernels) {
    GPtrArray *all = g_ptr_array_new();
    for (int slot = 0; slot < table->count; slot++)
        g_ptr_array_add(all, (void *)table->kernels[slot]);
    for (; kernels && *kernels; kernels++)
        if (!g_ptr_array_find(all, *kernels, NULL))
            g_ptr_array_add(all, (void *)*kernels);
    int count = (int)all->len;
    size_t places = (size_t)4 << g_bit_storage(all->len);
    g_ptr_array_add(all, NULL);
    g_free((void *)table->kernels);
    *table = (fc_kernel_table){(const fc_kernel **)g_ptr_array_free(all, FALSE), count, count,
                               g_renew(int, table->index, places), places - 1};
    for (size_t place = 0; place < places; place++)
        table->index[place] = count;
    for (int slot = 0; slot < count; slot++)
        table->index[fc_kernel_place(table, table->kernels[slot])] = slot;
}

fc_kernel_table *fc_shared_kernel_table(void) {
    fc_kernel_table *table = g_new0(fc_kernel_table, 1);
    fc_kernel_table_add(table, fc_shared_kernels);
    return table;
}

fc_kernel_table *fc_kernel_table_with(const fc_kernel_table *base, const fc_kernel *const *own) {
    fc_kernel_table *table = g_new0(fc_kernel_table, 1);
    fc_kernel_table_add(table, base->kernels);
    fc_kernel_table_add(table, own);
    table->shipped = base->shipped;
    return table;
}

void fc_kernel_table_free(fc_kernel_table *table) {
    g_free((void *)table->kernels);
    g_free(table->index);
    g_free(table);
}

const fc_kernel *fc_kernel_named(const fc_kernel_table *table, const char *name) {
    const fc_kernel *const *kernel = table->kernels;
    while (*kernel && !g_str_equal((*kernel)->name, name))
        kernel++;
    return *kernel;
}
