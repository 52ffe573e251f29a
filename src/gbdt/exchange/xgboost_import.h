/* What the parts of the importer share. */
#pragma once

#include "gbdt/exchange/json.h"
#include "gbdt/exchange/exchange.h"

#define XGBOOST_VERSION(major, minor, patch) (((major)*1000 + (minor)) * 1000 + (patch))

typedef struct Import {
    Attempt attempt;
    JsonText text;
    const ChosenColumns *columns;
    Model *model;
    Diagnostics *diagnostics;
    int32_t version;
    uint32_t feature_count;
    size_t set_bytes;

    /* Any of these may be absent. */
    Json feature_names;
    Json feature_types;
    Json categories;
    Json schema;
} Import;

#define UNSUPPORTED(import, hint, ...)                                                             \
    GIVE_UP(&(import)->attempt, SQLSTATE_NOT_SUPPORTED, hint, __VA_ARGS__)

/* Leaves are multiplied by `weight`. */
void import_tree(Import *import, Json source, double weight, Tree *tree);

/* These follow the trees, since splits show which features are categorical. */
bool import_schema(Import *import); /* false if the fields are still to be found */
void import_fields(Import *import);
void check_column_names(Import *import);

/* One feature's entry in "enc": a field with only its kind and categories, which may be none. */
Field import_categories(Import *import, Json entry);

/* The first of the file's entries in "enc", one for each feature, or an absent value. */
Json first_category_entry(const Import *import);

/* No present value goes right. XGBoost cannot load an empty set, so this is exported for one. */
static inline bool stands_for_empty_set(const TreeNode *node)
{
    return node->kind == NODE_ROUNDED && node->value == INFINITY;
}
