/* The parts of a modular job, and how much of each module they used. */
#include "base/units.h"
#include "report/study_tables.h"

static json_t *seconds(const json_t *object, const char *key) {
    return json_string(fc_quantity(fc_number_in(object, key), FC_SECONDS).text);
}

static const char *module_name(const json_t *object, const char *key) {
    return fc_text_in(object, key) ? fc_text_in(object, key) : "all nodes";
}

json_t *fc_parts_table(const json_t *run, size_t most) {
    const json_t *parts = json_object_get(run, "parts");
    json_t *table = json_pack("[[ssssssss]]", "Part", "on", "nodes", "from", "to", "waited", "held", "busy");
    for (size_t i = 0; i < MIN(json_array_size(parts), most); i++) {
        const json_t *part = json_array_get(parts, i);
        json_array_append_new(
            table, json_pack("[sssooooo]", fc_text_in(part, "name"), module_name(part, "module"),
                             fc_thousands(fc_count_in(part, "nodes")).text, seconds(part, "start_s"),
                             seconds(part, "end_s"), seconds(part, "waiting_s"), seconds(part, "held_s"),
                             seconds(part, "busy_s")));
    }
    if (json_array_size(parts) > most)
        json_array_append_new(table,
                              json_pack("[o]", json_sprintf("and %zu more", json_array_size(parts) - most)));
    return table;
}

json_t *fc_modules_table(const json_t *run) {
    const json_t *modules = json_object_get(run, "modules");
    json_t *table = json_pack("[[ssss]]", "Module", "nodes", "held", "busy");
    for (size_t i = 0; i < json_array_size(modules); i++) {
        const json_t *module = json_array_get(modules, i);
        json_array_append_new(table,
                              json_pack("[ssoo]", module_name(module, "name"),
                                        fc_thousands(fc_count_in(module, "nodes")).text,
                                        json_sprintf("%.1f %%", 100 * fc_number_in(module, "held")),
                                        json_sprintf("%.1f %%", 100 * fc_number_in(module, "utilisation"))));
    }
    return table;
}
