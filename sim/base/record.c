#include "base/record.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

typedef FC_LIST_OF(char) list;

void *fc_arena_alloc(fc_arena *arena, size_t bytes) {
    void *block = g_malloc0(MAX(bytes, 1));
    g_ptr_array_add(arena, block);
    return block;
}

const char *fc_arena_text(fc_arena *arena, const char *text) {
    text = text && !g_utf8_validate(text, -1, NULL) ? fc_valid_text(text) : text;
    return text ? memcpy(fc_arena_alloc(arena, strlen(text) + 1), text, strlen(text) + 1) : NULL;
}

/* A map's value follows its name. */
static size_t name_bytes(const fc_key *key) {
    return key->form >= FC_MAP ? sizeof(char *) : 0;
}

static size_t item_bytes(const fc_key *key) {
    static const size_t sizes[] = {sizeof(double), sizeof(int64_t), sizeof(bool), sizeof(char *),
                                   sizeof(fc_value)};
    return name_bytes(key) + (key->type == FC_KEY_RECORD ? key->bytes : sizes[key->type]);
}

/* Any member, as a list. */
static list items_of(const fc_key *key, const void *record) {
    list all = {(char *)record + key->offset, 1};
    if (key->form != FC_ONE)
        memcpy(&all, all.items, key->form == FC_POINTER ? sizeof all.items : sizeof all);
    return all;
}

static list make_items(const fc_key *key, void *record, int count, fc_arena *arena) {
    list all = {key->form == FC_ONE ? NULL : fc_arena_alloc(arena, item_bytes(key) * (size_t)count), count};
    if (key->form != FC_ONE)
        memcpy((char *)record + key->offset, &all, key->form == FC_POINTER ? sizeof all.items : sizeof all);
    return items_of(key, record);
}

static void *value_at(const fc_key *key, list all, int index) {
    return all.items + item_bytes(key) * (size_t)index + name_bytes(key);
}

static const char **name_at(const fc_key *key, list all, int index) {
    return (const char **)value_at(key, all, index) - 1;
}

void fc_record_init(const fc_key *keys, void *record) {
    for (const fc_key *key = keys; key->name; key++) {
        void *member = (char *)record + key->offset;
        if (key->optional && key->form == FC_ONE && key->type == FC_KEY_REAL)
            *(double *)member = NAN;
        else if (key->optional && key->form == FC_ONE && key->type == FC_KEY_COUNT)
            *(int64_t *)member = FC_MISSING;
    }
}

/* ---- To JSON ---- */

/* NULL if it is missing.  */
static json_t *value_json(const fc_key *key, const void *value) {
    const fc_value *setting = value;
    switch (key->type) {
    case FC_KEY_REAL:
        return json_real(*(const double *)value);
    case FC_KEY_COUNT:
        return key->optional && *(const int64_t *)value == FC_MISSING ? NULL
                                                                      : json_integer(*(const int64_t *)value);
    case FC_KEY_FLAG:
        return key->optional && key->form == FC_ONE && !*(const bool *)value
                   ? NULL
                   : json_boolean(*(const bool *)value);
    case FC_KEY_TEXT:
        return *(char *const *)value ? fc_json_text(*(char *const *)value) : NULL;
    case FC_KEY_VALUE:
        return isnan(setting->number) ? json_string(setting->text)
               : setting->whole       ? json_integer((json_int_t)setting->number)
                                      : json_real(setting->number);
    default:
        return fc_record_json(key->members, value);
    }
}

static json_t *member_json(const fc_key *key, const void *record) {
    list all = items_of(key, record);
    if (key->form != FC_ONE && key->optional && !all.items)
        return NULL;
    if (key->form <= FC_POINTER)
        return value_json(key, all.items);
    json_t *items = key->form == FC_ARRAY ? json_array() : json_object();
    for (int i = 0; i < all.count; i++) {
        json_t *value = value_json(key, value_at(key, all, i));
        if (key->form == FC_ARRAY)
            json_array_append_new(items, value ? value : json_null());
        else
            json_object_set_new(items, *name_at(key, all, i), value ? value : json_null());
    }
    return items;
}

json_t *fc_record_json(const fc_key *keys, const void *record) {
    if (!*keys->name)
        return member_json(keys, record);
    json_t *object = json_object();
    for (const fc_key *key = keys; key->name; key++)
        if (key->form == FC_SPREAD)
            json_object_update_new(object, member_json(key, record));
        else
            json_object_set_new_nocheck(object, key->name, member_json(key, record));
    return object;
}

/* ---- From JSON ---- */

static bool read_value(const fc_key *key, const json_t *given, void *value, fc_arena *arena, GError **error) {
    if (key->type == FC_KEY_RECORD)
        return fc_record_read(key->members, given, value, arena, error);
    g_autofree char *typed = key->type == FC_KEY_VALUE ? fc_value_text(given) : NULL;
    if (key->type == FC_KEY_REAL && json_is_number(given))
        *(double *)value = json_number_value(given);
    else if (key->type == FC_KEY_COUNT && json_is_integer(given))
        *(int64_t *)value = json_integer_value(given);
    else if (key->type == FC_KEY_FLAG && json_is_boolean(given))
        *(bool *)value = json_is_true(given);
    else if (key->type == FC_KEY_TEXT && json_is_string(given))
        *(const char **)value = fc_arena_text(arena, json_string_value(given));
    else if (typed && (json_is_string(given) || json_is_number(given)))
        *(fc_value *)value =
            (fc_value){fc_arena_text(arena, typed), json_is_number(given) ? json_number_value(given) : NAN,
                       json_is_integer(given)};
    else
        return fc_refuse(error, NULL, "'%s' has a value of the wrong type", key->name);
    return true;
}

static bool read_member(const fc_key *key, json_t *given, void *record, fc_arena *arena, GError **error) {
    if (key->form <= FC_POINTER)
        return read_value(key, given, make_items(key, record, 1, arena).items, arena, error);
    if (json_typeof(given) != (key->form == FC_ARRAY ? JSON_ARRAY : JSON_OBJECT))
        return fc_refuse(error, NULL, "'%s' has a value of the wrong type", key->name);
    list all = make_items(key, record, (int)(json_array_size(given) + json_object_size(given)), arena);
    void *at = json_object_iter(given);
    for (int i = 0; i < all.count; i++, at = json_object_iter_next(given, at)) {
        if (at)
            *name_at(key, all, i) = fc_arena_text(arena, json_object_iter_key(at));
        if (!read_value(key, at ? json_object_iter_value(at) : json_array_get(given, (size_t)i),
                        value_at(key, all, i), arena, error))
            return false;
    }
    return true;
}

bool fc_record_read(const fc_key *keys, const json_t *object, void *record, fc_arena *arena, GError **error) {
    fc_record_init(keys, record);
    for (const fc_key *key = keys; key->name; key++) {
        json_t *given = !*key->name              ? (json_t *)object
                        : key->form == FC_SPREAD ? NULL
                                                 : json_object_get(object, key->name);
        if (!given && !key->optional)
            return fc_refuse(error, NULL, "'%s' is missing", key->name);
        if (given && !read_member(key, given, record, arena, error))
            return false;
    }
    return true;
}

/* ---- Between processes: the structure's bytes, and then all that its pointers lead to ---- */

/* One walk serves both directions. */
typedef struct {
    GString *out;
    const char *in;
    fc_arena *arena;
} transit;

/* A pointer that has come in says only whether something follows. */
static void carry(transit *way, void *pointer, size_t bytes) {
    char **block = pointer;
    if (*block && way->in) {
        *block = memcpy(fc_arena_alloc(way->arena, bytes), way->in, bytes);
        way->in += bytes;
    } else if (*block) {
        g_string_append_len(way->out, *block, (gssize)bytes);
    }
}

static void carry_text(transit *way, const char **text) {
    if (*text)
        carry(way, (void *)text, strlen(way->in ? way->in : *text) + 1);
}

static void carry_members(transit *way, const fc_key *keys, void *record) {
    for (const fc_key *key = keys; key->name; key++) {
        if (key->form != FC_ONE)
            carry(way, (char *)record + key->offset, item_bytes(key) * (size_t)items_of(key, record).count);
        list all = items_of(key, record);
        if (key->form != FC_ONE && !all.items)
            continue;
        for (int i = 0; i < all.count; i++) {
            if (key->form >= FC_MAP)
                carry_text(way, name_at(key, all, i));
            if (key->type == FC_KEY_TEXT || key->type == FC_KEY_VALUE)
                carry_text(way, value_at(key, all, i));
            else if (key->type == FC_KEY_RECORD)
                carry_members(way, key->members, value_at(key, all, i));
        }
    }
}

void fc_record_pack(const fc_key *keys, const void *record, size_t bytes, GString *out) {
    g_string_append_len(out, record, (gssize)bytes);
    carry_members(&(transit){.out = out}, keys, (void *)record);
}

const char *fc_record_unpack(const fc_key *keys, const char *packed, void *record, size_t bytes,
                             fc_arena *arena) {
    transit way = {.in = packed + bytes, .arena = arena};
    carry_members(&way, keys, memcpy(record, packed, bytes));
    return way.in;
}
