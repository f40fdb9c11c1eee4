/* flopcast calibrate */
#include "cli/command.h"
#include "validate/calibrate/fit/calibration.h"
#include "validate/commands/commands.h"
#include "validate/report/reports.h"

static bool calibrate(const fc_arguments *arguments, GError **error) {
    fc_order order = {arguments->context, arguments->words, arguments->platform, arguments->output,
                      .anchor = arguments->anchor};
    json_t *calibration = fc_calibrate_files(&order, error);
    g_autoptr(GString) text = g_string_new(NULL);
    if (calibration)
        fc_text_calibration(text, calibration);
    return calibration &&
           fc_show(arguments, json_pack("{s:o}", "calibration", calibration), text->str, NULL, error);
}

const fc_command fc_calibrate_command = {
    .name = "calibrate",
    .usage = "FILE... [-p BASE] [KEY=VALUE...] -o OUT.cfg",
    .summary = "Write a platform from a probe, or from the output of OSU, IMB, hpcc, STREAM, nvbandwidth and "
               "others",
    .options = (const char *const[]){"platform", "output", "anchor", NULL},
    .keys = (const fc_setting *const[]){fc_calibration_settings, fc_anchor_settings, NULL},
    .examples =
        "  mpirun -np 2 flopcast-native probe -o probe.json\n"
        "  flopcast calibrate probe.json nodes=64 -o ours.cfg\n"
        "  flopcast calibrate osu_latency.txt osu_bw.txt hpccoutf.txt nodes=64 cores=32 -o ours.cfg\n"
        "  flopcast calibrate stream.txt nvbandwidth.txt within=osu_gpus.txt -p offer.cfg -o ours.cfg\n"
        "  flopcast calibrate HPL.out --anchor -p ours.cfg -o anchored.cfg\n",
    .run = calibrate};
