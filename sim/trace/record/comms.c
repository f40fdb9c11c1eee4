/* Communicators, which are named as they are made. One is the same on all its members if it has the same
 * parent and the same members, and is the same in the order of those that do. */
#include "base/random.h"
#include "trace/record/recorder.h"

static struct {
    int key; /* of the attribute that holds an fc_known_comm */
    fc_known_comm world;
    GArray *names;       /* for each number of this rank, one that all members agree on */
    GHashTable *alike;   /* how many there have been, by the hash of their parent and members */
    GHashTable *unready; /* the fc_known_comm of each from MPI_Comm_idup, by its handle, until it is used */
    GArray *led, *lists; /* of those that this rank defines: their names, and their sizes and members */
} comms;

static int forget(MPI_Comm comm, int key, void *known, void *context) {
    g_free(known);
    return MPI_SUCCESS;
}

static GArray *numbers_new(void) {
    return g_array_new(FALSE, TRUE, sizeof(uint64_t));
}

void fc_comms_begin(void) {
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &comms.key, NULL);
    PMPI_Comm_rank(MPI_COMM_WORLD, &comms.world.me);
    PMPI_Comm_size(MPI_COMM_WORLD, &comms.world.size);
    comms.names = g_array_set_size(numbers_new(), 1);
    comms.alike = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    comms.unready = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    comms.led = numbers_new();
    comms.lists = numbers_new();
}

/* The world rank of each member; NULL if some are of another world. */
static int *members_of(MPI_Comm comm, int size) {
    g_autofree int *own = g_new(int, (size_t)size);
    g_autofree int *members = g_new(int, (size_t)size);
    MPI_Group groups[2] = {MPI_GROUP_NULL, MPI_GROUP_NULL};
    for (int rank = 0; rank < size; rank++)
        own[rank] = rank;
    PMPI_Comm_group(comm, &groups[0]);
    PMPI_Comm_group(MPI_COMM_WORLD, &groups[1]);
    PMPI_Group_translate_ranks(groups[0], size, own, groups[1], members);
    PMPI_Group_free(&groups[0]);
    PMPI_Group_free(&groups[1]);
    for (int rank = 0; rank < size; rank++)
        if (members[rank] == MPI_UNDEFINED)
            return NULL;
    return g_steal_pointer(&members);
}

/* The origins of communicators that have no parent that we know, and of those that we did not see made. */
enum { NO_PARENT = 1, UNSEEN };

/* Names a new communicator that has the members of `comm`. Its first rank defines it. That rank may never
 * hear of an unseen one, so then all do. */
static fc_known_comm *name_like(MPI_Comm comm, uint64_t origin) {
    fc_known_comm known = {comms.names->len};
    int inter = 0;
    PMPI_Comm_test_inter(comm, &inter);
    PMPI_Comm_rank(comm, &known.me);
    PMPI_Comm_size(comm, &known.size);
    g_autofree int *members = inter ? NULL : members_of(comm, known.size);
    if (!members)
        return NULL;
    uint64_t hash = origin;
    for (int rank = 0; rank < known.size; rank++)
        hash = fc_hash(hash, (uint64_t)members[rank] + 1);
    uint64_t *seen = g_hash_table_lookup(comms.alike, &hash);
    if (!seen)
        g_hash_table_add(comms.alike, seen = g_memdup2((uint64_t[]){hash, 0}, 2 * sizeof hash));
    known.name = fc_hash(hash, ++seen[1]);
    bool defines = known.me == 0 || origin == UNSEEN;
    g_array_append_val(comms.names, known.name);
    g_array_append_vals(comms.led, &known.name, defines);
    for (int rank = -1; rank < known.size && defines; rank++)
        g_array_append_vals(comms.lists, &(uint64_t){(uint64_t)(rank < 0 ? known.size : members[rank])}, 1);
    return g_memdup2(&known, sizeof known);
}

static fc_known_comm *attach(MPI_Comm comm, fc_known_comm *known) {
    if (known)
        PMPI_Comm_set_attr(comm, comms.key, known);
    return known;
}

const fc_known_comm *fc_comm_known(MPI_Comm comm) {
    fc_known_comm *known = &comms.world;
    int found = comm == MPI_COMM_WORLD;
    if (!found)
        PMPI_Comm_get_attr(comm, comms.key, (void *)&known, &found);
    if (!found) {
        g_autofree void *handle = NULL;
        bool named = g_hash_table_steal_extended(comms.unready, &(uint64_t){(uintptr_t)comm}, &handle,
                                                 (void **)&known);
        known = attach(comm, named ? known : name_like(comm, UNSEEN));
    }
    fc_recorder.between_groups += !known;
    return known;
}

uint64_t fc_comms_count(void) {
    return comms.names->len;
}

/* Every rank's numbers in a row, on all ranks or on the first. */
static GArray *gather(const GArray *own, bool everywhere) {
    g_autofree int *counts = g_new(int, (size_t)comms.world.size);
    g_autofree int *starts = g_new0(int, (size_t)comms.world.size + 1);
    int count = (int)own->len;
    PMPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, MPI_COMM_WORLD);
    for (int rank = 0; rank < comms.world.size; rank++)
        starts[rank + 1] = starts[rank] + counts[rank];
    GArray *all = g_array_set_size(numbers_new(),
                                   everywhere || comms.world.me == 0 ? (guint)starts[comms.world.size] : 0);
    if (everywhere)
        PMPI_Allgatherv(own->data, count, MPI_UINT64_T, all->data, counts, starts, MPI_UINT64_T,
                        MPI_COMM_WORLD);
    else
        PMPI_Gatherv(own->data, count, MPI_UINT64_T, all->data, counts, starts, MPI_UINT64_T, 0,
                     MPI_COMM_WORLD);
    return all;
}

GArray *fc_comms_end(OTF2_DefWriter *own) {
    g_autoptr(GArray) all = gather(comms.led, true);
    g_autoptr(GHashTable) places = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < all->len; i++)
        g_hash_table_add(places, &g_array_index(all, uint64_t, i));
    OTF2_IdMap *map = OTF2_IdMap_Create(OTF2_ID_MAP_DENSE, comms.names->len);
    for (guint i = 0; i < comms.names->len; i++) {
        const uint64_t *place = g_hash_table_lookup(places, &g_array_index(comms.names, uint64_t, i));
        OTF2_IdMap_AddIdPair(map, i, place ? (uint64_t)(place - &g_array_index(all, uint64_t, 0)) + 1 : 0);
    }
    OTF2_DefWriter_WriteMappingTable(own, OTF2_MAPPING_COMM, map);
    OTF2_IdMap_Free(map);
    return gather(comms.lists, false);
}

/* The call was collective over `parent`, or if that is null over the new communicator. The handle may once
 * have been that of an unready one, which was freed without being used. */
static int made(const fc_function *function, int result, MPI_Comm parent, MPI_Comm new) {
    const fc_known_comm *among =
        result == MPI_SUCCESS && parent != MPI_COMM_NULL ? fc_comm_known(parent) : NULL;
    if (result == MPI_SUCCESS && new != MPI_COMM_NULL) {
        g_hash_table_remove(comms.unready, &(uint64_t){(uintptr_t) new});
        const fc_known_comm *child = attach(new, name_like(new, among ? among->name : NO_PARENT));
        among = parent == MPI_COMM_NULL ? child : among;
    }
    fc_collective_done(OTF2_COLLECTIVE_OP_CREATE_HANDLE, among, -1, 0, 0);
    return fc_leave(function, result);
}

/* The copy may not be touched until its request is complete. */
static int begun(fc_function *function, int result, MPI_Comm parent, MPI_Comm copy) {
    const fc_known_comm *known = result == MPI_SUCCESS ? fc_comm_known(parent) : NULL;
    if (result == MPI_SUCCESS)
        g_hash_table_insert(comms.unready, g_memdup2(&(uint64_t){(uintptr_t)copy}, sizeof(uint64_t)),
                            known ? name_like(parent, known->name) : NULL);
    return fc_leave_unmodelled(function, result);
}

FC_WRAP(Comm_idup, COLL_OTHER, MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request) {
    FC_RETURN_RECORDED(Comm_idup, (comm, newcomm, request), begun, comm, *newcomm);
}

FC_WRAP(Comm_dup, COLL_OTHER, MPI_Comm comm, MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Comm_dup, (comm, newcomm), made, comm, *newcomm);
}

FC_WRAP(Comm_dup_with_info, COLL_OTHER, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Comm_dup_with_info, (comm, info, newcomm), made, comm, *newcomm);
}

FC_WRAP(Comm_split, COLL_OTHER, MPI_Comm comm, int color, int key, MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Comm_split, (comm, color, key, newcomm), made, comm, *newcomm);
}

FC_WRAP(Comm_split_type, COLL_OTHER, MPI_Comm comm, int split_type, int key, MPI_Info info,
        MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Comm_split_type, (comm, split_type, key, info, newcomm), made, comm, *newcomm);
}

FC_WRAP(Comm_create, COLL_OTHER, MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Comm_create, (comm, group, newcomm), made, comm, *newcomm);
}

FC_WRAP(Comm_create_group, COLL_OTHER, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Comm_create_group, (comm, group, tag, newcomm), made, MPI_COMM_NULL, *newcomm);
}

FC_WRAP(Cart_create, COLL_OTHER, MPI_Comm comm, int ndims, const int dims[], const int periods[], int reorder,
        MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Cart_create, (comm, ndims, dims, periods, reorder, newcomm), made, comm, *newcomm);
}

FC_WRAP(Cart_sub, COLL_OTHER, MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Cart_sub, (comm, remain_dims, newcomm), made, comm, *newcomm);
}

FC_WRAP(Graph_create, COLL_OTHER, MPI_Comm comm, int nnodes, const int index[], const int edges[],
        int reorder, MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Graph_create, (comm, nnodes, index, edges, reorder, newcomm), made, comm, *newcomm);
}

FC_WRAP(Dist_graph_create, COLL_OTHER, MPI_Comm comm, int n, const int nodes[], const int degrees[],
        const int targets[], const int weights[], MPI_Info info, int reorder, MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Dist_graph_create, (comm, n, nodes, degrees, targets, weights, info, reorder, newcomm),
                       made, comm, *newcomm);
}

FC_WRAP(Dist_graph_create_adjacent, COLL_OTHER, MPI_Comm comm, int indegree, const int sources[],
        const int sourceweights[], int outdegree, const int destinations[], const int destweights[],
        MPI_Info info, int reorder, MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Dist_graph_create_adjacent,
                       (comm, indegree, sources, sourceweights, outdegree, destinations, destweights, info,
                        reorder, newcomm),
                       made, comm, *newcomm);
}

FC_WRAP(Intercomm_merge, COLL_OTHER, MPI_Comm intercomm, int high, MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Intercomm_merge, (intercomm, high, newcomm), made, MPI_COMM_NULL, *newcomm);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
FC_WRAP(Comm_idup_with_info, COLL_OTHER, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,
        MPI_Request *request) {
    FC_RETURN_RECORDED(Comm_idup_with_info, (comm, info, newcomm, request), begun, comm, *newcomm);
}

FC_WRAP(Comm_create_from_group, COLL_OTHER, MPI_Group group, const char *tag, MPI_Info info,
        MPI_Errhandler errhandler, MPI_Comm *newcomm) {
    FC_RETURN_RECORDED(Comm_create_from_group, (group, tag, info, errhandler, newcomm), made, MPI_COMM_NULL,
                       *newcomm);
}
#endif
