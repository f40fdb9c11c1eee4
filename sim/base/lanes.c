#include "base/lanes.h"

#include "base/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int64_t first, offset; /* of its first block, and of the open one */
    fc_lane_block *open;   /* NULL while it is empty */
} chain;

struct fc_lanes {
    FILE *file;
    size_t record_bytes;
    int64_t end;
    GArray *chains;
    int trouble; /* an errno */
};

static void clear_chain(void *lane) {
    g_clear_pointer(&((chain *)lane)->open, g_free);
}

fc_lanes *fc_lanes_new(size_t record_bytes, GError **error) {
    FILE *file = fc_spool_new(error);
    if (!file)
        return NULL;
    /* Offset 0 is left out, so that a zeroed chain is an empty one. */
    fc_lanes *lanes = g_new(fc_lanes, 1);
    *lanes = (fc_lanes){file, record_bytes, sizeof(fc_lane_block), g_array_new(FALSE, TRUE, sizeof(chain))};
    g_array_set_clear_func(lanes->chains, clear_chain);
    return lanes;
}

void fc_lanes_free(fc_lanes *lanes) {
    if (!lanes)
        return;
    (void)fclose(lanes->file);
    g_array_unref(lanes->chains);
    g_free(lanes);
}

static void store(fc_lanes *lanes, const void *bytes, size_t count, int64_t offset) {
    errno = ENOSPC; /* what a short write means */
    if (!lanes->trouble && pwrite(fileno(lanes->file), bytes, count, offset) != (ssize_t)count)
        lanes->trouble = errno;
}

static int64_t reserve(fc_lanes *lanes) {
    lanes->end += (int64_t)sizeof(fc_lane_block);
    return lanes->end - (int64_t)sizeof(fc_lane_block);
}

int64_t fc_lanes_add(fc_lanes *lanes, int lane, const void *record) {
    if ((guint)lane >= lanes->chains->len)
        g_array_set_size(lanes->chains, (guint)lane + 1);
    chain *own = &g_array_index(lanes->chains, chain, lane);
    if (!own->open) {
        own->open = g_new0(fc_lane_block, 1);
        own->first = own->offset = reserve(lanes);
    } else if ((size_t)own->open->count == sizeof own->open->records / lanes->record_bytes) {
        own->open->next = reserve(lanes);
        store(lanes, own->open, sizeof *own->open, own->offset);
        own->offset = own->open->next;
        own->open->next = own->open->count = 0;
    }
    char *place = own->open->records + (size_t)own->open->count++ * lanes->record_bytes;
    memcpy(place, record, lanes->record_bytes);
    return own->offset + (place - (char *)own->open);
}

void fc_lanes_amend(fc_lanes *lanes, int lane, int64_t address, const void *record) {
    const chain *own = &g_array_index(lanes->chains, chain, lane);
    if (address >= own->offset)
        memcpy((char *)own->open + (address - own->offset), record, lanes->record_bytes);
    else
        store(lanes, record, lanes->record_bytes, address);
}

bool fc_lanes_close(fc_lanes *lanes, GError **error) {
    for (guint lane = 0; lane < lanes->chains->len; lane++) {
        chain *own = &g_array_index(lanes->chains, chain, lane);
        if (own->open)
            store(lanes, own->open, sizeof *own->open, own->offset);
        clear_chain(own);
    }
    return !lanes->trouble || fc_fail(error, "cannot write a temporary file: %s", g_strerror(lanes->trouble));
}

void fc_lane_open(fc_lane_reader *reader, const fc_lanes *lanes, int lane) {
    reader->lanes = lanes;
    reader->taken = reader->block.count = 0;
    reader->block.next =
        (guint)lane < lanes->chains->len ? g_array_index(lanes->chains, chain, lane).first : 0;
}

const void *fc_lane_next(fc_lane_reader *reader) {
    fc_lane_block *block = &reader->block;
    if (reader->taken == block->count) {
        if (block->next == 0)
            return NULL;
        reader->offset = block->next;
        if (pread(fileno(reader->lanes->file), block, sizeof *block, reader->offset) != sizeof *block)
            g_error("cannot read a temporary file back: %s", g_strerror(errno));
        reader->taken = 0;
    }
    return block->records + (size_t)reader->taken++ * reader->lanes->record_bytes;
}

void fc_lane_replace(fc_lane_reader *reader, const void *record) {
    size_t bytes = reader->lanes->record_bytes;
    size_t within = offsetof(fc_lane_block, records) + (size_t)(reader->taken - 1) * bytes;
    if (pwrite(fileno(reader->lanes->file), record, bytes, reader->offset + (int64_t)within) !=
        (ssize_t)bytes)
        g_error("cannot amend a temporary file: %s", g_strerror(errno));
}
