#include "trace/mpi/script.h"

#include "base/random.h"
#include "base/units.h"
#include "trace/mpi/matching.h"

/* Once there are this many paths, a new region counts as part of its parent. */
enum { MOST_PATHS = 1 << 20 };

typedef struct {
    const char *name;
    int parent, number;
} path_key;

static guint path_hash(const void *key) {
    return (guint)fc_hash((uintptr_t)((const path_key *)key)->name,
                          (uint64_t)((const path_key *)key)->parent);
}

static gboolean path_equal(const void *a, const void *b) {
    return ((const path_key *)a)->name == ((const path_key *)b)->name &&
           ((const path_key *)a)->parent == ((const path_key *)b)->parent;
}

static void clear_comm(void *comm) {
    g_free(((fc_script_comm_info *)comm)->members);
    g_clear_pointer(&((fc_script_comm_info *)comm)->starts, g_ptr_array_unref);
}

static void script_free(void *content) {
    fc_mpi_script *script = content;
    for (int rank = 0; rank < script->rank_count; rank++) {
        g_array_unref(script->ranks[rank].memberships);
        g_array_unref(script->ranks[rank].free_slots);
    }
    fc_lanes_free(script->actions);
    g_array_unref(script->comms);
    g_array_unref(script->paths);
    g_hash_table_unref(script->path_numbers);
    g_free(script->ranks);
    g_free(script);
}

static void add_naive(const fc_trace *trace, fc_result *run) {
    const fc_mpi_script *script = trace->content;
    double most_s = 0;
    for (int rank = 0; rank < script->rank_count; rank++)
        most_s = MAX(most_s, script->ranks[rank].computed);
    if (trace->measured_s > 0)
        run->no_messages_s = most_s;
}

fc_mpi_script *fc_script_new(fc_trace *trace, int ranks, GError **error) {
    if (ranks > FC_MAX_TRACE_RANKS) {
        fc_refuse(error, trace->path, "the trace has more than the limit of %s ranks",
                  fc_thousands(FC_MAX_TRACE_RANKS).text);
        return NULL;
    }
    fc_mpi_script *script = trace->content = g_new(fc_mpi_script, 1);
    *script =
        (fc_mpi_script){fc_lanes_new(sizeof(fc_action), error),
                        trace->digest,
                        ranks,
                        .comms = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(fc_script_comm_info)), 1),
                        g_new0(fc_script_rank, (size_t)ranks),
                        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(fc_path)), 1),
                        g_hash_table_new_full(path_hash, path_equal, g_free, NULL),
                        .repetitions = 1};
    int *world = g_new(int, (size_t)ranks);
    for (int rank = 0; rank < ranks; rank++) {
        script->ranks[rank].memberships = g_array_new(FALSE, TRUE, sizeof(fc_membership));
        script->ranks[rank].free_slots = g_array_new(FALSE, FALSE, sizeof(int));
        world[rank] = rank;
    }
    g_array_set_clear_func(script->comms, clear_comm);
    fc_script_comm(script, world, ranks);
    g_free(world);
    trace->free_content = script_free;
    trace->compare = add_naive;
    trace->kind = FC_MPI_TRACE;
    trace->ranks = ranks;
    return script->actions ? script : NULL;
}

static void digest(const fc_mpi_script *script, const void *bytes, size_t count) {
    g_checksum_update(script->digest, bytes, (gssize)count);
}

int fc_script_path(fc_mpi_script *script, int parent, const char *name) {
    path_key key = {name, parent, (int)script->paths->len};
    const path_key *known = g_hash_table_lookup(script->path_numbers, &key);
    if (known || key.number == MOST_PATHS)
        return known ? known->number : parent;
    g_hash_table_add(script->path_numbers, g_memdup2(&key, sizeof key));
    g_array_append_vals(script->paths,
                        &(fc_path){parent, parent ? fc_path_at(script, parent)->outermost : key.number, name},
                        1);
    digest(script, &parent, sizeof parent);
    digest(script, name, strlen(name) + 1);
    return key.number;
}

/* Communicators that share no rank can come from one split. */
int fc_script_comm(fc_mpi_script *script, const int *members, int size) {
    guint split = 0;
    for (int key = 0; key < size; key++)
        split = MAX(split, script->ranks[members[key]].memberships->len);
    int colour = (int)script->comms->len;
    g_array_append_vals(
        script->comms,
        &(fc_script_comm_info){(int)split, size, g_memdup2(members, sizeof *members * (size_t)size)}, 1);
    for (int key = 0; key < size; key++)
        g_array_index(g_array_set_size(script->ranks[members[key]].memberships, split + 1), fc_membership,
                      split) = (fc_membership){colour, key};
    script->split_count = MAX(script->split_count, (int)split);
    digest(script, members, sizeof *members * (size_t)size);
    return (int)split;
}

/* A checksum of every action would take as long as reading it. */
static void hash_action(fc_mpi_script *script, const fc_action *action) {
    uint64_t words[offsetof(fc_action, end_s) / sizeof(uint64_t)];
    memcpy(words, action, sizeof words);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        script->hash = fc_hash(script->hash, words[i]);
}

static int64_t append(fc_mpi_script *script, int rank, const fc_action *action) {
    hash_action(script, action);
    script->events++;
    script->action_count++;
    return fc_lanes_add(script->actions, rank, action);
}

static void end_computing(fc_mpi_script *script, int rank, const char *before) {
    fc_action *computing = &script->ranks[rank].computing;
    if (computing->amount == 0)
        return;
    computing->path = before ? fc_script_path(script, computing->path, before) : computing->path;
    g_array_index(script->paths, fc_path, computing->path).computed += computing->amount;
    script->ranks[rank].computed += computing->amount;
    append(script, rank, computing);
    computing->amount = 0;
}

void fc_script_compute(fc_mpi_script *script, int rank, int path, double amount, double end_s) {
    fc_action *computing = &script->ranks[rank].computing;
    if (amount == 0)
        return;
    if (computing->path != path)
        end_computing(script, rank, NULL);
    *computing =
        (fc_action){FC_DO_COMPUTE, .path = path, .amount = computing->amount + amount, .end_s = end_s};
}

/* Of one rank. An alltoall's messages all contend, which costs as much as many events each. */
static double events_of_collective(const fc_mpi_script *script, const fc_action *action) {
    enum { A_MESSAGE = 3, A_CONTENDED_MESSAGE = 100 };
    return action->operation == FC_OP_ALLTOALL || action->operation == FC_OP_ALLTOALLV
               ? A_CONTENDED_MESSAGE * (double)script->rank_count
               : A_MESSAGE * (double)g_bit_storage((gulong)script->rank_count - 1);
}

int64_t fc_script_add(fc_mpi_script *script, int rank, const fc_action *action, const char *before) {
    end_computing(script, rank, before);
    script->ranks[rank].milestones += action->milestone;
    script->messages += action->kind == FC_DO_SEND;
    script->bytes += action->kind == FC_DO_SEND ? MIN(action->bytes, INT64_MAX - script->bytes) : 0;
    if (action->kind == FC_DO_COLLECTIVE) {
        fc_membership *own = fc_membership_of(script, rank, action->comm);
        own->collectives++;
        script->events += events_of_collective(script, action);
        script->collectives += own->key == 0;
    }
    return append(script, rank, action);
}

void fc_script_amend(fc_mpi_script *script, int rank, int64_t address, const fc_action *action) {
    hash_action(script, action);
    fc_lanes_amend(script->actions, rank, address, action);
}

int fc_script_take_slot(fc_mpi_script *script, int rank) {
    GArray *spare = script->ranks[rank].free_slots;
    if (spare->len == 0)
        return script->ranks[rank].slots++;
    return g_array_index(spare, int, --spare->len);
}

void fc_script_free_slot(fc_mpi_script *script, int rank, int slot) {
    g_array_append_val(script->ranks[rank].free_slots, slot);
}

json_t *fc_script_regions(const fc_mpi_script *script) {
    json_t *regions = json_object();
    g_autofree double *within = g_new0(double, script->paths->len);
    for (int number = (int)script->paths->len - 1; number > 0; number--) {
        const fc_path *path = fc_path_at(script, number);
        within[path->parent] += within[number] += path->computed;
        int above = path->parent;
        while (above > 0 && fc_path_at(script, above)->name != path->name)
            above = fc_path_at(script, above)->parent;
        if (above == 0 && within[number] > 0)
            json_object_set_new(regions, path->name,
                                json_real(fc_number_or(regions, path->name, 0) + within[number]));
    }
    return regions;
}

static void describe_regions(const fc_trace *trace, double computed) {
    enum { MOST_NAMED = 8 };
    g_autoptr(json_t) regions = fc_script_regions(trace->content);
    g_autoptr(json_t) list = json_array();
    const char *name = NULL;
    json_t *amount = NULL;
    json_object_foreach(regions, name, amount) {
        json_array_append_new(list, json_pack("{s:s, s:O}", "name", name, "amount", amount));
    }
    fc_sort_greatest_first(list, "amount");
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MOST_NAMED && fc_number_or(json_array_get(list, i), "amount", 0) > computed / 1000;
         i++)
        g_string_append_printf(text, "%s'%s' %.1f %%", i > 0 ? ", " : "",
                               fc_text_in(json_array_get(list, i), "name"),
                               100 * fc_number_in(json_array_get(list, i), "amount") / computed);
    if (text->len > 0)
        fc_note(trace->contents, "The regions with most of the computing: %s.", text->str);
}

bool fc_script_finish(fc_trace *trace, const char *const causes[FC_FAULTS], GError **error) {
    fc_mpi_script *script = trace->content;
    double computed = 0;
    for (int rank = 0; rank < script->rank_count; rank++) {
        end_computing(script, rank, NULL);
        computed += script->ranks[rank].computed;
        digest(script, &script->ranks[rank].start_s, sizeof(double));
    }
    if (trace->nodes)
        digest(script, trace->nodes, sizeof(int) * (size_t)trace->ranks);
    digest(script, &script->hash, sizeof script->hash);
    digest(script, &trace->measured_s, sizeof(double));
    fc_note(trace->contents,
            "%s rank%s, %s message%s of %s in all, and %s collective%s, on %s communicator%s.",
            fc_thousands(script->rank_count).text, fc_plural(script->rank_count),
            fc_thousands(script->messages).text, fc_plural(script->messages),
            fc_quantity((double)script->bytes, FC_BYTES).text, fc_thousands(script->collectives).text,
            fc_plural(script->collectives), fc_thousands(script->comms->len - 1).text,
            fc_plural(script->comms->len - 1));
    if (trace->in_flops)
        fc_note(trace->contents, "The trace has no times. On average a rank computes %.4g flops.",
                computed / script->rank_count);
    else
        fc_note(trace->contents, "%s, of which a rank computes for %s on average.",
                fc_quantity(trace->measured_s, FC_SECONDS).text,
                fc_quantity(computed / script->rank_count, FC_SECONDS).text);
    describe_regions(trace, computed);
    return fc_lanes_close(script->actions, error) &&
           (script->approximated || fc_match_ranks(trace, causes, error));
}
