#include "workloads/linpack/hpl_dat.h"

#include "base/files.h"
#include "base/settings.h"
#include "workloads/workloads.h"

#include <string.h>

enum { HEADER_LINES = 3, MOST_VALUES = 20 /* HPL's own limit */ };

/* The order of HPL's loops, outermost first. Fields that have one value share the last. */
enum { GRID, N, NB, DEPTH, BCAST, RFACT, PFACT, NBMIN, NDIV, SINGLE, DIMENSIONS };

typedef struct {
    const char *label; /* as the usual comments have it */
    const char *key;   /* NULL if it is not modelled */
    int dimension;
} field;

/* The file from its fourth line on. All but the single fields follow a line with their count. */
static const field fields[] = {
    {"device out", NULL, SINGLE},
    {"N", "n", N},
    {"NB", "nb", NB},
    {"PMAP", "pmap", SINGLE},
    {"P", "grid", GRID},
    {"threshold", "threshold", SINGLE},
    {"PFACT", "pfact", PFACT},
    {"NBMIN", "nbmin", NBMIN},
    {"NDIV", "ndiv", NDIV},
    {"RFACT", "rfact", RFACT},
    {"BCAST", "bcast", BCAST},
    {"DEPTH", "depth", DEPTH},
    {"SWAP", "swap", SINGLE},
    {"swapping threshold", "swap_threshold", SINGLE},
    {"L1 form", NULL, SINGLE},
    {"U form", NULL, SINGLE},
    {"Equilibration", "equil", SINGLE},
    {"memory alignment", NULL, SINGLE},
};

typedef struct {
    const char *path;
    GStrv lines;
    const json_t *keys; /* of the command line */
    int line;           /* the one last read, from 1 */
    int next;           /* where to look for the next, from 0 */
    char *where;        /* of the one last read */
    char *suspicion;    /* the first comment that names another field than the one read there */
    GError **error;
} reader;

static bool is_integer(const char *word) {
    return g_regex_match_simple("^[+-]?[0-9]+(\\.0*)?$", word, 0, 0);
}

static GStrv words_of(const char *line) {
    g_autofree char *plain = g_strstrip(g_utf8_normalize(line, -1, G_NORMALIZE_NFKC));
    return *plain ? g_regex_split_simple("\\s+", plain, 0, 0) : g_new0(char *, 1);
}

/* The first three lines are free text. They may be blank, or have blank lines round them. */
static void skip_header(reader *from) {
    for (int texts = 0; from->lines[from->next] && texts < HEADER_LINES; from->next++) {
        g_auto(GStrv) words = words_of(from->lines[from->next]);
        if (words[0] && from->next >= HEADER_LINES && is_integer(words[0]))
            return;
        texts += words[0] != NULL;
        from->line = words[0] ? from->next + 1 : from->line;
    }
}

static void check_comment(reader *from, const char *label) {
    const char *line = from->lines[from->line - 1];
    for (size_t i = 0; i < G_N_ELEMENTS(fields) && !from->suspicion && !strstr(line, label); i++)
        if (fields[i].dimension >= DEPTH && fields[i].dimension <= NDIV && strstr(line, fields[i].label))
            from->suspicion = g_strdup_printf("%s:%d: HPL reads %s here, but the comment says %s: are lines "
                                              "missing or doubled above?",
                                              from->path, from->line, label, fields[i].label);
}

/* The first `count` words of the next line that is not blank. What follows them is a comment. */
static GStrv read_values(reader *from, const char *label, int count, bool whole) {
    g_auto(GStrv) words = NULL;
    while (from->lines[from->next] && !(words && words[0])) {
        g_strfreev(words);
        words = words_of(from->lines[from->next++]);
    }
    if (!words || !words[0]) {
        fc_refuse(from->error, NULL, "%s:%d: the file ends here; expected a line with %s", from->path,
                  MAX(from->line, 1), label);
        return NULL;
    }
    from->line = from->next;
    g_free(from->where);
    from->where = g_strdup_printf("%s:%d", from->path, from->line);
    for (int i = 0; whole && i < count; i++) {
        if (i > 0 && !(words[i] && g_ascii_isdigit(words[i][0])) && !(words[i] && is_integer(words[i]))) {
            fc_refuse(from->error, from->where,
                      "expected %d values of %s, as the count above says, but found %d", count, label, i);
            return NULL;
        }
        if (!is_integer(words[i])) {
            fc_refuse(from->error, from->where, "expected a whole number for %s, not '%.40s'", label,
                      words[i]);
            return NULL;
        }
    }
    return g_steal_pointer(&words);
}

static int read_count(reader *from, const field *of) {
    g_autofree char *label = g_strdup_printf("the number of %s", of->dimension == GRID ? "grids" : of->label);
    g_auto(GStrv) words = read_values(from, label, 1, true);
    int64_t count = words ? g_ascii_strtoll(words[0], NULL, 10) : 0;
    if (words && (count < 1 || count > MOST_VALUES))
        fc_refuse(from->error, from->where, "%s is %.20s; HPL takes 1 to %d", label, words[0], MOST_VALUES);
    return count < 1 || count > MOST_VALUES ? 0 : (int)count;
}

/* Each fork of HPL gives the numbers beyond 5 its own meanings, which the line's comment lists. */
static bool refuse_broadcast(const reader *from, const char *text) {
    static const char *const dialects[][2] = {{"6=ibcast", "rocHPL's"},
                                              {"6=mpi", "HPL-GPU's"},
                                              {"6=psh", "that of Intel's Linpack"},
                                              {"hyb", "that of AMD's Zen HPL or Intel's Linpack"}};
    const char *whose = "that of a fork, such as rocHPL, HPL-GPU, or AMD's or Intel's build";
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        whose = strcasestr(from->lines[from->line - 1], dialects[i][0]) ? dialects[i][1] : whose;
    return fc_refuse(
        from->error, from->where,
        "BCAST %.20s is not in Netlib's HPL, which has 0 to 5; this dialect is %s. Give bcast=1, "
        "or another of those, to simulate it in that one's place",
        text, whose);
}

/* Checked now, so that the first faulty line is the one that is named. */
static bool set_checked(reader *from, fc_config *group, const char *key, const char *text) {
    const fc_setting *setting = fc_setting_named(fc_linpack.settings, key);
    fc_grid room_for_any = {0, 0};
    if (g_str_equal(key, "bcast") && g_ascii_strtod(text, NULL) > setting->most)
        return refuse_broadcast(from, text);
    return fc_setting_parse(fc_config_set(group, key, text, from->where), setting, &room_for_any,
                            from->error);
}

static bool is_replaced(const reader *from, const char *key) {
    return key && json_object_get(from->keys, key);
}

static bool pass_over(reader *from, const field *next, fc_config *dimension) {
    for (int lines = next->dimension == SINGLE ? 1 : next->dimension == GRID ? 3 : 2; lines > 0; lines--) {
        g_auto(GStrv) words = read_values(from, next->label, 1, false);
        if (!words)
            return false;
    }
    check_comment(from, next->label);
    if (fc_config_count(dimension) == 0)
        g_ptr_array_add(dimension->children, fc_config_new(FC_GROUP, NULL, from->where));
    return true;
}

static bool read_field(reader *from, const field *next, fc_config *dimension) {
    if (is_replaced(from, next->key))
        return pass_over(from, next, dimension);
    int count = next->dimension == SINGLE ? 1 : read_count(from, next);
    g_auto(GStrv) values =
        count > 0 ? read_values(from, next->label, count, g_strcmp0(next->key, "threshold") != 0) : NULL;
    g_auto(GStrv) columns = values && next->dimension == GRID ? read_values(from, "Q", count, true) : NULL;
    if (!values || (next->dimension == GRID && !columns))
        return false;
    check_comment(from, next->label);
    for (int i = 0; next->key && i < count; i++) {
        if (i == fc_config_count(dimension))
            g_ptr_array_add(dimension->children, fc_config_new(FC_GROUP, NULL, from->where));
        g_autofree char *text =
            columns ? g_strdup_printf("%sx%s", values[i], columns[i]) : g_strdup(values[i]);
        const char *mapping =
            g_ascii_strtoll(text, NULL, 10) == 1 ? "column" : "row"; /* as HPL takes any number */
        if (!set_checked(from, fc_config_at(dimension, i), next->key,
                         g_str_equal(next->key, "pmap") ? mapping : text))
            return false;
    }
    return true;
}

fc_config *fc_hpl_dat_lists(const char *path, const char *text, const json_t *keys, char **unmodelled,
                            GError **error) {

    if (!text)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(fc_config) dimensions = fc_config_new(FC_LIST, NULL, path);
    for (int i = 0; i < DIMENSIONS; i++)
        g_ptr_array_add(dimensions->children, fc_config_new(FC_LIST, NULL, path));
    reader from = {.path = path, .lines = lines, .keys = keys, .error = error};
    skip_header(&from);
    bool valid = true;
    for (size_t i = 0; valid && i < G_N_ELEMENTS(fields); i++)
        valid = read_field(&from, &fields[i], fc_config_at(dimensions, fields[i].dimension));
    if (!valid && from.suspicion)
        g_prefix_error(error, "%s\n", from.suspicion);
    g_free(from.where);
    g_free(from.suspicion);
    if (!valid)
        return NULL;
    g_autofree char *name = g_filename_display_basename(path);
    *unmodelled =
        g_strdup_printf("Not modelled, of %s: the output file and device, the forms of L1 and U, and the "
                        "memory alignment.",
                        name);
    return g_steal_pointer(&dimensions);
}

static void write_line(GString *out, const char *value, const char *lead, const char *label) {
    g_string_append_printf(out, "%-12s %s%s\n", value, lead, label);
}

char *fc_hpl_dat_text(const json_t *settings) {
    const char *const *unmodelled =
        (const char *const[]){"6", "0", "0", "8"}; /* stdout, both transposed, aligned */
    GString *out = g_string_new("HPL input file\nWritten by flopcast tune\nHPL.out      output file name\n");
    for (const field *next = fields; next < fields + G_N_ELEMENTS(fields); next++) {
        g_autofree char *value =
            next->key ? fc_value_text(json_object_get(settings, next->key)) : g_strdup(*unmodelled++);
        g_auto(GStrv) sides = g_strsplit(value, "x", 2);
        if (next->dimension != SINGLE)
            write_line(out, "1", "# of ", next->dimension == GRID ? "grids" : next->label);
        if (g_strcmp0(next->key, "pmap") == 0)
            write_line(out, g_str_equal(value, "column") ? "1" : "0", "", next->label);
        else
            write_line(out, sides[0], "", next->label);
        if (next->dimension == GRID)
            write_line(out, sides[1], "", "Q");
    }
    g_string_append(out, "##### HPL stops here; the rest is for hpcc #####\n"
                         "0            # of further N for PTRANS\n0            those N\n"
                         "0            # of further NB for PTRANS\n0            those NB\n");
    return g_string_free(out, FALSE);
}
