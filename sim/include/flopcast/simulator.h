/* libflopcast: load a platform, make a request for a job, plan it, simulate it and read the result.
 * docs/library.md walks through an example.
 *
 * A function that can fail returns NULL, false or 0. It then sets `*error`, which must be NULL before the
 * call. Pass NULL for `error` to ignore the reason. Every fc_..._free takes NULL too.
 *
 * A context must outlast all that is made from it, except results. Use the library from one thread. */
#pragma once

#include "flopcast/input.h"
#include "flopcast/result.h"
#include "flopcast/tuning.h"

FC_BEGIN_PUBLIC

enum { FC_MAX_RANKS = 262144, FC_MAX_RUNS = 10000, FC_MAX_SAMPLES = 1000 };

/* ---- Errors ---- */

/* NOLINTNEXTLINE(bugprone-reserved-identifier): GLib's name for it */
typedef struct _GError fc_error;

/* Bad input is named by "file:line", or by the key that holds it. */
const char *fc_error_message(const fc_error *error);

/* 2 for bad input, and 1 for a run that failed. */
int fc_error_status(const fc_error *error);
void fc_error_free(fc_error *error);

/* ---- Contexts ---- */

/* The workloads that can be run, and the files that have been read. A context reads each platform, trace and
 * plug-in once, so all runs of a study see the same version of it. */
typedef struct fc_context fc_context;

/* The workloads that come with flopcast. */
extern const fc_workload *const fc_workloads[];

/* `workloads` ends with NULL, and must outlast the context. They are trusted; add your own with
 * fc_context_add_workload. */
fc_context *fc_context_new(const fc_workload *const *workloads);
void fc_context_free(fc_context *context);

/* Adds a workload of the program's own, which is checked as a plug-in is. Requests find it by its name. */
bool fc_context_add_workload(fc_context *context, const fc_workload *workload, fc_error **error);

/* Makes the files NAME.cfg of a folder known by their names, as shipped platforms and jobs are, and before
 * those. */
void fc_context_add_folder(fc_context *context, const char *folder);

/* From now on plug-ins are copied into memory, so that building one again cannot disturb a long study. */
void fc_context_pin_plugins(fc_context *context);

/* Whether that is the name of a workload, or has the form of a plug-in's path. */
bool fc_context_is_workload(const fc_context *context, const char *name);

/* ---- Keys ---- */

/* The keys that every job has, those of its layout, and those of fc_platform_starter. */
extern const fc_setting fc_job_settings[], fc_layout_settings[], fc_starter_settings[];

/* Whether a key, the workload's or any job's, says how a problem is solved and not which problem. It may be a
 * path, such as "layout.threads". */
bool fc_is_setup_key(const fc_workload *workload, const char *path);

/* ---- Traces ---- */

bool fc_is_trace(const char *path);

/* What a trace holds, as JSON. `words` are keys that choose a part of it, as KEY=VALUE, and end with NULL.
 * The caller frees it with free(). */
char *fc_trace_to_json(const char *path, char *const *words, fc_error **error);

/* ---- Platforms ---- */

typedef struct fc_platform fc_platform;

/* `name` is a file's path or a shipped platform's name. */
fc_platform *fc_platform_load(fc_context *context, const char *name, fc_error **error);

/* The same, with words platform.PATH=VALUE applied before it is checked. `words` ends with NULL. */
fc_platform *fc_platform_open(fc_context *context, const char *name, char *const *words, fc_error **error);
fc_platform *fc_platform_copy(const fc_platform *platform);
void fc_platform_free(fc_platform *platform);

/* Sets a figure, such as "network.bandwidth" to "200 Gb/s". All that is set on one platform acts as the words
 * platform.PATH=VALUE of one command do: a figure follows another unless it is set too. NULL for the value
 * takes an earlier setting back. If the change is refused, the platform stays as it was. */
bool fc_platform_set(fc_platform *platform, const char *path, const char *value, fc_error **error);

/* A figure as text, whether it is stated or assumed. The caller frees it with free(). */
char *fc_platform_figure(const fc_platform *platform, const char *path, fc_error **error);

/* Its totals and the origin of each figure, in the form of `check --json`. The caller frees it with free().
 */
char *fc_platform_to_json(const fc_platform *platform);

/* The text of a commented platform file, from words KEY=VALUE. The caller frees it with free(). */
char *fc_platform_starter(fc_context *context, char *const *words, fc_error **error);

/* Writes it as SimGrid XML, and a host file beside that, as `flopcast export` does. With `force` they may
 * replace any file. Returns the `export` of that command's JSON, which the caller frees with free(). */
char *fc_platform_export(const fc_platform *platform, const char *path, bool force, fc_error **error);

/* ---- Requests ---- */

/* A job with the keys that have been set on it. Values are checked when it is planned. */
typedef struct fc_job_request fc_job_request;

/* `name` is a workload, a plug-in, a job file, a shipped job or a trace. */
fc_job_request *fc_job_request_new(fc_context *context, const char *name, fc_error **error);

/* The same, for a name that must be a trace's. */
fc_job_request *fc_job_request_of_trace(fc_context *context, const char *path);
fc_job_request *fc_job_request_copy(const fc_job_request *request);
void fc_job_request_free(fc_job_request *request);

/* Sets any key that the command line takes, "platform" and "platform.PATH" too. With NULL for the value, the
 * key gets its default, whatever the job file says, and a platform's figure is the platform's own again. */
void fc_job_request_set(fc_job_request *request, const char *key, const char *value);

/* The same for a word KEY=VALUE. */
bool fc_job_request_set_word(fc_job_request *request, const char *word, fc_error **error);

/* The job is to run on this platform, as it is now. Of this call, the next one and the key "platform", the
 * last holds. */
void fc_job_request_set_platform(fc_job_request *request, const fc_platform *platform);

/* The same as -p: the platform is loaded by this name when the job is planned. */
void fc_job_request_name_platform(fc_job_request *request, const char *name);

/* Takes settings from the workload's own kind of input file. They override the job file, and keys override
 * them. */
void fc_job_request_set_input(fc_job_request *request, const char *path);

/* The same as --engine: "simgrid" or "fast". With NULL the job's size decides. */
bool fc_job_request_set_engine(fc_job_request *request, const char *name, fc_error **error);

/* The job is to run for real, on so many processes. It then needs no platform, and cannot be simulated. */
void fc_job_request_set_processes(fc_job_request *request, int processes);

/* Reads the files that the request names. Returns how many runs it makes: one, unless its input file has
 * lists. */
int fc_job_request_runs(fc_job_request *request, fc_error **error);
const fc_workload *fc_job_request_workload(fc_job_request *request, fc_error **error);

/* The keys to which its input file gives several values, the slowest to vary first. The array ends with
 * zeros, and lasts until the request is changed. */
const fc_value_list *fc_job_request_lists(fc_job_request *request, fc_error **error);

/* ---- Plans ---- */

/* One run of a request: checked, with every setting chosen and every rank placed. */
typedef struct fc_plan fc_plan;

/* `run` counts from 0. The request may be changed or freed afterwards. */
fc_plan *fc_plan_new(fc_job_request *request, int run, fc_error **error);
void fc_plan_free(fc_plan *plan);

const fc_workload *fc_plan_workload(const fc_plan *plan);
int fc_plan_ranks(const fc_plan *plan);

/* What is known before the run: the settings, the layout and the notes of its result. */
const fc_result *fc_plan_outline(const fc_plan *plan);

/* Its settings and places, as a workload's `search` sees them. They last as long as the plan. */
fc_job_setup fc_plan_setup(const fc_plan *plan);

/* Fills in up to `most` values of leave_out that may pay, the most promising first. Returns their number. */
int fc_plan_slow_nodes(const fc_plan *plan, int *counts, int most);

/* A change to the machine that a job might gain from. */
typedef struct {
    const char *resource;     /* such as "cpu" or "slow link"; NULL ends an array */
    const char *what;         /* in words, as the subject of a sentence */
    const char *const *words; /* platform.PATH=VALUE, to be set on the request; ends with NULL */
    const char *node_type;    /* that it is confined to, or NULL */
    int node;                 /* the same, or -1 */
    bool cannot_harm;         /* it leaves the ranks in their places */
} fc_improvement;

/* 10 % more of each resource that the job uses, and the repair of what stands out as slow. The array lasts as
 * long as the plan. */
const fc_improvement *fc_plan_improvements(fc_plan *plan);

/* The largest value of the workload's size key that fits in that share of each memory; 0 if none does, or if
 * the plan has no size key or no platform. The share is from 0 to 1. */
int64_t fc_plan_largest_size(const fc_plan *plan, double share);

/* A checksum of all that decides the plan's result, apart from the library itself and the options. */
const char *fc_plan_digest(fc_plan *plan);

/* ---- Simulating ---- */

/* Called about ten times a second with the share of the work that is done, from 0 to 1. The share falls when
 * a further pass turns out to be needed. */
typedef void fc_progress(double done);

typedef struct {
    const char *path;          /* NULL for no timeline */
    int first_rank, last_rank; /* so zeros ask for rank 0 alone */
    bool has_window;           /* it holds the events that overlap these times, ... */
    double from_s, until_s;    /* ... of which the second may be infinite */
} fc_timeline_request;

/* All zeros ask for a plain run. */
typedef struct {
    bool exact;         /* take no approximation */
    bool coarse;        /* simulate fewer steps than accuracy needs, to screen many plans */
    bool summary;       /* list no launches */
    bool profile;       /* add `profile`, and the links' `map` */
    bool critical_path; /* add `critical_path` and `waits` */
    bool by_rank;       /* add `rank_dgemm_s` */
    bool force;         /* the timeline, the archive and the trace may replace any file */
    int samples;        /* add `samples`, from so many further runs: 0, or 2 to 1000 */
    int seed_shift;     /* is added to the job's seed */
    fc_timeline_request timeline;
    const char *archive;       /* the folder for an OTF2 archive, or NULL */
    fc_progress *progress;     /* may be NULL */
    const double *rank_speeds; /* for each of the plan's ranks, a factor on its kernels' speed; or NULL */
    const char *ti_trace;      /* the folder for a time-independent trace, which implies `exact`; or NULL */
    int sample;                /* make only the run of `samples` with this number, from 1; or 0 */
} fc_run_options;

/* About how many seconds of CPU time fc_simulate takes with these options, which may be NULL. It follows from
 * a count of the work, and so is the same on every computer. docs/jobs.md says how well it holds. */
double fc_plan_cost(const fc_plan *plan, const fc_run_options *options);

/* The simulation runs in a forked process, so a workload that crashes gives an error. `options` may be NULL.
 */
fc_result *fc_simulate(const fc_plan *plan, const fc_run_options *options, fc_error **error);

/* Gives a run of the plan its `samples`, from the times of runs that were made one by one with `sample`. */
bool fc_result_set_samples(fc_result *result, const fc_plan *plan, const double *times_s, int count,
                           fc_error **error);

/* ---- Results ---- */

void fc_result_free(fc_result *result);

/* Reads a number by its JSON key, such as "energy_j" or "breakdown_s.idle" or "links.0.utilisation". It fails
 * if the result has no such number. */
bool fc_result_number(const fc_result *result, const char *key, double *number, fc_error **error);

/* The value of a setting; NULL if the run has none of that name. */
const fc_value *fc_result_setting(const fc_result *result, const char *key);

/* How good a run is: its rate, or without one the inverse of its time. */
double fc_result_merit(const fc_result *result);

/* The result as --json prints a run. The caller frees it with free(). */
char *fc_result_to_json(const fc_result *result);

FC_END_PUBLIC
