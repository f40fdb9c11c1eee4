/* The format has no communicators, and a wait names its request only by two ranks and a tag. So a message's
 * tag is its number among those of its sender, and every receive and wait finds the one that it had. */
#include "trace/export/ti_trace.h"

#include "base/output.h"
#include "trace/export/hosts.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

typedef enum { NOTHING, COMPUTE, SLEEP, SEND, RECEIVE, WAIT_FOR_SEND, WAIT_FOR_RECEIVE } verb;

typedef struct {
    verb verb;
    int peer;
    int64_t message, bytes;
    double time_s;
} line;

typedef struct fc_ti_rank {
    double clock_s;
    line stretch; /* of computing or sleeping, which grows until something else comes */
} fc_ti_rank;

/* A rank's posted receive, or a message that it has sent. */
typedef struct {
    int rank;
    int64_t number;
    int64_t address; /* of the receive's line */
    int receiver;
    int64_t bytes;
} begun;

static guint hash_begun(const void *key) {
    return (guint)((const begun *)key)->rank * 1000003U + (guint)((const begun *)key)->number;
}

static int in_order(const void *a, const void *b) {
    const begun *x = a;
    const begun *y = b;
    return x->rank != y->rank ? x->rank - y->rank : (x->number > y->number) - (x->number < y->number);
}

static gboolean is_same(const void *a, const void *b) {
    return in_order(a, b) == 0;
}

bool fc_ti_trace_open(fc_ti_trace *trace, const char *folder, const fc_platform *platform,
                      const fc_cast *cast, GError **error) {
    if (strpbrk(folder, "\n\r"))
        return fc_refuse(error, NULL, "a trace's index cannot list a folder with a line break in its name");
    fc_lanes *lines = fc_lanes_new(sizeof(line), error);
    if (lines)
        *trace = (fc_ti_trace){folder,
                               platform,
                               cast,
                               lines,
                               g_new0(fc_ti_rank, (size_t)cast->ranks),
                               g_hash_table_new_full(hash_begun, is_same, g_free, NULL),
                               g_hash_table_new_full(hash_begun, is_same, g_free, NULL)};
    return lines != NULL;
}

void fc_ti_trace_clear(fc_ti_trace *trace) {
    fc_lanes_free(trace->lines);
    g_free(trace->ranks);
    g_hash_table_unref(trace->posts);
    g_hash_table_unref(trace->messages);
}

/* ---- From events to lines ---- */

static void end_stretch(fc_ti_trace *trace, int rank) {
    line *stretch = &trace->ranks[rank].stretch;
    if (stretch->verb != NOTHING)
        fc_lanes_add(trace->lines, rank, stretch);
    *stretch = (line){NOTHING};
}

static void pass_time(fc_ti_trace *trace, int rank, verb how, double until_s) {
    fc_ti_rank *own = &trace->ranks[rank];
    if (until_s <= own->clock_s)
        return;
    if (own->stretch.verb != how)
        end_stretch(trace, rank);
    own->stretch.verb = how;
    own->stretch.time_s += until_s - own->clock_s;
    own->clock_s = until_s;
}

static int64_t add(fc_ti_trace *trace, const fc_event *event, verb what) {
    end_stretch(trace, event->rank);
    trace->ranks[event->rank].clock_s = event->end_s;
    return fc_lanes_add(trace->lines, event->rank, &(line){what, event->peer, event->message, event->bytes});
}

static void remember(GHashTable *table, begun what) {
    g_hash_table_add(table, g_memdup2(&what, sizeof what));
}

/* Only now is it known which message the receive has matched. */
static void complete_receive(fc_ti_trace *trace, const fc_event *event) {
    const begun *post = g_hash_table_lookup(trace->posts, &(begun){event->rank, event->post});
    if (!post || !g_hash_table_remove(trace->messages, &(begun){event->peer, event->message})) {
        trace->incomplete = true;
        return;
    }
    fc_lanes_amend(trace->lines, event->rank, post->address,
                   &(line){RECEIVE, event->peer, event->message, event->bytes});
    g_hash_table_remove(trace->posts, post);
    add(trace, event, WAIT_FOR_RECEIVE);
}

void fc_ti_trace_observe(fc_ti_trace *trace, const fc_event *event) {
    pass_time(trace, event->rank, SLEEP, event->start_s);
    switch (event->kind) {
    case FC_EVENT_SEND:
        add(trace, event, SEND);
        remember(trace->messages,
                 (begun){event->rank, event->message, .receiver = event->peer, event->bytes});
        trace->largest_bytes = MAX(trace->largest_bytes, event->bytes);
        break;
    case FC_EVENT_SENT:
        add(trace, event, WAIT_FOR_SEND);
        break;
    case FC_EVENT_POST:
        remember(trace->posts, (begun){event->rank, event->post, add(trace, event, NOTHING)});
        break;
    case FC_EVENT_RECEIVE:
        complete_receive(trace, event);
        break;
    default:
        pass_time(trace, event->rank, event->kind == FC_EVENT_KERNEL ? COMPUTE : SLEEP, event->end_s);
    }
}

/* ---- From lines to text ---- */

static int tag_of(const line *what) {
    return (int)(what->message % INT32_MAX);
}

/* SimGrid's counts are ints, so a longer message is counted in its datatype 0, a double. */
static void put_message(FILE *file, int rank, const char *name, const line *what) {
    bool in_doubles = what->bytes > INT32_MAX;
    (void)fprintf(file, "%d %s %d %d %" PRId64 "%s\n", rank, name, what->peer, tag_of(what),
                  in_doubles ? what->bytes / fc_doubles(1) : what->bytes, in_doubles ? " 0" : "");
}

static void put_line(FILE *file, int rank, double speed, const line *what) {
    switch (what->verb) {
    case NOTHING:
        break;
    case COMPUTE:
        (void)fprintf(file, "%d compute %s\n", rank, fc_plain_number(what->time_s * speed).text);
        break;
    case SLEEP:
        (void)fprintf(file, "%d sleep %s\n", rank, fc_plain_number(what->time_s).text);
        break;
    case SEND:
    case RECEIVE:
        put_message(file, rank, what->verb == SEND ? "isend" : "irecv", what);
        break;
    case WAIT_FOR_SEND:
        (void)fprintf(file, "%d wait %d %d %d\n", rank, rank, what->peer, tag_of(what));
        break;
    case WAIT_FOR_RECEIVE:
        (void)fprintf(file, "%d wait %d %d %d\n", rank, what->peer, rank, tag_of(what));
        break;
    }
}

static int by_receiver(const void *a, const void *b) {
    int difference = ((const begun *)a)->receiver - ((const begun *)b)->receiver;
    return difference != 0 ? difference : in_order(a, b);
}

/* A recorded program may free a receive's request, and no event then says which message it took. Such
 * messages are `unclaimed`. Their receives are posted at the start, where they hold up no sender. */
static bool write_rank(fc_ti_trace *trace, const char *path, int rank, const char *comment,
                       const GList **unclaimed) {
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    double speed = fc_host_speed(trace->platform, trace->cast->places[rank].node);
    (void)fprintf(file, FC_TI_RANK_HEAD "%s%d init\n", comment, rank);
    for (const begun *sent = NULL; *unclaimed && (sent = (*unclaimed)->data)->receiver == rank;
         *unclaimed = (*unclaimed)->next)
        put_line(file, rank, speed, &(line){RECEIVE, sent->rank, sent->number, sent->bytes});
    fc_lane_reader reader;
    fc_lane_open(&reader, trace->lines, rank);
    for (const line *what = NULL; (what = fc_lane_next(&reader));)
        put_line(file, rank, speed, what);
    (void)fprintf(file, "%d finalize\n", rank);
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

static char *hosts_of(const fc_ti_trace *trace) {
    GString *hosts = g_string_new(NULL);
    for (int rank = 0; rank < trace->cast->ranks; rank++) {
        g_autofree char *host = fc_host_name(trace->platform, trace->cast->places[rank].node);
        g_string_append_printf(hosts, "%s\n", host);
    }
    return g_string_free(hosts, FALSE);
}

/* smpirun takes the index's paths from its working folder. */
static bool write_files(fc_ti_trace *trace, const fc_staging *staging, GError **error) {
    g_autoptr(GString) index = g_string_new(NULL);
    g_autofree char *hosts = hosts_of(trace);
    g_autofree char *seal = fc_ti_hosts_seal(hosts, strlen(hosts));
    g_autoptr(GList) left = g_list_sort(g_hash_table_get_keys(trace->messages), by_receiver);
    const GList *unclaimed = left;
    g_autofree char *subfolder = g_build_filename(staging->path, FC_TI_RANKS, NULL);
    bool written = g_mkdir_with_parents(subfolder, 0777) == 0;
    for (int rank = 0; written && rank < trace->cast->ranks && !fc_signal_is_waiting(); rank++) {
        g_autofree char *name = g_strdup_printf(FC_TI_RANKS "/%d.txt", rank);
        g_autofree char *staged = g_build_filename(staging->path, name, NULL);
        g_autofree char *listed = g_build_filename(trace->folder, name, NULL);
        g_string_append_printf(index, "%s%s\n", g_path_is_absolute(listed) ? "" : "./", listed);
        written = write_rank(trace, staged, rank, rank == 0 ? seal : "", &unclaimed);
    }
    if (!written || fc_signal_is_waiting())
        return fc_fail(error, "%s: cannot write the trace: %s", trace->folder,
                       written ? "it was interrupted" : g_strerror(errno));
    return fc_staging_add(staging, FC_TI_INDEX, index->str, error) &&
           fc_staging_add(staging, FC_TI_HOSTS, hosts, error);
}

bool fc_ti_trace_write(fc_ti_trace *trace, GError **error) {
    if (trace->incomplete)
        return fc_fail(error,
                       "%s: a trace has one thread for each rank, but other host threads sent messages",
                       trace->folder);
    for (int rank = 0; rank < trace->cast->ranks; rank++)
        end_stretch(trace, rank);
    if (!fc_lanes_close(trace->lines, error))
        return false;
    g_autoptr(fc_staging) staging = fc_staging_new(trace->folder, error);
    return staging && write_files(trace, staging, error) && fc_staging_publish(staging, error);
}
