#include "study/axes.h"

fc_lists *fc_axes_read(const fc_job_request *request, char *const *words, bool as_product, GError **error) {
    g_autoptr(fc_lists) axes = fc_lists_read((const char *const *)words, as_product, error);
    if (!axes)
        return NULL;
    g_autoptr(fc_values) first = fc_axes_point(axes, 0);
    g_autoptr(fc_job_request) at_first = fc_request_with(request, first);
    const fc_value_list *list = fc_job_request_lists(at_first, error);
    for (; list && list->key; list++)
        fc_lists_set(axes, list->key, list->values, list->count);
    return list && (!as_product || fc_check_points(fc_axes_points(axes), error)) ? g_steal_pointer(&axes)
                                                                                 : NULL;
}

double fc_axes_points(const fc_lists *axes) {
    double points = 1;
    for (const fc_value_list *axis = fc_list_at(axes, 0); axis->key; axis++)
        points *= axis->count;
    return points;
}

fc_values *fc_axes_point(const fc_lists *axes, size_t index) {
    fc_values *point = fc_values_copy(NULL);
    size_t stride = index > 0 ? (size_t)fc_axes_points(axes) : 0;
    for (const fc_value_list *axis = fc_list_at(axes, 0); axis->key; axis++) {
        stride /= (size_t)axis->count;
        fc_values_set(point, axis->key, axis->values[stride > 0 ? index / stride % (size_t)axis->count : 0]);
    }
    return point;
}

const fc_workload *fc_read_files_at(const fc_job_request *request, const fc_values *values, GError **error) {
    g_autoptr(fc_job_request) at = fc_request_with(request, values);
    return fc_job_request_workload(at, error);
}
