/*
 * Finds a table's languages, and drops each document's stop words.
 *
 * A backend sends every stop list that it has. A model keeps those in which some document is
 * written (text/languages.c). Its usual languages, for the documents that are too short to tell,
 * are those of a fair share of the others. In a table of nothing but short ones, such as titles,
 * they are those whose stop words the table has as a whole. English is the last resort.
 *
 * The stop words are then dropped by the rules as the model will store them, so that it reads its
 * training documents later just as they were read now.
 */
#include "engine/cpu.h"
#include "lda/corpus/raw.h"

#define GRAIN 1024

/* A language is usual if one in so many documents is in it. */
#define DOCUMENTS_PER_USUAL 50

/* It is also usual if one in so many tokens is a sign of it, and of no other usual language. */
#define TOKENS_PER_SIGN 12

/* A larger table is sampled. That misses only a language of fewer than one in some thousands. */
#define SURVEYED_TOKENS (1 << 21)

typedef struct Classifier {
    const TableReader *reader;
    WordClass *classes; /* by spelling */
} Classifier;

static void classify_words(const Classifier *classifier, Span span)
{
    const TableReader *reader = classifier->reader;
    FOR_EACH_IN_SPAN (i, span)
        classifier->classes[i] = reading_class(&reader->reading, word_of(reader->words.items[i]));
}
DEFINE_HOST_PASS(SPAN, classify_words, Classifier, GRAIN)

static WordClass *classes_of_words(const TableReader *reader)
{
    Workspace *scratch = reader->raw.scratch;
    Classifier classifier = {reader, ALLOCATE(scratch, WordClass, reader->words.count)};
    bool done = classifier.classes && cpu_classify_words(scratch, &classifier, reader->words.count);
    return done ? classifier.classes : NULL;
}

/* What the documents of one task, or of all, are written in. */
typedef struct Census {
    uint32_t documents[MAX_LANGUAGES];
    uint32_t recognized;
    uint32_t folding; /* recognized, in languages that fold accents */
    uint32_t with_words;
    bool rest_shows_language; /* those that are not recognized do, taken together */
} Census;

typedef struct Survey {
    const TableReader *reader;
    const WordClass *classes;
    Census *censuses; /* by task */
    uint64_t tokens;
} Survey;

static void survey_documents(const Survey *survey, size_t task)
{
    const RawCorpus *raw = &survey->reader->raw;
    const TextRules *rules = survey->reader->rules;
    LanguageSet folding = 0;
    for (uint32_t i = 0; i < rules->language_count; i++)
        folding |= (LanguageSet)rules->languages[i].folds_accents << i;
    Census census = {0};
    FOR_EACH_LIST_OF (document, raw, task) {
        if (!is_sampled(survey->reader->places[document], SURVEYED_TOKENS, survey->tokens))
            continue;
        DocumentLanguages found = languages_of_document(
            rules, survey->classes, raw->words[document], raw->lengths[document]);
        survey->reader->languages[document] =
            found.is_recognized ? 1 + __builtin_ctzll(found.set) : NO_LANGUAGE;
        census.with_words += raw->lengths[document] > 0;
        census.recognized += found.is_recognized;
        census.folding += found.is_recognized && !(found.set & ~folding);
        for (LanguageSet rest = found.is_recognized ? found.set : 0; rest; rest &= rest - 1)
            census.documents[__builtin_ctzll(rest)]++;
    }
    survey->censuses[task] = census;
}
DEFINE_HOST_PASS(TEAM, survey_documents, Survey)

static Census sum_censuses(const Survey *survey)
{
    Census sum = {0};
    for (size_t task = 0; task < survey->reader->raw.tasks; task++) {
        const Census *census = &survey->censuses[task];
        for (int language = 0; language < MAX_LANGUAGES; language++)
            sum.documents[language] += census->documents[language];
        sum.recognized += census->recognized;
        sum.folding += census->folding;
        sum.with_words += census->with_words;
    }
    return sum;
}

/* Counts the signs in the documents that were not recognized. Returns their number of tokens. */
static uint64_t count_unrecognized(const Survey *survey, uint32_t *tokens)
{
    const RawCorpus *raw = &survey->reader->raw;
    uint64_t counted = 0;
    for (uint32_t document = 0; document < raw->count; document++) {
        bool is_unrecognized = survey->reader->languages[document] == NO_LANGUAGE;
        uint32_t length = is_unrecognized ? LESSER(raw->lengths[document], EXAMINED_TOKENS) : 0;
        for (uint32_t i = 0; i < length; i++)
            tokens[raw->words[document][i]] += survey->classes[raw->words[document][i]].is_sign;
        counted += length;
    }
    return counted;
}

/* The language that explains most of the signs which `usual` does not, if it explains enough. */
static LanguageSet next_usual(const Survey *survey, const uint32_t *tokens, uint64_t all,
                              LanguageSet usual)
{
    uint64_t explained[MAX_LANGUAGES] = {0};
    uint32_t different[MAX_LANGUAGES] = {0};
    for (uint32_t i = 0; i < survey->reader->words.count; i++) {
        LanguageSet rest = tokens[i] > 0 ? survey->classes[i].stop_in : 0;
        for (rest = rest & usual ? 0 : rest; rest; rest &= rest - 1) {
            explained[__builtin_ctzll(rest)] += tokens[i];
            different[__builtin_ctzll(rest)]++;
        }
    }
    int best = 0;
    for (int language = 0; language < MAX_LANGUAGES; language++) {
        /* The first language is the last resort, and so needs no proof of variety. */
        if (language > 0 && different[language] < LEAST_SIGNS)
            explained[language] = 0;
        best = explained[language] > explained[best] ? language : best;
    }
    return explained[best] > 0 && explained[best] * TOKENS_PER_SIGN >= all ? ONLY_LANGUAGE(best)
                                                                           : 0;
}

static LanguageSet usual_languages(const Survey *survey, Census *census)
{
    const TableReader *reader = survey->reader;
    LanguageSet usual = 0;
    for (uint32_t i = 0; i < reader->rules->language_count; i++) {
        uint64_t documents = census->documents[i];
        bool is_usual = documents > 0 && documents * DOCUMENTS_PER_USUAL >= census->with_words;
        usual |= (LanguageSet)(is_usual || reader->rules->languages[i].is_usual) << i;
    }
    uint32_t *tokens = ALLOCATE_ZEROED(reader->raw.scratch, uint32_t, reader->words.count);
    if (!tokens)
        return usual;
    uint64_t all = count_unrecognized(survey, tokens);
    bool are_many = (uint64_t)(census->with_words - census->recognized) * DOCUMENTS_PER_USUAL >=
                    census->with_words;
    for (LanguageSet next; are_many && (next = next_usual(survey, tokens, all, usual));) {
        usual |= next;
        census->rest_shows_language = true;
    }
    RELEASE(reader->raw.scratch, tokens);
    return usual ? usual : 1;
}

/* Whether the table's only accents are those that English borrows, as in "café" and "naïve". */
static bool has_only_borrowed_accents(const TableReader *reader)
{
    static const char borrowed[] = "éèêëïîôûçñæœ";
    for (uint32_t i = 0; i < reader->words.count; i++) {
        Word word = word_of(reader->words.items[i]);
        for (const char *next = word.bytes, *end = next + word.length; next < end;) {
            const char *first = next;
            if (utf8_read(&next, end) < 0x80)
                continue;
            char keys[2][MAX_UTF8_BYTES];
            Word letter = {first, next - first};
            if (!words_are_equal(key_of_spelling(letter, FOLDS_ACCENTS, keys[0]),
                                 key_of_spelling(letter, KEEPS_ACCENTS, keys[1])) &&
                !memmem(borrowed, strlen(borrowed), letter.bytes, letter.length))
                return false;
        }
    }
    return true;
}

static bool keep_languages(TableReader *reader, const Census *census, LanguageSet usual)
{
    TextRules *rules = reader->rules;
    Language *kept = ALLOCATE(reader->assignment->host, Language, rules->language_count);
    if (!kept)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rules->language_count; i++) {
        kept[count] = rules->languages[i];
        kept[count].is_usual = usual >> i & 1;
        count += kept[count].is_usual || census->documents[i] > 0 ||
                 i < rules->language_count - rules->candidate_count;
    }
    rules->languages = kept;
    rules->language_count = count;
    rules->candidate_count = 0;
    return true;
}

/*
 * Where English is usual, its phrases turn up in the other documents too, a few words at a time.
 * Elsewhere these stay, since "and" and "is" are nouns in Scandinavia.
 */
static bool borrow_from_english(const TableReader *reader, LanguageSet usual)
{
    const char *words[] = {"and", "are", "for", "is", "that", "this", "to", "with"};
    return reader->earlier || !(usual & 1) ||
           keep_names(reader->assignment->host, &reader->rules->borrowed_words,
                      (Names){words, COUNT_OF(words)});
}

static bool survey_table(TableReader *reader, Census *census)
{
    Workspace *scratch = reader->raw.scratch;
    reader->languages = ALLOCATE_ZEROED(scratch, uint8_t, reader->raw.count);
    Survey survey = {reader, classes_of_words(reader), ALLOCATE(scratch, Census, reader->raw.tasks),
                     raw_tokens(&reader->raw, EXAMINED_TOKENS)};
    if (!cpu_survey_documents(scratch, &survey, reader->raw.tasks))
        return false;
    *census = sum_censuses(&survey);
    LanguageSet usual = usual_languages(&survey, census);
    RELEASE(scratch, survey.classes, survey.censuses);
    return keep_languages(reader, census, usual) && borrow_from_english(reader, usual);
}

static bool all_languages_fold(const TextRules *rules)
{
    for (uint32_t i = 0; i < rules->language_count; i++)
        if (!rules->languages[i].folds_accents)
            return false;
    return true;
}

/* A table in a language without a list has English for its usual one, but must keep its accents. */
static bool text_can_fold(const TableReader *reader, const Census *census)
{
    return 2 * (uint64_t)census->folding > census->with_words || census->rest_shows_language ||
           has_only_borrowed_accents(reader);
}

bool settle_languages(TableReader *reader)
{
    TextRules *rules = reader->rules;
    Census census = {0};
    if (rules->recognizes_languages && !survey_table(reader, &census))
        return false;
    /* An update may end the folding. It never begins it, which would merge words of the model. */
    if (reader->splits && rules->folds_by_language &&
        (rules->recognizes_languages || rules->language_count == 0))
        rules->usually_folds =
            all_languages_fold(rules) &&
            (reader->earlier ? rules->usually_folds : text_can_fold(reader, &census));
    Arena arena = arena_over(reader->raw.scratch);
    return reading_build(&reader->reading, rules, &arena);
}

typedef struct Dropping {
    const TableReader *reader;
    const WordClass *classes;
    const RawCorpus *lists;
} Dropping;

static void drop_in_lists(const Dropping *dropping, size_t task)
{
    const RawCorpus *lists = dropping->lists;
    FOR_EACH_LIST_OF (list, lists, task) {
        DocumentLanguages found = languages_of_document(dropping->reader->rules, dropping->classes,
                                                        lists->words[list], lists->lengths[list]);
        lists->lengths[list] =
            drop_stop_words(found.set, dropping->classes, dropping->reader->break_token,
                            lists->words[list], lists->lengths[list]);
    }
}
DEFINE_HOST_PASS(TEAM, drop_in_lists, Dropping)

bool drop_all_stop_words(TableReader *reader)
{
    if (!reading_has_stop_lists(&reader->reading, reader->splits))
        return true;
    Workspace *scratch = reader->raw.scratch;
    const WordClass *classes = classes_of_words(reader);
    Dropping documents = {reader, classes, &reader->raw};
    Dropping seeds = {reader, classes, &reader->seeds};
    bool done = cpu_drop_in_lists(scratch, &documents, reader->raw.tasks) &&
                cpu_drop_in_lists(scratch, &seeds, reader->seeds.tasks);
    RELEASE(scratch, classes);
    return done;
}
