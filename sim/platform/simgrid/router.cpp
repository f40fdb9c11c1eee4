/* flopcast-router: SimGrid loads an XML platform here, and answers as protocol.h says. */
#include "platform/simgrid/protocol.h"

#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

namespace s4u = simgrid::s4u;

namespace {

struct Platform {
    std::vector<s4u::Host *> hosts;
    std::unordered_map<const s4u::Link *, size_t> links;
};

/* The line that SimGrid's parser has reached, or null. S4U tells it only with some of its errors. */
const int *parser_line = nullptr;

[[noreturn]] void give_up(const char *reason) {
    puts(reason);
    if (parser_line != nullptr)
        printf(FC_ROUTER_PLACE "file:%d: \n", *parser_line);
    (void)fflush(stdout);
    _exit(1);
}

[[noreturn]] void give_up_at(const char *amount, int limit, const char *unit) {
    parser_line = nullptr;
    printf("needs more %s for this platform than the limit of %d %s", amount, limit, unit);
    give_up("");
}

/* Each handler ends the process, so what it interrupts is never resumed. */
void on_signal(int signal, void (*handler)(int)) {
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK; /* SimGrid's, since zones that route in a circle overflow the usual one */
    sigaction(signal, &action, nullptr);
}

void limit_memory() {
    rlimit limit = {};
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = std::min(rlim_t{FC_ROUTER_GIB} << 30U, limit.rlim_cur);
    setrlimit(RLIMIT_AS, &limit);
}

/* Counts CPU time from now on, so that neither a suspended job nor a long one reaches the limit. */
void limit_time(time_t seconds) {
    const itimerval timer = {{0, 0}, {seconds, 0}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

void load(const char *path) {
    static std::array<std::string, 4> words = {"flopcast-router", "--log=root.thres:critical",
                                               "--log=root.fmt:%m%n", "--log=no_loc"};
    static std::array<char *, words.size() + 1> argv = {};
    std::transform(words.begin(), words.end(), argv.begin(), [](std::string &word) { return word.data(); });
    int argc = words.size();
    static std::array<char, 1U << 16U> buffer; /* so that giving up needs no memory */
    (void)setvbuf(stdout, buffer.data(), _IOFBF, buffer.size());

    const auto *engine = new s4u::Engine(&argc, argv.data());
    on_signal(SIGINT, SIG_IGN); /* the user's interrupt is for flopcast to act on */
    for (int signal : {SIGABRT, SIGSEGV, SIGFPE})
        on_signal(signal, [](int /*signal*/) {
            give_up("crashed without giving a reason; it does so when a Dijkstra zone lacks a <route>");
        });
    on_signal(SIGPROF, [](int /*signal*/) { give_up_at("time", FC_ROUTER_CPU_S, "s"); });
    limit_memory();
    limit_time(FC_ROUTER_CPU_S);
    for (const char *name : {"surf_parse_lineno", "simgrid_parse_lineno"})
        if (const void *found = dlsym(RTLD_DEFAULT, name))
            parser_line = static_cast<const int *>(found);
    engine->load_platform(path);
    parser_line = nullptr;
    if (engine->get_netzone_root() != nullptr)
        engine->seal_platform();
    limit_time(0);
}

std::string on_one_line(std::string text) {
    std::replace(text.begin(), text.end(), '\n', ' ');
    return text;
}

/* SimGrid adds a default loopback of its own. */
bool is_stated(const s4u::Link *link) {
    return link->get_name() != "__loopback__";
}

Platform list() {
    const s4u::Engine *engine = s4u::Engine::get_instance();
    Platform platform = {engine->get_all_hosts(), {}};
    for (const s4u::Host *host : platform.hosts) {
        printf("@host %a %d %lu %lu %s\n", host->get_speed(), host->get_core_count(), host->get_pstate(),
               host->get_pstate_count(), on_one_line(host->get_name()).c_str());
        if (const char *watts = host->get_property("wattage_per_state"))
            printf("@watts %s\n", on_one_line(watts).c_str());
    }
    for (const s4u::Link *link : engine->get_all_links()) {
        if (!is_stated(link))
            continue;
        platform.links.emplace(link, platform.links.size());
        printf("@link %a %a %d %s\n", link->get_bandwidth(), link->get_latency(),
               static_cast<int>(link->get_sharing_policy() != s4u::Link::SharingPolicy::FATPIPE),
               on_one_line(link->get_name()).c_str());
    }
    puts("@ready");
    (void)fflush(stdout);
    return platform;
}

void answer_route(const Platform &platform) {
    std::array<unsigned, 2> pair = {};
    std::vector<s4u::Link *> route;
    double latency_s = 0;
    if (fread(pair.data(), sizeof pair, 1, stdin) != 1)
        _exit(0);
    platform.hosts.at(pair[0])->route_to(platform.hosts.at(pair[1]), route, &latency_s);
    std::string numbers;
    for (const s4u::Link *link : route)
        if (is_stated(link))
            numbers += " " + std::to_string(platform.links.at(link));
    printf("@route %a%s\n", latency_s, numbers.c_str());
}

/* The socket that comes with the next byte, or -1 once flopcast has gone. */
int next_connection() {
    char byte = 0;
    iovec data = {&byte, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control = {};
    msghdr message = {nullptr, 0, &data, 1, control.data(), control.size(), 0};
    int connection = -1;
    if (recvmsg(STDIN_FILENO, &message, 0) == 1 && CMSG_FIRSTHDR(&message) != nullptr)
        memcpy(&connection, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof connection);
    return connection;
}

/* A copy for each connection keeps simulations apart, and takes the abort if a route is missing. */
void serve(const Platform &platform) {
    /* That signal would come when the thread that started us ends. The socket closes with its process. */
    prctl(PR_SET_PDEATHSIG, 0);
    on_signal(SIGCHLD, SIG_IGN);
    for (int connection = 0; (connection = next_connection()) >= 0; close(connection)) {
        if (fork() != 0)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
            dup2(connection, stream);
        for (int count = 0; fread(&count, sizeof count, 1, stdin) == 1; (void)fflush(stdout))
            for (limit_time(FC_ROUTER_CPU_S); count > 0; count--)
                answer_route(platform);
        return;
    }
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 2)
        give_up("flopcast starts this program to load a SimGrid platform; see flopcast check --help");
    try {
        load(argv[1]);
        serve(list());
    } catch (const std::bad_alloc &) {
        give_up_at("memory", FC_ROUTER_GIB, "GiB");
    } catch (const std::exception &failure) {
        give_up(failure.what());
    }
    _exit(0); /* SimGrid takes long to free a large platform */
}
