/* nvprof --print-gpu-trace --csv: a row of names, a row of units, and a row for each kernel or copy. */
#include "base/csv.h"
#include "base/units.h"
#include "trace/gpu/script.h"

#include <math.h>
#include <string.h>

enum {
    START,
    DURATION,
    GRID,
    BLOCK = GRID + 3,
    REGISTERS = BLOCK + 3,
    STATIC_BYTES,
    DYNAMIC_BYTES,
    SIZE,
    DEVICE,
    STREAM,
    NAME,
    COLUMNS
};
static const char *const headings[COLUMNS] = {"Start",       "Duration",     "Grid X",
                                              "Grid Y",      "Grid Z",       "Block X",
                                              "Block Y",     "Block Z",      "Registers Per Thread",
                                              "Static SMem", "Dynamic SMem", "Size",
                                              "Device",      "Stream",       "Name"};

enum { DEFAULT_STREAM = 7 }; /* as nvprof numbers it */

typedef struct {
    fc_trace *trace;
    int64_t line;
    const GPtrArray *cells; /* of the present line */
    guint width;            /* of the table; 0 until its heading is found */
    int columns[COLUMNS];
    bool has_units;
    double units[COLUMNS];
    double first_s, last_s;
    int64_t left_out;
} reader;

static bool recognises(const char *path, const char *head) {
    return g_regex_match_simple("==\\d+== (NVPROF|Profiling)|Start\"?[,;\\t] *\"?Duration", head, G_REGEX_RAW,
                                0);
}

static const char *cell(const reader *from, int column) {
    return from->columns[column] < 0 ? "" : from->cells->pdata[from->columns[column]];
}

/* An empty cell is 0, and anything else that is no number is not a number. */
static double number(const reader *from, int column) {
    char *end = NULL;
    double value = g_ascii_strtod(cell(from, column), &end);
    return *end ? NAN : value * from->units[column];
}

static bool read_heading(reader *from, GError **error) {
    if (from->width > 0)
        return fc_refuse(
            error, NULL,
            "a second table begins; expected one process's trace, as from --log-file trace.%%p.csv");
    from->width = from->cells->len;
    for (int column = 0; column < COLUMNS; column++) {
        guint position = 0;
        from->columns[column] = g_ptr_array_find_with_equal_func((GPtrArray *)from->cells, headings[column],
                                                                 g_str_equal, &position)
                                    ? (int)position
                                    : -1;
        if (from->columns[column] < 0 && (column <= DURATION || column >= STREAM))
            return fc_refuse(error, NULL, "there is no column '%s'; expected the table of --print-gpu-trace",
                             headings[column]);
    }
    return true;
}

/* nvprof's KB is 1,024 bytes. */
static bool read_units(reader *from, GError **error) {
    static const char *const names[] = {"s", "ms", "us", "ns", "B", "KB", "MB", "GB", ""};
    static const double values[] = {1, 1e-3, 1e-6, 1e-9, 1, 0x1p10, 0x1p20, 0x1p30, 1};
    from->has_units = true;
    for (int column = 0; column < COLUMNS; column++) {
        bool is_time = column <= DURATION;
        size_t end = is_time ? 4 : G_N_ELEMENTS(names);
        size_t unit = is_time ? 0 : 4;
        while (unit < end && !g_str_equal(names[unit], cell(from, column)))
            unit++;
        if (unit == end)
            return fc_refuse(error, NULL, "'%.20s' is not a unit of '%s'; expected nvprof's row of units",
                             cell(from, column), headings[column]);
        from->units[column] = values[unit];
    }
    return true;
}

static int64_t product(const reader *from, int first) {
    return fc_as_count(number(from, first) * number(from, first + 1) * number(from, first + 2));
}

/* A name ends in the number of its call, and a device in its own. */
static char *without_suffix(const char *text, char opening) {
    const char *suffix = strrchr(text, opening);
    bool numbered = suffix && suffix > text && g_ascii_isdigit(suffix[1]);
    return g_strchomp(g_strndup(text, numbered ? (size_t)(suffix - text) : strlen(text)));
}

static fc_operation operation_of(const reader *from, const char *name) {
    fc_operation operation = {.name = name, .recorded_s = number(from, DURATION)};
    bool inward = strstr(name, "HtoD") || strstr(name, "HtoA");
    if (name[0] != '[') {
        operation.geometry =
            (fc_geometry){product(from, GRID), product(from, BLOCK), fc_as_count(number(from, REGISTERS)),
                          fc_as_count(round(number(from, STATIC_BYTES) + number(from, DYNAMIC_BYTES)))};
    } else if (inward || strstr(name, "DtoH") || strstr(name, "AtoH")) {
        operation.kind = inward ? FC_COPY_IN : FC_COPY_OUT;
        operation.call.m = fc_as_count(round(number(from, SIZE)));
    } else {
        operation.geometry = (fc_geometry){1, 1};
        operation.memory_share = 1;
    }
    return operation;
}

static bool read_row(reader *from, GError **error) {
    fc_gpu_script *script = from->trace->content;
    if (!*cell(from, STREAM) || g_str_has_prefix(cell(from, NAME), "[Unified")) {
        from->left_out++;
        return true;
    }
    const char *gpu = strrchr(cell(from, DEVICE), '(');
    if (!fc_gpu_script_takes(script, gpu ? CLAMP(g_ascii_strtoll(gpu + 1, NULL, 10), 0, INT32_MAX) : 0))
        return true;
    g_autofree char *name = without_suffix(cell(from, NAME), '[');
    fc_gpu_step step = {
        .operation = operation_of(from, name), .start_s = number(from, START), .delay_s = NAN};
    int64_t stream =
        g_str_equal(cell(from, STREAM), "default") ? DEFAULT_STREAM : fc_as_count(number(from, STREAM));
    if (!(fabs(step.start_s) < 1e12) || stream < 0 || stream > INT32_MAX)
        return fc_refuse(error, NULL, "expected numbers under 'Start' and 'Stream'");
    if (!fc_gpu_script_admit(from->trace, &step.operation, from->line, error))
        return false;
    if (!from->trace->device_name && *cell(from, DEVICE))
        from->trace->device_name = without_suffix(cell(from, DEVICE), '(');
    step.stream =
        fc_gpu_script_stream(script, (int)stream, stream == DEFAULT_STREAM ? FC_DEFAULT_STREAM : FC_BLOCKING);
    /* The measured time begins after the first call. */
    step.operation.recorded_call_s = script->steps->len == 0 ? 1e-12 : 0;
    from->first_s = fmin(from->first_s, step.start_s);
    from->last_s = fmax(from->last_s, step.start_s + step.operation.recorded_s);
    fc_gpu_script_add(script, step);
    return true;
}

/* The program's own output, and a scheduler's, may lie round the table. */
static bool read_line(void *context, char *line, int64_t number, GError **error) {
    reader *from = context;
    g_autoptr(GPtrArray) cells = fc_csv_cells(line, ',');
    from->cells = cells;
    from->line = number;
    g_checksum_update(from->trace->digest, (const guchar *)line, (gssize)strlen(line) + 1);
    if (from->cells->len < 2)
        return true;
    const char *first = from->cells->pdata[0];
    if (g_str_equal(first, "Start"))
        return read_heading(from, error);
    bool is_row = from->cells->len > from->width / 2 || (*first && first[strspn(first, "0123456789.")] == 0);
    if (from->width == 0 || !is_row)
        return true;
    if (from->cells->len != from->width)
        return fc_refuse(error, NULL, "this row has %u cells, but the header has %u; is the file cut short?",
                         from->cells->len, from->width);
    return (from->has_units ? read_row : read_units)(from, error);
}

static bool read_trace(fc_trace *trace, const fc_config *settings, GError **error) {
    reader from = {trace, .first_s = INFINITY, .last_s = -INFINITY};
    if (!fc_gpu_script_begin(trace, settings, error) ||
        !fc_lines_read(trace->path, FC_AS_UTF8, read_line, &from, error))
        return false;
    if (from.width == 0)
        return fc_refuse(error, NULL,
                         "%s:1: the file has no comma-separated header row; expected the output of nvprof "
                         "--csv --print-gpu-trace",
                         trace->path);
    const fc_gpu_script *script = trace->content;
    FC_EACH (fc_gpu_step, step, script->steps)
        step->start_s -= from.first_s;
    trace->measured_s = from.last_s - from.first_s;
    if (from.left_out > 0)
        fc_note(trace->notes, "%s rows of API calls or unified memory are left out.",
                fc_thousands(from.left_out).text);
    return fc_gpu_script_end(trace, error);
}

const fc_trace_format fc_nvprof_format = {"nvprof's GPU trace as CSV", recognises, read_trace};
