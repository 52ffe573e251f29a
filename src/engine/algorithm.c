#include "engine/algorithm.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_SPELLED_BYTES 60
#define INTEGER_DIGITS 20

extern const Algorithm shortest_paths, gbdt_train, gbdt_score, gbdt_evaluate, lda_train,
    lda_transform, lda_evaluate, hough_shapes, hough_lines, hough_circles, hough_scan,
    hough_point_shapes, hough_point_lines, hough_point_circles, hough_draw, poisson_table,
    poisson_array, poisson_draw;

const Algorithm *const algorithms[ALGORITHM_COUNT] = {
    [ALGORITHM_SHORTEST_PATHS] = &shortest_paths,
    [ALGORITHM_GBDT_TRAIN] = &gbdt_train,
    [ALGORITHM_GBDT_SCORE] = &gbdt_score,
    [ALGORITHM_GBDT_EVALUATE] = &gbdt_evaluate,
    [ALGORITHM_LDA_TRAIN] = &lda_train,
    [ALGORITHM_LDA_TRANSFORM] = &lda_transform,
    [ALGORITHM_LDA_EVALUATE] = &lda_evaluate,
    [ALGORITHM_HOUGH_SHAPES] = &hough_shapes,
    [ALGORITHM_HOUGH_LINES] = &hough_lines,
    [ALGORITHM_HOUGH_CIRCLES] = &hough_circles,
    [ALGORITHM_HOUGH_SCAN] = &hough_scan,
    [ALGORITHM_HOUGH_POINT_SHAPES] = &hough_point_shapes,
    [ALGORITHM_HOUGH_POINT_LINES] = &hough_point_lines,
    [ALGORITHM_HOUGH_POINT_CIRCLES] = &hough_point_circles,
    [ALGORITHM_HOUGH_DRAW] = &hough_draw,
    [ALGORITHM_POISSON_TABLE] = &poisson_table,
    [ALGORITHM_POISSON_ARRAY] = &poisson_array,
    [ALGORITHM_POISSON_DRAW] = &poisson_draw,
};

int64_t assignment_id(const Assignment *assignment, size_t cell)
{
    int64_t value;
    memcpy(&value, assignment->arguments + cell * sizeof value, sizeof value);
    if (!assignment->dictionary)
        return value;
    /* The arguments end with a NUL of the engine's own, so any offset gives a string. */
    int64_t offset = (int64_t)LESSER((uint64_t)value, assignment->argument_bytes);
    int64_t number = dictionary_find(assignment->dictionary, assignment->arguments + offset);
    return number >= 0 ? number : -1 - offset;
}

const char *assignment_word(const Assignment *assignment, int64_t id)
{
    return id >= 0 ? assignment->dictionary->words[id] : assignment->arguments + (-1 - id);
}

size_t assignment_longest_word(const Assignment *assignment)
{
    size_t longest = assignment->dictionary->longest;
    for (size_t at = 0, length; at < assignment->argument_bytes; at += length + 1) {
        length = strlen(assignment->arguments + at);
        longest = GREATER(longest, length);
    }
    return longest;
}

char *assignment_write_key(const Assignment *assignment, int column, int64_t cell, char *text)
{
    if (is_text_column(assignment->shape, column))
        return stpcpy(text, assignment_word(assignment, cell));
    return text + snprintf(text, INTEGER_DIGITS + 1, "%" PRId64, cell);
}

size_t assignment_longest_key(const Assignment *assignment)
{
    return GREATER(assignment->dictionary ? assignment->dictionary->longest : 0, INTEGER_DIGITS);
}

IdSpelling spell_word(const char *word)
{
    IdSpelling spelling;
    int length = (int)strnlen(word, MAX_SPELLED_BYTES);
    bool clipped = word[length] != '\0';
    /* In every server encoding, a cut after an ASCII byte leaves whole characters. */
    while (clipped && length > 0 && (word[length - 1] & 0x80))
        length--;
    snprintf(spelling.text, sizeof spelling.text, "\"%.*s%s\"", length, word, clipped ? "..." : "");
    return spelling;
}

IdSpelling assignment_spell(const Assignment *assignment, int64_t id)
{
    if (assignment->dictionary)
        return spell_word(assignment_word(assignment, id));
    IdSpelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%" PRId64, id);
    return spelling;
}

void assignment_add_notice(Assignment *assignment, const Error *notice)
{
    for (size_t i = 0; i < MAX_NOTICES; i++)
        if (!assignment->notices[i].message[0]) {
            assignment->notices[i] = *notice;
            return;
        }
}

void assignment_set_method(Assignment *assignment, const char *method)
{
    snprintf(assignment->report.method, sizeof assignment->report.method, "%s", method);
}

static void set_detail(Assignment *assignment, const char *name, bool is_real, Value value)
{
    JobReport *report = &assignment->report;
    uint32_t place = 0;
    while (place < report->detail_count && strcmp(report->details[place].name, name) != 0)
        place++;
    if (place == MAX_DETAILS)
        return;
    report->detail_count = GREATER(report->detail_count, place + 1);
    snprintf(report->details[place].name, NAME_BYTES, "%s", name);
    report->details[place].is_real = is_real;
    report->details[place].value = value;
}

void assignment_set_detail(Assignment *assignment, const char *name, uint64_t value)
{
    set_detail(assignment, name, false, (Value){.integer = (int64_t)value});
}

void assignment_set_real_detail(Assignment *assignment, const char *name, double value)
{
    set_detail(assignment, name, true, (Value){.real = value});
}
