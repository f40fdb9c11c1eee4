/* No size here is one that the probe uses. A case without a grid takes all the launched ranks. */
#include "validate/compare/cases.h"

enum {
    PLAIN = 1U << FC_SHARED_MEMORY | 1U << FC_USERS_LAUNCHER,
    UNEQUAL = 1U << FC_UNEQUAL_RANKS,
    TCP = 1U << FC_LOOPBACK_TCP,
    ANY_NETWORK = PLAIN | 1U << FC_LOOPBACK_TCP
};

static const char linpack[] = "Linpack", messages[] = "Communication-bound",
                  collectives[] = "The MPI's collectives", loops[] = "Coupled kernels", streams[] = "Streams",
                  offload[] = "Cluster and Booster";

const fc_suite_case fc_suite_cases[] = {
    {linpack, PLAIN, "linpack n=4000 nb=128 grid=1x1", "n=400"},
    {linpack, PLAIN, "linpack n=5000 nb=256 grid=1x1", NULL},
    {linpack, PLAIN | UNEQUAL, "linpack n=4000 nb=64 grid=1x2", NULL},
    {linpack, ANY_NETWORK | UNEQUAL, "linpack n=5000 nb=192 grid=1x2", "n=400"},
    {linpack, PLAIN, "linpack n=7000 nb=384 grid=1x2 depth=0", NULL},
    {linpack, PLAIN | UNEQUAL, "linpack n=4000 nb=128 grid=2x1 swap=0", NULL},
    {linpack, ANY_NETWORK | UNEQUAL, "linpack n=5000 nb=256 grid=2x1 swap=1", NULL},
    {linpack, PLAIN, "linpack n=6000 nb=96", NULL},
    {linpack, PLAIN,
     "linpack n=5000 nb=192 grid=1x2 layout.cpu_ranks=1 layout.accelerator_ranks=1 matrix=host backend=host",
     "n=400"},
    {messages, ANY_NETWORK, "pingpong bytes=80 trips=20000", NULL},
    {messages, ANY_NETWORK, "pingpong bytes=40000 trips=4000", NULL},
    {messages, ANY_NETWORK, "pingpong pattern=burst bytes=600 burst=40 trips=1000", "trips=10"},
    {messages, ANY_NETWORK, "pingpong pattern=burst bytes=320000 burst=10 trips=100", NULL},
    {messages, ANY_NETWORK, "pingpong pattern=exchange bytes=2500 trips=10000", NULL},
    {messages, ANY_NETWORK, "pingpong pattern=exchange bytes=1250000 trips=300", NULL},
    {messages, ANY_NETWORK, "halo n=40 columns=20 steps=10000", "steps=10"},
    {messages, ANY_NETWORK, "halo n=10000 columns=4 grid=1x2 steps=2000", NULL},
    {collectives, ANY_NETWORK, "collective library=mpi op=allreduce bytes=40 calls=10000", "calls=10"},
    {collectives, ANY_NETWORK, "collective library=mpi op=allreduce bytes=640000 calls=400", NULL},
    {collectives, ANY_NETWORK, "collective library=mpi op=allgather bytes=20000 calls=4000", NULL},
    {collectives, PLAIN, "collective library=mpi op=barrier calls=20000", NULL},
    {collectives, PLAIN, "collective library=mpi op=bcast bytes=300000 calls=600", NULL},
    {collectives, PLAIN, "collective library=mpi op=reduce bytes=12000 calls=4000", NULL},
    {collectives, PLAIN, "collective library=mpi op=alltoall bytes=200 calls=10000", NULL},
    {collectives, PLAIN, "collective library=mpi op=alltoall bytes=80000 calls=1000", NULL},
    {collectives, PLAIN, "collective library=mpi op=reduce_scatter bytes=48000 calls=1000", NULL},
    {collectives, PLAIN, "collective library=mpi op=gather bytes=1000000 calls=200", NULL},
    {collectives, PLAIN, "collective library=mpi op=scatter bytes=6000 calls=5000", NULL},
    {loops, PLAIN, "adi n=20 steps=1500", "n=8 steps=5"},
    {loops, PLAIN, "adi n=72 steps=40", NULL},
    {streams, PLAIN, "streams streams=8 kernels=100 kernel_time=300us backend=host", "kernels=2"},
    {streams, PLAIN, "streams streams=12 kernels=8 copy=3MB order=breadth-first host_threads=3 backend=host",
     NULL},
    {streams, PLAIN, "sar size=128 frames=400 ranks=1 contexts=funneled backend=host", "frames=8"},
    {streams, PLAIN, "sar size=128 frames=400 ranks=1 host_threads=1 streams=2 backend=host", NULL},
    {offload, TCP, "pic placement=cluster cluster_nodes=1 n=160 particles=32 steps=80", NULL},
    {offload, TCP, "pic placement=booster booster_nodes=1 n=200 particles=12 steps=100", NULL},
    {offload, TCP, "pic placement=split cluster_nodes=1 booster_nodes=1 n=160 particles=32 steps=80",
     "n=20 steps=3"},
    {offload, TCP, "task-pipeline", NULL},
    {0},
};
