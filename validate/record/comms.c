/* Communicators. One is the same on all its members if it has the same members, and is the same in the order
 * of those that do. */
#include "base/random.h"
#include "validate/record/recorder.h"

static struct {
    int key; /* of the attribute that holds an fc_known_comm */
    fc_known_comm world;
    GArray *names;       /* for each number of this rank, one that all members agree on */
    GHashTable *alike;   /* how many there have been, by the hash of their members */
    GArray *led, *lists; /* of those whose first rank this is: their names, and their sizes and members */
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

static fc_known_comm *learn(MPI_Comm comm) {
    fc_known_comm known = {comms.names->len};
    int inter = 0;
    PMPI_Comm_test_inter(comm, &inter);
    PMPI_Comm_rank(comm, &known.me);
    PMPI_Comm_size(comm, &known.size);
    g_autofree int *members = inter ? NULL : members_of(comm, known.size);
    if (!members)
        return NULL;
    uint64_t hash = 0;
    for (int rank = 0; rank < known.size; rank++)
        hash = fc_hash(hash, (uint64_t)members[rank] + 1);
    uint64_t *seen = g_hash_table_lookup(comms.alike, &hash);
    if (!seen)
        g_hash_table_add(comms.alike, seen = g_memdup2((uint64_t[]){hash, 0}, 2 * sizeof hash));
    uint64_t name = fc_hash(hash, ++seen[1]);
    g_array_append_val(comms.names, name);
    g_array_append_vals(comms.led, &name, known.me == 0);
    for (int rank = -1; rank < known.size && known.me == 0; rank++)
        g_array_append_vals(comms.lists, &(uint64_t){(uint64_t)(rank < 0 ? known.size : members[rank])}, 1);
    fc_known_comm *kept = g_memdup2(&known, sizeof known);
    PMPI_Comm_set_attr(comm, comms.key, kept);
    return kept;
}

const fc_known_comm *fc_comm_known(MPI_Comm comm) {
    fc_known_comm *known = &comms.world;
    int found = comm == MPI_COMM_WORLD;
    if (!found)
        PMPI_Comm_get_attr(comm, comms.key, (void *)&known, &found);
    known = found ? known : learn(comm);
    fc_recorder.between_groups += !known;
    return known;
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

/* The call was collective over `among`. */
static int made(const fc_function *function, int result, MPI_Comm among, MPI_Comm new) {
    if (result == MPI_SUCCESS && new != MPI_COMM_NULL)
        fc_comm_known(new);
    fc_collective_done(OTF2_COLLECTIVE_OP_CREATE_HANDLE,
                       result == MPI_SUCCESS && among != MPI_COMM_NULL ? fc_comm_known(among) : NULL, -1, 0,
                       0);
    return fc_leave(function, result);
}

FC_WRAP(Comm_dup, COLL_OTHER, MPI_Comm comm, MPI_Comm *newcomm) {
    bool on = fc_enter(&Comm_dup);
    int result = next_Comm_dup(comm, newcomm);
    return on ? made(&Comm_dup, result, comm, *newcomm) : result;
}

FC_WRAP(Comm_dup_with_info, COLL_OTHER, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm) {
    bool on = fc_enter(&Comm_dup_with_info);
    int result = next_Comm_dup_with_info(comm, info, newcomm);
    return on ? made(&Comm_dup_with_info, result, comm, *newcomm) : result;
}

FC_WRAP(Comm_split, COLL_OTHER, MPI_Comm comm, int color, int key, MPI_Comm *newcomm) {
    bool on = fc_enter(&Comm_split);
    int result = next_Comm_split(comm, color, key, newcomm);
    return on ? made(&Comm_split, result, comm, *newcomm) : result;
}

FC_WRAP(Comm_split_type, COLL_OTHER, MPI_Comm comm, int split_type, int key, MPI_Info info,
        MPI_Comm *newcomm) {
    bool on = fc_enter(&Comm_split_type);
    int result = next_Comm_split_type(comm, split_type, key, info, newcomm);
    return on ? made(&Comm_split_type, result, comm, *newcomm) : result;
}

FC_WRAP(Comm_create, COLL_OTHER, MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm) {
    bool on = fc_enter(&Comm_create);
    int result = next_Comm_create(comm, group, newcomm);
    return on ? made(&Comm_create, result, comm, *newcomm) : result;
}

FC_WRAP(Comm_create_group, COLL_OTHER, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm) {
    bool on = fc_enter(&Comm_create_group);
    int result = next_Comm_create_group(comm, group, tag, newcomm);
    return on ? made(&Comm_create_group, result, *newcomm, *newcomm) : result;
}

FC_WRAP(Cart_create, COLL_OTHER, MPI_Comm comm, int ndims, const int dims[], const int periods[], int reorder,
        MPI_Comm *newcomm) {
    bool on = fc_enter(&Cart_create);
    int result = next_Cart_create(comm, ndims, dims, periods, reorder, newcomm);
    return on ? made(&Cart_create, result, comm, *newcomm) : result;
}

FC_WRAP(Cart_sub, COLL_OTHER, MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm) {
    bool on = fc_enter(&Cart_sub);
    int result = next_Cart_sub(comm, remain_dims, newcomm);
    return on ? made(&Cart_sub, result, comm, *newcomm) : result;
}
