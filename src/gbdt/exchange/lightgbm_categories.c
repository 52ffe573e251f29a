/*
 * Finds the categories of a LightGBM model's features.
 *
 * The trees know only codes. If the model was trained on a data frame, the line pandas_categorical
 * has a list of categories for each column of the category type, in the order of the columns. It
 * does not say which columns those were. Most are categorical features. But an ordered one is a
 * numeric feature, a constant one may be neither, and a column of plain codes may be a categorical
 * feature without a list.
 *
 * So the lists are aligned with the features, as two sequences are. A list can belong only to a
 * feature whose values could be its codes. It fits a categorical feature better than a numeric one,
 * and fits better the more of its codes the feature has used. Dynamic programming finds the best
 * total from either end, which gives every choice that is part of some best alignment. If those
 * differ on a feature that the trees use, the file is refused.
 */
#include <stdlib.h>

#include "gbdt/exchange/json.h"
#include "gbdt/exchange/lightgbm.h"

#define LIST_FOR_EACH                                                                              \
    "Set booster.pandas_categorical to a list with an entry for each feature, its categories or "  \
    "None, and save it again."

/* Bounds the alignment's time and memory. */
#define MAX_ALIGNMENT_CELLS ((size_t)1 << 24)

enum { NO_FIT = -1, MOST_CODES_USED = 1, ALL_CODES_USED = 2, IS_CATEGORICAL = 3 };

/* What the file shows of a feature. */
typedef struct Evidence {
    bool is_categorical;
    bool is_split;
    bool is_not_codes;
    double greatest; /* 0 if it was constant */
} Evidence;

static bool is_code(double value)
{
    return value >= 0 && value == floor(value);
}

static Evidence read_feature_info(const char *info)
{
    Evidence evidence = {.is_categorical = *info != '[' && strcmp(info, "none") != 0};
    for (const char *at = info + (*info == '[');; allow_cancel()) {
        char *end;
        double value = strtod(at, &end);
        evidence.is_not_codes |= !evidence.is_categorical && !is_code(value);
        evidence.greatest = GREATER(evidence.greatest, value);
        if (*end != ':')
            return evidence;
        at = end + 1;
    }
}

/* A threshold between whole numbers is just above a half, unless it sets zeros or NaN apart. */
static bool could_part_codes(double threshold)
{
    double half = round(2 * threshold) / 2;
    return fabs(threshold) <= LIGHTGBM_ZERO || threshold == half ||
           threshold == nextafter(half, INFINITY);
}

static Evidence *gather_evidence(Import *import, const LightgbmFile *file)
{
    Evidence *all = ATTEMPT_ARRAY(&import->attempt, Evidence, import->feature_count);
    for (uint32_t i = 0; i < import->feature_count; i++)
        all[i] = read_feature_info(file->feature_infos.items[i]);
    for (const char *at = file->categorical_features; at; allow_cancel()) {
        char *end;
        unsigned long feature = strtoul(at, &end, 10);
        if (end > at && feature < import->feature_count &&
            !strchr(file->feature_infos.items[feature], '['))
            all[feature].is_categorical = true;
        at = *end == ',' ? end + 1 : NULL;
    }
    for (uint32_t number = 0; number < file->tree_count; number++) {
        const LightgbmTree *tree = &file->trees[number];
        for (uint32_t i = 0; i + 1 < tree->leaf_count; i++, allow_cancel()) {
            Evidence *evidence = &all[tree->features[i]];
            evidence->is_split = true;
            if (tree->decisions[i] & BY_CATEGORY)
                evidence->is_categorical = true;
            else
                evidence->is_not_codes |= !could_part_codes(tree->thresholds[i]);
        }
    }
    return all;
}

/* NULL unless it is a string, a boolean or a whole number. Those with NaN among them are floats. */
static const char *read_category(Attempt *attempt, Json value, FieldKind *kind)
{
    JsonType type = json_type(value);
    *kind = type == JSON_STRING    ? FIELD_CATEGORY
            : type == JSON_BOOLEAN ? FIELD_BOOLEAN
                                   : FIELD_INTEGER_CATEGORY;
    if (type == JSON_STRING)
        return json_string(value);
    if (type == JSON_BOOLEAN)
        return json_integer(value, 0, 1) ? "true" : "false";
    if (type == JSON_INTEGER)
        return json_integer_digits(value);
    double real = type == JSON_REAL ? json_double(value) : NAN;
    return is_code(fabs(real)) && fabs(real) < 0x1p53 ? attempt_format(attempt, "%.0f", real + 0.0)
                                                      : NULL;
}

/* Its kind is FIELD_KINDS if no column can match the categories. */
static Field read_list(Attempt *attempt, Json list)
{
    Field field = {.kind = FIELD_CATEGORY, .categories.count = json_count(list)};
    field.categories.items = ATTEMPT_ARRAY(attempt, const char *, field.categories.count);
    Json each = json_first(list);
    for (uint32_t i = 0; i < field.categories.count; i++, each = json_next(each)) {
        FieldKind kind;
        field.categories.items[i] = read_category(attempt, each, &kind);
        field.kind =
            field.categories.items[i] && (i == 0 || kind == field.kind) ? kind : FIELD_KINDS;
    }
    return field;
}

typedef struct Alignment {
    Import *import;
    const Evidence *evidence;
    const Field *lists;
    uint32_t list_count;
    uint32_t skips; /* how many features get no list */

    /* The best totals before and after the point where so many lists and skips are used. */
    int32_t *before;
    int32_t *after;
} Alignment;

static size_t cell(const Alignment *state, uint32_t list, uint32_t skip)
{
    return (size_t)list * (state->skips + 1) + skip;
}

/* Adds the fit of a list to the feature that it gets after so many skips. */
static int32_t plus_fit(const Alignment *state, int32_t total, uint32_t list, uint32_t skip)
{
    allow_cancel();
    const Evidence *evidence = &state->evidence[list + skip];
    uint32_t codes = GREATER(state->lists[list].categories.count, 1);
    if (total == NO_FIT || evidence->is_not_codes || evidence->greatest >= codes)
        return NO_FIT;
    double used = evidence->greatest + 1;
    return total + (evidence->is_categorical ? IS_CATEGORICAL : 0) +
           (used == codes      ? ALL_CODES_USED
            : 2 * used > codes ? MOST_CODES_USED
                               : 0);
}

static void find_best_totals(Alignment *state)
{
    uint32_t lists = state->list_count;
    size_t cells = cell(state, lists + 1, 0);
    if (cells > MAX_ALIGNMENT_CELLS)
        UNSUPPORTED(state->import, LIST_FOR_EACH,
                    "the %u lists of pandas_categorical are too many to match with %u features",
                    lists, state->import->feature_count);
    int32_t *before = state->before = ATTEMPT_ARRAY(&state->import->attempt, int32_t, cells);
    int32_t *after = state->after = ATTEMPT_ARRAY(&state->import->attempt, int32_t, cells);
    for (uint32_t list = 0; list < lists; list++) {
        int32_t best = NO_FIT;
        for (uint32_t skip = 0; skip <= state->skips; skip++) {
            int32_t total = plus_fit(state, before[cell(state, list, skip)], list, skip);
            before[cell(state, list + 1, skip)] = best = GREATER(best, total);
        }
    }
    for (uint32_t list = lists; list--;) {
        int32_t best = NO_FIT;
        for (uint32_t skip = state->skips + 1; skip--;) {
            int32_t total = plus_fit(state, after[cell(state, list + 1, skip)], list, skip);
            after[cell(state, list, skip)] = best = GREATER(best, total);
        }
    }
}

static bool is_best(const Alignment *state, int32_t before, int32_t after)
{
    return before != NO_FIT && after != NO_FIT && before + after == state->after[0];
}

static bool is_best_to_take(const Alignment *state, uint32_t list, uint32_t skip)
{
    return list < state->list_count &&
           is_best(state, plus_fit(state, state->before[cell(state, list, skip)], list, skip),
                   state->after[cell(state, list + 1, skip)]);
}

static bool is_best_to_skip(const Alignment *state, uint32_t list, uint32_t skip)
{
    return skip < state->skips && is_best(state, state->before[cell(state, list, skip)],
                                          state->after[cell(state, list, skip + 1)]);
}

/* Whether some best alignment gives the feature other categories than `chosen`, which may be NULL.
 */
static bool has_rival(const Alignment *state, uint32_t feature, const Field *chosen)
{
    uint32_t first = feature > state->skips ? feature - state->skips : 0;
    for (uint32_t list = first; list <= LESSER(feature, state->list_count); list++) {
        const Field *other = &state->lists[list];
        if (chosen && is_best_to_skip(state, list, feature - list))
            return true;
        if (is_best_to_take(state, list, feature - list) &&
            (!chosen || chosen->kind != other->kind ||
             (other->kind != FIELD_KINDS && !names_equal(chosen->categories, other->categories))))
            return true;
    }
    return false;
}

/* Fills in each feature's list, or leaves it NULL. */
static void align(Alignment *state, const LightgbmFile *file, const Field **chosen)
{
    Import *import = state->import;
    find_best_totals(state);
    if (state->after[0] == NO_FIT)
        UNSUPPORTED(import, LIST_FOR_EACH,
                    "the lists of pandas_categorical do not fit the features");
    for (uint32_t feature = 0, list = 0; feature < import->feature_count; feature++) {
        if (is_best_to_take(state, list, feature - list))
            chosen[feature] = &state->lists[list++];
        if (state->evidence[feature].is_split && has_rival(state, feature, chosen[feature]))
            UNSUPPORTED(
                import, LIST_FOR_EACH,
                "could not tell which list of pandas_categorical, if any, is that of \"%.64s\"",
                file->feature_names.items[feature]);
    }
}

/* For each feature, its list or NULL. An entry for every feature needs no alignment. */
static const Field **choose_lists(Import *import, const LightgbmFile *file,
                                  const Evidence *evidence)
{
    Attempt *attempt = &import->attempt;
    const Field **chosen = ATTEMPT_ARRAY(attempt, const Field *, import->feature_count);
    if (!file->pandas_categorical)
        return chosen;
    JsonText text = {attempt, file->pandas_categorical, import->subject, import->hint, true};
    Json all = json_parse(&text);
    all.name = "pandas_categorical";
    uint32_t count = json_type(all) == JSON_NULL ? 0 : json_count(all);
    if (count == 0)
        return chosen;
    if (count > import->feature_count)
        json_refuse(all, "\"%s\" has %u lists for %u features", all.name, count,
                    import->feature_count);
    bool is_complete = count == import->feature_count;
    Field *lists = ATTEMPT_ARRAY(attempt, Field, count);
    Json each = json_first(all);
    for (uint32_t i = 0; i < count; i++, each = json_next(each)) {
        if (is_complete && json_type(each) == JSON_NULL)
            continue;
        lists[i] = read_list(attempt, each);
        chosen[i] = is_complete ? &lists[i] : NULL;
    }
    Alignment alignment = {import, evidence, lists, count, .skips = import->feature_count - count};
    if (!is_complete)
        align(&alignment, file, chosen);
    return chosen;
}

Field *lightgbm_feature_kinds(Import *import, const LightgbmFile *file)
{
    const Evidence *evidence = gather_evidence(import, file);
    const Field **lists = choose_lists(import, file, evidence);
    Field *fields = ATTEMPT_ARRAY(&import->attempt, Field, import->feature_count);
    for (uint32_t i = 0; i < import->feature_count; i++) {
        if (lists[i] && lists[i]->kind != FIELD_KINDS)
            fields[i] = *lists[i];
        else if (lists[i] && evidence[i].is_split)
            UNSUPPORTED(import, "Make them text with astype(str), and train again.",
                        "the categories of \"%.64s\" cannot be imported, as they are not all text, "
                        "all whole numbers or all booleans",
                        file->feature_names.items[i]);
        else
            fields[i].kind =
                evidence[i].is_categorical && !lists[i] ? FIELD_CODE : FIELD_ANY_NUMBER;
    }
    return fields;
}
