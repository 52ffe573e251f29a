/* What an algorithm tells the user through its assignment: notices, details, and ids spelled out.
 */
#include "engine/algorithm/algorithm.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_SPELLED_BYTES 60
#define INTEGER_DIGITS 20

char *assignment_write_key(const Assignment *assignment, int column, int64_t cell, char *text)
{
    const Input *input = &assignment->inputs[0];
    if (is_text_column(input->shape, column))
        return stpcpy(text, input->dictionary->words[cell]);
    return text + snprintf(text, INTEGER_DIGITS + 1, "%" PRId64, cell);
}

size_t assignment_longest_key(const Assignment *assignment)
{
    const Dictionary *dictionary = assignment->inputs[0].dictionary;
    return GREATER(dictionary ? dictionary->longest : 0, INTEGER_DIGITS);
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
    const Dictionary *dictionary = assignment->inputs[0].dictionary;
    if (dictionary)
        return spell_word(dictionary->words[id]);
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
