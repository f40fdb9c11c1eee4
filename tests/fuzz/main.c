/* Without libFuzzer: hands each file to the reader that its folder is named after. That keeps what was found
 * as a test. */
#include "tests/fuzz/fuzz.h"

#include <glib.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        g_autofree char *folder = g_path_get_dirname(argv[i]);
        g_autofree char *reader = g_path_get_basename(folder);
        g_autofree char *bytes = NULL;
        gsize count = 0;
        if (!g_file_get_contents(argv[i], &bytes, &count, NULL))
            return 1;
        g_setenv("FLOPCAST_FUZZ", reader, TRUE);
        g_print("%s\n", argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, count);
    }
    return argc > 1 ? 0 : 1;
}
