/* Structures that a table of keys describes. The one table gives their JSON, reads it again, and carries them
 * between processes. flopcast/result.h says how a member shows that it is missing. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "flopcast/result.h"

typedef enum {
    FC_KEY_REAL,   /* double */
    FC_KEY_COUNT,  /* int64_t */
    FC_KEY_FLAG,   /* bool; an optional one is shown only if it is true */
    FC_KEY_TEXT,   /* const char * */
    FC_KEY_VALUE,  /* fc_value */
    FC_KEY_RECORD, /* a structure with `members` */
} fc_key_type;

typedef enum {
    FC_ONE,
    FC_POINTER, /* to one; it must be optional */
    FC_ARRAY,   /* an FC_LIST_OF them */
    FC_MAP,     /* an FC_LIST_OF structures of a name and one, which JSON shows as an object */
    FC_SPREAD   /* the same, but JSON shows them as keys of their owner, and they are not read again */
} fc_key_form;

typedef struct fc_key {
    const char *name; /* NULL ends the table. A record whose only key is "" is shown as that member. */
    size_t offset;
    fc_key_type type;
    fc_key_form form;
    bool optional;
    const struct fc_key *members;
    size_t bytes; /* of a structure with `members` */
} fc_key;

/* Blocks of memory that are freed together. */
typedef GPtrArray fc_arena;

/* Zeroed, and never NULL. */
void *fc_arena_alloc(fc_arena *arena, size_t bytes);

/* A copy of a text as valid UTF-8. The text may be NULL. */
const char *fc_arena_text(fc_arena *arena, const char *text);

/* Marks every optional member as missing. */
void fc_record_init(const fc_key *keys, void *record);

json_t *fc_record_json(const fc_key *keys, const void *record);

/* Refuses an object that lacks a key which is not optional, or has a value of another type. */
bool fc_record_read(const fc_key *keys, const json_t *object, void *record, fc_arena *arena, GError **error);

/* The record as bytes that only the same program can read. Unpacking returns where they end. */
void fc_record_pack(const fc_key *keys, const void *record, size_t bytes, GString *out);
const char *fc_record_unpack(const fc_key *keys, const char *packed, void *record, size_t bytes,
                             fc_arena *arena);
