/* The one reader of text files. However a file was saved, its readers get the same text: unpacked if it is
 * gzipped, without a byte-order mark, with "\n" for every line end, and as valid UTF-8. A file with a zero
 * byte is refused at that line. The last line gets no newline that it lacks, since that can show a cut. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

enum { FC_MAX_SETTINGS_MIB = 32, FC_MAX_MEASUREMENTS_MIB = 32 };

/* A path may hold any bytes, so those of a list of paths are not replaced. */
typedef enum { FC_AS_UTF8, FC_AS_PATHS } fc_decoding;

/* Hands a file of any length to `take`, piece by piece, until that returns false. Fails if `take` set an
 * error, or if the file cannot be read that far. */
bool fc_text_stream(const char *path, fc_decoding decoding,
                    bool (*take)(void *context, char *piece, GError **error), void *context, GError **error);

/* The same for each line, with its number and without the spaces round it, unless it is empty or begins with
 * '#'. "file:line" is put before an error of `take`. */
typedef bool fc_line_taker(void *context, char *line, int64_t number, GError **error);
bool fc_lines_read(const char *path, fc_decoding decoding, fc_line_taker *take, void *context,
                   GError **error);

/* Appends the start of a file to `text`: more than `bytes`, or all that can be read. */
bool fc_text_start(const char *path, size_t bytes, GString *text, GError **error);

/* A whole file. */
char *fc_text_read(const char *path, int most_mib, GError **error);

/* Bytes from elsewhere, such as a path, as fc_json_text shows them. The result is interned. */
const char *fc_valid_text(const char *bytes);

/* Appends a sentence, which may quote such bytes, to a JSON array. */
void fc_note(json_t *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
void fc_vnote(json_t *notes, const char *format, va_list arguments) G_GNUC_PRINTF(2, 0);
