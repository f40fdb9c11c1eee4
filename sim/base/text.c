#include "base/text.h"

#include "base/files.h"
#include "base/json.h"
#include "base/meter.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { PIECE_BYTES = 4096, LONGEST_CHARACTER = 4, LONGEST_LINE_MIB = 16 };

typedef struct {
    int64_t line;
    bool after_return;
} position;

/* Turns CR and CRLF into LF, in place. */
static void unify_line_ends(char *text, position *at) {
    char *end = text;
    if (at->after_return || strchr(text, '\r')) {
        for (const char *next = text; *next; next++) {
            bool is_return = *next == '\r';
            if (*next != '\n' || !at->after_return)
                *end++ = (char)(is_return ? '\n' : *next);
            at->after_return = is_return;
        }
        *end = '\0';
    }
    int ends = 0;
    for (size_t i = 0, length = strlen(text); i < length; i++)
        ends += text[i] == '\n';
    at->line += ends;
}

static bool is_ascii(const char *bytes, size_t length) {
    unsigned char all = 0;
    for (size_t i = 0; i < length; i++)
        all |= (unsigned char)bytes[i];
    return all < 0x80;
}

/* A piece goes on to the end of its last character. Returns its length, which is 0 at the end of the file. */
static size_t read_piece(gzFile file, char bytes[static PIECE_BYTES + LONGEST_CHARACTER]) {
    int length = file ? gzread(file, bytes, PIECE_BYTES) : 0;
    for (int next = 0; length >= PIECE_BYTES && length < PIECE_BYTES + LONGEST_CHARACTER - 1 &&
                       (next = gzgetc(file)) >= 0;) {
        if ((next & 0xc0) != 0x80) {
            gzungetc(next, file);
            break;
        }
        bytes[length++] = (char)next;
    }
    bytes[MAX(length, 0)] = '\0';
    return (size_t)MAX(length, 0);
}

bool fc_text_stream(const char *path, fc_decoding decoding,
                    bool (*take)(void *context, char *piece, GError **error), void *context, GError **error) {
    fc_note_input(path);
    gzFile file = gzopen(path, "rb");
    struct stat about;
    double file_bytes = stat(path, &about) == 0 ? (double)MAX(about.st_size, 1) : 1;
    GError *cause = NULL;
    position at = {1};
    bool goes_on = true;
    char bytes[PIECE_BYTES + LONGEST_CHARACTER];
    const char *mark = "\xef\xbb\xbf";
    for (size_t length = 0; goes_on && (length = read_piece(file, bytes)) > 0; mark = "") {
        const char *start = g_str_has_prefix(bytes, mark) ? bytes + strlen(mark) : bytes;
        g_autofree char *piece = decoding == FC_AS_UTF8 && !is_ascii(bytes, length)
                                     ? g_utf8_make_valid(start, -1)
                                     : g_strdup(start);
        unify_line_ends(piece, &at);
        fc_meter_report_reading((double)gzoffset(file) / file_bytes);
        goes_on = take(context, piece, &cause) &&
                  (strlen(bytes) == length ||
                   fc_refuse_at(&cause, path, at.line,
                                "contains NUL bytes, as UTF-16 and binary files do; save it as UTF-8"));
    }
    int status = Z_ERRNO;
    if (file)
        gzerror(file, &status);
    if (goes_on && status != Z_OK)
        fc_refuse(&cause, path, "cannot read it: %s",
                  status == Z_ERRNO ? g_strerror(errno) : "the compressed data is damaged or cut short");
    gzclose(file);
    if (!cause)
        return true;
    g_propagate_error(error, cause);
    return false;
}

/* ---- Line by line ---- */

typedef struct {
    const char *path;
    fc_line_taker *take;
    void *context;
    GString *line;
    int64_t number;
} splitter;

static bool take_line(splitter *self, char *text, char *end, GError **error) {
    while (end > text && g_ascii_isspace(end[-1]))
        end--;
    *end = '\0';
    while (g_ascii_isspace(*text))
        text++;
    bool goes_on = !*text || *text == '#' || self->take(self->context, text, self->number, error);
    self->number += goes_on;
    return goes_on;
}

/* Only a line that lies in several pieces is copied. */
static bool take_lines(void *context, char *piece, GError **error) {
    splitter *self = context;
    GString *line = self->line;
    bool goes_on = true;
    while (goes_on && *piece) {
        char *text = piece;
        char *end = strchrnul(text, '\n');
        bool has_ended = *end == '\n';
        piece = end + has_ended;
        if (has_ended && line->len == 0) {
            goes_on = take_line(self, text, end, error);
        } else if (g_string_append_len(line, text, end - text)->len >= LONGEST_LINE_MIB << 20U) {
            goes_on = fc_refuse(error, NULL, "expected a line of at most %d MiB", LONGEST_LINE_MIB);
        } else if (has_ended) {
            goes_on = take_line(self, line->str, line->str + line->len, error);
            g_string_truncate(line, 0);
        }
    }
    if (!goes_on)
        g_prefix_error(error, "%s:%" G_GINT64_FORMAT ": ", self->path, self->number);
    return goes_on;
}

bool fc_lines_read(const char *path, fc_decoding decoding, fc_line_taker *take, void *context,
                   GError **error) {
    g_autoptr(GString) line = g_string_new(NULL);
    splitter self = {path, take, context, line, 1};
    return fc_text_stream(path, decoding, take_lines, &self, error) &&
           take_lines(&self, (char[]){"\n"}, error);
}

/* ---- All at once ---- */

typedef struct {
    GString *text;
    size_t bytes;
} collector;

static bool collect(void *context, char *piece, GError **error) {
    const collector *self = context;
    return g_string_append(self->text, piece)->len <= self->bytes;
}

bool fc_text_start(const char *path, size_t bytes, GString *text, GError **error) {
    return fc_text_stream(path, FC_AS_UTF8, collect, &(collector){text, bytes}, error);
}

char *fc_text_read(const char *path, int most_mib, GError **error) {
    size_t most_bytes = (size_t)most_mib << 20U;
    GString *text = g_string_new(NULL);
    bool read =
        fc_text_start(path, most_bytes, text, error) &&
        (text->len <= most_bytes || fc_refuse(error, path, "larger than the limit of %d MiB", most_mib));
    return g_string_free(text, !read);
}

/* ---- Bytes from elsewhere ---- */

const char *fc_valid_text(const char *bytes) {
    g_autoptr(json_t) text = fc_json_text(bytes);
    return g_intern_string(json_string_value(text));
}

void fc_note(json_t *notes, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fc_vnote(notes, format, arguments);
    va_end(arguments);
}

void fc_vnote(json_t *notes, const char *format, va_list arguments) {
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    json_array_append_new(notes, fc_json_text(note));
}
