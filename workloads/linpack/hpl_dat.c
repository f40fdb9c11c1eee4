/* HPL.dat, read as HPL reads it, and written for one set-up. */
#include "flopcast/tuning.h"
#include "workloads/linpack/tuning.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { HEADER_LINES = 3, MOST_VALUES = 20 /* HPL's own limit */ };

typedef enum {
    SINGLE,  /* one value */
    LIST,    /* a line with a count, and a line with so many values */
    VARIANT, /* the same, and its label is one that a comment would not mention by chance */
    GRIDS    /* a count, and lines of P and Q */
} shape;

typedef struct {
    const char *label; /* as the usual comments have it */
    shape shape;
    const char *key; /* NULL if it is not modelled */
    size_t offset;
    const char *usual; /* the value to write, if it is not modelled */
} field;

/* The file from its fourth line on. */
#define KEY(name) #name, offsetof(fc_lu_settings, name)
static const field fields[] = {
    {"device out", SINGLE, .usual = "6"},
    {"N", LIST, KEY(n)},
    {"NB", LIST, KEY(nb)},
    {"PMAP", SINGLE, KEY(pmap)},
    {"P", GRIDS, KEY(grid)},
    {"threshold", SINGLE, KEY(threshold)},
    {"PFACT", VARIANT, KEY(pfact)},
    {"NBMIN", VARIANT, KEY(nbmin)},
    {"NDIV", VARIANT, KEY(ndiv)},
    {"RFACT", VARIANT, KEY(rfact)},
    {"BCAST", VARIANT, KEY(bcast)},
    {"DEPTH", VARIANT, KEY(depth)},
    {"SWAP", SINGLE, KEY(swap)},
    {"swapping threshold", SINGLE, KEY(swap_threshold)},
    {"L1 form", SINGLE, .usual = "0"},
    {"U form", SINGLE, .usual = "0"},
    {"Equilibration", SINGLE, KEY(equil)},
    {"memory alignment", SINGLE, .usual = "8"},
    {0},
};

static bool is_key(const field *of, const char *key) {
    return of->key && strcmp(of->key, key) == 0;
}

/* ---- Reading ---- */

typedef struct {
    fc_input_file *file;
    int line; /* the last one that was read and is not blank */
    struct {
        int line;
        const char *read, *named;
    } mismatch; /* the first comment that names another field than the one read there */
} reader;

/* Such as -12 or 12.00. */
static bool is_integer(const char *word) {
    word += *word == '+' || *word == '-';
    const char *end = word + strspn(word, "0123456789");
    return end > word && (!*end || (*end == '.' && !end[1 + strspn(end + 1, "0")]));
}

/* The words of the next line that is not blank; NULL if there is none. */
static const char *const *next_words(reader *from) {
    int line = from->line + 1;
    while (fc_input_line(from->file, line) && !fc_input_words(from->file, line)[0])
        line++;
    from->line = fc_input_line(from->file, line) ? line : from->line;
    return fc_input_line(from->file, line) ? fc_input_words(from->file, line) : NULL;
}

/* The first three lines are free text. They may be blank, or have blank lines round them. */
static void skip_header(reader *from) {
    for (int texts = 0; texts < HEADER_LINES; texts++) {
        reader ahead = *from;
        const char *const *words = next_words(&ahead);
        if (!words || (ahead.line > HEADER_LINES && is_integer(words[0])))
            return;
        *from = ahead;
    }
}

static void check_comment(reader *from, const char *label) {
    const char *line = fc_input_line(from->file, from->line);
    for (const field *other = fields; other->label && !from->mismatch.line && !strstr(line, label); other++) {
        if (other->shape == VARIANT && strstr(line, other->label)) {
            from->mismatch.line = from->line;
            from->mismatch.read = label;
            from->mismatch.named = other->label;
        }
    }
}

/* The next line, whose first words must be so many whole numbers. What follows them is a comment. */
static const char *const *read_values(reader *from, const char *label, int integers) {
    const char *const *words = next_words(from);
    if (!words)
        fc_input_refuse(from->file, from->line > 0 ? from->line : 1,
                        "the file ends here; expected a line with %s", label);
    for (int i = 0; words && i < integers; i++) {
        if (words[i] && is_integer(words[i]))
            continue;
        if (!words[i] || (i > 0 && !isdigit((unsigned char)words[i][0])))
            fc_input_refuse(from->file, from->line,
                            "expected %d values of %s, as the count above says, but found %d", integers,
                            label, i);
        else
            fc_input_refuse(from->file, from->line, "expected a whole number for %s, not '%.40s'", label,
                            words[i]);
        return NULL;
    }
    return words;
}

/* 0 if the file is refused. */
static int read_count(reader *from, const field *of) {
    char label[48];
    (void)snprintf(label, sizeof label, "the number of %s", of->shape == GRIDS ? "grids" : of->label);
    const char *const *words = read_values(from, label, 1);
    long long count = words ? strtoll(words[0], NULL, 10) : 0;
    if (words && (count < 1 || count > MOST_VALUES))
        return fc_input_refuse(from->file, from->line, "%s is %.20s; HPL takes 1 to %d", label, words[0],
                               MOST_VALUES);
    return (int)count;
}

/* Each fork of HPL gives the numbers beyond 5 its own meanings, which the line's comment lists. */
static bool refuse_broadcast(const reader *from, const char *text) {
    static const char *const dialects[][2] = {{"6=ibcast", "rocHPL's"},
                                              {"6=mpi", "HPL-GPU's"},
                                              {"6=psh", "that of Intel's Linpack"},
                                              {"hyb", "that of AMD's Zen HPL or Intel's Linpack"}};
    const char *whose = "that of a fork, such as rocHPL, HPL-GPU, or AMD's or Intel's build";
    for (size_t i = 0; i < sizeof dialects / sizeof *dialects; i++)
        whose = strcasestr(fc_input_line(from->file, from->line), dialects[i][0]) ? dialects[i][1] : whose;
    return fc_input_refuse(from->file, from->line,
                           "BCAST %.20s is not in Netlib's HPL, which has 0 to 5; this dialect is %s. Give "
                           "bcast=1, or another value from 0 to 5, to simulate that broadcast instead",
                           text, whose);
}

/* `columns` is the Q of a grid, or NULL. */
static bool set_value(const reader *from, const field *of, const char *text, const char *columns) {
    char grid[64];
    if (is_key(of, "bcast") && strtod(text, NULL) > FC_LONG_MODIFIED)
        return refuse_broadcast(from, text);
    if (is_key(of, "pmap")) /* HPL takes any number */
        text = strtoll(text, NULL, 10) == 1 ? "column" : "row";
    if (columns)
        (void)snprintf(grid, sizeof grid, "%.30sx%.30s", text, columns);
    return fc_input_set(from->file, from->line, of->key, columns ? grid : text);
}

/* A field that the user's key replaces may hold anything. */
static bool pass_over(reader *from, const field *next) {
    for (int lines = next->shape == SINGLE ? 1 : next->shape == GRIDS ? 3 : 2; lines > 0; lines--)
        if (!read_values(from, next->label, 0))
            return false;
    check_comment(from, next->label);
    return true;
}

static bool read_field(reader *from, const field *next) {
    if (next->key && fc_input_is_replaced(from->file, next->key))
        return pass_over(from, next);
    int count = next->shape == SINGLE ? 1 : read_count(from, next);
    const char *const *values =
        count > 0 ? read_values(from, next->label, is_key(next, "threshold") ? 0 : count) : NULL;
    const char *const *columns = values && next->shape == GRIDS ? read_values(from, "Q", count) : NULL;
    if (!values || (next->shape == GRIDS && !columns))
        return false;
    check_comment(from, next->label);
    for (int i = 0; next->key && i < count; i++)
        if (!set_value(from, next, values[i], columns ? columns[i] : NULL))
            return false;
    return true;
}

static void read_dat(fc_input_file *file) {
    reader from = {file};
    skip_header(&from);
    const field *next = fields;
    while (next->label && read_field(&from, next))
        next++;
    if (next->label && from.mismatch.line)
        fc_input_refuse(file, from.mismatch.line,
                        "HPL reads %s here, but the comment says %s: are lines missing or doubled above?",
                        from.mismatch.read, from.mismatch.named);
    fc_input_note(file,
                  "These settings in %s are not modelled: the output file and device, the forms of L1 and U, "
                  "and the memory alignment.",
                  fc_input_name(file));
}

/* The order is that of HPL's loops, outermost first. */
const fc_input fc_hpl_input = {
    "an HPL.dat", read_dat, FC_KEYS("grid", "n", "nb", "depth", "bcast", "rfact", "pfact", "nbmin", "ndiv")};

/* ---- Writing ---- */

void fc_hpl_write_dat(const fc_job_setup *setup, FILE *out) {
    const fc_lu_settings *settings = setup->settings;
    (void)fputs("HPL input file\nWritten by flopcast tune\nHPL.out      output file name\n", out);
    for (const field *next = fields; next->label; next++) {
        const int64_t *value = (const void *)((const char *)settings + next->offset);
        if (next->shape != SINGLE)
            (void)fprintf(out, "%-12d # of %s\n", 1, next->shape == GRIDS ? "grids" : next->label);
        if (!next->key)
            (void)fprintf(out, "%-12s %s\n", next->usual, next->label);
        else if (is_key(next, "threshold"))
            (void)fprintf(out, "%-12.15g %s\n", settings->threshold, next->label);
        else
            (void)fprintf(out, "%-12" PRId64 " %s\n", *value, next->label);
        if (next->shape == GRIDS)
            (void)fprintf(out, "%-12" PRId64 " Q\n", settings->grid.columns);
    }
    (void)fputs("##### HPL stops here; the rest is for hpcc #####\n"
                "0            # of further N for PTRANS\n0            those N\n"
                "0            # of further NB for PTRANS\n0            those NB\n",
                out);
}
