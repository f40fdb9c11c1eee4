/* Moving an array between two groups of different sizes. Ranks whose shares touch always exchange a message,
 * even an empty one, so that who waits for whom does not depend on the array's length. */
#include "runtime/backend.h"

int fc_shares_post(const fc_shares *shares, bool sending, fc_request **requests) {
    const fc_comm *comm = shares->other_side;
    int64_t own_first = fc_share_start(shares->units, comm->me, shares->own_size);
    int64_t own_end = fc_share_start(shares->units, comm->me + 1, shares->own_size);
    int count = 0;
    for (int64_t peer = (int64_t)comm->me * comm->size / shares->own_size;
         peer * shares->own_size < (int64_t)(comm->me + 1) * comm->size; peer++) {
        int64_t first = MAX(own_first, fc_share_start(shares->units, (int)peer, comm->size));
        int64_t end = MIN(own_end, fc_share_start(shares->units, (int)peer + 1, comm->size));
        requests[count++] = (sending ? fc_isend : fc_irecv)(
            comm, (int)peer, shares->tag, fc_skip(shares->share, (first - own_first) * shares->unit_bytes),
            MAX(end - first, 0) * shares->unit_bytes);
    }
    return count;
}

void fc_shares_move(const fc_shares *shares, bool sending) {
    g_autofree fc_request **requests = g_new(fc_request *, (size_t)fc_shares_peers(shares));
    for (int i = 0, count = fc_shares_post(shares, sending, requests); i < count; i++)
        fc_wait(shares->other_side->rank, requests[i]);
}
