/* The parts of a modular job, and how much of each module they used. */
#include "report/text.h"

json_t *fc_table_of_parts(const fc_result *run, int most) {
    json_t *table = json_pack("[[ssssssss]]", "Part", "on", "nodes", "from", "to", "waited", "held", "busy");
    for (int i = 0; i < MIN(run->parts.count, most); i++) {
        const fc_part_use *part = &run->parts.items[i];
        json_array_append_new(table,
                              json_pack("[ssssssss]", part->name, part->module ? part->module : "all nodes",
                                        fc_thousands(part->nodes).text, fc_seconds(part->start_s).text,
                                        fc_seconds(part->end_s).text, fc_seconds(part->waiting_s).text,
                                        fc_seconds(part->held_s).text, fc_seconds(part->busy_s).text));
    }
    if (run->parts.count > most)
        json_array_append_new(table, json_pack("[o]", json_sprintf("and %d more", run->parts.count - most)));
    return table;
}

json_t *fc_table_of_modules(const fc_result *run) {
    json_t *table = json_pack("[[ssss]]", "Module", "nodes", "held", "busy");
    for (int i = 0; i < run->modules.count; i++) {
        const fc_module_use *module = &run->modules.items[i];
        json_array_append_new(table, json_pack("[ssoo]", module->name ? module->name : "all nodes",
                                               fc_thousands(module->nodes).text,
                                               json_sprintf("%.1f %%", 100 * module->held),
                                               json_sprintf("%.1f %%", 100 * module->utilisation)));
    }
    return table;
}
