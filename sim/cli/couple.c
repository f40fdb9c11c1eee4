/* flopcast couple */
#include "validate/calibrate/coupling/couple.h"
#include "cli/command.h"
#include "validate/commands/commands.h"
#include "validate/report/reports.h"

static bool couple(const fc_arguments *arguments, GError **error) {
    g_autoptr(json_t) notes = json_array();
    g_autoptr(json_t) document =
        fc_couple_files(&(fc_order){arguments->context, arguments->words}, notes, error);
    for (size_t i = 0; i < json_array_size(notes); i++)
        (void)fprintf(stderr, "flopcast: %s\n", json_string_value(json_array_get(notes, i)));
    return document && fc_present(arguments, document, fc_text_coupling, fc_html_coupling, error);
}

const fc_command fc_couple_command = {
    .name = "couple",
    .usage = "TIMINGS.csv|PROBE... [KEY=VALUE...] [OPTION...]",
    .summary = "Predict a loop's time from its kernels, timed alone and in sequence (kernel coupling)",
    .options = (const char *const[]){"report", NULL},
    .keys = (const fc_setting *const[]){fc_coupling_settings, NULL},
    .examples = "  printf 'chain,seconds\\nA,1\\nB,2\\nC,3\\nA+B,2.7\\nB+C,5.5\\nC+A,4\\n' > loop.csv && "
                "flopcast couple loop.csv\n"
                "  mpirun -np 2 flopcast-native probe workload=adi -o chains.json\n"
                "  flopcast couple chains.json --report coupling.html\n",
    .run = couple};
