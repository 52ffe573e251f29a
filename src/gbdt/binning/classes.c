#include "gbdt/binning/classes.h"

#include <math.h>
#include <stdlib.h>

#include "common/folded_text.h"
#include "gbdt/binning/text_notices.h"

static double key_of_name(const Model *model, const char *name)
{
    if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0)
        return model->label_kind == FIELD_BOOLEAN ? (double)(name[0] == 't') : NAN;
    char *end;
    double number = strtod(name, &end);
    return *end || end == name ? NAN : number;
}

static void insert_key(ClassIndex *index, ClassKey key)
{
    uint32_t place = class_index_place(index, key.key);
    memmove(index->keys + place + 1, index->keys + place, (index->count++ - place) * sizeof key);
    index->keys[place] = key;
}

void class_index_build(ClassIndex *index, const Model *model)
{
    index->count = 0;
    for (uint32_t number = 0; number < model->classes.count; number++) {
        const char *name = model->classes.items[number];
        double key = model->label_kind == FIELD_CATEGORY ? number : key_of_name(model, name);
        if (!isnan(key))
            insert_key(index, (ClassKey){key, (int)number});
    }
}

static int clipped_length(const char *text)
{
    int length = (int)strnlen(text, 60);
    while (text[length] && length > 0 && (text[length - 1] & 0x80))
        length--;
    return length;
}

static int by_folded_name(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    return compare_folded(folded_text(a, strlen(a)), folded_text(b, strlen(b)));
}

static int by_folded_name_and_bytes(const void *left, const void *right)
{
    int order = by_folded_name(left, right);
    return order ? order : strcmp(*(const char *const *)left, *(const char *const *)right);
}

int class_named(Monitor *monitor, const Model *model, const char *option, const char *name)
{
    int alike = -1;
    int alike_count = 0;
    for (uint32_t number = 0; number < model->classes.count; number++) {
        const char *own = model->classes.items[number];
        if (model->label_kind == FIELD_CATEGORY
                ? strcmp(own, name) == 0
                : key_of_name(model, own) == key_of_name(model, name))
            return (int)number;
        if (model->label_kind == FIELD_CATEGORY && by_folded_name(&own, &name) == 0) {
            alike = (int)number;
            alike_count++;
        }
    }
    if (alike_count == 1)
        return alike;
    monitor_refuse(monitor, SQLSTATE_INVALID_VALUE,
                   model->classes.count ? "Name a value that the label has in the training rows."
                                        : "Leave it out, or choose an objective with classes.",
                   "option \"%s\" names \"%.*s\", which is not a class of \"%s\"", option,
                   clipped_length(name), name, model->label);
    return -1;
}

typedef struct LabelRange {
    bool are_flags; /* all 0 or 1 */
    bool are_probabilities;
} LabelRange;

static LabelRange range_of(const Value *labels, size_t rows)
{
    LabelRange range = {true, true};
    for (size_t row = 0; row < rows && range.are_probabilities; row++) {
        range.are_flags &= (labels[row].real == 0) | (labels[row].real == 1);
        range.are_probabilities = labels[row].real >= 0 && labels[row].real <= 1;
    }
    return range;
}

static double label_key(const Model *model, Value label)
{
    return model->label_kind == FIELD_CATEGORY ? (double)label.integer : label.real;
}

static bool find_keys(Monitor *monitor, const Model *model, const Value *labels, size_t rows,
                      ClassIndex *index)
{
    for (size_t row = 0; row < rows; row++) {
        double key = label_key(model, labels[row]) + 0.0;
        if (!isfinite(key) || class_index_find(index, key) >= 0)
            continue;
        if (index->count == MAX_CLASSES)
            return monitor_refuse(
                monitor, SQLSTATE_LIMIT_EXCEEDED,
                "To predict a value, cast the label to a number and use no objective with classes.",
                "the label \"%s\" has more than %d classes", model->label, MAX_CLASSES);
        insert_key(index, (ClassKey){key, 0});
    }
    return true;
}

static bool name_classes(Assignment *assignment, const ClassIndex *index, Names order, Model *model)
{
    const char **names = model->classes.items =
        ALLOCATE(assignment->host, const char *, index->count);
    Spelling *numbers = ALLOCATE(assignment->host, Spelling, index->count);
    if (!names || !numbers)
        return false;
    for (uint32_t i = 0; i < index->count; i++) {
        double key = index->keys[i].key;
        numbers[i] = spell_real(key);
        names[i] = model->label_kind == FIELD_CATEGORY
                       ? assignment->inputs[GBDT_ROWS].dictionary->words[(size_t)key]
                   : model->label_kind == FIELD_BOOLEAN ? (key != 0 ? "true" : "false")
                                                        : numbers[i].text;
    }
    model->classes.count = index->count;
    /* Otherwise the spelling that happened to be read first would decide which class is positive.
     */
    if (((const TrainParameters *)assignment->parameters)->label_has_spellings)
        qsort(names, index->count, sizeof *names, by_folded_name_and_bytes);
    for (uint32_t i = 0, placed = 0; i < order.count; i++)
        for (uint32_t other = placed; other < index->count; other++)
            if (strcmp(names[other], order.items[i]) == 0) {
                names[other] = names[placed];
                names[placed++] = order.items[i];
                break;
            }
    return true;
}

static bool check_count(Monitor *monitor, const TrainParameters *asked, const Model *model)
{
    uint32_t count = model->classes.count;
    if (count < 2)
        return monitor_refuse(monitor, SQLSTATE_INVALID_VALUE,
                              "Train on rows of two classes or more.",
                              "the label \"%s\" has only one class", model->label);
    if (model->objective->link == LINK_LOGIT && count > 2)
        return monitor_refuse(monitor, SQLSTATE_INVALID_VALUE, "Use \"multi:softprob\".",
                              "the label \"%s\" has %u classes, but objective \"%s\" takes two",
                              model->label, count, model->objective->name);
    if (asked->class_count && asked->class_count != count)
        return monitor_refuse(monitor, SQLSTATE_INVALID_VALUE, "Leave the option out.",
                              "the label \"%s\" has %u classes, but option \"num_class\" says %u",
                              model->label, count, asked->class_count);
    return true;
}

static bool choose_positive(Monitor *monitor, const char *name, Model *model)
{
    /* With more than two classes there is no default, since the last could be a mistyped label. */
    if (!name && model->classes.count > 2) {
        model->positive_class = NO_CLASS;
        return true;
    }
    int positive =
        name ? class_named(monitor, model, "positive_class", name) : (int)model->classes.count - 1;
    if (positive == 0 && model->output_count == 1) {
        const char *first = model->classes.items[0];
        model->classes.items[0] = model->classes.items[1];
        model->classes.items[1] = first;
        positive = 1;
    }
    model->positive_class = GREATER(positive, 0);
    return positive >= 0 || !name;
}

bool choose_classes(Assignment *assignment, const ClassNames *names, const Value *labels,
                    size_t rows, Model *model)
{
    const TrainParameters *asked = assignment->parameters;
    Monitor *monitor = workspace_monitor(assignment->host);
    model->label_kind = asked->label_kind;
    model->output_count = 1;
    bool is_text = model->label_kind == FIELD_CATEGORY;
    LabelRange range = is_text ? (LabelRange){false, false} : range_of(labels, rows);
    const Objective *given =
        asked->objective == CHOSEN_BY_LABEL ? NULL : &objectives[asked->objective];
    model->objective = given ? given : objective_named("reg:squarederror");
    bool has_classes = given ? given->task == TASK_CLASSIFICATION : is_text || range.are_flags;
    if (!has_classes && asked->class_count)
        return monitor_refuse(
            monitor, SQLSTATE_INVALID_VALUE,
            "For numbered classes, set \"objective\" to \"multi:softprob\".",
            "option \"num_class\" is given, but the label \"%s\" is taken for a value",
            model->label);
    if (!has_classes)
        return choose_positive(monitor, names->positive, model);

    ClassIndex index = {2, {{0, 0}, {1, 0}}};
    bool is_binary =
        range.are_flags || (range.are_probabilities && model->objective->link == LINK_LOGIT);
    index.count = is_binary ? 2 : 0;
    if ((!is_binary && !find_keys(monitor, model, labels, rows, &index)) ||
        !name_classes(assignment, &index, names->order, model))
        return false;
    if (is_text && !given && content_of_text(model->classes) == HOLDS_NUMBERS)
        notice_mistyped_text(assignment, model->label, HOLDS_NUMBERS,
                             "Each value of the label is a class.");
    if (is_text)
        notice_alike_names(assignment, model->label, model->classes);
    if (!given)
        model->objective = objective_named(index.count > 2 ? "multi:softprob" : "binary:logistic");
    model->output_count = model->objective->link == LINK_SOFTMAX ? index.count : 1;
    return check_count(monitor, asked, model) && choose_positive(monitor, names->positive, model);
}
