/* flopcast new */
#include "cli/command.h"

static bool new (const fc_arguments *arguments, GError **error) {
    const char *path = arguments->output;
    for (GStrv word = arguments->words; *word; word++)
        if (g_str_has_prefix(*word, FC_PLATFORM_PREFIX))
            return fc_refuse(error, *word,
                             "new takes no platform.* overrides; edit the file that it writes instead. See "
                             "flopcast new --help");
    g_autofree char *bare = fc_platform_starter(arguments->context, arguments->words, error);
    g_autofree char *text = bare ? fc_output_sealed(&fc_platform_output, bare) : NULL;
    if (!text || (path && !(fc_output_check(path, error) && fc_output_write(path, text, error))))
        return false;
    json_t *made =
        json_pack("{s:{s:s, s:o*}}", "platform", "text", text, "file", path ? fc_json_text(path) : NULL);
    g_autofree char *said =
        path ? g_strdup_printf("Wrote %s. Read it, and then try: flopcast run linpack -p %s\n", path, path)
             : NULL;
    return fc_show(arguments, made, path ? said : text, NULL, error);
}

const fc_command fc_new_command = {
    .name = "new",
    .usage = "[KEY=VALUE...] [-o FILE]",
    .summary = "Write a commented platform file to start from, given a few figures",
    .options = (const char *const[]){"output", NULL},
    .keys = (const fc_setting *const[]){fc_starter_settings, NULL},
    .examples = "  flopcast new nodes=64 cores=48 peak=60Gflop/s link=200Gb/s -o ours.cfg\n"
                "  flopcast new nodes=16 accelerators=4 device=h100 rails=4 link=200Gb/s -o offer.cfg\n"
                "  flopcast new accelerators=8 accelerator_peak=90Tflop/s accelerator_memory=192GiB "
                "fabric=400GB/s\n"
                "  flopcast new nodes=256 accelerators=4 accelerated=25% device=h100 topology=fat-tree "
                "oversubscription=2\n",
    .run = new};
