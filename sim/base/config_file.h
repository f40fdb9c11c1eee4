/* Reading a platform or job file, with the files that it names as its base. */
#pragma once

#include "base/config.h"

enum { FC_FORMAT = 1 };

/* `kind` is "platform" or "job". The keys `format`, `base` and `origin` are consumed here. */
fc_config *fc_config_load(const char *path, const char *kind, GError **error);

/* Another way of laying a file on its base than fc_config_merge. */
typedef void fc_merger(fc_config *base, const fc_config *over, const void *context);

/* Makes `settings` from a file in another format than libconfig's. It leaves them NULL for any other file. */
typedef bool fc_translator(const char *path, const char *text, const void *context, fc_config **settings,
                           GError **error);

typedef struct {
    fc_merger *merge;         /* or NULL */
    fc_translator *translate; /* or NULL */
    const void *context;
} fc_loader;

fc_config *fc_config_load_by(const fc_loader *loader, const char *path, const char *kind, GError **error);

/* The same for a text that has no base, and that messages call `name`. */
fc_config *fc_config_parse(const char *text, const char *name, GError **error);

/* What to say of a key beside its first appearance, or NULL. */
typedef const char *fc_commentary(const char *key);

/* Appends the text of a file that loads as `config` again, origins included. */
void fc_config_write(GString *out, const fc_config *config, fc_commentary *comment);
