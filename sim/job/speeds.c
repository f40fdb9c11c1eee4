/* How fast each of a job's ranks is. */
#include "job/job.h"
#include "model/pace.h"
#include "model/sockets.h"

/* Ranks whose data lies on accelerators use their cores only now and then, and so one at a time. */
fc_core_rating *fc_rate_cores(const fc_job *job) {
    fc_core_rating *ratings = g_new(fc_core_rating, (size_t)job->ranks);
    g_autofree fc_cores *cores = g_new(fc_cores, (size_t)job->ranks);
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free);
    for (int rank = 0; job->platform && rank < job->ranks; rank++) {
        fc_place *place = &job->places[rank];
        fc_sockets *sockets = g_hash_table_lookup(nodes, &place->node);
        if (!sockets) {
            sockets = fc_sockets_new(job->platform, place->node,
                                     (fc_socket_order)fc_socket_order_on(job, place->node));
            g_hash_table_insert(nodes, &place->node, sockets);
        }
        cores[rank] = fc_sockets_take(sockets, place->threads, fc_home_of(job, rank) == FC_IN_HOST);
    }
    for (int rank = 0; rank < job->ranks; rank++)
        ratings[rank] =
            job->platform
                ? (fc_core_rating){cores[rank].speed,
                                   {fc_crowding_of(&cores[rank], false), fc_crowding_of(&cores[rank], true)},
                                   fc_shared_socket(&cores[rank])}
                : (fc_core_rating){1, {1, 1}, -1};
    return ratings;
}

bool fc_has_typical_step(const fc_job *job, const fc_demand *demand) {
    for (int i = 0; i < FC_TYPICAL_CALLS && demand->typical[i].kernel; i++)
        if (fc_kernel_slot(job->kernels, demand->typical[i].kernel) == job->kernels->count)
            return false;
    return demand->typical[0].kernel && demand->typical[0].kernel->flops;
}

void fc_rate_places(fc_job *job) {
    g_autofree fc_core_rating *cores = fc_rate_cores(job);
    for (int first = 0, end = 0; first < job->ranks; first = end) {
        int node = job->places[first].node;
        int64_t busy_cores = 0;
        int64_t sharers[1 + FC_MAX_ACCELERATORS] = {0};
        for (; end < job->ranks && job->places[end].node == node; end++) {
            busy_cores += job->places[end].threads;
            sharers[1 + job->places[end].accelerator] += job->places[end].accelerator >= 0;
        }
        for (fc_place *place = job->places + first; place < job->places + end; place++) {
            /* With no platform all are alike, and so is the thread that stands in for an accelerator. */
            fc_pace pace = {1, 0.5};
            if (job->platform)
                pace =
                    fc_pace_of(&(fc_means){fc_type_of(job->platform, node), cores[place - job->places].speed,
                                           place->threads, busy_cores, sharers[1 + place->accelerator]},
                               &job->demand);
            place->speed = 1 / pace.step_s;
            place->cpu_share = pace.cpu_share;
        }
    }
}
