/* Settings as a tree of text that remembers where each value came from, and how far to trust it. */
#pragma once

#include "base/each.h"
#include "base/error.h"

typedef enum { FC_ASSUMED, FC_FITTED, FC_PUBLISHED, FC_MEASURED, FC_ORIGINS } fc_origin;
extern const char *const fc_origin_names[FC_ORIGINS + 1];

typedef enum { FC_SCALAR, FC_GROUP, FC_LIST } fc_shape;

typedef struct {
    fc_shape shape;
    char *name;          /* NULL in a list */
    char *text;          /* of a scalar */
    GPtrArray *children; /* of fc_config */
    char *where;         /* "file:line", or the argument that set it */
    char *directory;     /* that relative paths start from; NULL for the working one */
    fc_origin origin;
    char *note;     /* on the origin, or NULL */
    bool derived;   /* nobody stated it */
    bool inherited; /* from the layer beneath the latest change */
    bool shared;    /* a long list whose entries are a copy's too */
} fc_config;

fc_config *fc_config_new(fc_shape shape, const char *name, const char *where);
fc_config *fc_config_copy(const fc_config *config);
void fc_config_free(fc_config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_config, fc_config_free)

/* To be called on a list before anything in it is changed. Returns it. */
fc_config *fc_config_unshare(fc_config *list);

/* Sets `inherited` throughout. */
void fc_config_mark(fc_config *config, bool inherited);

static inline int fc_config_count(const fc_config *config) {
    return (int)config->children->len;
}

static inline fc_config *fc_config_at(const fc_config *config, int position) {
    return g_ptr_array_index(config->children, position);
}

/* `parent` may be NULL. */
#define FC_EACH_CHILD(child, parent) FC_EACH_POINTER (fc_config, child, (parent) ? (parent)->children : NULL)

/* The member of that name, or NULL. `group` may be NULL. */
fc_config *fc_config_get(const fc_config *group, const char *name);

/* What "a.b.c" leads to, where a number selects an entry of a list; or NULL. `root` may be NULL. */
const fc_config *fc_config_find(const fc_config *root, const char *path);

/* The scalar that carries a figure's origin: itself, or the first value of a list of values or pieces.
 * Otherwise NULL.
 */
const fc_config *fc_config_figure(const fc_config *config);

/* Takes a member out of its group; the caller frees it. NULL if there is none. */
fc_config *fc_config_take(fc_config *group, const char *name);

/* Adds or replaces a scalar. */
fc_config *fc_config_set(fc_config *group, const char *name, const char *text, const char *where);

/* Adds a scalar unless the member exists, as an assumed figure with `note` for a reason. */
void fc_config_assume(fc_config *group, const char *name, const char *text, const char *note);

/* The member group of that name, made empty if absent. NULL, with an error, if it is not a group. */
fc_config *fc_config_group(fc_config *group, const char *name, GError **error);

/* Refuses anything of another shape, saying how the right one is written. */
bool fc_config_expect(const fc_config *config, fc_shape shape, GError **error);

/* Lays `over` on `base`. Groups merge member by member; scalars and lists are replaced. */
void fc_config_merge(fc_config *base, const fc_config *over);

/* The same, with the result in the group that is on top. */
void fc_config_underlay(fc_config *over, const fc_config *base);

/* Sets "a.b.c", making groups on the way. A number selects an element of a list, and may add the next one. */
bool fc_config_override(fc_config *root, const char *path, const char *text, const char *where,
                        GError **error);

/* Whether it comes from a word KEY=VALUE, and not from a file. */
bool fc_config_was_typed(const fc_config *value);
