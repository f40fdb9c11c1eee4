/* Calls that communicate or do I/O in ways that a replay does not model. They are timed and counted. */
#include "trace/record/recorder.h"

/* From a list of n types, the parameters and the arguments. */
#define TAKES_1(type) type p1
#define TAKES_2(type, ...) type p2, TAKES_1(__VA_ARGS__)
#define TAKES_3(type, ...) type p3, TAKES_2(__VA_ARGS__)
#define TAKES_4(type, ...) type p4, TAKES_3(__VA_ARGS__)
#define TAKES_5(type, ...) type p5, TAKES_4(__VA_ARGS__)
#define TAKES_6(type, ...) type p6, TAKES_5(__VA_ARGS__)
#define TAKES_7(type, ...) type p7, TAKES_6(__VA_ARGS__)
#define TAKES_8(type, ...) type p8, TAKES_7(__VA_ARGS__)
#define TAKES_9(type, ...) type p9, TAKES_8(__VA_ARGS__)
#define TAKES_10(type, ...) type p10, TAKES_9(__VA_ARGS__)
#define TAKES_11(type, ...) type p11, TAKES_10(__VA_ARGS__)
#define TAKES_12(type, ...) type p12, TAKES_11(__VA_ARGS__)
#define TAKES_13(type, ...) type p13, TAKES_12(__VA_ARGS__)
#define GIVES_1 p1
#define GIVES_2 p2, GIVES_1
#define GIVES_3 p3, GIVES_2
#define GIVES_4 p4, GIVES_3
#define GIVES_5 p5, GIVES_4
#define GIVES_6 p6, GIVES_5
#define GIVES_7 p7, GIVES_6
#define GIVES_8 p8, GIVES_7
#define GIVES_9 p9, GIVES_8
#define GIVES_10 p10, GIVES_9
#define GIVES_11 p11, GIVES_10
#define GIVES_12 p12, GIVES_11
#define GIVES_13 p13, GIVES_12

#define COUNT(name, role, n, ...)                                                                            \
    FC_WRAP(name, role, TAKES_##n(__VA_ARGS__)) {                                                            \
        bool on = fc_enter(&(name));                                                                         \
        int result = next_##name(GIVES_##n);                                                                 \
        return on ? fc_leave_unmodelled(&(name), result) : result;                                           \
    }

COUNT(Alltoallw, COLL_OTHER, 9, const void *, const int *, const int *, const MPI_Datatype *, void *,
      const int *, const int *, const MPI_Datatype *, MPI_Comm)
COUNT(Ibarrier, COLL_OTHER, 2, MPI_Comm, MPI_Request *)
COUNT(Ibcast, COLL_OTHER, 6, void *, int, MPI_Datatype, int, MPI_Comm, MPI_Request *)
COUNT(Igather, COLL_OTHER, 9, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, int, MPI_Comm,
      MPI_Request *)
COUNT(Igatherv, COLL_OTHER, 10, const void *, int, MPI_Datatype, void *, const int *, const int *,
      MPI_Datatype, int, MPI_Comm, MPI_Request *)
COUNT(Iscatter, COLL_OTHER, 9, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, int, MPI_Comm,
      MPI_Request *)
COUNT(Iscatterv, COLL_OTHER, 10, const void *, const int *, const int *, MPI_Datatype, void *, int,
      MPI_Datatype, int, MPI_Comm, MPI_Request *)
COUNT(Iallgather, COLL_OTHER, 8, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, MPI_Comm,
      MPI_Request *)
COUNT(Iallgatherv, COLL_OTHER, 9, const void *, int, MPI_Datatype, void *, const int *, const int *,
      MPI_Datatype, MPI_Comm, MPI_Request *)
COUNT(Ialltoall, COLL_OTHER, 8, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, MPI_Comm,
      MPI_Request *)
COUNT(Ialltoallv, COLL_OTHER, 10, const void *, const int *, const int *, MPI_Datatype, void *, const int *,
      const int *, MPI_Datatype, MPI_Comm, MPI_Request *)
COUNT(Ialltoallw, COLL_OTHER, 10, const void *, const int *, const int *, const MPI_Datatype *, void *,
      const int *, const int *, const MPI_Datatype *, MPI_Comm, MPI_Request *)
COUNT(Ireduce, COLL_OTHER, 8, const void *, void *, int, MPI_Datatype, MPI_Op, int, MPI_Comm, MPI_Request *)
COUNT(Iallreduce, COLL_OTHER, 7, const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request *)
COUNT(Ireduce_scatter, COLL_OTHER, 7, const void *, void *, const int *, MPI_Datatype, MPI_Op, MPI_Comm,
      MPI_Request *)
COUNT(Ireduce_scatter_block, COLL_OTHER, 7, const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm,
      MPI_Request *)
COUNT(Iscan, COLL_OTHER, 7, const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request *)
COUNT(Iexscan, COLL_OTHER, 7, const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm, MPI_Request *)
COUNT(Neighbor_allgather, COLL_OTHER, 7, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, MPI_Comm)
COUNT(Neighbor_allgatherv, COLL_OTHER, 8, const void *, int, MPI_Datatype, void *, const int *, const int *,
      MPI_Datatype, MPI_Comm)
COUNT(Neighbor_alltoall, COLL_OTHER, 7, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, MPI_Comm)
COUNT(Neighbor_alltoallv, COLL_OTHER, 9, const void *, const int *, const int *, MPI_Datatype, void *,
      const int *, const int *, MPI_Datatype, MPI_Comm)
COUNT(Neighbor_alltoallw, COLL_OTHER, 9, const void *, const int *, const MPI_Aint *, const MPI_Datatype *,
      void *, const int *, const MPI_Aint *, const MPI_Datatype *, MPI_Comm)
COUNT(Ineighbor_allgather, COLL_OTHER, 8, const void *, int, MPI_Datatype, void *, int, MPI_Datatype,
      MPI_Comm, MPI_Request *)
COUNT(Ineighbor_allgatherv, COLL_OTHER, 9, const void *, int, MPI_Datatype, void *, const int *, const int *,
      MPI_Datatype, MPI_Comm, MPI_Request *)
COUNT(Ineighbor_alltoall, COLL_OTHER, 8, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, MPI_Comm,
      MPI_Request *)
COUNT(Ineighbor_alltoallv, COLL_OTHER, 10, const void *, const int *, const int *, MPI_Datatype, void *,
      const int *, const int *, MPI_Datatype, MPI_Comm, MPI_Request *)
COUNT(Ineighbor_alltoallw, COLL_OTHER, 10, const void *, const int *, const MPI_Aint *, const MPI_Datatype *,
      void *, const int *, const MPI_Aint *, const MPI_Datatype *, MPI_Comm, MPI_Request *)
COUNT(Intercomm_create, COLL_OTHER, 6, MPI_Comm, int, MPI_Comm, int, int, MPI_Comm *)
COUNT(Comm_spawn, COLL_OTHER, 8, const char *, char **, int, MPI_Info, int, MPI_Comm, MPI_Comm *, int *)
COUNT(Comm_spawn_multiple, COLL_OTHER, 9, int, char **, char ***, const int *, const MPI_Info *, int,
      MPI_Comm, MPI_Comm *, int *)
COUNT(Comm_accept, COLL_OTHER, 5, const char *, MPI_Info, int, MPI_Comm, MPI_Comm *)
COUNT(Comm_connect, COLL_OTHER, 5, const char *, MPI_Info, int, MPI_Comm, MPI_Comm *)
COUNT(Comm_disconnect, COLL_OTHER, 1, MPI_Comm *)
COUNT(Comm_join, COLL_OTHER, 2, int, MPI_Comm *)
COUNT(Lookup_name, FUNCTION, 3, const char *, MPI_Info, char *)
COUNT(Buffer_detach, POINT2POINT, 2, void *, int *)

COUNT(Win_create, RMA, 6, void *, MPI_Aint, int, MPI_Info, MPI_Comm, MPI_Win *)
COUNT(Win_allocate, RMA, 6, MPI_Aint, int, MPI_Info, MPI_Comm, void *, MPI_Win *)
COUNT(Win_allocate_shared, RMA, 6, MPI_Aint, int, MPI_Info, MPI_Comm, void *, MPI_Win *)
COUNT(Win_create_dynamic, RMA, 3, MPI_Info, MPI_Comm, MPI_Win *)
COUNT(Win_free, RMA, 1, MPI_Win *)
COUNT(Win_fence, RMA, 2, int, MPI_Win)
COUNT(Win_post, RMA, 3, MPI_Group, int, MPI_Win)
COUNT(Win_start, RMA, 3, MPI_Group, int, MPI_Win)
COUNT(Win_complete, RMA, 1, MPI_Win)
COUNT(Win_wait, RMA, 1, MPI_Win)
COUNT(Win_set_info, RMA, 2, MPI_Win, MPI_Info)
COUNT(Win_lock, RMA, 4, int, int, int, MPI_Win)
COUNT(Win_unlock, RMA, 2, int, MPI_Win)
COUNT(Win_lock_all, RMA, 2, int, MPI_Win)
COUNT(Win_unlock_all, RMA, 1, MPI_Win)
COUNT(Win_flush, RMA, 2, int, MPI_Win)
COUNT(Win_flush_all, RMA, 1, MPI_Win)
COUNT(Win_flush_local, RMA, 2, int, MPI_Win)
COUNT(Win_flush_local_all, RMA, 1, MPI_Win)
COUNT(Put, RMA, 8, const void *, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win)
COUNT(Get, RMA, 8, void *, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win)
COUNT(Rput, RMA, 9, const void *, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win, MPI_Request *)
COUNT(Rget, RMA, 9, void *, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Win, MPI_Request *)
COUNT(Accumulate, RMA, 9, const void *, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Op, MPI_Win)
COUNT(Raccumulate, RMA, 10, const void *, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, MPI_Op,
      MPI_Win, MPI_Request *)
COUNT(Get_accumulate, RMA, 12, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, int, MPI_Aint, int,
      MPI_Datatype, MPI_Op, MPI_Win)
COUNT(Rget_accumulate, RMA, 13, const void *, int, MPI_Datatype, void *, int, MPI_Datatype, int, MPI_Aint,
      int, MPI_Datatype, MPI_Op, MPI_Win, MPI_Request *)
COUNT(Fetch_and_op, RMA, 7, const void *, void *, MPI_Datatype, int, MPI_Aint, MPI_Op, MPI_Win)
COUNT(Compare_and_swap, RMA, 7, const void *, const void *, void *, MPI_Datatype, int, MPI_Aint, MPI_Win)

COUNT(File_open, FILE_IO, 5, MPI_Comm, const char *, int, MPI_Info, MPI_File *)
COUNT(File_close, FILE_IO, 1, MPI_File *)
COUNT(File_delete, FILE_IO, 2, const char *, MPI_Info)
COUNT(File_set_size, FILE_IO, 2, MPI_File, MPI_Offset)
COUNT(File_get_size, FILE_IO, 2, MPI_File, MPI_Offset *)
COUNT(File_preallocate, FILE_IO, 2, MPI_File, MPI_Offset)
COUNT(File_set_info, FILE_IO, 2, MPI_File, MPI_Info)
COUNT(File_set_atomicity, FILE_IO, 2, MPI_File, int)
COUNT(File_seek, FILE_IO, 3, MPI_File, MPI_Offset, int)
COUNT(File_seek_shared, FILE_IO, 3, MPI_File, MPI_Offset, int)
COUNT(File_get_position_shared, FILE_IO, 2, MPI_File, MPI_Offset *)
COUNT(File_sync, FILE_IO, 1, MPI_File)
COUNT(File_set_view, FILE_IO, 6, MPI_File, MPI_Offset, MPI_Datatype, MPI_Datatype, const char *, MPI_Info)
COUNT(File_read, FILE_IO, 5, MPI_File, void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_read_all, FILE_IO, 5, MPI_File, void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_read_at, FILE_IO, 6, MPI_File, MPI_Offset, void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_read_at_all, FILE_IO, 6, MPI_File, MPI_Offset, void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_read_shared, FILE_IO, 5, MPI_File, void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_read_ordered, FILE_IO, 5, MPI_File, void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_write, FILE_IO, 5, MPI_File, const void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_write_all, FILE_IO, 5, MPI_File, const void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_write_at, FILE_IO, 6, MPI_File, MPI_Offset, const void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_write_at_all, FILE_IO, 6, MPI_File, MPI_Offset, const void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_write_shared, FILE_IO, 5, MPI_File, const void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_write_ordered, FILE_IO, 5, MPI_File, const void *, int, MPI_Datatype, MPI_Status *)
COUNT(File_iread, FILE_IO, 5, MPI_File, void *, int, MPI_Datatype, MPI_Request *)
COUNT(File_iread_at, FILE_IO, 6, MPI_File, MPI_Offset, void *, int, MPI_Datatype, MPI_Request *)
COUNT(File_iwrite, FILE_IO, 5, MPI_File, const void *, int, MPI_Datatype, MPI_Request *)
COUNT(File_iwrite_at, FILE_IO, 6, MPI_File, MPI_Offset, const void *, int, MPI_Datatype, MPI_Request *)
COUNT(File_iread_all, FILE_IO, 5, MPI_File, void *, int, MPI_Datatype, MPI_Request *)
COUNT(File_iread_at_all, FILE_IO, 6, MPI_File, MPI_Offset, void *, int, MPI_Datatype, MPI_Request *)
COUNT(File_iread_shared, FILE_IO, 5, MPI_File, void *, int, MPI_Datatype, MPI_Request *)
COUNT(File_read_all_begin, FILE_IO, 4, MPI_File, void *, int, MPI_Datatype)
COUNT(File_read_all_end, FILE_IO, 3, MPI_File, void *, MPI_Status *)
COUNT(File_read_at_all_begin, FILE_IO, 5, MPI_File, MPI_Offset, void *, int, MPI_Datatype)
COUNT(File_read_at_all_end, FILE_IO, 3, MPI_File, void *, MPI_Status *)
COUNT(File_read_ordered_begin, FILE_IO, 4, MPI_File, void *, int, MPI_Datatype)
COUNT(File_read_ordered_end, FILE_IO, 3, MPI_File, void *, MPI_Status *)
COUNT(File_iwrite_all, FILE_IO, 5, MPI_File, const void *, int, MPI_Datatype, MPI_Request *)
COUNT(File_iwrite_at_all, FILE_IO, 6, MPI_File, MPI_Offset, const void *, int, MPI_Datatype, MPI_Request *)
COUNT(File_iwrite_shared, FILE_IO, 5, MPI_File, const void *, int, MPI_Datatype, MPI_Request *)
COUNT(File_write_all_begin, FILE_IO, 4, MPI_File, const void *, int, MPI_Datatype)
COUNT(File_write_all_end, FILE_IO, 3, MPI_File, const void *, MPI_Status *)
COUNT(File_write_at_all_begin, FILE_IO, 5, MPI_File, MPI_Offset, const void *, int, MPI_Datatype)
COUNT(File_write_at_all_end, FILE_IO, 3, MPI_File, const void *, MPI_Status *)
COUNT(File_write_ordered_begin, FILE_IO, 4, MPI_File, const void *, int, MPI_Datatype)
COUNT(File_write_ordered_end, FILE_IO, 3, MPI_File, const void *, MPI_Status *)

FC_WRAP(Win_test, RMA, MPI_Win win, int *flag) {
    bool on = fc_poll_enter();
    int result = next_Win_test(win, flag);
    if (!on || result != MPI_SUCCESS || !*flag)
        return on ? fc_poll_failed((uintptr_t)win, result) : result;
    fc_poll_succeeded(&Win_test, (uintptr_t)win);
    return fc_leave_unmodelled(&Win_test, result);
}
