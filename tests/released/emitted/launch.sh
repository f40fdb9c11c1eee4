#!/bin/sh
# sh launch.sh [PROGRAM], in this directory and in an allocation of the platform's nodes, in their order.
# With no scheduler, list them: sh launch.sh --hostfile FILE PROGRAM
# For hpcc, first copy HPL.dat to hpccinf.txt. Each rank's BLAS uses the cores that it is bound to.
exec mpirun -np 2 --rankfile rankfile "${@:-./xhpl}"
