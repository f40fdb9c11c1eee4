/* What the tests share. Criterion runs each in a process of its own, so little is freed. */
#pragma once

#include "base/output.h"
#include "flopcast/kernels.h"
#include "job/request.h"
#include "report/text.h"
#include "result/observers/observers.h"

#include <criterion/criterion.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define assert_close(actual, expected, relative)                                                             \
    check_close((actual), (expected), (relative), __FILE__, __LINE__)
void check_close(double actual, double expected, double relative, const char *file, int line);
void assert_contains(const char *text, const char *part);

/* A path in a folder that is removed when the test ends, and a file written there. */
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, const char *text);

/* Text that lasts until the test ends. */
const char *format(const char *pattern, ...) G_GNUC_PRINTF(1, 2);

/* The program and the words of `line`, for a test that starts it itself. */
GStrv flopcast_argv(const char *line);

/* A path under the corpus of real files. Skips the test if there is none. */
const char *corpus_path(const char *relative);

/* For full-size simulations, which the sanitizers would slow to minutes. */
void skip_if_sanitized(void);

/* ---- In this process ---- */

fc_context *test_context(void);

/* `text` is a platform file without its first line. */
const fc_platform *platform_of(const char *text);

/* The message with which such a file is refused. It is saved as "test.cfg". */
const char *platform_refusal(const char *text);

typedef void rank_body(const fc_comm *world);

typedef struct {
    const char *platform;
    const char *layout; /* as in a job file; NULL for a rank on each node */
    int ranks;
    rank_body *body;
    bool approximate; /* as a large job on the engine `fast`, and not with --exact */
} scenario;

/* The result, or NULL and an error. A body checks values with g_assert, since it runs in a child. */
const json_t *play(scenario what, GError **error);
double time_of(scenario what);

/* ---- The programs ---- */

typedef struct {
    int status;
    const char *out, *err;
} outcome;

/* `line` is split at spaces. All run in the scratch folder. */
outcome flopcast(const char *line);
outcome program(const char *path, const char *line);
outcome shell(const char *script); /* for sh -e, with the programs on its path */
outcome native(int processes, const char *line);
outcome launched(int processes, const char *line); /* copies of flopcast, under mpirun */

/* The runs of a command that must succeed, to which --json is added. */
const json_t *runs_of(outcome done);
const json_t *simulated(const char *arguments);
double simulated_time(const char *arguments);
const json_t *really_run(int processes, const char *arguments);

/* What a path such as "runs.0.time_s" leads to, which must be there. */
const json_t *part_of(const json_t *whole, const char *path);
double number_at(const json_t *whole, const char *path);
const char *text_at(const json_t *whole, const char *path);

/* A run's workload and settings, as arguments. */
const char *settings_of(const json_t *run);

/* Expects status 2, nothing on stdout, and `part` in the message. */
void assert_refused(const char *line, const char *part);

const json_t *json_file(const char *path);

/* What a command printed, whatever its status; and a file in the scratch folder. */
const json_t *json_of(outcome done);
const char *text_file(const char *name);
