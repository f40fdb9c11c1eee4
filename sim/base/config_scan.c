#include "base/config_scan.h"

#include <string.h>

typedef enum { AFTER_PUNCTUATION, AFTER_NAME, AFTER_STRING, AFTER_NUMBER, AFTER_COMMA } previous_token;

typedef struct {
    char opener;
    int line;
    int members;
} bracket;

typedef struct {
    const char *at;
    const char *path;
    int line;
    previous_token previous;
    int previous_line;
    int depth;
    bracket open[FC_MAX_NESTING + 1]; /* open[0] is the file itself */
    GString *out;
    GError **error;
} scanner;

static void emit(scanner *scan, size_t length, previous_token token) {
    g_string_append_len(scan->out, scan->at, (gssize)length);
    scan->at += length;
    scan->previous = token;
    scan->previous_line = scan->line;
}

static bool in_list(const scanner *scan) {
    return scan->open[scan->depth].opener != '{';
}

/* Drops a comment or white space, but keeps its line ends. */
static void skip_to(scanner *scan, const char *end) {
    for (; scan->at < end; scan->at++) {
        if (*scan->at == '\n') {
            scan->line++;
            g_string_append_c(scan->out, '\n');
        }
    }
    g_string_append_c(scan->out, ' ');
}

static bool scan_block_comment(scanner *scan) {
    for (const char *end = scan->at + 2; *end; end++) {
        if (end[0] == '*' && end[1] == '/') {
            skip_to(scan, end + 2);
            return true;
        }
    }
    return fc_refuse_at(scan->error, scan->path, scan->line, "this comment is never closed; expected */");
}

/* libconfig joins strings that touch, which is meant for long text but would hide a missing comma. */
static bool may_start_value(const scanner *scan, previous_token token) {
    bool joins = scan->previous == AFTER_STRING || scan->previous == AFTER_NUMBER;
    if (!joins || (scan->previous == AFTER_STRING && token == AFTER_STRING && !in_list(scan)))
        return true;
    return fc_refuse_at(scan->error, scan->path, scan->line, "two values in a row; expected %s",
                        in_list(scan) ? "a comma between them"
                                      : "one value, with its unit inside the quotes");
}

static bool scan_string(scanner *scan) {
    const char *end = scan->at + 1;
    while (*end != '"' && *end != '\n')
        end += end[0] == '\\' && end[1] != '\n' ? 2 : 1;
    if (*end != '"')
        return fc_refuse_at(scan->error, scan->path, scan->line,
                            "a quote is opened and not closed on this line");
    if (!may_start_value(scan, AFTER_STRING))
        return false;
    emit(scan, (size_t)(end + 1 - scan->at), AFTER_STRING);
    return true;
}

static bool is_number(const char *word) {
    char *end = NULL;
    g_ascii_strtod(word, &end);
    return end != word && (!*end || g_str_equal(end, "L") || g_str_equal(end, "LL"));
}

static bool scan_word(scanner *scan) {
    size_t length = 0;
    while (g_ascii_isalnum(scan->at[length]) || (scan->at[length] && strchr("_-+.", scan->at[length])))
        length++;
    g_autofree char *word = g_strndup(scan->at, length);
    char next = scan->at[length + strspn(scan->at + length, " \t\n")];
    bool is_boolean = !g_ascii_strcasecmp(word, "true") || !g_ascii_strcasecmp(word, "false");
    if (g_ascii_isalpha(word[0]) && !is_boolean && (next == '=' || next == ':' || next == '#')) {
        if (++scan->open[scan->depth].members > FC_MAX_GROUP_MEMBERS)
            return fc_refuse_at(scan->error, scan->path, scan->line,
                                "more than the limit of 1,024 settings in one group");
        if (strchr(word, '.'))
            return fc_refuse_at(scan->error, scan->path, scan->line,
                                "a name cannot contain dots; instead of a.b, write a = { b = ...; };");
        emit(scan, length, AFTER_NAME);
        return true;
    }
    if (!is_boolean && !is_number(word))
        return fc_refuse_at(
            scan->error, scan->path, scan->line,
            "'%.40s' is not a number, nor a name before =; text and units go in quotes, as in \"32 GiB\"",
            word);
    if (scan->previous == AFTER_COMMA && !in_list(scan))
        return fc_refuse_at(scan->error, scan->path, scan->line,
                            "write numbers without commas, and with a point for decimals");
    if (!may_start_value(scan, AFTER_NUMBER))
        return false;
    g_string_append_printf(scan->out, "\"%.*s\"", (int)strcspn(word, is_boolean ? "" : "L"), word);
    scan->at += length;
    emit(scan, 0, AFTER_NUMBER);
    return true;
}

static bool scan_bracket(scanner *scan) {
    char symbol = *scan->at;
    if (strchr("{([", symbol)) {
        if (scan->depth == FC_MAX_NESTING)
            return fc_refuse_at(scan->error, scan->path, scan->line,
                                "nested deeper than the limit of 16 levels");
        scan->open[++scan->depth] = (bracket){symbol, scan->line, 0};
    } else {
        const bracket *open = &scan->open[scan->depth];
        if (scan->depth == 0)
            return fc_refuse_at(scan->error, scan->path, scan->line,
                                "this closing bracket has no opening bracket");
        if (symbol != (open->opener == '(' ? ')' : open->opener == '[' ? ']' : '}'))
            return fc_refuse_at(scan->error, scan->path, scan->line,
                                "'%c' does not close the '%c' of line %d", symbol, open->opener, open->line);
        if (scan->previous == AFTER_COMMA && in_list(scan))
            return fc_refuse_at(scan->error, scan->path, scan->previous_line,
                                "trailing comma: remove it after the list's last entry");
        scan->depth--;
    }
    emit(scan, 1, AFTER_PUNCTUATION);
    return true;
}

static bool scan_token(scanner *scan) {
    const char *at = scan->at;
    if (g_unichar_isspace(g_utf8_get_char(at)))
        skip_to(scan, g_utf8_next_char(at));
    else if (*at == '#' || (at[0] == '/' && at[1] == '/'))
        skip_to(scan, at + strcspn(at, "\n"));
    else if (at[0] == '/' && at[1] == '*')
        return scan_block_comment(scan);
    else if (*at == '"')
        return scan_string(scan);
    else if (g_ascii_isalnum(*at) || strchr("-+.", *at))
        return scan_word(scan);
    else if (strchr("{([])}", *at))
        return scan_bracket(scan);
    else if (strchr("=:;,", *at))
        emit(scan, 1, *at == ',' ? AFTER_COMMA : AFTER_PUNCTUATION);
    else if (*at == '@')
        return fc_refuse_at(scan->error, scan->path, scan->line,
                            "@include is not supported; write base = \"FILE\"; instead");
    else
        return fc_refuse_at(scan->error, scan->path, scan->line,
                            "unexpected character %.*s; text goes in straight double quotes (\")",
                            (int)(g_utf8_next_char(at) - at), at);
    return true;
}

char *fc_config_scan(const char *text, const char *path, GError **error) {
    g_autoptr(GString) out = g_string_new(NULL);
    scanner scan = {.at = text, .path = path, .line = 1, .open = {{'{', 1, 0}}, .out = out, .error = error};
    while (*scan.at)
        if (!scan_token(&scan))
            return NULL;
    if (scan.depth > 0) {
        fc_refuse_at(error, path, scan.open[scan.depth].line, "the bracket opened here is never closed");
        return NULL;
    }
    return g_string_free(g_steal_pointer(&out), FALSE);
}
