/* HPL's binary exchange of a column's pivot. Every record has a candidate's row. Only a rank that has heard
 * from the root also has the diagonal's row, and sends it along. */
#include "workloads/linpack/cube.h"
#include "workloads/linpack/linpack.h"

void fc_pivot_exchange(const fc_panel *panel) {
    const fc_lu *lu = panel->lu;
    const fc_cube cube = fc_cube_of(&lu->column, panel->row, FC_TAG_PIVOT);
    int64_t width = panel->width;
    int64_t candidate = FC_PIVOT_FIELDS + width;
    fc_data own = fc_on_host(lu->pivot);
    fc_data rival = fc_on_host(lu->rival);
    fc_data diagonal = fc_at(own, candidate, 0);
    const fc_call merge = {&fc_pivot_merge, .n = width, .a = rival, .c = own};
    if (cube.me >= cube.size) {
        fc_cube_exchange(&cube, cube.partner, own, candidate, diagonal, cube.partner == 0 ? width : 0);
        for (int span = 1; span < lu->column.size - cube.size; span *= 2) {
            int peer = fc_cube_peer_beyond(&cube, span);
            fc_cube_exchange(&cube, peer, diagonal, peer > cube.me ? width : 0, diagonal,
                             peer > cube.me ? 0 : width);
        }
        fc_cube_exchange(&cube, cube.partner, own, 0, own, candidate);
        return;
    }
    fc_cube_exchange(&cube, cube.partner, diagonal, cube.me == 0 ? width : 0, rival, candidate);
    if (cube.partner >= 0)
        fc_compute(lu->rank, &merge);
    for (int span = 1; span < cube.size; span *= 2) {
        int peer = cube.me ^ span;
        fc_cube_exchange(&cube, peer, own, candidate + (cube.me < span ? width : 0), rival,
                         candidate + (peer < span ? width : 0));
        fc_compute(lu->rank, &merge);
    }
    fc_cube_exchange(&cube, cube.partner, own, candidate, own, 0);
}
