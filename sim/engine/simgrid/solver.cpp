/* This uses the network model's actions, which are not S4U. Communications would take several times as long,
 * and do not tell their rates. */
#include "engine/simgrid/solver.h"

#include "base/random.h"
#include "engine/simgrid/library.hpp"

#include <simgrid/kernel/resource/Model.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <memory>

using namespace flopcast;

struct fc_solver_link {
    Links::value_type link;
    uint64_t number;
};

namespace {

struct Flow {
    Action *action;
    std::vector<fc_solver_link *> links;
    size_t shelf;
    int members;
};

using Shelf = std::vector<std::unique_ptr<Flow>>;

/* Making a flow costs more than solving for it, and programs use their routes again. So an ended one is
 * suspended, and shelved by the hash of its route until one with another route takes that shelf. */
constexpr size_t shelves = size_t{1} << 13U;

size_t shelf_of(fc_solver_link *const *links, int count) {
    uint64_t hash = 0;
    for (int hop = 0; hop < count; hop++)
        hash = fc_hash(hash, links[hop]->number);
    return hash % shelves;
}

struct Adapter {
    Zone *zone = nullptr;
    Way way;
    s4u::Host *host = nullptr; /* at both ends of every flow */

    std::vector<s4u::CommPtr> retiring;
    std::vector<Action *> held;     /* suspended until the next solution */
    std::vector<Action *> affected; /* by the changes since the last solution, and not held */

    std::deque<fc_solver_link> links_made;
    std::vector<Shelf> shelved{shelves};
};

/* SimGrid's own state is global too. */
Adapter *adapter = nullptr;

/* A flow is the network model's action alone. Only a Comm can make one, but SimGrid scans a list of all Comms
 * whenever one ends. So each Comm is ended at once, and here its action is taken back and set going again. */
void on_comm_retired(const s4u::Activity &comm) {
    auto *action = comm.get_data<Action>();

    action->ref();
    adapter->zone->network()->get_finished_action_set()->push_back(
        *action); /* set_state moves it from there */
    action->set_state(Action::State::STARTED);
}

/* SimGrid solves anew only for the links that it has marked. Resuming marks nothing if the flow's first link
 * is marked already, and the flow would then ignore its other links. Setting its bound marks them all. */
void resume(Action *action, double limit) {
    action->resume();
    action->set_bound(limit);
}

/* The clock counts the solutions. */
void step() {
    step_until(s4u::Engine::get_clock() + 1);
    adapter->retiring.clear();
}

/* That scan would make a burst of new flows quadratic, so they are retired in batches. Suspended, they cost
 * the solver nothing. The older flows that they meet are suspended too, or each batch would solve for those.
 */
void retire_if_many() {
    constexpr size_t batch = 128;
    if (adapter->retiring.size() < batch)
        return;
    for (const s4u::CommPtr &comm : adapter->retiring)
        adapter->held.emplace_back(comm->get_data<Action>())->suspend();
    for (Action *action : adapter->affected)
        adapter->held.emplace_back(action)->suspend();
    adapter->affected.clear();
    step();
}

/* Of a link of 9 GB/s, one flow takes its limit of 1, another the 2 that its second link allows, and a pair
 * 3 each. Without the second, the pair gets 4 each. The first two then come back from their shelves, as four
 * flows with a higher limit and as three. Those three share their second link, and the six others the rest.
 */
bool solves_known_case() {
    std::array links = {fc_solver_link_new(9e9), fc_solver_link_new(2e9)};
    fc_solver_flow *slow = fc_solver_flow_start(links.data(), 1, 1e9, 1);
    fc_solver_flow *held = fc_solver_flow_start(links.data(), 2, 9e9, 1);
    fc_solver_flow *last = fc_solver_flow_start(links.data(), 1, 9e9, 2);
    auto has = [](const fc_solver_flow *flow, double rate) {
        return std::fabs(fc_solver_flow_rate(flow) / rate - 1) < 1e-9;
    };
    fc_solver_solve();
    bool right = has(slow, 1e9) && has(held, 2e9) && has(last, 3e9);
    fc_solver_flow_stop(held);
    fc_solver_solve();
    right = right && has(last, 4e9);
    fc_solver_flow_stop(slow);
    slow = fc_solver_flow_start(links.data(), 1, 2e9, 4);
    held = fc_solver_flow_start(links.data(), 2, 9e9, 3);
    fc_solver_solve();
    right = right && has(held, 2e9 / 3) && has(slow, 7e9 / 6) && has(last, 7e9 / 6);
    for (fc_solver_flow *flow : {slow, held, last})
        fc_solver_flow_stop(flow);
    return right;
}

} // namespace

bool fc_solver_start(void) {
    adapter = new Adapter;
    adapter->zone = start_simgrid(nullptr, on_comm_retired);
    adapter->host = adapter->zone->new_host("host", 1, 1);
    return solves_known_case();
}

void fc_solver_solve(void) {
    for (Action *action : adapter->held)
        resume(action, action->get_bound());
    adapter->held.clear();
    adapter->affected.clear();
    step();
}

fc_solver_link *fc_solver_link_new(double capacity) {
    uint64_t number = adapter->links_made.size();
    s4u::Link *link = adapter->zone->new_link(std::to_string(number), capacity);
    return &adapter->links_made.emplace_back(fc_solver_link{link->get_impl(), number});
}

/* SimGrid gives the flows on a link rates in inverse proportion to their penalties. */
fc_solver_flow *fc_solver_flow_start(fc_solver_link *const *links, int count, double limit, int members) {
    size_t shelf = shelf_of(links, count);
    Shelf &old = adapter->shelved[shelf];
    if (!old.empty() && std::equal(links, links + count, old[0]->links.begin(), old[0]->links.end())) {
        Flow *flow = old.back().release();
        old.pop_back();
        flow->members = members;
        flow->action->set_sharing_penalty_no_update(1.0 / members);
        resume(flow->action, members * limit);
        adapter->affected.push_back(flow->action);
        return reinterpret_cast<fc_solver_flow *>(flow);
    }
    retire_if_many();
    adapter->way.there.clear();
    for (int hop = 0; hop < count; hop++)
        adapter->way.there.push_back(links[hop]->link);
    s4u::CommPtr comm = adapter->zone->send(adapter->host, adapter->host, &adapter->way, 1);
    /* A Comm between hosts ignores its rate, but its action does not. The engine keeps the amount, so here
     * there is no end to it. */
    Action *action = adapter->zone->last_action();
    action->set_remains(1e200);
    action->set_sharing_penalty(1.0 / members);
    action->set_bound(members * limit);
    action->set_state(Action::State::FINISHED);
    comm->set_data(action);
    adapter->retiring.push_back(std::move(comm));
    return reinterpret_cast<fc_solver_flow *>(new Flow{action, {links, links + count}, shelf, members});
}

void fc_solver_flow_affected(fc_solver_flow *flow) {
    adapter->affected.push_back(reinterpret_cast<Flow *>(flow)->action);
}

double fc_solver_flow_rate(const fc_solver_flow *flow) {
    const auto *own = reinterpret_cast<const Flow *>(flow);
    return own->action->get_rate() / own->members;
}

void fc_solver_flow_stop(fc_solver_flow *flow) {
    auto *ended = reinterpret_cast<Flow *>(flow);
    Shelf &old = adapter->shelved[ended->shelf];
    if (!old.empty() && old[0]->links != ended->links) {
        for (const std::unique_ptr<Flow> &other : old)
            other->action->unref();
        old.clear();
    }
    ended->action->suspend();
    old.emplace_back(ended);
}
