/* SimGrid's main loop runs on a fiber of its own, so that the engine can step it like a function. */
#include "engine/simgrid/simgrid.h"

#include "base/random.h"
#include "engine/fiber/fiber.h"

#include <simgrid/kernel/Timer.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u.hpp>
#include <simgrid/version.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <deque>
#include <memory>

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;
using simgrid::kernel::resource::Action;
using simgrid::kernel::resource::Model;
using simgrid::kernel::resource::StandardLinkImpl;
using simgrid::kernel::timer::Timer;

struct fc_simgrid_link {
    StandardLinkImpl *link;
    uint64_t number;
};

namespace {

/* Routes are computed by the platform's topology, so every flow runs between the same two hosts, and this
 * zone answers with the links of the flow that is starting. */
class Zone : public routing::NetZoneImpl {
public:
    explicit Zone(const std::string &name) : NetZoneImpl(name) {
    }

    void set_route(fc_simgrid_link *const *links, int count) {
        route.clear();
        for (int hop = 0; hop < count; hop++)
            route.push_back(links[hop]->link);
    }

#if SIMGRID_VERSION_MAJOR < 4
    s4u::Host *add_host(const std::string &name, const std::vector<double> &speeds) {
        return create_host(name, speeds);
    }

    s4u::Link *add_link(const std::string &name, const std::vector<double> &bandwidths) {
        return create_link(name, bandwidths);
    }
#endif

protected:
    void get_local_route(const routing::NetPoint * /*from*/, const routing::NetPoint * /*to*/,
                         routing::Route *into, double * /*latency*/) override {
        into->link_list_ = route;
    }

private:
    std::vector<StandardLinkImpl *> route;
};

struct Flow {
    Action *action;
    std::vector<fc_simgrid_link *> links;
    double limit;
    size_t shelf;
};

/* Making a flow costs more than solving for it, and programs use their routes again. So an ended one is
 * suspended, and shelved by the hash of its route until another takes its place. */
constexpr size_t shelves = size_t{1} << 13U;

size_t shelf_of(fc_simgrid_link *const *links, int count) {
    uint64_t hash = 0;
    for (int hop = 0; hop < count; hop++)
        hash = fc_hash(hash, links[hop]->number);
    return hash % shelves;
}

struct Adapter {
    s4u::Engine *engine = nullptr;
    Zone *root = nullptr;
    Zone *links = nullptr; /* has no parent, so it is never sealed, and links can be made when first needed */
    std::array<s4u::Host *, 2> hosts{};
    Model *network = nullptr;
    fc_fibers *loop = nullptr;

    std::vector<s4u::CommPtr> retiring;
    std::vector<Action *> held; /* suspended until the next solution */

    std::deque<fc_simgrid_link> links_made;
    std::vector<std::unique_ptr<Flow>> shelved{shelves};
    bool ended = false;
};

/* SimGrid's own state is global, and its callbacks take no argument. */
Adapter *adapter = nullptr;

/* A flow is the network model's action alone. Only a Comm can make one, but SimGrid scans a list of all Comms
 * whenever one ends. So each Comm is ended at once, and here its action is taken back and set going again. */
void on_comm_retired(const s4u::Activity &comm) {
    auto *action = comm.get_data<Action>();

    action->ref();
    adapter->network->get_finished_action_set()->push_back(*action); /* set_state moves it from there */
    action->set_state(Action::State::STARTED);
}

/* The clock counts the solutions. There is always a next one to run to, or the loop would end. */
void on_time_advance(double /*elapsed*/) {
    adapter->retiring.clear();
    fc_fiber_yield(adapter->loop);
}

void step() {
    Timer::set(s4u::Engine::get_clock() + 1, [] {});
    fc_fiber_resume(adapter->loop, 0);
}

/* That scan would make a burst of new flows quadratic, so they are retired in batches. Suspended, they cost
 * the solver nothing. */
void retire_if_many() {
    constexpr size_t batch = 128;
    if (adapter->retiring.size() < batch)
        return;
    for (const s4u::CommPtr &comm : adapter->retiring)
        adapter->held.emplace_back(comm->get_data<Action>())->suspend();
    step();
}

void create_engine() {
    /* CM02 without latency or cross traffic is plain max-min sharing; the defaults model TCP. */
    std::array<std::string, 5> words = {"flopcast", "--log=root.thresh:critical", "--cfg=network/model:CM02",
                                        "--cfg=network/crosstraffic:0", "--cfg=debug/clean-atexit:no"};
    std::vector<char *> argv;
    argv.reserve(words.size() + 1);
    for (std::string &word : words)
        argv.push_back(word.data());
    int argc = static_cast<int>(argv.size());
    argv.push_back(nullptr);
    struct sigaction on_interrupt = {};
    sigaction(SIGINT, nullptr, &on_interrupt);
    adapter->engine = new s4u::Engine(&argc, argv.data());
    sigaction(SIGINT, &on_interrupt, nullptr);
}

} // namespace

void fc_simgrid_start(void) {
    adapter = new Adapter;
    create_engine();
    adapter->root = new Zone("root");
#if SIMGRID_VERSION_MAJOR < 4
    s4u::Activity::on_completion_cb(on_comm_retired);
#else
    adapter->root->set_parent(adapter->engine->get_netzone_root()->get_impl());
    s4u::Comm::on_completion_cb(on_comm_retired);
#endif
    adapter->links = new Zone("links");
    adapter->links->set_network_model(adapter->root->get_network_model());
    adapter->hosts = {adapter->root->add_host("from", {1.0}), adapter->root->add_host("to", {1.0})};
    adapter->root->seal();
    for (Model *model : adapter->engine->get_all_models())
        if (model->get_name() == "Network_CM02")
            adapter->network = model;
    s4u::Engine::on_time_advance_cb(on_time_advance);
    s4u::Engine::on_simulation_end_cb([] { adapter->ended = true; });
    constexpr size_t stack_bytes = size_t{256} << 20U; /* the solver recurses through connected links */
    adapter->loop = fc_fibers_new(
        1, stack_bytes, [](void * /*argument*/, int /*fiber*/) { adapter->engine->run(); }, nullptr);
    if (adapter->loop == nullptr)
        throw std::bad_alloc();
    step();
}

void fc_simgrid_stop(void) {
    while (!adapter->ended)
        fc_fiber_resume(adapter->loop, 0);
    fc_fibers_free(adapter->loop);
}

void fc_simgrid_solve(void) {
    for (Action *action : adapter->held)
        action->resume();
    adapter->held.clear();
    step();
}

fc_simgrid_link *fc_simgrid_link_new(double capacity) {
    uint64_t number = adapter->links_made.size();
    s4u::Link *link = adapter->links->add_link(std::to_string(number), {capacity});
    return &adapter->links_made.emplace_back(fc_simgrid_link{link->seal()->get_impl(), number});
}

fc_simgrid_flow *fc_simgrid_flow_start(fc_simgrid_link *const *links, int count, double limit) {
    size_t shelf = shelf_of(links, count);
    std::unique_ptr<Flow> &old = adapter->shelved[shelf];
    if (old && old->limit == limit &&
        std::equal(links, links + count, old->links.begin(), old->links.end())) {
        old->action->resume();
        return reinterpret_cast<fc_simgrid_flow *>(old.release());
    }
    retire_if_many();
    adapter->root->set_route(links, count);
    s4u::CommPtr comm = s4u::Comm::sendto_async(adapter->hosts[0], adapter->hosts[1], 1);
    /* A Comm between hosts ignores its rate, but its action does not. The engine keeps the amount, so here
     * there is no end to it. */
    Action *action = &adapter->network->get_started_action_set()->back();
    action->set_remains(1e200);
    action->set_bound(limit);
    action->set_state(Action::State::FINISHED);
    comm->set_data(action);
    adapter->retiring.push_back(std::move(comm));
    return reinterpret_cast<fc_simgrid_flow *>(new Flow{action, {links, links + count}, limit, shelf});
}

double fc_simgrid_flow_rate(const fc_simgrid_flow *flow) {
    return reinterpret_cast<const Flow *>(flow)->action->get_rate();
}

void fc_simgrid_flow_stop(fc_simgrid_flow *flow) {
    auto *ended = reinterpret_cast<Flow *>(flow);
    std::unique_ptr<Flow> &old = adapter->shelved[ended->shelf];
    if (old)
        old->action->unref();
    ended->action->suspend();
    old.reset(ended);
}
