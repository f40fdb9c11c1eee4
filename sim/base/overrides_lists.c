#include "base/overrides_lists.h"

#include "base/overrides.h"
#include "base/spelling.h"
#include "base/units.h"
#include "flopcast/simulator.h"

#include <math.h>
#include <string.h>

static void clear_list(void *list) {
    g_free((void *)((fc_value_list *)list)->values);
}

fc_lists *fc_lists_new(void) {
    fc_lists *lists = g_array_new(TRUE, TRUE, sizeof(fc_value_list));
    g_array_set_clear_func(lists, clear_list);
    return lists;
}

void fc_lists_set(fc_lists *lists, const char *key, const char *const *values, int count) {
    const char **own = g_new0(const char *, (size_t)count + 1);
    for (int i = 0; i < count; i++)
        own[i] = g_intern_string(values[i]);
    guint position = (guint)(fc_list_for(fc_list_at(lists, 0), key) - fc_list_at(lists, 0));
    if (position < lists->len)
        g_array_remove_index(lists, position);
    g_array_insert_vals(lists, position, &(fc_value_list){g_intern_string(key), own, count}, 1);
}

/* ---- Reading the values of a word ---- */

typedef struct {
    double first, step, count;
    bool geometric;
    char unit[24];
    bool doubtful; /* of a part such as 1.000, which only the key's type can judge */
} range;

/* The unit after a leading number, or NULL if there is no number. */
static const char *unit_of(const char *text, double *number) {
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    return end != text && isfinite(*number) ? end + strspn(end, " ") : NULL;
}

/* The types that have units, with sizes first. */
static const fc_type types[] = {FC_BYTES, FC_SECONDS, FC_FLOP_RATE, FC_BANDWIDTH, FC_BYTE_TIME, FC_WATTS};

/* `text` as a number of `unit`s. NaN if it is of another kind. */
static double in_unit(const char *text, const char *unit) {
    double number = 0;
    const char *own = unit_of(text, &number);
    if (!own || !*own || g_str_equal(own, unit))
        return own ? number : NAN;
    g_autofree char *one = g_strconcat("1", unit, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        double factor = 0;
        if (fc_quantity_parse(one, types[i], &factor, NULL) &&
            fc_quantity_parse(text, types[i], &number, NULL))
            return number / factor;
    }
    return NAN;
}

/* With `unit` for the parts that have none. The count is 0 unless it leads from first to last. */
static range range_in(GStrv parts, const char *unit) {
    range read = {in_unit(parts[0], unit), 1, 0, parts[2] && (parts[2][0] == 'x' || parts[2][0] == '*')};
    g_strlcpy(read.unit, unit, sizeof read.unit);
    double last = in_unit(parts[1], unit);
    if (parts[2])
        read.step = read.geometric ? in_unit(parts[2] + 1, "") : in_unit(parts[2], unit);
    double steps = read.geometric ? log(last / read.first) / log(read.step) : (last - read.first) / read.step;
    if (isfinite(steps) && steps >= 0 && !(read.geometric && read.step <= 0))
        read.count = floor(steps + 1e-9) + 1;
    for (GStrv part = parts; *part; part++)
        read.doubtful = read.doubtful || fc_has_doubtful_point(*part);
    return read;
}

/* A part without a unit takes the first that any part has. Beside a size it may also be bytes, which need no
 * unit. Text that is no range leaves the count at 0. */
static bool read_range(const char *item, const char *word, range *read, GError **error) {
    g_auto(GStrv) parts = g_strsplit(item, ":", 3);
    double number = 0;
    *read = (range){0};
    if (g_strv_length(parts) < 2 || !unit_of(parts[0], &number))
        return true;
    const char *unit = "";
    const char *bare = NULL;
    for (GStrv part = parts; *part; part++) {
        const char *own = unit_of(*part, &number);
        unit = own && !*unit ? own : unit;
        bare = own && !*own && number != 0 && !bare ? *part : bare;
    }
    *read = range_in(parts, unit);
    g_autofree char *one = g_strconcat("1", unit, NULL);
    range in_bytes = bare && in_unit(one, "B") > 1 ? range_in(parts, "B") : (range){0};
    if (in_bytes.count > 0 && in_bytes.count <= FC_MAX_RUNS) {
        if (read->count > 0 && read->count <= FC_MAX_RUNS)
            return fc_refuse(error, word, "'%.60s' is ambiguous; write %.20sB or %.20s%.20s for %.20s", item,
                             bare, bare, unit, bare);
        *read = in_bytes;
    }
    return read->count > 0 || fc_refuse(error, word,
                                        "'%.60s' is not a range that steps from its first value to its last; "
                                        "expected a range such as 1:8, 64:512:64 or 1KiB:1MiB:x2",
                                        item);
}

static char *value_at(const range *read, int index) {
    double value = read->geometric ? read->first * pow(read->step, index) : read->first + index * read->step;
    return g_strdup_printf(read->doubtful && value == floor(value) ? "%.3f%s" : "%.13g%s", value, read->unit);
}

/* Commas separate the items, unless they can only mark the thousands of one number: no item begins with
 * zeros. */
static GStrv items_of(const char *text, const char *word, GError **error) {
    if (g_regex_match_simple("^[1-9]\\d{0,2}(,0\\d\\d)+( *[^\\d,:][^,:]*)?$", text, 0, 0))
        return g_strdupv((char *[]){(char *)text, NULL});
    if (!g_regex_match_simple("(^|[,:])[1-9]\\d{0,2},0\\d\\d(?!\\d)", text, 0, 0))
        return g_strsplit(text, ",", -1);
    fc_refuse(error, word,
              "it is ambiguous which commas mark thousands and which separate values; write numbers without "
              "commas");
    return NULL;
}

/* FC_OTHER if it is no unit. A share counts as a size, since a number means something without either. */
static fc_type type_of(const char *unit) {
    g_autofree char *one = g_strconcat("1", unit, NULL);
    for (size_t i = 0; *unit && i < G_N_ELEMENTS(types); i++)
        if (fc_quantity_parse(one, types[i], &(double){0}, NULL))
            return types[i];
    return g_str_equal(unit, "%") ? FC_BYTES : FC_OTHER;
}

/* The value of an item that is only a number; otherwise 0. */
static double bare_number(const char *item) {
    double number = 0;
    const char *unit = unit_of(item, &number);
    return unit && !*unit ? number : 0;
}

/* Whether the bare numbers before an item rise to its own in steps like theirs, as in 1,2,4MiB. */
static bool lead_up_to(GStrv first, GStrv item, double number) {
    double widest_step = 3;
    double last = 0;
    for (GStrv at = first; at < item; at++) {
        double own = bare_number(*at);
        if (own > 0 && own <= last)
            return false;
        widest_step = last > 0 ? fmax(widest_step, own / last) : widest_step;
        last = own;
    }
    return last < number && number <= widest_step * last;
}

/* A time, rate or power needs a unit, so a bare number takes that of the next item with one, or else of the
 * last. Beside sizes it is a number of bytes, unless it could as well share their unit. */
static bool share_units(GStrv items, const char *word, GError **error) {
    GStrv waiting = items;
    const char *unit = "";
    for (GStrv item = items; waiting; item++) {
        double number = 0;
        const char *own = *item ? unit_of(g_strstrip(*item), &number) : unit;
        fc_type type = own ? type_of(own) : FC_OTHER;
        if (*item && type == FC_OTHER)
            continue;
        unit = own;
        if (*item && type == FC_BYTES && !g_str_equal(unit, "B") && lead_up_to(waiting, item, number))
            return fc_refuse(error, word, "it is ambiguous whether %.20s is %.20s%.20s; %s", item[-1],
                             item[-1], unit,
                             *unit == '%' ? "give each percentage its '%' sign, or list the percentages first"
                                          : "give each value its unit, such as B");
        for (; type != FC_BYTES && type != FC_OTHER && waiting < item; waiting++) {
            g_autofree char *text = *waiting;
            *waiting = g_strconcat(text, bare_number(text) != 0 ? unit : "", NULL);
        }
        waiting = *item ? item + 1 : NULL;
    }
    return true;
}

/* Appends the values that `text` stands for, unless `values` is NULL. Returns their number, or 0 with an
 * error. */
static double expand(const char *key, const char *text, GPtrArray *values, GError **error) {
    g_autofree char *word = g_strconcat(key, "=", text, NULL);
    g_auto(GStrv) items = items_of(text, word, error);
    if (!items || !share_units(items, word, error))
        return 0;
    double count = 0;
    for (GStrv item = items; *item; item++) {
        range read;
        if (!*g_strstrip(*item))
            continue;
        if (!read_range(*item, word, &read, error))
            return 0;
        count += MAX(read.count, 1);
        if (values && read.count == 0)
            g_ptr_array_add(values, g_strdup(*item));
        for (int i = 0; values && i < read.count; i++)
            g_ptr_array_add(values, value_at(&read, i));
    }
    if (count == 0)
        fc_refuse(error, word, "expected a value, a list such as 1,2,4, or a range such as 1:8");
    return count;
}

bool fc_check_points(double points, GError **error) {
    return points <= FC_MAX_RUNS ||
           fc_refuse(error, NULL, "these lists and ranges make %s points, more than the limit of %s",
                     points < 1e18 ? fc_thousands((int64_t)points).text : fc_quantity(points, FC_NUMBER).text,
                     fc_thousands(FC_MAX_RUNS).text);
}

/* Counts all points before any list is made, since a range may be huge. */
fc_lists *fc_lists_read(const char *const *words, bool as_product, GError **error) {
    g_autoptr(fc_overrides) texts = json_object();
    for (; words && *words; words++)
        if (!fc_overrides_set_word(texts, *words, error))
            return NULL;
    double points = 1;
    const char *key = NULL;
    const json_t *text = NULL;
    json_object_foreach(texts, key, text) {
        double count = expand(key, json_string_value(text), NULL, error);
        if (count == 0)
            return NULL;
        points = as_product ? points * count : MAX(points, count);
    }
    if (!fc_check_points(points, error))
        return NULL;
    fc_lists *lists = fc_lists_new();
    json_object_foreach(texts, key, text) {
        g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
        expand(key, json_string_value(text), values, NULL);
        fc_lists_set(lists, key, (const char *const *)values->pdata, (int)values->len);
    }
    return lists;
}
