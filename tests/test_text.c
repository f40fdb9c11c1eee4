/* The one text reader, large JSON as a stream, and bytes that are not UTF-8. */
#include "base/large_json.h"
#include "base/text.h"
#include "tests/support.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#define REPLACED "\xef\xbf\xbd"
#define LATIN "caf\xe9"

static const char *packed_file(const char *name, const char *text) {
    gzFile file = gzopen(scratch_path(name), "wb");
    gzputs(file, text);
    gzclose(file);
    return scratch_path(name);
}

static bool list_line(void *list, char *line, int64_t number, GError **error) {
    g_string_append_printf(list, "%d=%s ", (int)number, line);
    return true;
}

/* The reader takes 4,096 bytes at a time, so each byte of the tail comes to lie on that edge. */
Test(text, characters_and_line_ends_survive_the_edge_of_a_piece) {
    const char *tail = "\r\n\xf0\x9f\x98\x80\r\xc2\xb5s\r\n\r\n" LATIN "\n\xef\xbb\xbfz";
    const char *clean = "\n\xf0\x9f\x98\x80\n\xc2\xb5s\n\ncaf" REPLACED "\n\xef\xbb\xbfz";
    for (int width = 4060; width < 4100; width++) {
        const char *saved = format("\xef\xbb\xbf#%*s%s", width, "", tail);
        scratch_file("plain", saved);
        const char *path = width % 2 ? packed_file("packed", saved) : scratch_path("plain");
        g_autofree char *text = fc_text_read(path, 1, NULL);
        cr_assert_str_eq(text, format("#%*s%s", width, "", clean));
        g_autoptr(GString) lines = g_string_new(NULL);
        cr_assert(fc_lines_read(path, FC_AS_UTF8, list_line, lines, NULL));
        cr_assert_str_eq(lines->str, "2=\xf0\x9f\x98\x80 3=\xc2\xb5s 5=caf" REPLACED " 6=\xef\xbb\xbfz ");
    }
}

Test(text, what_is_no_text_is_refused_with_its_cause) {
    g_file_set_contents(scratch_path("wide"), "\xff\xfe{\0\"\0", 6, NULL);
    for (const char *const *command = WORDS("check", "replay", "calibrate -o new.cfg", "couple"); *command;
         command++)
        assert_refused(format("%s wide", *command), "wide:1: contains NUL bytes, as UTF-16");
    g_file_set_contents(scratch_path("crashed.txt"), "0 compute 1\r\n0 compute 2\r\n\0\0", 28, NULL);
    assert_refused("replay crashed.txt -p example", "crashed.txt:3: contains NUL bytes");
    cr_assert_eq(truncate(packed_file("cut.gz", "{\"traceEvents\": [{\"ph\": \"M\"}]}"), 40), 0);
    assert_refused("replay cut.gz -p k20", "cut.gz: cannot read it: the compressed data is damaged");
}

static bool list_element(void *list, const char *key, json_t *element, int64_t line, GError **error) {
    g_autofree char *text = json_dumps(element, JSON_COMPACT);
    g_string_append_printf(list, "%s@%d=%s ", key ? key : "-", (int)line, text);
    return !json_object_get(element, "bad") || fc_refuse(error, NULL, "bad");
}

/* The elements, or else the refusal. */
static const char *elements_of(const char *text) {
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GError) error = NULL;
    scratch_file("t.json", text);
    bool read = fc_large_json_read(scratch_path("t.json"), digest, list_element, list, &error);
    cr_assert_eq(read, !error);
    return format("%s", read ? list->str : strrchr(error->message, '/') + 1);
}

Test(text, large_json_comes_element_by_element_with_its_lines) {
    cr_assert_str_eq(
        elements_of("{\"skipped\": {\"a\": [{}]}, \"one\": [7, {\"a\": [1, {\"b\": null}], \"c\": true},\r\n"
                    "[\"x\"]], \"two\":\n[{\"id\": 18446744073709551615}]}"),
        "one@1={\"a\":[1.0,{\"b\":null}],\"c\":true} one@2=[\"x\"] two@3={\"id\":1.8446744073709552e19} ");
    cr_assert_str_eq(elements_of("[{\"a\": \"" LATIN "\"}]"), "-@1={\"a\":\"caf" REPLACED "\"} ");
    assert_contains(elements_of("[{\"a\": \"\\udc00\"}]"), "{\"a\":\"" REPLACED);
    g_autofree char *newlines = g_strnfill(20000, '\n');
    cr_assert_str_eq(elements_of(format("[{\"a\": \"%*s\"},%s{\"bad\":\n1}]", 50000, "", newlines)),
                     "t.json:20001: bad");
    assert_contains(elements_of(format("[%s{\"a\":\n}]", newlines)), "t.json:20002: this is not valid JSON");
    assert_contains(elements_of(format("[%s{\"a\": [1,\n2", newlines)),
                    "t.json:20002: this is not valid JSON");
    assert_contains(elements_of("[{}]\n[{}]"), "t.json:2: this is not valid JSON");
    assert_contains(elements_of("[{\"a\": 1e999}]"), "a number is too large");
    g_autofree char *brackets = g_strnfill(100000, '[');
    assert_contains(elements_of(brackets), "nested too deeply");
}

static bool count_element(void *count, const char *key, json_t *element, int64_t line, GError **error) {
    return ++*(int *)count > 0;
}

static long peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

Test(text, memory_does_not_grow_with_a_packed_file_of_32_mb) {
    enum { ELEMENTS = 32000 };
    skip_if_sanitized(); /* which holds on to freed memory */
    const char *element = format("{\"name\": \"%*s\"},\n", 1000, "");
    gzFile file = gzopen(scratch_path("t.json.gz"), "wb1");
    for (int i = 0; i <= ELEMENTS; i++)
        gzputs(file, i == 0 ? "[" : i == ELEMENTS ? "{}]" : element);
    gzclose(file);
    long before_kib = peak_kib();
    int count = 0;
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    cr_assert(fc_large_json_read(scratch_path("t.json.gz"), digest, count_element, &count, NULL));
    cr_assert_eq(count, ELEMENTS);
    cr_assert_lt(peak_kib() - before_kib, 4096);
}

Test(text, paths_that_are_not_utf8_open_and_give_valid_json_and_html) {
    scratch_file(LATIN ".cfg", "format = 1; base = \"example\"; description = \"\\xe9\";");
    scratch_file(LATIN "0.txt", "0 send 1 0 8\n");
    scratch_file(LATIN "1.txt", "1 recv 0 0 8\n");
    scratch_file(LATIN ".index", LATIN "0.txt\n" LATIN "1.txt\n");
    scratch_file(LATIN ".osu", "# OSU MPI Latency Test v5.6\n8 1.50\n64 1.60\n");
    for (const char *const *line =
             WORDS("run pingpong", "run pingpong platform.description=" LATIN, "replay " LATIN ".index",
                   "sweep pingpong bytes=8,16", "explain pingpong", "validate " LATIN ".osu");
         *line; line++) {
        outcome done = flopcast(format("%s -p " LATIN ".cfg --json --report r.html --force", *line));
        cr_assert_not_null(json_of(done), "%s", *line);
        assert_contains(done.out, "caf" REPLACED ".cfg");
        cr_assert(g_utf8_validate(text_file("r.html"), -1, NULL), "%s", *line);
        assert_contains(text_file("r.html"), "caf" REPLACED ".");
    }
    for (const char *const *line = WORDS("check " LATIN ".cfg", "calibrate " LATIN ".osu -o " LATIN ".new");
         *line; line++) {
        outcome done = flopcast(format("%s --json", *line));
        cr_assert_not_null(json_of(done), "%s", *line);
        assert_contains(done.out, "caf" REPLACED ".");
    }
    assert_refused("run pingpong -p example bytes=1" LATIN, "expected a size");
}
