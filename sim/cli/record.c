/* flopcast record */

#include "cli/command.h"
#include "validate/commands/commands.h"

static bool record(const fc_arguments *arguments, GError **error) {
    if (!arguments->output || !arguments->words[0])
        return fc_refuse(error, NULL, "expected -o DIR -- PROGRAM [ARGUMENT...]; see flopcast record --help");
    g_autofree char *anchor = NULL;
    return fc_record_program(arguments->output, arguments->words, &anchor, error) &&
           (!anchor ||
            fc_show(arguments, json_pack("{s:o}", "archive", fc_json_text(anchor)), "", NULL, error));
}

const fc_command fc_record_command = {
    .name = "record",
    .usage = "-o DIR -- PROGRAM [ARGUMENT...]",
    .summary =
        "Run an unmodified MPI program under its launcher, and write its calls as an OTF2 archive to replay",
    .options = (const char *const[]){"output", NULL},
    .output = &fc_recording_output,
    .examples = "  mpirun -np 4 flopcast record -o recording -- ./program input.dat\n"
                "  flopcast replay recording -p example\n",
    .run = record};
