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

static const unit sizes[] = {{"B", 1}, {NULL, 0}};
static const unit times[] = {{"s", 1}, {NULL, 0}};
static const unit flop_rates[] = {{"flop/s", 1}, {"flops", 1}, {"Flop/s", 1}, {"Flops", 1},
                                  {"FLOP/s", 1}, {"FLOPS", 1}, {NULL, 0}};
static const unit bandwidths[] = {{"B/s", 1},       {"Bps", 1},     {"b/s", 0.125},
                                  {"bit/s", 0.125}, {"bps", 0.125}, {NULL, 0}};
static const unit watts[] = {{"W", 1}, {NULL, 0}};
static const unit byte_times[] = {{"s/B", 1}, {NULL, 0}};

/* What `text` multiplies its number by, or 0 if it is no such unit. */
static double factor_of(const char *text, const unit *prefixes, const unit *bases) {
    for (const unit *prefix = prefixes; prefix->name; prefix++)
        for (const unit *base = bases; base->name; base++)
            if (g_str_has_prefix(text, prefix->name) && g_str_equal(text + strlen(prefix->name), base->name))
                return prefix->factor * base->factor;
    return 0;
}

/* NaN where the unit does not fit the type. */
static double in_si(double number, const char *name, fc_type type) {
    bool has_dimension = type != FC_COUNT && type != FC_NUMBER;
    if (!*name && (!has_dimension || type == FC_BYTES || number == 0))
        return number;
    double factor = 0;
    if (type == FC_BYTES)
        factor = factor_of(name, multiples, sizes);
    else if (type == FC_SECONDS)
        factor = factor_of(name, fractions, times);
    else if (type == FC_FLOP_RATE)
        factor = factor_of(name, multiples, flop_rates);
    else if (type == FC_WATTS)
        factor = factor_of(name, multiples, watts);
    else if (type == FC_BANDWIDTH)
        factor = factor_of(name, multiples, bandwidths);
    else if (type == FC_BYTE_TIME && factor_of(name, multiples, bandwidths) > 0)
        return 1 / (number * factor_of(name, multiples, bandwidths));
    else if (type == FC_BYTE_TIME)
        factor = factor_of(name, fractions, byte_times);
    return factor > 0 ? number * factor : NAN;
}

static const char *expectation(fc_type type) {
    switch (type) {
    case FC_COUNT:
        return "a whole number";
    case FC_BYTES:
        return "a size such as \"32 GiB\", \"64 kB\" or 4096";
    case FC_SECONDS:
        return "a time with its unit, such as \"1.5 us\"";
    case FC_FLOP_RATE:
        return "a rate with its unit, such as \"4.2 Gflop/s\"";
    case FC_BANDWIDTH:
        return "a bandwidth with its unit, such as \"12.5 GB/s\" or \"100 Gb/s\"";
    case FC_WATTS:
        return "a power with its unit, such as \"350 W\"";
    case FC_BYTE_TIME:
        return "a time per byte such as \"0.1 ns/B\", or a bandwidth such as \"10 GB/s\"";
    default:
        return "a number";
    }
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
        return fc_refuse(error, NULL, "expected %s, not '%.60s'%s", expectation(type), text,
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

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

fc_label fc_quantity(double value, fc_type type) {
    switch (type) {
    case FC_BYTES:
        return scaled(value, 1, 1024, NAMES("B", "KiB", "MiB", "GiB", "TiB", "PiB"));
    case FC_SECONDS:
        return value == 0 ? scaled(0, 1, 1, NAMES("s"))
                          : scaled(value, 1e-9, 1e3, NAMES("ns", "us", "ms", "s"));
    case FC_FLOP_RATE:
        return scaled(value, 1, 1e3,
                      NAMES("flop/s", "kflop/s", "Mflop/s", "Gflop/s", "Tflop/s", "Pflop/s", "Eflop/s"));
    case FC_BANDWIDTH:
        return scaled(value, 1, 1e3, NAMES("B/s", "kB/s", "MB/s", "GB/s", "TB/s", "PB/s"));
    case FC_WATTS:
        return scaled(value, 1, 1e3, NAMES("W", "kW", "MW"));
    case FC_BYTE_TIME:
        return scaled(value, 1e-9, 1e3, NAMES("ns/B", "us/B", "ms/B", "s/B"));
    default:
        return scaled(value, 1, 1, NAMES(""));
    }
}

fc_label fc_joules(double energy_j) {
    return scaled(energy_j, 1e-6, 1e3, NAMES("uJ", "mJ", "J", "kJ", "MJ", "GJ", "TJ"));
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
