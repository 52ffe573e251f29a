/*
 * Parses the text that LightGBM's save_model writes. It has a header, the trees, and then sections
 * of which only a few lines matter here. The header and each tree are lines of key=value, where a
 * list has spaces between its items. Unknown keys are skipped, as LightGBM skips them.
 */
#include <stdlib.h>

#include "gbdt/exchange/lightgbm.h"

#define TREE_START "Tree="
#define TREES_END "end of trees"
#define BLANKS " \t"

typedef struct Parser {
    Import *import;
    char *line; /* NULL after the last */
    char *rest;
    uint32_t line_number;
} Parser;

typedef struct Entry {
    const char *key;
    char *value;          /* NULL if it is absent */
    uint32_t line_number; /* then, where its section starts */
} Entry;

#define REFUSE(parser, entry, format, ...)                                                         \
    import_refuse((parser)->import, "\"%s\" at line %u " format, (entry).key, (entry).line_number, \
                  ##__VA_ARGS__)

/* Moves to the next line that is not blank, and cuts the blanks off its ends. */
static void advance(Parser *parser)
{
    for (parser->line = NULL; !parser->line && *parser->rest; parser->line_number++) {
        allow_cancel();
        char *start = parser->rest + strspn(parser->rest, BLANKS);
        char *end = start + strcspn(start, "\r\n");
        parser->rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        for (; end > start && strchr(BLANKS, end[-1]); end--)
            allow_cancel();
        *end = '\0';
        parser->line = end > start ? start : NULL;
    }
}

/* What follows the prefix, or NULL. */
static char *after(char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

/* Reads the section that starts at this line. The list ends with NULL. */
static void read_section(Parser *parser, Entry *const *wanted)
{
    for (Entry *const *each = wanted; *each; each++)
        (*each)->line_number = parser->line_number;
    for (advance(parser); parser->line; advance(parser)) {
        if (after(parser->line, TREE_START) || strcmp(parser->line, TREES_END) == 0)
            return;
        for (Entry *const *each = wanted; *each; each++) {
            char *rest = after(parser->line, (*each)->key);
            if (!rest || (*rest && *rest != '='))
                continue;
            (*each)->line_number = parser->line_number;
            if ((*each)->value)
                REFUSE(parser, **each, "is there twice");
            (*each)->value = rest + (*rest == '=');
        }
    }
    import_refuse(parser->import, "it ends too soon, without the line \"%s\"", TREES_END);
}

#define READ_SECTION(parser, ...) read_section(parser, (Entry *const[]){__VA_ARGS__, NULL})
#define ENTRY(name) name = {.key = #name}

static size_t count_items(const char *list)
{
    size_t count = 0;
    for (list += strspn(list, " "); *list; list += strspn(list, " "), count++) {
        allow_cancel();
        list += strcspn(list, " ");
    }
    return count;
}

/* An empty list may be absent. */
static void expect_items(Parser *parser, Entry entry, size_t count)
{
    if (!entry.value && count > 0)
        import_refuse(parser->import, "\"%s\" is missing after line %u", entry.key,
                      entry.line_number);
    size_t found = entry.value ? count_items(entry.value) : 0;
    if (found != count)
        REFUSE(parser, entry, "has %zu items, not %zu", found, count);
}

/* Cuts the next item off a list that has one. */
static char *take_item(char **list)
{
    allow_cancel();
    char *item = *list + strspn(*list, " ");
    char *end = item + strcspn(item, " ");
    *list = end + (*end != '\0');
    *end = '\0';
    return item;
}

static Names names_in(Parser *parser, Entry entry, uint32_t count)
{
    expect_items(parser, entry, count);
    Names names = {ATTEMPT_ARRAY(&parser->import->attempt, const char *, count), count};
    for (uint32_t i = 0; i < count; i++)
        names.items[i] = take_item(&entry.value);
    return names;
}

static double *reals_in(Parser *parser, Entry entry, uint32_t count)
{
    expect_items(parser, entry, count);
    double *reals = ATTEMPT_ARRAY(&parser->import->attempt, double, count);
    for (uint32_t i = 0; i < count; i++) {
        const char *item = take_item(&entry.value);
        char *end;
        reals[i] = strtod(item, &end);
        if (*end)
            REFUSE(parser, entry, "holds \"%.32s\", which is not a number", item);
    }
    return reals;
}

static double *statistics_in(Parser *parser, Entry entry, uint32_t count)
{
    return entry.value && *entry.value ? reals_in(parser, entry, count)
                                       : ATTEMPT_ARRAY(&parser->import->attempt, double, count);
}

static int64_t *integers_in(Parser *parser, Entry entry, size_t count, long long least,
                            long long most)
{
    expect_items(parser, entry, count);
    int64_t *integers = ATTEMPT_ARRAY(&parser->import->attempt, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        const char *item = take_item(&entry.value);
        char *end;
        integers[i] = strtoll(item, &end, 10);
        if (*end || integers[i] < least || integers[i] > most)
            REFUSE(parser, entry, "holds \"%.32s\", which is not an integer from %lld to %lld",
                   item, least, most);
    }
    return integers;
}

static uint32_t count_in(Parser *parser, Entry entry, uint32_t least, uint32_t most)
{
    return *integers_in(parser, entry, 1, least, most);
}

/* Returns how many trees the header announces, or -1. */
static int64_t read_header(Parser *parser, LightgbmFile *file)
{
    Entry ENTRY(version), ENTRY(num_class), ENTRY(num_tree_per_iteration), ENTRY(max_feature_idx),
        ENTRY(objective), ENTRY(average_output), ENTRY(feature_names), ENTRY(feature_infos),
        ENTRY(tree_sizes);
    READ_SECTION(parser, &version, &num_class, &num_tree_per_iteration, &max_feature_idx,
                 &objective, &average_output, &feature_names, &feature_infos, &tree_sizes);
    Import *import = parser->import;
    const char *name = *names_in(parser, version, 1).items;
    if (strcmp(name, "v2") != 0 && strcmp(name, "v3") != 0 && strcmp(name, "v4") != 0)
        UNSUPPORTED(import, "Versions v2 to v4 can be, which LightGBM 2.2 to 4 write.",
                    "a LightGBM model of version \"%.32s\" cannot be imported", name);
    file->trees_per_round = count_in(parser, num_tree_per_iteration, 1, INT32_MAX);
    count_in(parser, num_class, file->trees_per_round, file->trees_per_round);
    import->feature_count = count_in(parser, max_feature_idx, 0, MAX_FEATURES - 1) + 1;
    file->feature_names = names_in(parser, feature_names, import->feature_count);
    file->feature_infos = names_in(parser, feature_infos, import->feature_count);
    file->objective = objective.value;
    file->averages = average_output.value != NULL;
    return tree_sizes.value ? (int64_t)count_items(tree_sizes.value) : -1;
}

static void check_splits(Parser *parser, const LightgbmTree *tree, uint32_t sets, Entry thresholds,
                         Entry set_starts)
{
    for (uint32_t i = 0; i < sets; i++)
        if (tree->set_starts[i] > tree->set_starts[i + 1])
            REFUSE(parser, set_starts, "is not ascending");
    for (uint32_t i = 0; i + 1 < tree->leaf_count; i++) {
        double threshold = tree->thresholds[i];
        if (tree->decisions[i] & BY_CATEGORY ? !(threshold >= 0 && threshold < sets)
                                             : isnan(threshold))
            REFUSE(parser, thresholds, "holds %s, which does not suit its split",
                   spell_real(threshold).text);
    }
}

static LightgbmTree read_tree(Parser *parser)
{
    Entry ENTRY(num_leaves), ENTRY(num_cat), ENTRY(split_feature), ENTRY(split_gain),
        ENTRY(threshold), ENTRY(decision_type), ENTRY(left_child), ENTRY(right_child),
        ENTRY(leaf_value), ENTRY(leaf_count), ENTRY(internal_count), ENTRY(cat_boundaries),
        ENTRY(cat_threshold), ENTRY(is_linear);
    READ_SECTION(parser, &num_leaves, &num_cat, &split_feature, &split_gain, &threshold,
                 &decision_type, &left_child, &right_child, &leaf_value, &leaf_count,
                 &internal_count, &cat_boundaries, &cat_threshold, &is_linear);
    Import *import = parser->import;
    if (is_linear.value && count_in(parser, is_linear, 0, 1))
        UNSUPPORTED(import, "Train without linear_tree.",
                    "trees with linear models in their leaves cannot be imported");
    uint32_t leaves = count_in(parser, num_leaves, 1, INT32_MAX);
    uint32_t splits = leaves - 1;
    LightgbmTree tree = {.leaf_count = leaves, .leaf_values = reals_in(parser, leaf_value, leaves)};
    tree.leaf_rows = statistics_in(parser, leaf_count, leaves);
    if (splits == 0)
        return tree;
    tree.features = integers_in(parser, split_feature, splits, 0, import->feature_count - 1);
    tree.decisions =
        integers_in(parser, decision_type, splits, 0, MISSING_NAN | DEFAULT_LEFT | BY_CATEGORY);
    tree.left = integers_in(parser, left_child, splits, -(int64_t)leaves, splits - 1);
    tree.right = integers_in(parser, right_child, splits, -(int64_t)leaves, splits - 1);
    tree.thresholds = reals_in(parser, threshold, splits);
    tree.gains = statistics_in(parser, split_gain, splits);
    tree.split_rows = statistics_in(parser, internal_count, splits);
    uint32_t sets = count_in(parser, num_cat, 0, splits);
    if (sets > 0) {
        tree.set_starts = integers_in(parser, cat_boundaries, sets + 1, 0, INT32_MAX);
        tree.set_words = integers_in(parser, cat_threshold, tree.set_starts[sets], 0, UINT32_MAX);
    }
    check_splits(parser, &tree, sets, threshold, cat_boundaries);
    return tree;
}

static void read_trees(Parser *parser, LightgbmFile *file)
{
    for (uint32_t room = 0; after(parser->line, TREE_START); file->tree_count++) {
        if (file->tree_count == room) {
            room = 2 * room + 1;
            LightgbmTree *more = ATTEMPT_ARRAY(&parser->import->attempt, LightgbmTree, room);
            cancellable_copy(more, file->trees, file->tree_count * sizeof *more);
            file->trees = more;
        }
        file->trees[file->tree_count] = read_tree(parser);
    }
}

/* A file that is cut off here has lost its categories, and would take codes in their place. */
static void read_trailer(Parser *parser, LightgbmFile *file)
{
    const struct {
        const char *start;
        const char **value;
    } wanted[] = {{"[alpha: ", &file->alpha},
                  {"[tweedie_variance_power: ", &file->tweedie_power},
                  {"[categorical_feature: ", &file->categorical_features},
                  {"pandas_categorical:", &file->pandas_categorical}};
    bool is_whole = true;
    for (advance(parser); parser->line; advance(parser)) {
        char *line = parser->line;
        if (strcmp(line, "tree") == 0)
            import_refuse(parser->import, "another model starts at line %u", parser->line_number);
        if (strcmp(line, "parameters:") == 0 || strcmp(line, "end of parameters") == 0)
            is_whole = *line == 'e';
        for (size_t i = 0; i < COUNT_OF(wanted); i++)
            if (after(line, wanted[i].start))
                *wanted[i].value = after(line, wanted[i].start);
    }
    if (!is_whole)
        import_refuse(parser->import, "it ends too soon, without the line \"end of parameters\"");
}

LightgbmFile lightgbm_parse(Import *import, char *text)
{
    LightgbmFile file = {0};
    Parser parser = {.import = import, .rest = text};
    advance(&parser);
    int64_t announced = read_header(&parser, &file);
    read_trees(&parser, &file);
    if (announced >= 0 && announced != file.tree_count)
        import_refuse(import, "it has %u trees, but \"tree_sizes\" lists %lld", file.tree_count,
                      (long long)announced);
    if (file.tree_count % file.trees_per_round != 0)
        import_refuse(import, "its %u trees do not make whole iterations of %u", file.tree_count,
                      file.trees_per_round);
    read_trailer(&parser, &file);
    return file;
}
