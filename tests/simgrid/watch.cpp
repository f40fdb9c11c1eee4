#include "tests/simgrid/watch.h"

#include "engine/simgrid/library.hpp"

#include <simgrid/plugins/load.h>

#include <cmath>
#include <map>

namespace s4u = simgrid::s4u;

namespace {

struct Seen {
    std::map<std::string, s4u::Host *> hosts;
    std::map<std::string, s4u::Link *> links;
    std::vector<s4u::ExecPtr> executions; /* host_load looks at one after its end */
};

Seen *seen = nullptr;

/* The plug-ins would miss a change of rate that another host or link has caused. */
void read_all(double /*elapsed*/) {
    for (const auto &[name, host] : seen->hosts)
        sg_host_get_computed_flops(host);
    for (const auto &[name, link] : seen->links)
        sg_link_get_cum_load(link);
}

} // namespace

void watch_load(void) {
    seen = new Seen;
    flopcast::the_engine(nullptr);
    sg_host_load_plugin_init();
    sg_link_load_plugin_init();
    s4u::Host::on_creation_cb([](s4u::Host &host) { seen->hosts[host.get_name()] = &host; });
    s4u::Link::on_creation_cb([](s4u::Link &link) {
        std::string name = link.get_name().substr(0, link.get_name().find(" #"));
        if (name != "limit" && name != "__loopback__")
            sg_link_load_track(seen->links[name] = &link);
    });
    s4u::Exec::on_start_cb([](const s4u::Exec &execution) {
        seen->executions.emplace_back(const_cast<s4u::Exec *>(&execution));
    });
    s4u::Engine::on_time_advance_cb(read_all);
}

double host_busy_s(const char *name) {
    auto found = seen->hosts.find(name);
    return found == seen->hosts.end()
               ? NAN
               : sg_host_get_computed_flops(found->second) / found->second->get_speed();
}

double link_bytes(const char *name) {
    return seen->links.count(name) == 0 ? NAN : sg_link_get_cum_load(seen->links[name]);
}

double link_bandwidth(const char *name) {
    return seen->links.count(name) == 0 ? NAN : seen->links[name]->get_bandwidth();
}

int hosts_and_links(void) {
    return static_cast<int>(seen->hosts.size() + seen->links.size());
}

double simgrid_clock_s(void) {
    return s4u::Engine::get_clock();
}

void spoil_rates(void) {
    flopcast::the_engine(nullptr);
    s4u::Engine::set_config("network/bandwidth-factor:0.999");
}
