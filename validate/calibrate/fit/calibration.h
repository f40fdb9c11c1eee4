/* From evidence to a platform file. */
#pragma once

#include "platform/platform.h"
#include "validate/calibrate/importers/evidence.h"

typedef struct {
    int64_t nodes, cores, sockets, memory_bytes; /* as the user states them; 0 if not */
    int64_t host_thread;                         /* 1 makes the probe's helper thread an accelerator */
    const fc_config *type;                       /* which of the base's node types was measured, or NULL */
    const fc_config *base;                       /* or NULL */
    const fc_config *overrides;                  /* of the platform's settings, or NULL */
    const fc_recorded_run *anchor;               /* the run that DGEMM's rate is fitted to, or NULL */
    const fc_config *anchor_overrides;           /* of that run's settings */
} fc_calibration_request;

/* The keys that fill in its first members. */
extern const fc_setting fc_calibration_settings[];

typedef struct {
    fc_config *settings;
    json_t *report; /* a CALIBRATION of docs/output.md */
} fc_calibration;

void fc_calibration_clear(fc_calibration *calibration);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_calibration, fc_calibration_clear)

/* The evidence must have been pooled. */
bool fc_calibrate(const fc_evidence *evidence, const fc_calibration_request *request, fc_calibration *result,
                  GError **error);

/* The text of the platform file. */
char *fc_calibration_text(const fc_calibration *calibration);
