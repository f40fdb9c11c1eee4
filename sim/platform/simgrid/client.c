#include "platform/simgrid/client.h"

#include "base/child.h"
#include "base/files.h"
#include "platform/simgrid/protocol.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct fc_router {
    GPid process;
    pid_t starter, caller; /* the processes that own `control` and `connection` */
    FILE *control, *connection;
    char *line;
    size_t line_bytes;
    GString *last_words;
};

/* Our end as a stream to read, and the router's. */
static FILE *open_socket(int *theirs, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fc_fail(error, "cannot connect to flopcast-router: %s", g_strerror(errno));
        return NULL;
    }
    *theirs = ends[1];
    return fdopen(ends[0], "r");
}

/* ---- Replies ---- */

/* SimGrid's first line, in plainer words where it has been seen to mislead. */
static char *reason_in(const char *last_words) {
    static const char *const edits[][2] = {
        {"\\s*(Existing netpoints:)?\\n(?s).*", ""},
        {"^" FC_ROUTER_PLACE "[^:]*:\\d+: |Invalid XML \\([^)]*\\): |\\s?\\*{3,}\\s?| \\(0x\\w+\\)", ""},
        {"does name a node", "names no host, router or zone"},
        {"^cannot parse number:$", "a number is missing; a <link> needs a latency, even if that is 0s"},
        {"^sto[id]$", "a number is out of range"},
        {"^Unexpected character `<'",
         "this element is unknown, or out of the order that SimGrid's DTD sets"}};
    g_autofree char *reason = g_strdup(last_words);
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(GRegex) pattern = g_regex_new(edits[i][0], 0, 0, NULL);
        g_autofree char *before = reason;
        reason = g_regex_replace_literal(pattern, before, -1, 0, edits[i][1], 0, NULL);
    }
    return g_utf8_substring(reason, 0, MIN(g_utf8_strlen(reason, -1), 300));
}

static void refuse_by(const char *last_words, const char *path, GError **error) {
    g_autofree char *words = g_utf8_make_valid(last_words, -1);
    g_autofree char *reason = reason_in(words);
    g_autoptr(GRegex) place = g_regex_new("^" FC_ROUTER_PLACE "[^:]*:(\\d+): ", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *line = g_regex_match(place, words, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    g_autofree char *where = path ? g_strjoin(":", path, line, NULL) : NULL;
    fc_refuse(error, where, "SimGrid: %s", reason);
}

/* The next reply, or NULL with an error at `path`, which may be NULL. SimGrid's last words may overtake the
 * replies before them, so they count only once those are read. */
static char *read_reply(fc_router *router, FILE *stream, const char *path, GError **error) {
    for (ssize_t length = 0; (length = getline(&router->line, &router->line_bytes, stream)) > 0;) {
        if (router->line[0] == '@' && router->line[length - 1] == '\n') {
            router->line[length - 1] = '\0';
            return router->line + 1;
        }
        g_string_append(router->last_words, router->line[0] == '@' ? "" : router->line);
    }
    if (router->last_words->len > 0)
        refuse_by(router->last_words->str, path, error);
    else
        fc_fail(error, "flopcast-router, in which SimGrid routes messages, has ended without an answer");
    g_string_truncate(router->last_words, 0);
    return NULL;
}

/* ---- The process ---- */

/* SimGrid gets a copy in memory, since the file may have been a pipe, and the text has been cleaned. */
static bool spawn(fc_router *router, const char *text, int socket, GError **error) {
    g_autofree char *program = fc_beside_program("../lib/flopcast/flopcast-router");
    g_autoptr(GError) cause = NULL;
    int copy = memfd_create("platform", MFD_CLOEXEC);
    if (copy < 0 || dprintf(copy, "%s", text) < 0)
        fc_fail(&cause, "%s", g_strerror(errno));
    else
        g_spawn_async_with_pipes_and_fds(NULL, (const char *const[]){program, "/proc/self/fd/3", NULL}, NULL,
                                         G_SPAWN_DO_NOT_REAP_CHILD, fc_end_with_parent, &router->starter,
                                         socket, socket, socket, &copy, (const int[]){3}, 1, &router->process,
                                         NULL, NULL, NULL, &cause);
    if (copy >= 0)
        close(copy);
    close(socket);
    return !cause ||
           fc_fail(error, "cannot start the program that loads SimGrid platforms: %s", cause->message);
}

fc_router *fc_router_start(const char *path, const char *text, fc_reply_taker *take, void *context,
                           GError **error) {
    int theirs = -1;
    fc_router *router = g_new(fc_router, 1);
    *router = (fc_router){
        .starter = getpid(), .control = open_socket(&theirs, error), .last_words = g_string_new(NULL)};
    bool well = router->control && spawn(router, text, theirs, error);
    while (well) {
        char *reply = read_reply(router, router->control, path, error);
        if (g_strcmp0(reply, "ready") == 0)
            return router;
        well = reply && take(context, reply, error);
    }
    fc_router_stop(router);
    return NULL;
}

void fc_router_stop(fc_router *router) {
    fc_router_hang_up(router);
    if (router->process && router->starter == getpid()) {
        shutdown(fileno(router->control), SHUT_RDWR); /* forked copies may still hold the socket */
        TEMP_FAILURE_RETRY(waitpid(router->process, NULL, 0));
    }
    if (router->control)
        (void)fclose(router->control);
    free(router->line);
    g_string_free(router->last_words, TRUE);
    g_free(router);
}

/* ---- Connections ---- */

void fc_router_hang_up(fc_router *router) {
    if (router->connection)
        (void)fclose(router->connection);
    router->connection = NULL;
}

/* If the router has gone, nobody takes the socket, and reading the first reply says so. */
static bool connect_anew(fc_router *router, GError **error) {
    int theirs = -1;
    fc_router_hang_up(router);
    router->caller = getpid();
    router->connection = open_socket(&theirs, error);
    if (!router->connection)
        return false;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof theirs)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){(char[]){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = (struct cmsghdr *)(void *)control;
    header->cmsg_len = CMSG_LEN(sizeof theirs);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &theirs, sizeof theirs);
    TEMP_FAILURE_RETRY(sendmsg(fileno(router->control), &message, MSG_NOSIGNAL));
    close(theirs);
    return true;
}

/* So many pairs fit any socket's buffer, so we never wait for the router while it waits for us. */
enum { PAIRS_AT_ONCE = 256 };

static void send_question(FILE *connection, const fc_host_pair *pairs, int count) {
    struct iovec parts[] = {{&count, sizeof count}, {(void *)pairs, sizeof *pairs * (size_t)count}};
    const struct msghdr message = {.msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts)};
    TEMP_FAILURE_RETRY(sendmsg(fileno(connection), &message, MSG_NOSIGNAL));
}

bool fc_router_ask(fc_router *router, const fc_host_pair *pairs, int count, fc_reply_taker *take,
                   void *context, GError **error) {
    bool well = (router->connection && router->caller == getpid()) || connect_anew(router, error);
    for (int i = 0; well && i < count; i++) {
        if (i % PAIRS_AT_ONCE == 0)
            send_question(router->connection, pairs + i, MIN(PAIRS_AT_ONCE, count - i));
        char *reply = read_reply(router, router->connection, NULL, error);
        well = reply && take(context, reply, error);
    }
    if (!well)
        fc_router_hang_up(router);
    return well;
}
