/* Random and damaged text, for the code that folds it and that guesses what it holds. */
#include "common/folded_text.h"
#include "common/name_table.h"
#include "fuzz.h"
#include "gbdt/binning/text_notices.h"

#define NAME_COUNT 12

/* Those of a row differ only by case. */
static const char *const letters[][3] = {
    {"a", "A", "a"}, {"é", "É", "é"}, {"σ", "Σ", "ς"}, {"ß", "SS", "ẞ"}, {"𐐨", "𐐀", "𐐨"}};
static const char *const pads[] = {"", "", " ", "\t\r\n", "\u00a0", "\u3000 "};

static Bytes copy_of(Trial *trial, const char *text)
{
    return spliced(trial, (Bytes){"", 0}, 0, 0, (Bytes){(char *)text, strlen(text)}, true);
}

/* A number has one word, in many spellings. */
static Bytes spell(Trial *trial, uint32_t number)
{
    char text[64];
    char *end = stpcpy(text, PICK(&trial->dice, pads));
    for (; number > 0; number /= COUNT_OF(letters))
        end = stpcpy(end, PICK(&trial->dice, letters[number % COUNT_OF(letters)]));
    stpcpy(end, PICK(&trial->dice, pads));
    return copy_of(trial, text);
}

static const char *try_names(Trial *trial)
{
    const uint32_t words = 3 * NAME_COUNT;
    uint32_t wanted = roll(&trial->dice, words);
    NameTable table;
    name_table_build(&table, same_when_folded, (Names){0}, &trial->arena);
    int64_t place = -1;
    int found = 0;
    for (uint32_t i = 0; i < NAME_COUNT; i++) {
        uint32_t number = roll(&trial->dice, words);
        name_table_add(&table, spell(trial, number).start, i, &trial->arena);
        if (number == wanted)
            place = found++ ? -1 : (int64_t)i;
    }
    Bytes text = spell(trial, wanted);
    if (name_table_find(&table, text.start, text.length) != place)
        return "the wrong name is found";
    trial->accepted = place >= 0;
    Bytes damaged = mutated_blindly(trial, text, false);
    name_table_find(&table, damaged.start, damaged.length);
    FoldedText a = folded_text(text.start, text.length);
    FoldedText b = folded_text(damaged.start, damaged.length);
    return compare_folded(a, b) == -compare_folded(b, a) ? NULL : "the order is not one";
}

static TextContent content_of(const char *text)
{
    return content_of_text((Names){(const char *[]){text, text, text}, 3});
}

static const char *try_content(Trial *trial)
{
    static const char *const samples[TEXT_CONTENTS][9] = {
        {"", "may", "1.2.3a", "10:30", "2020-45", "12-34-56", "02134", "Marx 2020", "2020-01-05x"},
        {"1", "-2.5", "1,5", "1e-3", "2020", "20200105", "2020.01", "1.000.000", " 7 "},
        {"2020-01-05", "2020-01-05T10:30:00Z", "2020/1/5 9:30:00.5+02", "31.12.2020", "12/31/99",
         "05-JAN-20", "September 5, 2020, 10:30 PM", "2020-01", "Sept 2020"}};
    TextContent content = roll(&trial->dice, TEXT_CONTENTS);
    Bytes text = copy_of(trial, PICK(&trial->dice, samples[content]));
    if (content_of(text.start) != content)
        return "the content is mistaken";
    text = mutated_blindly(trial, text, true);
    trial->accepted = content_of(text.start) != HOLDS_WORDS;
    return !trial->accepted || strpbrk(text.start, "0123456789") ? NULL : "no digit was needed";
}

int main(int argc, char **argv)
{
    Trials trials = trials_asked(argc, argv);
    run_trials("spellings of names", try_names, trials.first, trials.count);
    run_trials("numbers and dates as text", try_content, trials.first, trials.count);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
