/* Runs as JSON. To go once the studies' reports take typed results. */
#pragma once
#include "report/study_tables.h"
#include "result/result.h"
static inline const fc_result *fc_bridged(const json_t *run) {
    static fc_result *last;
    fc_result_free(last);
    return last = run ? fc_result_from_json(run, NULL) : NULL;
}
#define FC_TYPED(run)                                                                                        \
    _Generic((run), json_t *: fc_bridged((const void *)(run)), const json_t *: fc_bridged((const void *)(run)), default: (const fc_result *)(const void *)(run))
#ifndef FC_NO_BRIDGE
#define fc_text_run(out, ...) FC_TEXT_RUN(out, __VA_ARGS__, 0)
#define FC_TEXT_RUN(out, run, ...) (fc_text_run)(out, FC_TYPED(run))
#define fc_text_layout(out, run) fc_text_layout(out, FC_TYPED(run))
#define fc_text_links(out, run) fc_text_links(out, FC_TYPED(run))
#define fc_html_title(what, run) fc_html_title(what, FC_TYPED(run))
#define fc_html_run_facts(out, run) fc_html_run_facts(out, FC_TYPED(run))
#define fc_html_run_details(out, run) fc_html_run_details(out, FC_TYPED(run))
#endif
#define fc_parts_table(run, most) fc_table_of_parts(FC_TYPED(run), most)
#define fc_modules_table(run) fc_table_of_modules(FC_TYPED(run))
