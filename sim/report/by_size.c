/* A tuning of each size, as text, a page and JSON. */
#include "report/study_tables.h"

/* The rule that a platform needs for these choices. NULL unless the points are collectives that differ only
 * in their sizes, which rise. */
static char *rule_of(const fc_size_tuning *tuning) {
    g_autoptr(GString) rule = g_string_new(NULL);
    g_autofree char *last = NULL;
    double last_bytes = -1;
    if (tuning->sweep.axes->len > 2)
        return NULL;
    FC_EACH (const fc_size_choice, choice, tuning->choices) {
        const fc_result *run = choice->best->result;
        const fc_value *size = fc_values_get(choice->best->point, fc_list_at(tuning->sweep.axes, 0)->key);
        double bytes = 0;
        if (run->algorithms.count != 1 || !fc_quantity_parse(size->text, FC_BYTES, &bytes, NULL) ||
            bytes <= last_bytes)
            return NULL;
        g_auto(GStrv) words = g_strsplit_set(run->algorithms.items[0], ": ", 4);
        if (!last)
            g_string_append_printf(rule, "%s = ((\"0 B\", \"%s\")", words[0], words[2]);
        else if (!g_str_equal(last, words[2]))
            g_string_append_printf(rule, ", (\"%s\", \"%s\")", size->text, words[2]);
        g_free(last);
        last = g_strdup(words[2]);
        last_bytes = bytes;
    }
    return g_strconcat(rule->str, ");", NULL);
}

static const char answer[] = "The fastest choice for each size:";

static json_t *table_of(const fc_size_tuning *tuning) {
    json_t *heading = json_array();
    json_t *table = json_pack("[o]", heading);
    for (const fc_value_list *axis = fc_list_at(tuning->sweep.axes, 0); axis->key; axis++)
        if (!g_str_equal(axis->key, tuning->key))
            json_array_append_new(heading, json_string(axis->key));
    size_t keys = json_array_size(heading);
    g_autoptr(json_t) more = json_pack("[sssss]", tuning->key, "time", "as given", "its time", "gain");
    json_array_extend(heading, more);
    FC_EACH (const fc_size_choice, choice, tuning->choices) {
        const fc_result *usual = choice->usual->result;
        json_t *row = json_array();
        for (size_t key = 0; key < keys; key++)
            json_array_append_new(row, json_string(fc_run_value(
                                           choice->best, json_string_value(json_array_get(heading, key)))));
        json_array_append_new(row, fc_algorithm_cell(choice->best->result));
        json_array_append_new(row, json_string(fc_seconds(choice->best->result->time_s).text));
        json_array_append_new(row, fc_algorithm_cell(usual));
        json_array_append_new(row, json_string(usual ? fc_seconds(usual->time_s).text : "-"));
        json_array_append_new(row, usual && choice->usual != choice->best
                                       ? json_sprintf("%.2f x", usual->time_s / choice->best->result->time_s)
                                       : json_string("-"));
        json_array_append_new(table, row);
    }
    return table;
}

void fc_text_size_tuning(GString *out, const fc_size_tuning *tuning) {
    g_autofree char *rule = rule_of(tuning);
    g_string_append_printf(out, "%s\n", answer);
    fc_text_grid(out, table_of(tuning), false);
    if (rule)
        g_string_append_printf(
            out, "As a rule, for a rule set, or without GPUs for a platform's 'collectives':\n  %s\n", rule);
}

void fc_html_size_tuning(GString *out, const fc_size_tuning *tuning) {
    g_autofree char *title = fc_html_title("a tuning", fc_first_run(&tuning->sweep.ranking)->result);
    g_autofree char *rule = rule_of(tuning);
    fc_html_begin(out, title, answer);
    fc_html_table(out, table_of(tuning));
    fc_html_aside(out, rule);
    fc_html_curves(out, &tuning->sweep);
    fc_html_end(out);
}

json_t *fc_size_tuning_json(const fc_size_tuning *tuning) {
    json_t *runs = json_array();
    g_autofree char *rule = rule_of(tuning);
    FC_EACH (const fc_size_choice, choice, tuning->choices) {
        json_t *run = fc_run_json(choice->best);
        if (choice->usual->result)
            json_object_set_new(run, "given_time_s", json_real(choice->usual->result->time_s));
        json_array_append_new(runs, run);
    }
    return json_pack("{s:o, s:s*}", "runs", runs, "rule", rule);
}
