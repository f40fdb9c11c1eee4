/* The keys of a result, in the order in which JSON shows them. */
#include "result/result.h"

#define KEY(type, member) #member, offsetof(type, member)
enum { ALWAYS, OPTIONAL };

static const fc_key layout[] = {{KEY(fc_layout_entry, type), FC_KEY_TEXT},
                                {KEY(fc_layout_entry, nodes), FC_KEY_COUNT},
                                {KEY(fc_layout_entry, cpu_ranks), FC_KEY_COUNT},
                                {KEY(fc_layout_entry, threads), FC_KEY_COUNT},
                                {KEY(fc_layout_entry, accelerator_ranks), FC_KEY_COUNT},
                                {KEY(fc_layout_entry, accelerator_threads), FC_KEY_COUNT},
                                {0}};

static const fc_key rank_kind[] = {{KEY(fc_rank_kind, name), FC_KEY_TEXT},
                                   {KEY(fc_rank_kind, ranks), FC_KEY_COUNT},
                                   {KEY(fc_rank_kind, breakdown_s), FC_KEY_REAL, FC_MAP},
                                   {KEY(fc_rank_kind, messaging_s), FC_KEY_REAL},
                                   {0}};

static const fc_key launch[] = {{KEY(fc_launch, name), FC_KEY_TEXT},
                                {KEY(fc_launch, index), FC_KEY_COUNT},
                                {KEY(fc_launch, stream), FC_KEY_COUNT},
                                {KEY(fc_launch, issued_s), FC_KEY_REAL},
                                {KEY(fc_launch, start_s), FC_KEY_REAL},
                                {KEY(fc_launch, end_s), FC_KEY_REAL},
                                {KEY(fc_launch, rank), FC_KEY_COUNT, FC_ONE, OPTIONAL},
                                {KEY(fc_launch, direction), FC_KEY_TEXT, FC_ONE, OPTIONAL},
                                {KEY(fc_launch, bytes), FC_KEY_COUNT, FC_ONE, OPTIONAL},
                                {KEY(fc_launch, measured_start_s), FC_KEY_REAL, FC_ONE, OPTIONAL},
                                {KEY(fc_launch, measured_end_s), FC_KEY_REAL, FC_ONE, OPTIONAL},
                                {KEY(fc_launch, measured_delay_s), FC_KEY_REAL, FC_ONE, OPTIONAL},
                                {0}};

static const fc_key delay[] = {{KEY(fc_delay_errors, launches), FC_KEY_COUNT},
                               {KEY(fc_delay_errors, median_error_s), FC_KEY_REAL},
                               {KEY(fc_delay_errors, worst_error_s), FC_KEY_REAL},
                               {KEY(fc_delay_errors, naive_median_error_s), FC_KEY_REAL},
                               {KEY(fc_delay_errors, naive_worst_error_s), FC_KEY_REAL},
                               {0}};

static const fc_key numbers[] = {{"", 0, FC_KEY_REAL, FC_ARRAY}, {0}};

static const fc_key kind_profile[] = {
    {KEY(fc_kind_profile, name), FC_KEY_TEXT},
    {KEY(fc_kind_profile, shares), FC_KEY_RECORD, FC_MAP, ALWAYS, numbers, sizeof(fc_numbers)},
    {0}};

static const fc_key profile[] = {{KEY(fc_time_profile, bin_s), FC_KEY_REAL},
                                 {KEY(fc_time_profile, gflops), FC_KEY_REAL, FC_ARRAY},
                                 {KEY(fc_time_profile, rank_kinds), FC_KEY_RECORD, FC_ARRAY, ALWAYS,
                                  kind_profile, sizeof(fc_kind_profile)},
                                 {KEY(fc_time_profile, sm_occupancy), FC_KEY_REAL, FC_ARRAY, OPTIONAL},
                                 {0}};

static const fc_key path_part[] = {{KEY(fc_path_part, kind), FC_KEY_TEXT},
                                   {KEY(fc_path_part, activity), FC_KEY_TEXT},
                                   {KEY(fc_path_part, time_s), FC_KEY_REAL},
                                   {KEY(fc_path_part, cores_s), FC_KEY_REAL},
                                   {KEY(fc_path_part, accelerator_s), FC_KEY_REAL},
                                   {KEY(fc_path_part, messages_s), FC_KEY_REAL},
                                   {0}};

static const fc_key node_share[] = {
    {KEY(fc_node_share, node), FC_KEY_COUNT}, {KEY(fc_node_share, share), FC_KEY_REAL}, {0}};

static const fc_key kind_wait[] = {{KEY(fc_kind_wait, kind), FC_KEY_TEXT},
                                   {"for", offsetof(fc_kind_wait, awaited), FC_KEY_TEXT},
                                   {KEY(fc_kind_wait, time_s), FC_KEY_REAL},
                                   {0}};

static const fc_key part[] = {
    {KEY(fc_part_use, name), FC_KEY_TEXT},      {KEY(fc_part_use, module), FC_KEY_TEXT, FC_ONE, OPTIONAL},
    {KEY(fc_part_use, nodes), FC_KEY_COUNT},    {KEY(fc_part_use, spawns), FC_KEY_COUNT},
    {KEY(fc_part_use, start_s), FC_KEY_REAL},   {KEY(fc_part_use, end_s), FC_KEY_REAL},
    {KEY(fc_part_use, waiting_s), FC_KEY_REAL}, {KEY(fc_part_use, held_s), FC_KEY_REAL},
    {KEY(fc_part_use, busy_s), FC_KEY_REAL},    {0}};

static const fc_key module[] = {{KEY(fc_module_use, name), FC_KEY_TEXT, FC_ONE, OPTIONAL},
                                {KEY(fc_module_use, nodes), FC_KEY_COUNT},
                                {KEY(fc_module_use, held), FC_KEY_REAL},
                                {KEY(fc_module_use, utilisation), FC_KEY_REAL},
                                {0}};

static const fc_key resource[] = {
    {KEY(fc_resource_use, name), FC_KEY_TEXT}, {KEY(fc_resource_use, utilisation), FC_KEY_REAL}, {0}};

static const fc_key class_use[] = {
    {"class", offsetof(fc_class_use, class_name), FC_KEY_TEXT},
    {KEY(fc_class_use, name), FC_KEY_TEXT},
    {KEY(fc_class_use, utilisation), FC_KEY_REAL},
    {KEY(fc_class_use, class_utilisation), FC_KEY_REAL},
    {KEY(fc_class_use, class_count), FC_KEY_COUNT},
    {KEY(fc_class_use, map), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, resource, sizeof(fc_resource_use)},
    {0}};

static const fc_key detail[] = {{KEY(fc_result_detail, steps), FC_KEY_COUNT},
                                {KEY(fc_result_detail, steps_simulated), FC_KEY_COUNT},
                                {KEY(fc_result_detail, folded_series), FC_KEY_FLAG},
                                {KEY(fc_result_detail, merged_rolls), FC_KEY_FLAG},
                                {KEY(fc_result_detail, on_arrays), FC_KEY_FLAG, FC_ONE, OPTIONAL},
                                {KEY(fc_result_detail, symmetric_rows), FC_KEY_COUNT, FC_ONE, OPTIONAL},
                                {KEY(fc_result_detail, row_classes), FC_KEY_COUNT, FC_ONE, OPTIONAL},
                                {KEY(fc_result_detail, not_symmetric), FC_KEY_TEXT, FC_ONE, OPTIONAL},
                                {KEY(fc_result_detail, gathered_sharing), FC_KEY_FLAG},
                                {KEY(fc_result_detail, short_messages), FC_KEY_FLAG, FC_ONE, OPTIONAL},
                                {KEY(fc_result_detail, contended_flows), FC_KEY_COUNT},
                                {KEY(fc_result_detail, estimated_error), FC_KEY_REAL, FC_ONE, OPTIONAL},
                                {KEY(fc_result_detail, passes), FC_KEY_COUNT, FC_ONE, OPTIONAL},
                                {KEY(fc_result_detail, not_sampled), FC_KEY_TEXT, FC_ONE, OPTIONAL},
                                {0}};

static const fc_key samples[] = {{KEY(fc_time_interval, count), FC_KEY_COUNT},
                                 {KEY(fc_time_interval, low_s), FC_KEY_REAL},
                                 {KEY(fc_time_interval, median_s), FC_KEY_REAL},
                                 {KEY(fc_time_interval, high_s), FC_KEY_REAL},
                                 {KEY(fc_time_interval, times_s), FC_KEY_REAL, FC_ARRAY},
                                 {0}};

const fc_key fc_result_keys[] = {
    {KEY(fc_result, version), FC_KEY_TEXT, FC_ONE, OPTIONAL},
    {KEY(fc_result, workload), FC_KEY_TEXT},
    {KEY(fc_result, settings), FC_KEY_VALUE, FC_MAP},
    {KEY(fc_result, overrides), FC_KEY_TEXT, FC_ARRAY, OPTIONAL},
    {KEY(fc_result, time_s), FC_KEY_REAL},
    {KEY(fc_result, mean_time_s), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, bus_bytes_per_s), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, algorithms), FC_KEY_TEXT, FC_ARRAY, OPTIONAL},
    {KEY(fc_result, gflops), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, table_row), FC_KEY_TEXT, FC_ONE, OPTIONAL},
    {KEY(fc_result, ranks), FC_KEY_COUNT},
    {KEY(fc_result, breakdown_s), FC_KEY_REAL, FC_MAP},
    {KEY(fc_result, messaging_s), FC_KEY_REAL},
    {KEY(fc_result, rank_kinds), FC_KEY_RECORD, FC_ARRAY, ALWAYS, rank_kind, sizeof(fc_rank_kind)},
    {KEY(fc_result, kernels_s), FC_KEY_REAL, FC_MAP},
    {KEY(fc_result, rank_dgemm_s), FC_KEY_REAL, FC_ARRAY, OPTIONAL},
    {KEY(fc_result, messages), FC_KEY_COUNT},
    {KEY(fc_result, notes), FC_KEY_TEXT, FC_ARRAY},
    {KEY(fc_result, launch_count), FC_KEY_COUNT, FC_ONE, OPTIONAL},
    {KEY(fc_result, copy_count), FC_KEY_COUNT, FC_ONE, OPTIONAL},
    {KEY(fc_result, sm_occupancy), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, launches), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, launch, sizeof(fc_launch)},
    {KEY(fc_result, copies), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, launch, sizeof(fc_launch)},
    {KEY(fc_result, unlisted), FC_KEY_COUNT, FC_ONE, OPTIONAL},
    {KEY(fc_result, measured_s), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, error), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, delay), FC_KEY_RECORD, FC_POINTER, OPTIONAL, delay, sizeof(fc_delay_errors)},
    {KEY(fc_result, no_overlap_s), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, perfect_overlap_s), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, no_messages_s), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, energy_j), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, power_w), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, energy_parts_j), FC_KEY_REAL, FC_MAP, OPTIONAL},
    {KEY(fc_result, gflops_per_watt), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, profile), FC_KEY_RECORD, FC_POINTER, OPTIONAL, profile, sizeof(fc_time_profile)},
    {KEY(fc_result, critical_path), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, path_part, sizeof(fc_path_part)},
    {KEY(fc_result, critical_nodes), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, node_share, sizeof(fc_node_share)},
    {KEY(fc_result, waits), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, kind_wait, sizeof(fc_kind_wait)},
    {KEY(fc_result, awaited_nodes), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, node_share, sizeof(fc_node_share)},
    {KEY(fc_result, platform), FC_KEY_TEXT, FC_ONE, OPTIONAL},
    {KEY(fc_result, nodes), FC_KEY_COUNT},
    {KEY(fc_result, layout), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, layout, sizeof(fc_layout_entry)},
    {KEY(fc_result, accelerators), FC_KEY_COUNT, FC_ONE, OPTIONAL},
    {KEY(fc_result, peak_gflops), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, dgemm_gflops), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, parts), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, part, sizeof(fc_part_use)},
    {KEY(fc_result, modules), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, module, sizeof(fc_module_use)},
    {KEY(fc_result, waiting_s), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, utilisation), FC_KEY_REAL, FC_ONE, OPTIONAL},
    {KEY(fc_result, links), FC_KEY_RECORD, FC_ARRAY, OPTIONAL, class_use, sizeof(fc_class_use)},
    {KEY(fc_result, engine), FC_KEY_TEXT, FC_ONE, OPTIONAL},
    {KEY(fc_result, exact), FC_KEY_FLAG},
    {KEY(fc_result, detail), FC_KEY_RECORD, FC_POINTER, OPTIONAL, detail, sizeof(fc_result_detail)},
    {KEY(fc_result, samples), FC_KEY_RECORD, FC_POINTER, OPTIONAL, samples, sizeof(fc_time_interval)},
    {KEY(fc_result, native), FC_KEY_FLAG, FC_ONE, OPTIONAL},
    {KEY(fc_result, check), FC_KEY_REAL, FC_SPREAD, OPTIONAL},
    {KEY(fc_result, passed), FC_KEY_FLAG, FC_POINTER, OPTIONAL},
    {KEY(fc_result, backend), FC_KEY_TEXT, FC_ONE, OPTIONAL},
    {0}};
