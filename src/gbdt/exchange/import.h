/* What the importers of all formats share. */
#pragma once

#include "gbdt/exchange/exchange.h"
#include "gbdt/exchange/nodes.h"

typedef struct Import {
    Attempt attempt;
    const char *subject; /* errors begin "invalid <subject>" */
    const char *hint;    /* how to get a sound file */
    const ChosenColumns *columns;
    Model *model;
    Diagnostics *diagnostics;
    uint32_t feature_count;
    size_t set_bytes;
} Import;

#define UNSUPPORTED(import, hint, ...)                                                             \
    GIVE_UP(&(import)->attempt, SQLSTATE_NOT_SUPPORTED, hint, __VA_ARGS__)

/* Says that the file is invalid. */
void import_refuse(Import *import, const char *format, ...) PRINTF_LIKE __attribute__((noreturn));

/* Once the objective is known: the classes, and base margins of 0. */
void import_outputs(Import *import, uint32_t class_count);

void import_tree(Import *import, const NodeSource *source, Tree *tree);

/* An empty set with room for so many codes. */
uint32_t *import_set(Import *import, uint32_t codes);

/*
 * Follows the trees, since splits show which features are categorical. Returns how many features
 * have a column each. The importer then gives those fields their categories, and any name that is
 * NULL, and has them finished.
 */
uint32_t import_lay_out_fields(Import *import);
void import_finish_fields(Import *import);
void import_check_column_names(Import *import);

bool names_equal(Names a, Names b);

/* Covers and gains do not affect predictions, and custom objectives can leave them odd. */
static inline double finite_or_zero(double value)
{
    return isfinite(value) ? value : 0;
}
