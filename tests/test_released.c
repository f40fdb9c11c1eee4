/* Files of format 1, as the first release wrote them, must always open whole. They lie in released/, and are
 * never written again. Each .figures file lists what that release's `check` showed as measured. */
#include "tests/support.h"

static void copy_files(void) {
    cr_assert_eq(shell("cp -R '" FC_SOURCE "'/tests/released/* . && chmod -R u+w .").status, 0);
}

TestSuite(released, .init = copy_files);

static const json_t *printed(const char *line, const char *key) {
    return part_of(json_of(flopcast(format("%s --json", line))), key);
}

static json_t *measured_figures(const char *path) {
    const json_t *figures = printed(format("check %s", path), "platform.figures");
    json_t *values = json_object();
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *figure = json_array_get(figures, i);
        if (g_str_equal(text_at(figure, "origin"), "measured"))
            json_object_set_new(values, text_at(figure, "key"), json_string(text_at(figure, "value")));
    }
    return values;
}

static void assert_figures(const char *stem, guint count) {
    g_autoptr(json_t) values = measured_figures(format("%s.cfg", stem));
    g_auto(GStrv) lines = g_strsplit(text_file(format("%s.figures", stem)), "\n", -1);
    cr_assert_eq(g_strv_length(lines), count + 1);
    for (guint i = 0; i < count; i++) {
        g_auto(GStrv) sides = g_strsplit(lines[i], "=", 2);
        const char *value = fc_text_or(values, sides[0], NULL);
        g_auto(GStrv) ends = g_strsplit(sides[1], "...", 2); /* of a list, its first piece and its length */
        cr_assert(value && (ends[1] ? g_str_has_prefix(value, ends[0]) && g_str_has_suffix(value, ends[1])
                                    : g_str_equal(value, sides[1])),
                  "%s is lost", lines[i]);
    }
}

Test(released, a_calibrated_platform) {
    assert_figures("calibrated", 202);
    /* os 208.8 + os_late 0.09 + L 98.89 + 7 bytes at 17.97 GB/s + or 208.4 ns */
    assert_close(simulated_time("pingpong -p calibrated.cfg layout.cpu_ranks=2 bytes=8"), 516.5e-9, 1e-3);
    assert_close(simulated_time("pingpong -p calibrated.cfg layout.cpu_ranks=2 bytes=64KiB"), 144.6e-6, 1e-3);
}

Test(released, a_job_and_its_result) {
    const json_t *run = simulated("job.cfg");
    const json_t *stored = part_of(json_file(scratch_path("result.json")), "runs.0");
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)part_of(stored, "settings"), key, value) {
        cr_assert(json_equal(part_of(run, format("settings.%s", key)), value), "%s differs", key);
    }
    cr_assert_eq(number_at(run, "settings.n"), 2000);
    cr_assert(number_at(run, "nodes") == 4 && number_at(run, "layout.0.threads") == 2);
    const json_t *both = printed("compare result.json job.cfg", "comparison");
    assert_close(number_at(both, "a.time_s"), 0.0424716701172546, 1e-12);
    assert_close(number_at(both, "a.gflops"), 125.715172457138, 1e-12);
    assert_close(number_at(both, "activities.3.a_s"), 0.0284312463701287, 1e-12);
    assert_close(number_at(both, "b.time_s"), 0.04247, 0.02);
    cr_assert_eq(json_array_size(part_of(both, "differences")), 0);
}

Test(released, a_probe) {
    cr_assert_eq(flopcast("calibrate probe.json nodes=4 -o again.cfg").status, 0);
    g_autoptr(json_t) before = measured_figures("calibrated.cfg");
    g_autoptr(json_t) now = measured_figures("again.cfg");
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(before, key, value) {
        cr_assert(json_object_get(now, key), "%s is lost", key);
    }
    cr_assert_str_eq(fc_text_in(now, "nodes.node.kernels.dgemm.rate"), "23.11 Gflop/s");
    cr_assert_str_eq(fc_text_in(now, "nodes.node.within.rendezvous"), "4041 B");
    cr_assert_str_eq(fc_text_in(now, "nodes.node.memory"), "23.54 GiB");
    const json_t *loops = printed("couple probe.json", "runs");
    cr_assert_eq(json_array_size(loops), 8);
    assert_close(number_at(loops, "0.measured_s"), 70.978e-6, 1e-9);
}

/* otf2-print shows 19 sends, and 44 ends of collectives, of which 4 make communicators. */
Test(released, a_recording_and_an_archive) {
    const json_t *trace = printed("check recording", "trace");
    assert_contains(text_at(trace, "contents.0"),
                    "2 ranks, 19 messages of 10.36 KiB in all, and 20 collectives");
    assert_close(number_at(trace, "measured_s"), 0.029424519, 1e-9);
    const json_t *replay = printed("replay recording -p calibrated.cfg", "runs.0");
    assert_close(number_at(replay, "no_messages_s"), 0.012814571, 1e-6);
    assert_close(number_at(replay, "time_s"), 0.0162, 0.05);
    const json_t *both = printed("compare archive pingpong trips=1 -p example", "comparison");
    assert_close(number_at(both, "a.time_s"), 3.204e-6, 1e-9);
    assert_contains(text_at(both, "notes.0"), "archive does not record its settings");
}

Test(released, the_files_of_a_gpu) {
    assert_figures("gpu/device", 12);
    const json_t *runs = printed("validate gpu/runs.json -p gpu/device.cfg", "runs");
    const double times_s[][2] = {{0.204146, 0.08003}, {0.175525, 0.08170}, {0.141865, 0.09202}};
    cr_assert_eq(json_array_size(runs), G_N_ELEMENTS(times_s));
    for (size_t i = 0; i < G_N_ELEMENTS(times_s); i++) {
        assert_close(number_at(json_array_get(runs, i), "measured_s"), times_s[i][0], 1e-9);
        assert_close(number_at(json_array_get(runs, i), "time_s"), times_s[i][1], 0.02);
    }
}

/* Those that are there to be edited have no checksum, so an edit cannot be ruled out. */
Test(released, its_outputs_are_replaced_where_nothing_can_be_lost) {
    assert_contains(flopcast("run linpack -p example --dat emitted/HPL.dat").out, " 2000    96     1     2 ");
    assert_refused("calibrate probe.json -o calibrated.cfg", "--force");
    assert_refused("tune linpack -p example --emit emitted", "--force");
    simulated("pingpong -p example bytes=777 --report report.html --timeline timeline.json --otf2 archive");
    assert_contains(text_file("report.html"), "bytes=777");
    assert_contains(text_file("timeline.json"), "\"bytes\":777");
    cr_assert_eq(native(2, "trial pingpong -o probe.json").status, 0);
    cr_assert_eq(launched(3, "record -o recording -- " FC_MPI_PROGRAM " messages").status, 0);
    assert_contains(flopcast("check recording").out, "3 ranks");
    cr_assert_eq(shell("rm gpu/device.cfg").status, 0);
    for (int round = 0; round < 2; round++)
        cr_assert_eq(program(FC_BUILT "/gpu-rehearsal", "-o gpu --rounds 1 --quick").status, 0);
}
