/* What the parts of XGBoost's importer share. */
#pragma once

#include "gbdt/exchange/import.h"
#include "gbdt/exchange/json.h"
#include "gbdt/exchange/xgboost_extras.h"

#define XGBOOST_VERSION(major, minor, patch) (((major)*1000 + (minor)) * 1000 + (patch))

/* Fills in the model from the two members at the top of a file. */
void xgboost_read(Import *import, Json learner, Json version);

/* What a file says of its features. Any of the members may be absent. */
typedef struct XgboostFeatures {
    int32_t version;
    Json names;
    Json types;
    Json categories;
    Json schema;
    Json extras;
} XgboostFeatures;

/* Leaves are multiplied by `weight`. */
void xgboost_read_tree(Import *import, Json source, double weight, Tree *tree);

/* These follow the trees. The first returns false if the fields are still to be found. */
bool xgboost_read_schema(Import *import, const XgboostFeatures *features);
void xgboost_read_fields(Import *import, const XgboostFeatures *features);

/* One feature's entry in "enc": a field with only its kind and categories, which may be none. */
Field xgboost_read_categories(Import *import, Json entry);

/* The first of the file's entries in "enc", one for each feature, or an absent value. */
Json first_category_entry(const Import *import, const XgboostFeatures *features);

/* No present value goes right. XGBoost cannot load an empty set, so this is exported for one. */
static inline bool stands_for_empty_set(const TreeNode *node)
{
    return node->kind == NODE_ROUNDED && node->value == INFINITY;
}
