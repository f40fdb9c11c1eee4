/* flopcast, the simulator. */
#include "cli/command.h"

int main(int argc, char **argv) {
    const fc_program program = {
        .name = "flopcast",
        .summary = "Predicts how a parallel program runs on a heterogeneous supercomputer, and says why",
        .commands = (const fc_command *const[]){
            &fc_run_command, &fc_record_command, &fc_replay_command, &fc_compare_command, &fc_sweep_command,
            &fc_tune_command, &fc_explain_command, &fc_check_command, &fc_list_command, &fc_new_command,
            &fc_export_command, &fc_calibrate_command, &fc_couple_command, &fc_validate_command, NULL}};
    return fc_program_run(&program, argc, argv);
}
