/* The kinds of output, and how to tell that flopcast wrote a file as one of them. */
#pragma once

#include "base/error.h"

typedef struct fc_output_kind fc_output_kind;
typedef enum { FC_AS_WRITTEN, FC_EDITED, FC_FOREIGN } fc_authorship;

typedef struct {
    const char *pattern; /* a regular expression for its path within the folder */
    const fc_output_kind *kind;
} fc_output_member;

struct fc_output_kind {
    const char *name; /* with its article */

    /* Of a file. A kind with no `head` is there to be edited, so it ends in a line with its checksum. */
    const char *head;                             /* how it begins */
    bool (*fits)(const char *start, size_t size); /* a further test; may be NULL */
    bool is_xml;                                  /* so that line is an XML comment */
    bool is_part;                                 /* of an archive, which is read through its anchor */
    /* For a file that only the others in its folder can vouch for; may be NULL. */
    fc_authorship (*judged_in)(const char *folder, const char *content, size_t size);

    /* Of a folder. */
    const fc_output_member *members; /* ends with zeros */
    const char *subfolder;           /* may be NULL */
    const char *anchor;              /* if not NULL, a folder that holds anything must hold this */
};

extern const fc_output_kind fc_platform_output, fc_report_output, fc_timeline_output, fc_probe_output,
    fc_archive_output, fc_recording_output, fc_gpu_output, fc_xml_output, fc_hosts_output, fc_ti_trace_output;

/* The names by which a host file and a time-independent trace are known. */
#define FC_HOST_PREFIX "node-"
#define FC_TI_INDEX "index.txt"
#define FC_TI_HOSTS "hosts"
#define FC_TI_RANKS "ranks"
#define FC_TI_RANK_HEAD "# flopcast wrote this as a rank of a time-independent trace\n"

/* A trace's host file allows no comment, so the file of rank 0 holds this line with its checksum. */
char *fc_ti_hosts_seal(const char *hosts, size_t size);

fc_authorship fc_output_authorship(const fc_output_kind *kind, const char *content, size_t size);

/* The text as a file of this kind holds it: with a last line for its checksum, if it needs one. */
char *fc_output_sealed(const fc_output_kind *kind, const char *text);

/* The kind of a folder's file, or NULL if flopcast writes none of that name. */
const fc_output_kind *fc_output_member_kind(const fc_output_kind *folder, const char *name);
