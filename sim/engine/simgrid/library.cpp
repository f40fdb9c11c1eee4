#include "engine/simgrid/library.hpp"

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/version.h>

#include <csignal>
#include <set>
#include <thread>
#include <unordered_map>

/* The first versions that changed what is used here. */
#define FC_SIGNALS_BY_ACTIVITY (SIMGRID_VERSION >= 33400) /* which also renamed the precisions */
#define FC_SCANS_ACTIVITIES (!FC_SIGNALS_BY_ACTIVITY)
#define FC_DETACHED_EXECUTIONS (SIMGRID_VERSION >= 33600)
#define FC_READY_MADE_ROOT (SIMGRID_VERSION >= 40000) /* which also renamed create_* to add_* */

namespace flopcast {

namespace routing = simgrid::kernel::routing;
using simgrid::kernel::resource::Model;

namespace {

/* The kinds of model are declared only in SimGrid's own source. Model is the first base of each. */
template <class Kind> Model *as_model(const std::shared_ptr<Kind> &model) {
    return reinterpret_cast<Model *>(model.get());
}

/* Not S4U: SimGrid announces the end of an activity only if an actor owns it. This finds the end of the
 * others among their model's finished actions. */
class Ownerless {
public:
    Ownerless(Model *model, const std::function<void(s4u::Activity &)> &on_end) {
        s4u::Engine::on_time_advance_cb([this, model, on_end](double /*elapsed*/) {
            for (const Action &action : *model->get_finished_action_set())
                if (auto found = activities.extract(action.get_activity()))
                    on_end(*found.mapped());
        });
    }

    void add(s4u::Activity *activity) {
        activities[activity->get_impl()] = activity;
    }

private:
    std::unordered_map<const void *, s4u::Activity *> activities;
};

/* Whenever an activity ends, 3.32 scans all that its owner has started. With thousands of ranks at work, that
 * is four fifths of the time. An execution that is made on another thread has no owner. */
s4u::ExecPtr ownerless_execution(Model *processors) {
    constexpr size_t batch = 1024;
    static auto *const stock = new std::vector<s4u::ExecPtr>;
    static auto *const ownerless = new Ownerless(
        processors, [](s4u::Activity &ended) { ended.complete(s4u::Activity::State::FINISHED); });
    if (stock->empty())
        std::thread([] { std::generate_n(std::back_inserter(*stock), batch, s4u::Exec::init); }).join();
    s4u::ExecPtr execution = std::move(stock->back());
    stock->pop_back();
    ownerless->add(execution.get());
    return execution;
}

} // namespace

s4u::Host *Zone::new_host(const std::string &name, double speed, int cores) {
#if FC_READY_MADE_ROOT
    return add_host(name, std::vector{speed})->set_core_count(cores)->seal();
#else
    return create_host(name, std::vector{speed})->set_core_count(cores)->seal();
#endif
}

s4u::Link *Zone::new_link(const std::string &name, double bandwidth) {
#if FC_READY_MADE_ROOT
    return add_link(name, std::vector{bandwidth})->seal();
#else
    return create_link(name, std::vector{bandwidth})->seal();
#endif
}

s4u::ExecPtr Zone::execute(s4u::Host *host, double cores, double flops, int64_t among) {
    constexpr int64_t many = 128;
    is_crowded = is_crowded || (FC_SCANS_ACTIVITIES && among > many);
    s4u::ExecPtr execution =
        is_crowded ? ownerless_execution(as_model(get_cpu_pm_model())) : s4u::Exec::init();
    if (cores > 1)
        execution->set_thread_count(static_cast<int>(cores));
    else if (cores < 1)
        execution->set_bound(cores * host->get_speed());
    execution->set_flops_amount(flops)->set_host(host);
#if FC_DETACHED_EXECUTIONS
    execution->detach(); /* or SimGrid would keep it for ever */
#else
    execution->start();
#endif
    return execution;
}

s4u::CommPtr Zone::send(s4u::Host *from, s4u::Host *to, const Way *along, uint64_t bytes) {
    sender = from->get_netpoint();
    way = along;
    if (!on_end)
        return s4u::Comm::sendto_async(from, to, bytes);
    static auto *const ownerless = new Ownerless(network(), on_end);
    s4u::CommPtr comm = s4u::Comm::sendto_init()->set_payload_size(bytes);
    comm->detach();
    ownerless->add(comm.get());
    return comm->set_source(from)->set_destination(to);
}

/* A model with cross traffic asks a second time, for the way back. */
void Zone::get_local_route(const routing::NetPoint *from, const routing::NetPoint * /*to*/,
                           routing::Route *into, double *latency) {
    into->link_list_ = from == sender ? way->there : way->back;
    if (latency != nullptr)
        *latency += way->latency_s;
    sender = nullptr;
}

Model *Zone::network() {
    return as_model(get_network_model());
}

Action *Zone::last_action() {
    return &network()->get_started_action_set()->back();
}

namespace {

/* CM02 without latency or cross traffic is plain max-min sharing. By default the solver would take a link for
 * full while 1e-5 of it is left; the models that weigh flows by their latency need that margin. */
std::vector<std::string> words_for(const char *network_model) {
    std::vector<std::string> words = {"flopcast", "--log=root.thresh:critical",
                                      "--cfg=debug/clean-atexit:no"};
    if (network_model != nullptr) {
        words.push_back(std::string("--cfg=network/model:") + network_model);
    } else {
        words.insert(words.end(), {"--cfg=network/model:CM02", "--cfg=network/crosstraffic:0",
                                   FC_SIGNALS_BY_ACTIVITY ? "--cfg=precision/work-amount:1e-10"
                                                          : "--cfg=maxmin/precision:1e-10"});
    }
    return words;
}

/* It would act on the program's arguments, and take over two signals. */
s4u::Engine *new_engine(std::vector<std::string> words) {
    std::vector<char *> argv;
    argv.reserve(words.size() + 1);
    for (std::string &word : words)
        argv.push_back(word.data());
    int argc = static_cast<int>(argv.size());
    argv.push_back(nullptr);
    struct sigaction on_interrupt = {};
    struct sigaction on_fault = {};
    sigaction(SIGINT, nullptr, &on_interrupt);
    sigaction(SIGSEGV, nullptr, &on_fault);
    auto *engine = new s4u::Engine(&argc, argv.data());
    sigaction(SIGINT, &on_interrupt, nullptr);
    sigaction(SIGSEGV, &on_fault, nullptr);
    return engine;
}

} // namespace

s4u::Engine *the_engine(const char *network_model) {
    static s4u::Engine *const engine = new_engine(words_for(network_model));
    return engine;
}

Zone *start_simgrid(const char *network_model, const OnEnd &on_end) {
    [[maybe_unused]] s4u::Engine *engine = the_engine(network_model);

#if FC_SIGNALS_BY_ACTIVITY
    s4u::Comm::on_completion_cb(on_end);
    s4u::Exec::on_completion_cb(on_end);
#else
    s4u::Activity::on_completion_cb(on_end);
#endif

#if FC_READY_MADE_ROOT
    const routing::NetZoneImpl *root = engine->get_netzone_root()->get_impl();
#else
    const routing::NetZoneImpl *root = new Zone("root");
#endif
    /* Later versions announce the start of a communication twice unless it is detached, and IB would count
     * two. */
    bool detaches = FC_SIGNALS_BY_ACTIVITY && network_model != nullptr && std::string(network_model) == "IB";
    auto *zone = new Zone("flopcast", detaches ? on_end : nullptr);
    zone->set_network_model(root->get_network_model());
    zone->set_cpu_pm_model(root->get_cpu_pm_model());
    zone->set_host_model(root->get_host_model());
    return zone;
}

/* SimGrid returns after each step while some activity is vetoed. It never looks at this one. */
void step_until(double time_s) {
    static std::set<s4u::Activity *> vetoed = {nullptr};
    const s4u::Engine *engine = s4u::Engine::get_instance();
    engine->track_vetoed_activities(&vetoed);
    engine->run_until(time_s);
    engine->track_vetoed_activities(nullptr);
}

void set_precision(double time_s) {
    s4u::Engine::set_config(FC_SIGNALS_BY_ACTIVITY ? "precision/timing" : "surf/precision", time_s);
}

} // namespace flopcast
