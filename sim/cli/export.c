/* flopcast export */
#include "cli/command.h"
#include "report/text.h"

static char *text_of(const json_t *made) {
    GString *out = g_string_new(NULL);
    const char *hosts = fc_text_or(made, "hostfile", NULL);
    const json_t *lost = json_object_get(made, "lost");
    g_string_append_printf(out, "Wrote %s%s%s.\n\n", fc_text_in(made, "file"), hosts ? " and " : "",
                           hosts ? hosts : "");
    g_string_append_printf(out,
                           "To run a program that smpicc has built:\n  %s -np RANKS PROGRAM\n"
                           "To replay a run that was written with --ti-trace DIR:\n  %s\n",
                           fc_text_in(made, "command"), fc_text_in(made, "replay_command"));
    g_string_append(out, "\nWhat SimGrid's XML cannot express on this platform:\n");
    for (size_t i = 0; i < json_array_size(lost); i++) {
        g_autofree char *lead = g_strdup_printf("  %-15s ", fc_text_in(json_array_get(lost, i), "key"));
        fc_text_wrap(out, lead, fc_text_in(json_array_get(lost, i), "effect"));
    }
    return g_string_free(out, FALSE);
}

static bool export(const fc_arguments *arguments, GError **error) {
    if (!arguments->words[0] || !arguments->output)
        return fc_refuse(error, NULL, "expected a platform and -o FILE.xml; see flopcast export --help");
    fc_platform *platform =
        fc_platform_open(arguments->context, arguments->words[0], arguments->words + 1, error);
    g_autofree char *answer =
        platform ? fc_platform_export(platform, arguments->output, arguments->force, error) : NULL;
    fc_platform_free(platform);
    if (!answer)
        return false;
    json_t *made = json_loads(answer, 0, NULL);
    g_autofree char *text = text_of(made);
    return fc_show(arguments, json_pack("{s:o}", "export", made), text, NULL, error);
}

const fc_command fc_export_command = {
    .name = "export",
    .usage = "PLATFORM -o FILE.xml [platform.PATH=VALUE...]",
    .summary = "Write a platform as SimGrid XML, with a host file, for smpirun and SimGrid's other tools",
    .options = (const char *const[]){"output", NULL},
    .output = &fc_xml_output,
    .examples = "  flopcast export example -o example.xml\n"
                "  flopcast export dahu platform.network.bandwidth=200Gb/s -o faster.xml\n",
    .run = export};
