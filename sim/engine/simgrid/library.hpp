/* What both engines need of SimGrid, and all that differs between its versions. */
#pragma once

#include <simgrid/kernel/resource/Action.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u.hpp>

#include <functional>
#include <string>
#include <vector>

namespace flopcast {

namespace s4u = simgrid::s4u;
using simgrid::kernel::resource::Action;
using Links = std::vector<simgrid::kernel::resource::StandardLinkImpl *>;

using OnEnd = std::function<void(const s4u::Activity &)>;

struct Way {
    Links there, back;
    double latency_s = 0;
};

/* Not S4U: its zones need every route before the run, as a function of the two hosts. Ours are too many for a
 * table, and also depend on the ranks and on the gateways' load. So this zone answers with the route of the
 * communication that is starting. It is never sealed, so hosts and links can be made when first needed. */
class Zone : public simgrid::kernel::routing::NetZoneImpl {
public:
    explicit Zone(const std::string &name, OnEnd on_detached_end = nullptr)
        : NetZoneImpl(name), on_end(std::move(on_detached_end)) {
    }

    s4u::Host *new_host(const std::string &name, double speed, int cores);
    s4u::Link *new_link(const std::string &name, double bandwidth);

    /* `along` must last as long as the zone. */
    s4u::CommPtr send(s4u::Host *from, s4u::Host *to, const Way *along, uint64_t bytes);

    /* Starts `cores` threads of so many flops each, or one with that share of a core. `among` activities are
     * under way. */
    s4u::ExecPtr execute(s4u::Host *host, double cores, double flops, int64_t among);

    /* Not S4U: the network model's action behind the communication that was sent last. */
    Action *last_action();

    simgrid::kernel::resource::Model *network();

protected:
    void get_local_route(const simgrid::kernel::routing::NetPoint *from,
                         const simgrid::kernel::routing::NetPoint *to, simgrid::kernel::routing::Route *into,
                         double *latency) override;

private:
    const simgrid::kernel::routing::NetPoint *sender = nullptr;
    const Way *way = nullptr;
    OnEnd on_end; /* if there is one, communications are detached */
    bool is_crowded = false;
};

/* The first call makes it, with that network model, or with plain max-min sharing if that is NULL. */
s4u::Engine *the_engine(const char *network_model);

/* Gives that engine its platform. `on_end` is called at least once for each communication and execution that
 * ends or is cancelled, and must not destroy it. */
Zone *start_simgrid(const char *network_model, const OnEnd &on_end);

/* Lets SimGrid's clock run to that time, or to the first end of an activity before it. */
void step_until(double time_s);

/* Activities that would end within so long of each other end together. */
void set_precision(double time_s);

} // namespace flopcast
