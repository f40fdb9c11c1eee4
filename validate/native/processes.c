/* The launched processes as a whole. */
#include "validate/native/native.h"

#include <mpi.h>

/* Open MPI reaches spawned processes by TCP, and shuns the loopback interface, which may be a lone host's
 * only one. */
static void keep_to_loopback(void) {
    bool launched = g_getenv("OMPI_COMM_WORLD_SIZE") || g_getenv("PMI_SIZE") || g_getenv("PMIX_RANK") ||
                    g_getenv("SLURM_PROCID");
    if ((!launched || g_strcmp0(g_getenv("OMPI_MCA_orte_num_nodes"), "1") == 0) &&
        !g_getenv("OMPI_MCA_btl_tcp_if_exclude"))
        g_setenv("OMPI_MCA_btl_tcp_if_include", "lo", FALSE);
}

void fc_native_start(void) {
    keep_to_loopback();
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
}

void fc_native_stop(void) {
    MPI_Finalize();
}

int fc_native_process(void) {
    int me = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    return me;
}

int fc_native_processes(void) {
    int count = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    return count;
}

/* A blocking collective would spin, on a core that a job's threads may need. */
static int least_of_all(int own) {
    enum { NAP_US = 500 };
    int least = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(&own, &least, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        g_usleep(NAP_US);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return least;
}

void fc_native_rest(void) {
    least_of_all(0);
}

bool fc_native_agree(GError **error) {
    int first = least_of_all(*error ? fc_native_process() : G_MAXINT);
    if (first == G_MAXINT)
        return true;
    struct {
        int code;
        char message[4096];
    } shared = {0};
    if (*error) {
        shared.code = (*error)->code;
        g_strlcpy(shared.message, (*error)->message, sizeof shared.message);
    }
    MPI_Bcast(&shared, sizeof shared, MPI_BYTE, first, MPI_COMM_WORLD);
    g_clear_error(error);
    g_set_error_literal(error, FC_ERROR, shared.code, shared.message);
    return false;
}
