#include "engine/simgrid/simgrid.h"

#include "engine/simgrid/library.hpp"

#include <cfloat>
#include <cmath>
#include <deque>

namespace flopcast {
namespace {

/* An execution or a communication, from its start until SimGrid has done with it. */
struct Running {
    s4u::ActivityPtr activity;
    void **slot;     /* where its record points to this; NULL once it has ended */
    fc_timer *timer; /* to be set at its end */
    fc_handler *handler;
    double alone_end_s;  /* if nothing holds it up */
    s4u::Link *own_link; /* or NULL */
};

struct Machine : fc_machine {
    Zone *zone = nullptr;
    Way way;               /* of the latest communication */
    bool is_plain = true;  /* SimGrid shares max-min fairly, and has no model of a network */
    double horizon_s = 0;  /* see `widen_horizon` */
    int64_t under_way = 0; /* activities */
    bool cancelled = false;
    int64_t links_made = 0;

    std::deque<Running> records;
    std::vector<Running *> spare, ended;
    std::vector<s4u::Link *> spare_links;
};

Machine *machine_of(fc_machine *machine) {
    return static_cast<Machine *>(machine);
}

/* ---- Hosts and links, each made when it is first used ---- */

s4u::Host *host_of(Machine *machine, fc_processor *processor) {
    if (processor->host == nullptr) {
        std::string name = "node " + std::to_string(processor->node);
        if (processor->accelerator >= 0)
            name += " accelerator " + std::to_string(processor->accelerator);
        processor->host = machine->zone->new_host(name, processor->speed, processor->cores);
    }
    return static_cast<s4u::Host *>(processor->host);
}

s4u::Link *new_link(Machine *machine, const std::string &name, double bandwidth) {
    return machine->zone->new_link(name + " #" + std::to_string(machine->links_made++), bandwidth);
}

void list_links(Machine *machine, fc_route_taken route, Links &links) {
    links.clear();
    for (int hop = 0; hop < route.count; hop++) {
        fc_resource *resource = route.resources[hop];
        if (resource->link == nullptr)
            resource->link = new_link(machine, resource->name, resource->capacity)->get_impl();
        links.push_back(static_cast<Links::value_type>(resource->link));
    }
}

/* A communication between hosts ignores its rate. So a slower one first crosses a link of its own. So does
 * one with a latency: when that is over, SimGrid overlooks its other links if the first has just changed. */
s4u::Link *own_link(Machine *machine, double limit) {
    if (machine->spare_links.empty())
        return new_link(machine, "limit", limit);
    s4u::Link *link = machine->spare_links.back();
    machine->spare_links.pop_back();
    return link->get_bandwidth() == limit ? link : link->set_bandwidth(limit);
}

/* ---- The clock ---- */

/* The clock's rounding errors, as a share of the time. */
constexpr double rounding = 0x1p-46;

/* SimGrid's precision is a fixed time, so it is set anew each time that the clock has doubled. No step goes
 * further. That also makes SimGrid's `now + (end - now)` exact; beyond an end, it would never see that end.
 */
void widen_horizon(Machine *machine) {
    machine->horizon_s = std::max(2 * machine->horizon_s, 0x1p-30);
    set_precision(machine->horizon_s * rounding / 4);
}

void watch(Machine *machine, const Running &started) {
    if (machine->spare.empty())
        machine->spare.push_back(&machine->records.emplace_back());
    Running *running = machine->spare.back();
    machine->spare.pop_back();
    *running = started;
    *running->slot = running;
    running->activity->set_data(running);
    machine->under_way++;
}

void unwatch(Machine *machine, Running *running) {
    *std::exchange(running->slot, nullptr) = nullptr;
    machine->ended.push_back(running);
    machine->under_way--;
}

/* An end that differs only by rounding from that of the activity alone is taken to be that one. */
void on_end(Machine *machine, const s4u::Activity &activity) {
    auto *running = activity.get_data<Running>();
    if (running->slot == nullptr)
        return;
    double end_s = s4u::Engine::get_clock();
    bool was_alone = std::fabs(end_s - running->alone_end_s) <= rounding * end_s;
    end_s = was_alone ? running->alone_end_s : fc_tied_end(machine, end_s);
    fc_event_queue_set(&machine->queue, running->timer, end_s, running->handler);
    unwatch(machine, running);
}

void step(Machine *machine, double until_s) {
    step_until(until_s);
    for (Running *running : machine->ended) {
        running->activity.reset();
        if (running->own_link != nullptr)
            machine->spare_links.push_back(running->own_link);
        machine->spare.push_back(running);
    }
    machine->ended.clear();
}

/* A cancelled activity keeps its share until the end of the next step, so that step takes no time. */
fc_timer *next(fc_machine *common) {
    Machine *machine = machine_of(common);
    for (;;) {
        double now_s = s4u::Engine::get_clock();
        if (fc_timer *timer = fc_event_queue_take(&machine->queue, now_s))
            return timer;
        double timer_s = fc_event_queue_next_s(&machine->queue);
        if (machine->under_way == 0 && std::isinf(timer_s))
            return nullptr;
        if (now_s >= machine->horizon_s)
            widen_horizon(machine);
        step(machine,
             std::exchange(machine->cancelled, false) ? now_s : std::min(timer_s, machine->horizon_s));
    }
}

/* Returns the part of its amount that was left. */
double stop(Machine *machine, void *activity) {
    auto *running = static_cast<Running *>(activity);
    double left = running->activity->get_remaining();
    unwatch(machine, running);
    running->activity->cancel();
    machine->cancelled = true;
    return left;
}

/* ---- Executions ---- */

s4u::ExecPtr new_execution(Machine *machine, fc_processor *processor, double cores, double time_s) {
    return machine->zone->execute(host_of(machine, processor), cores,
                                  time_s * std::min(cores, 1.0) * processor->speed, machine->under_way);
}

void begin(fc_timer *timer) {
    auto *execution = FC_OWNER(timer, fc_execution, timer);
    Machine *machine = machine_of(execution->machine);
    double time_s = execution->until_s - machine->queue.now_s;
    if (time_s <= 0) {
        fc_event_queue_set(&machine->queue, timer, execution->until_s, execution->done);
        return;
    }
    watch(machine, {new_execution(machine, execution->processor, execution->cores, time_s),
                    &execution->activity, timer, execution->done, execution->until_s});
}

void execute(fc_execution *execution) {
    if (execution->from_s > execution->machine->queue.now_s)
        fc_event_queue_set(&execution->machine->queue, &execution->timer, execution->from_s, begin);
    else
        begin(&execution->timer);
}

void interrupt(fc_execution *execution) {
    stop(machine_of(execution->machine), execution->activity);
}

/* ---- Flows ---- */

void finish(fc_timer *timer) {
    auto *flow = FC_OWNER(timer, fc_flow, timer);
    fc_flow_leave(flow, 0);
    flow->done(flow);
}

void communicate(Machine *machine, const fc_flow *flow, const fc_path *path, Running &running) {
    Zone *zone = machine->zone;
    list_links(machine, path->there, machine->way.there);
    list_links(machine, path->back, machine->way.back);
    machine->way.latency_s = path->latency_s;
    const fc_path unlimited = {nullptr, nullptr, path->there, INFINITY};
    bool is_limited = flow->limit < fc_path_rate(&unlimited) * (1 - rounding);
    if (is_limited || path->latency_s > 0) {
        running.own_link = own_link(machine, is_limited ? flow->limit : DBL_MAX);
        machine->way.there.insert(machine->way.there.begin(), running.own_link->get_impl());
    }
    /* A model of the network is kept from other paths. It would count them as traffic between two hosts. */
    bool is_apart = !machine->is_plain && !path->has_model;
    double bytes = std::min(std::ceil(flow->amount), 0x1p63);
    running.activity = zone->send(host_of(machine, is_apart ? path->to : path->from),
                                  host_of(machine, path->to), &machine->way, static_cast<uint64_t>(bytes));
    /* S4U has only whole bytes, and only one factor on the bandwidth for all paths. */
    if (bytes != flow->amount)
        zone->last_action()->set_remains(flow->amount);
    if (is_apart)
        zone->last_action()->set_rate_factor(1);
}

fc_resource *time_shared_by(const fc_flow *flow) {
    return flow->hop_count > 0 && flow->hops->resource->processor != nullptr ? flow->hops->resource : nullptr;
}

void transfer(fc_flow *flow, const fc_path *path) {
    Machine *machine = machine_of(flow->machine);
    double alone_s = flow->amount / flow->limit;
    Running running = {nullptr, &flow->activity, &flow->timer, finish, flow->start_s + alone_s};
    if (alone_s == 0) { /* SimGrid would never start it */
        fc_event_queue_set(&machine->queue, &flow->timer, flow->start_s, finish);
        return;
    }
    if (const fc_resource *time = time_shared_by(flow))
        running.activity = new_execution(machine, time->processor, 1, alone_s);
    else
        communicate(machine, flow, path, running);
    watch(machine, running);
    machine->contended_flows += std::any_of(flow->hops, flow->hops + flow->hop_count,
                                            [](const fc_hop &hop) { return fc_is_overfull(hop.resource); });
}

double cancel(fc_flow *flow) {
    double left = flow->activity != nullptr ? stop(machine_of(flow->machine), flow->activity) : 0;
    if (const fc_resource *time = time_shared_by(flow))
        left *= flow->limit / time->processor->speed;
    fc_flow_leave(flow, left);
    return left;
}

/* SimGrid cannot be stopped, and still refers to the machine. */
void clear(fc_machine *machine) {
    fc_event_queue_clear(&machine->queue);
}

constexpr fc_machine_kind kind = {next, execute, transfer, interrupt, cancel, clear};

} // namespace
} // namespace flopcast

fc_machine *fc_simgrid_machine(const char *network_model) {
    using namespace flopcast;
    auto *machine = new Machine();
    machine->kind = &kind;
    machine->queue = fc_event_queue_new();
    machine->is_plain = network_model == nullptr;
    machine->zone =
        start_simgrid(network_model, [machine](const s4u::Activity &activity) { on_end(machine, activity); });
    return machine;
}
