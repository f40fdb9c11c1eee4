#include "job/stock.h"

#include "base/statistics.h"

int64_t fc_accelerated_nodes(const fc_platform *platform) {
    int64_t count = 0;
    for (const fc_node_type *type = platform->types; type < platform->types + platform->type_count; type++)
        count += type->accelerator.count > 0 ? type->count : 0;
    return count;
}

double fc_nodes_rate(const fc_nodes *nodes) {
    const fc_node_type *type = nodes->type;
    return (double)type->cores * type->kernels[FC_DGEMM_SLOT].rate * nodes->speed +
           nodes->accelerators * type->accelerator.kernels[FC_DGEMM_SLOT].rate;
}

static int slowest_and_last_first(const void *a, const void *b) {
    const fc_nodes *x = *(const fc_nodes *const *)a;
    const fc_nodes *y = *(const fc_nodes *const *)b;
    double difference = fc_nodes_rate(x) - fc_nodes_rate(y);
    return difference != 0 ? (difference > 0) - (difference < 0) : y->first - x->first;
}

static GPtrArray *slowest_first(const GArray *stock) {
    GPtrArray *order = g_ptr_array_new();
    for (guint i = 0; i < stock->len; i++)
        g_ptr_array_add(order, &g_array_index(stock, fc_nodes, i));
    g_ptr_array_sort(order, slowest_and_last_first);
    return order;
}

static void drop_slowest(GArray *stock, int64_t count) {
    g_autoptr(GPtrArray) order = slowest_first(stock);
    for (guint i = 0; i < order->len; i++) {
        fc_nodes *nodes = order->pdata[i];
        int dropped = (int)MIN(count, nodes->count);
        nodes->count -= dropped;
        count -= dropped;
    }
    guint kept = 0;
    for (guint i = 0; i < stock->len; i++)
        if (g_array_index(stock, fc_nodes, i).count > 0)
            g_array_index(stock, fc_nodes, kept++) = g_array_index(stock, fc_nodes, i);
    g_array_set_size(stock, kept);
}

GArray *fc_accelerated_stock(const fc_platform *platform, int64_t accelerated, int64_t leave_out) {
    GArray *stock = fc_stock_new(platform, accelerated, 0);
    for (guint i = 0; i < stock->len; i++)
        if (g_array_index(stock, fc_nodes, i).accelerators == 0)
            g_array_index(stock, fc_nodes, i).count = 0;
    drop_slowest(stock, leave_out);
    return stock;
}

GArray *fc_stock_new(const fc_platform *platform, int64_t accelerated, int64_t leave_out) {
    static const fc_node_type any_host = {.name = "host", .count = FC_MAX_NODES, .accelerator = {.count = 1}};
    GArray *stock = g_array_new(FALSE, FALSE, sizeof(fc_nodes));
    if (!platform)
        return g_array_append_vals(stock, &(fc_nodes){&any_host, 0, FC_MAX_NODES, accelerated > 0, 1}, 1);
    for (int node = 0; node < platform->node_count; node++) {
        fc_nodes next = {fc_type_of(platform, node), node, 1, 0, fc_slowest_socket(platform, node)};
        if (next.type->accelerator.count > 0 && accelerated-- > 0)
            next.accelerators = (int)next.type->accelerator.count;
        fc_nodes *last = node > 0 ? &g_array_index(stock, fc_nodes, stock->len - 1) : NULL;
        if (last && last->type == next.type && last->accelerators == next.accelerators &&
            last->speed == next.speed)
            last->count++;
        else
            g_array_append_val(stock, next);
    }
    drop_slowest(stock, leave_out);
    return stock;
}

int fc_slow_nodes(const fc_platform *platform, int64_t accelerated, int *counts, int most) {
    typedef struct {
        double
            order; /* minus the rate of the remaining nodes with equal shares, so that the best comes first */
        int nodes;
    } cut;
    const double step_up = 1.03;
    g_autoptr(GArray) stock = fc_stock_new(platform, accelerated, 0);
    g_autoptr(GPtrArray) order = slowest_first(stock);
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(cut));
    int slower = 0;
    for (guint i = 1; i < order->len; i++) {
        const fc_nodes *before = order->pdata[i - 1];
        double rate = fc_nodes_rate(order->pdata[i]);
        slower += before->count;
        if (rate > step_up * fc_nodes_rate(before))
            g_array_append_vals(cuts, &(cut){-rate * (platform->node_count - slower), slower}, 1);
    }
    g_array_sort(cuts, fc_by_leading_double);
    int found = MIN((int)cuts->len, most);
    for (int i = 0; i < found; i++)
        counts[i] = g_array_index(cuts, cut, i).nodes;
    return found;
}
