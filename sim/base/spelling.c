#include "base/spelling.h"

#include <string.h>

/* The pattern's groups from 1 to 4, empty where they took no part; NULL if it does not match. */
static GStrv groups_of(const char *pattern, const char *text) {
    enum { GROUPS = 4 };
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NULL;
    GStrv groups = g_new0(char *, GROUPS + 1);
    for (int i = 0; i < GROUPS; i++) {
        g_autofree char *group = g_match_info_fetch(match, i + 1);
        groups[i] = g_strconcat("", group, NULL);
    }
    return groups;
}

static char *replaced(const char *text, const char *part, const char *by) {
    GString *result = g_string_new(text);
    g_string_replace(result, part, by, 0);
    return g_string_free(result, FALSE);
}

static char *either(GError **error, const char *text, const char *one, const char *other) {
    fc_refuse(error, NULL, "'%.60s' is ambiguous; write %.60s or %.60s", text, one, other);
    return NULL;
}

/* ---- Numbers ---- */

bool fc_has_doubtful_point(const char *text) {
    return strchr(text, '.') && g_regex_match_simple("^[1-9]\\d{0,2}\\.\\d{3} *B?$", text, G_REGEX_RAW, 0);
}

bool fc_refuse_doubtful_point(const char *text, GError **error) {
    g_autofree char *thousands = replaced(text, ".", "");
    g_autofree char *units = g_strndup(text, strcspn(text, "."));
    either(error, text, thousands, units);
    return false;
}

/* Takes out the marks between thousands. A comma or a space may also part the items of a list, but no item
 * begins with a zero. A single comma may also be a decimal one, but not in a whole number. */
static char *ungrouped(const char *text, fc_type type, GError **error) {
    g_auto(GStrv) parts =
        groups_of("^([1-9]\\d{0,2}([,._'\\h])\\d{3}(?:\\2\\d{3})*)(?!\\d|\\2\\d)(.*)$", text);
    if (!parts)
        return g_strdup(text);
    const char *number = parts[0];
    const char *mark = parts[1];
    g_autofree char *digits = replaced(number, mark, "");
    g_autofree char *plain = g_strconcat(digits, parts[2], NULL);
    bool single = strlen(number) == strlen(digits) + strlen(mark);
    if (strchr("._'", *mark))
        return single && *mark == '.' ? g_strdup(text) : g_steal_pointer(&plain);
    const char *unit = g_strstrip(parts[2]);
    bool whole = type == FC_COUNT || (type == FC_BYTES && (!*unit || g_str_equal(unit, "B")));
    if (single && *mark == ',' && !whole) {
        g_autofree char *decimal = replaced(text, ",", ".");
        return either(error, text, plain, decimal);
    }
    g_autofree char *then_zero = g_strconcat(mark, "0", NULL);
    if (strstr(number, then_zero) || *unit)
        return g_steal_pointer(&plain);
    return either(error, text, plain, "use 'flopcast sweep' if you mean a list");
}

/* ---- Units ---- */

#define PREFIX "([kmgtp]?)"

/* Each of these gets a number and its unit, and returns NULL without an error for a unit that it does not
 * know. */
typedef struct {
    const char *text, *number, *unit;
} quantity;

static char *joined(const quantity *given, const char *prefix, const char *binary, const char *base) {
    g_autofree char *capital = g_ascii_strup(prefix, -1);
    return g_strconcat(given->number, capital, *binary ? "i" : "", base, NULL);
}

static char *as_count(const quantity *given, GError **error) {
    g_auto(GStrv) parts = groups_of("^([kmg])(i?)$", given->unit);
    if (!parts)
        return NULL;
    double decimal = g_ascii_strtod(given->number, NULL);
    double binary = decimal;
    for (const char *prefix = "kmg"; *prefix; prefix++) {
        decimal *= 1000;
        binary *= 1024;
        if (*prefix == g_ascii_tolower(*parts[0]))
            break;
    }
    char one[G_ASCII_DTOSTR_BUF_SIZE];
    char other[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(one, sizeof one, "%.15g", decimal);
    g_ascii_formatd(other, sizeof other, "%.15g", binary);
    return *parts[1] ? g_strdup(other) : either(error, given->text, one, other);
}

static char *as_size(const quantity *given, GError **error) {
    g_auto(GStrv) parts = groups_of("^" PREFIX "(i?)(b|bytes?|)$", given->unit);
    if (!parts || (g_ascii_isupper(*parts[0]) && g_str_equal(parts[2], "b"))) /* Gb is bits */
        return NULL;
    if (*parts[1] || *parts[2])
        return joined(given, parts[0], parts[1], "B");
    g_autofree char *decimal = joined(given, parts[0], "", "B");
    g_autofree char *binary = joined(given, parts[0], "i", "B");
    return either(error, given->text, binary, decimal);
}

/* The case of a lone b tells bits from bytes, unless it may have been lost with that of the rest. */
static char *as_bandwidth(const quantity *given, GError **error) {
    g_auto(GStrv) parts = groups_of("^" PREFIX "(i?)(b|bits?|bytes?|)(/s|/sec|ps|)$", given->unit);
    if (!parts || !(*parts[0] || *parts[2]))
        return NULL;
    const char *base = parts[2];
    bool spelt_out = strlen(base) > 1;
    bool bits = spelt_out ? g_ascii_tolower(base[1]) == 'i'
                          : *base == 'b' && (g_ascii_isupper(*parts[0]) || g_str_equal(parts[3], "ps"));
    bool bytes = spelt_out ? !bits : *base == 'B' && !g_str_equal(parts[3], "PS");
    g_autofree char *in_bits = joined(given, parts[0], parts[1], "b/s");
    g_autofree char *in_bytes = joined(given, parts[0], parts[1], "B/s");
    return bits || bytes ? g_strdup(bits ? in_bits : in_bytes)
                         : either(error, given->text, in_bits, in_bytes);
}

static char *as_flop_rate(const quantity *given, GError **error) {
    g_auto(GStrv) parts = groups_of("^" PREFIX "(f|flops?|)(/s|/sec|)$", given->unit);
    return parts && (*parts[0] || strlen(parts[1]) > 1) ? joined(given, parts[0], "", "flop/s") : NULL;
}

static char *as_time(const quantity *given, GError **error) {
    g_auto(GStrv) parts = groups_of("^([muμnp]?)(s|secs?|seconds?)$", given->unit);
    g_autofree char *prefix = parts ? g_utf8_strdown(parts[0], -1) : NULL;
    return parts ? g_strconcat(given->number, prefix, "s", NULL) : NULL;
}

/* No case is taken for granted of m, since a milliwatt is a power too. */
static char *as_power(const quantity *given, GError **error) {
    g_auto(GStrv) parts = groups_of("^(k?)(w|watts?)$", given->unit);
    return parts ? joined(given, parts[0], "", "W") : NULL;
}

char *fc_respell(const char *text, fc_type type, GError **error) {
    static char *(*const spellers[FC_OTHER + 1])(const quantity *, GError **) = {
        [FC_COUNT] = as_count,         [FC_BYTES] = as_size,          [FC_SECONDS] = as_time,
        [FC_FLOP_RATE] = as_flop_rate, [FC_BANDWIDTH] = as_bandwidth, [FC_BYTE_TIME] = as_bandwidth,
        [FC_WATTS] = as_power};
    g_autofree char *plain = ungrouped(text, type, error);
    if (!plain)
        return NULL;
    char *end = NULL;
    g_ascii_strtod(plain, &end);
    g_autofree char *number = g_strndup(plain, (size_t)(end - plain));
    g_autofree char *unit = g_strstrip(g_utf8_normalize(end, -1, G_NORMALIZE_NFKC));
    if (!*number || !*unit || !spellers[type])
        return g_steal_pointer(&plain);
    g_autoptr(GError) doubt = NULL;
    char *spelt = spellers[type](&(quantity){text, number, unit}, &doubt);
    if (doubt)
        g_propagate_error(error, g_error_copy(doubt));
    return spelt || doubt ? spelt : g_steal_pointer(&plain);
}
