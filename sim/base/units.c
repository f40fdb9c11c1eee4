#include "base/units.h"

#include "base/spelling.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    double factor;
} unit;

static const unit multiples[] = {
    {"", 1},    {"k", 1e3},     {"M", 1e6},     {"G", 1e9},     {"T", 1e12},    {"P", 1e15},    {"E", 1e18},
    {"K", 1e3}, {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}, {NULL, 0}};
static const unit fractions[] = {{"", 1},     {"m", 1e-3},  {"u", 1e-6}, {"μ", 1e-6},
                                 {"n", 1e-9}, {"p", 1e-12}, {NULL, 0}};

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define BASES(...) ((const unit[]){__VA_ARGS__, {NULL, 0}})

/* How each type of quantity is read, and printed in `names` that go up by `step` from one worth `least`. */
static const struct dimension {
    const char *expected;
    const unit *prefixes, *bases; /* NULL for a bare number */
    double least, step;
    const char *const *names;
} dimensions[FC_OTHER + 1] = {
    [FC_NUMBER] = {"a number", NULL, NULL, 1, 1, NAMES("")},
    [FC_COUNT] = {"a whole number", NULL, NULL, 1, 1, NAMES("")},
    [FC_BYTES] = {"a size such as \"32 GiB\", \"64 kB\" or 4096", multiples, BASES({"B", 1}), 1, 1024,
                  NAMES("B", "KiB", "MiB", "GiB", "TiB", "PiB")},
    [FC_SECONDS] = {"a time with its unit, such as \"1.5 us\"", fractions, BASES({"s", 1}), 1e-9, 1e3,
                    NAMES("ns", "us", "ms", "s")},
    [FC_FLOP_RATE] = {"a rate with its unit, such as \"4.2 Gflop/s\"", multiples,
                      BASES({"flop/s", 1}, {"flops", 1}, {"Flop/s", 1}, {"Flops", 1}, {"FLOP/s", 1},
                            {"FLOPS", 1}),
                      1, 1e3,
                      NAMES("flop/s", "kflop/s", "Mflop/s", "Gflop/s", "Tflop/s", "Pflop/s", "Eflop/s")},
    [FC_BANDWIDTH] = {"a bandwidth with its unit, such as \"12.5 GB/s\" or \"100 Gb/s\"", multiples,
                      BASES({"B/s", 1}, {"Bps", 1}, {"b/s", 0.125}, {"bit/s", 0.125}, {"bps", 0.125}), 1, 1e3,
                      NAMES("B/s", "kB/s", "MB/s", "GB/s", "TB/s", "PB/s")},
    [FC_WATTS] = {"a power with its unit, such as \"350 W\"", multiples, BASES({"W", 1}), 1, 1e3,
                  NAMES("W", "kW", "MW")},
    [FC_BYTE_TIME] = {"a time per byte such as \"0.1 ns/B\", or a bandwidth such as \"10 GB/s\"", fractions,
                      BASES({"s/B", 1}), 1e-9, 1e3, NAMES("ns/B", "us/B", "ms/B", "s/B")},
};

static const struct dimension *dimension_of(fc_type type) {
    return &dimensions[dimensions[type].names ? type : FC_NUMBER];
}

/* What `text` multiplies its number by, or 0 if it is no such unit. */
static double factor_of(const char *text, const struct dimension *of) {
    for (const unit *prefix = of->prefixes; prefix && prefix->name; prefix++)
        for (const unit *base = of->bases; base->name; base++)
            if (g_str_has_prefix(text, prefix->name) && g_str_equal(text + strlen(prefix->name), base->name))
                return prefix->factor * base->factor;
    return 0;
}

/* NaN where the unit does not fit the type. */
static double in_si(double number, const char *name, fc_type type) {
    bool has_dimension = type != FC_COUNT && type != FC_NUMBER;
    if (!*name && (!has_dimension || type == FC_BYTES || number == 0))
        return number;
    double bandwidth = type == FC_BYTE_TIME ? factor_of(name, dimension_of(FC_BANDWIDTH)) : 0;
    double factor = factor_of(name, dimension_of(type));
    return bandwidth > 0 ? 1 / (number * bandwidth) : factor > 0 ? number * factor : NAN;
}

/* NaN unless it is spelt as in the manual. A size in a multiple of bytes is rounded to whole ones. */
static double value_of(const char *text, fc_type type) {
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    /* Normalising turns a no-break space into a space, and the micro sign into mu. */
    g_autofree char *name = g_strstrip(g_utf8_normalize(end, -1, G_NORMALIZE_NFKC));
    double value = end == text || !isfinite(number) ? NAN : in_si(number, name, type);
    return type == FC_BYTES && *name && !g_str_equal(name, "B") ? round(value) : value;
}

bool fc_quantity_parse(const char *text, fc_type type, double *value, GError **error) {
    bool is_text = g_utf8_validate(text, -1, NULL);
    *value = is_text ? value_of(text, type) : NAN;
    if (is_text && isnan(*value)) {
        g_autofree char *spelt = fc_respell(text, type, error);
        if (!spelt)
            return false;
        *value = value_of(spelt, type);
    }
    if (!isfinite(*value))
        return fc_refuse(error, NULL, "expected %s, not '%.60s'%s", dimension_of(type)->expected, text,
                         strchr(text, ',') ? " (write numbers without commas)" : "");
    if ((type == FC_COUNT || type == FC_BYTES) && *value != floor(*value))
        return fc_refuse(error, NULL, "expected a whole number, not '%.60s'%s", text,
                         fc_has_doubtful_point(text) ? " (write thousands without a point)" : "");
    return true;
}

/* `names` go up by `step` from a unit worth `factor`. */
static fc_label scaled(double value, double factor, double step, const char *const *names) {
    while (names[1] && fabs(value) >= factor * step * 0.99995) {
        factor *= step;
        names++;
    }
    fc_label label;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    double number = value / factor;
    g_ascii_formatd(digits, sizeof digits, fabs(number) >= 1000 && fabs(number) < 1e15 ? "%.0f" : "%.4g",
                    number);
    g_snprintf(label.text, sizeof label.text, "%s%s%s", digits, **names ? " " : "", *names);
    return label;
}

fc_label fc_quantity(double value, fc_type type) {
    const struct dimension *of = dimension_of(type);
    return type == FC_SECONDS && value == 0 ? (fc_label){"0 s"}
                                            : scaled(value, of->least, of->step, of->names);
}

fc_label fc_joules(double energy_j) {
    return scaled(energy_j, 1e-6, 1e3, NAMES("uJ", "mJ", "J", "kJ", "MJ", "GJ", "TJ"));
}

fc_label fc_duration(double time_s) {
    static const struct {
        const char *name;
        double size_s, most;
    } spans[] = {{"s", 1, 99.5},
                 {"min", 60, 99.5},
                 {"hours", 3600, 48},
                 {"days", 86400, 730},
                 {"years", 31557600, INFINITY}};
    size_t span = 0;
    while (span + 1 < G_N_ELEMENTS(spans) && time_s >= spans[span].most * spans[span].size_s)
        span++;
    double count = time_s / spans[span].size_s;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits,
                    count >= 1e6               ? "%.0e"
                    : span > 0 && count < 9.95 ? "%.1f"
                                               : "%.0f",
                    count);
    fc_label label;
    g_snprintf(label.text, sizeof label.text, "%s %s", digits, spans[span].name);
    return label;
}

fc_label fc_percentage(double share, double margin) {
    fc_label label;
    double percent = round(1000 * share) / 10 + 0.0; /* and not -0.0 */
    if (margin < 0.0005)
        g_snprintf(label.text, sizeof label.text, "%.1f %%", percent);
    else
        g_snprintf(label.text, sizeof label.text, "%.1f ± %.1f %%", percent, 100 * margin);
    return label;
}

fc_label fc_thousands(int64_t count) {
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRId64, count);
    fc_label label = {{0}};
    char *out = label.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return label;
}
