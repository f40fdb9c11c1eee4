/* Reading a member that one of our own documents lacks stops the program. */
#include "tests/support.h"

#include <string.h>
#include <unistd.h>

enum { NAMED = 3 };

static void leave(const char *domain, GLogLevelFlags level, const char *message, void *key) {
    _exit((level & G_LOG_FLAG_FATAL) && strstr(message, key) ? NAMED : 1);
}

static json_t *document(const char *awaited_key) {
    g_log_set_default_handler(leave, (void *)awaited_key);
    return json_pack("{s:f, s:i, s:s}", "time_s", 1.5, "ranks", 4, "name", "ours");
}

Test(json, members_that_are_there_are_read) {
    g_autoptr(json_t) own = document("none");
    cr_assert_eq(fc_number_in(own, "time_s"), 1.5);
    cr_assert_eq(fc_number_in(own, "ranks"), 4);
    cr_assert_eq(fc_count_in(own, "ranks"), 4);
    cr_assert_str_eq(fc_text_in(own, "name"), "ours");
    cr_assert_eq(fc_count_or(own, "nodes", 7), 7);
}

Test(json, a_missing_number_is_named, .exit_code = NAMED) {
    fc_number_in(document("'time'"), "time");
}

Test(json, a_fraction_is_no_count, .exit_code = NAMED) {
    fc_count_in(document("'time_s'"), "time_s");
}

Test(json, a_number_is_no_text, .exit_code = NAMED) {
    fc_text_in(document("'ranks'"), "ranks");
}
