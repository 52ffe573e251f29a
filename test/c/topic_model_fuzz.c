/*
 * Mutates topic models' bytes, and ranks the words of whatever is accepted.
 * Usage: topic_model_fuzz [--brief | TRIALS [FIRST_TRIAL]]. It finds most under the sanitizers.
 */
#include "fuzz.h"
#include "lda/model/format.h"
#include "lda/model/top_words.h"

#define SEED_WORDS 24
#define MEMORY_FOR_EACH_BYTE 16 /* that decoding may take */

static const char *seed_word(Trial *trial, uint32_t place)
{
    static const char *const stems[] = {"", "w", "caf\xc3\xa9", "\xe7\x8c\xab"};
    char *word = scratch(trial, 16);
    snprintf(word, 16, "%s%u", PICK(&trial->dice, stems), place);
    return word;
}

static Names seed_words(Trial *trial, uint32_t count)
{
    Names words = {scratch(trial, count * sizeof(char *)), count};
    for (uint32_t i = 0; i < count; i++)
        words.items[i] = seed_word(trial, i);
    return words;
}

static TextRules seed_rules(Trial *trial)
{
    Dice *dice = &trial->dice;
    TextRules rules = {.form = roll(dice, DOCUMENT_FORMS)};
    rules.config = roll(dice, 2) ? "pg_catalog.english" : "";
    rules.stop_words = seed_words(trial, roll(dice, 4));
    rules.min_length = roll(dice, 4);
    rules.folds_accents = roll(dice, 2);
    rules.strips_markup = roll(dice, 2);
    rules.keeps_terms = roll(dice, 2);
    rules.stems_tokens = rules.form == FORM_TEXT && *rules.config && roll(dice, 2);
    rules.folds_by_language = rules.folds_accents && roll(dice, 2);
    rules.recognizes_languages = roll(dice, 2);
    rules.joins_phrases = rules_use_tokenizer(&rules) && roll(dice, 2);
    rules.language_count = roll(dice, 3);
    rules.languages = scratch(trial, rules.language_count * sizeof(Language));
    for (uint32_t i = 0; i < rules.language_count; i++)
        rules.languages[i] = (Language){"latin", seed_words(trial, roll(dice, 3)), i == 0, i == 1};
    rules.common_words = seed_words(trial, roll(dice, 3));
    rules.stems = seed_words(trial, 2 * roll(dice, 3));
    rules.phrases[0] = seed_words(trial, 2 * roll(dice, 3));
    return rules;
}

/* Small counts make ties, and large ones and many topics make numbers of every length. */
static void seed_rows(Trial *trial, TopicModel *model)
{
    static const uint32_t frequencies[] = {1, 5, 40, 300, 40000, 3000000, 1U << 29};
    Dice *dice = &trial->dice;
    size_t most_entries = (size_t)model->words.count * model->topic_count;
    model->row_starts = scratch(trial, (model->words.count + 1) * sizeof(uint32_t));
    model->counts = scratch(trial, most_entries * sizeof(TopicCount));
    uint32_t frequency = PICK(dice, frequencies);
    for (uint32_t word = 0, entries = 0; word < model->words.count; word++) {
        for (uint32_t left = frequency, topic = 0; left > 0; topic++) {
            topic += roll(dice, divide_up(model->topic_count - topic, 1 + roll(dice, 3)));
            uint32_t count = topic + 1 == model->topic_count ? left : 1 + roll(dice, left);
            model->counts[entries++] = (TopicCount){topic, count};
            left -= count;
        }
        model->row_starts[word + 1] = entries;
        frequency = frequency > 1000 ? frequency / 2 : frequency - roll(dice, frequency + 1) / 3;
    }
}

static TopicModel seed_model(Trial *trial)
{
    static const double alphas[] = {MIN_ALPHA, 0.1, 1, MAX_ALPHA};
    static const double betas[] = {MIN_BETA, 0.01, MAX_BETA};
    Dice *dice = &trial->dice;
    TopicModel model = {.rules = seed_rules(trial)};
    model.options = roll(dice, 2) ? "{\"seed\": 1}" : "";
    model.topic_count = 1 + roll(dice, roll(dice, 16) ? 6 : 300);
    model.alpha = scratch(trial, model.topic_count * sizeof(double));
    for (uint32_t topic = 0; topic < model.topic_count; topic++)
        model.alpha[topic] = PICK(dice, alphas);
    model.beta = PICK(dice, betas);
    model.documents = 1 + roll(dice, 1000);
    model.words = seed_words(trial, 1 + roll(dice, SEED_WORDS));
    seed_rows(trial, &model);
    model.seed_count = roll(dice, 2);
    model.seeds = scratch(trial, sizeof(SeedWord));
    *model.seeds = (SeedWord){roll(dice, model.words.count), model.topic_count - 1};
    model.fingerprint_count = roll(dice, 2);
    model.fingerprints = scratch(trial, sizeof(uint64_t));
    *model.fingerprints = roll(dice, 1000);
    model.checkpoint_count = 1 + roll(dice, 3);
    model.checkpoints = scratch(trial, model.checkpoint_count * sizeof(Checkpoint));
    for (uint32_t i = 0; i < model.checkpoint_count; i++)
        model.checkpoints[i] = (Checkpoint){10 * i + roll(dice, 10), -9.0 + i, 5};
    return model;
}

static Bytes encoded(Trial *trial, const TopicModel *model)
{
    Bytes bytes = {NULL, topic_model_encode(model, NULL)};
    bytes.start = scratch(trial, bytes.length);
    topic_model_encode(model, bytes.start);
    return bytes;
}

static Bytes encoded_rules(Trial *trial, const TextRules *rules)
{
    Bytes bytes = {NULL, text_rules_encode(rules, NULL)};
    bytes.start = scratch(trial, bytes.length);
    text_rules_encode(rules, bytes.start);
    return bytes;
}

/* Each word's count in one topic, by a plain search. */
static uint32_t *column_of(Trial *trial, const TopicModel *model, uint32_t topic)
{
    uint32_t *column = scratch(trial, model->words.count * sizeof *column);
    for (uint32_t word = 0; word < model->words.count; word++)
        for (uint32_t i = model->row_starts[word]; i < model->row_starts[word + 1]; i++)
            if (model->counts[i].topic == topic)
                column[word] = model->counts[i].count;
    return column;
}

/* A word's rank is the number of words that beat it. */
static bool is_ranked(const uint32_t *column, uint32_t vocabulary, const TopWords *top, size_t at)
{
    for (uint32_t word = 0; word < vocabulary; word++) {
        uint32_t rank = 0;
        for (uint32_t other = 0; other < vocabulary; other++)
            rank += column[other] > column[word] || (column[other] == column[word] && other < word);
        if (rank < top->per_topic &&
            (top->words[at + rank] != word || top->counts[at + rank] != column[word]))
            return false;
    }
    return true;
}

static const char *check_ranking(Trial *trial, const TopicModel *model)
{
    uint32_t vocabulary = model->words.count;
    uint32_t wanted = 1 + roll(&trial->dice, vocabulary + 2);
    uint32_t first = roll(&trial->dice, model->topic_count);
    uint32_t topics = 1 + roll(&trial->dice, LESSER(model->topic_count - first, 8));
    TopWords all, some;
    const uint64_t *totals = topic_totals(model, &trial->arena);
    if (!totals ||
        !top_words_of_topics(model, 0, model->topic_count, wanted, &trial->arena, &all) ||
        !top_words_of_topics(model, first, topics, wanted, &trial->arena, &some))
        return trial->ran_out ? NULL : "no ranking";
    if (all.per_topic != LESSER(wanted, vocabulary) || some.per_topic != all.per_topic)
        return "a topic has too few or too many words";
    for (size_t i = 0; i < topics; i++) {
        const uint32_t *column = column_of(trial, model, first + i);
        if (!is_ranked(column, vocabulary, &all, (first + i) * all.per_topic) ||
            !is_ranked(column, vocabulary, &some, i * all.per_topic))
            return "the words are in another order";
        uint64_t total = 0;
        for (uint32_t word = 0; word < vocabulary; word++)
            total += column[word];
        if (total != totals[first + i])
            return "a topic has another total";
    }
    return NULL;
}

static const char *check_bytes(Trial *trial, Bytes bytes)
{
    TopicModel model;
    Error error;
    size_t room = trial->room;
    trial->accepted = topic_model_decode(bytes.start, bytes.length, &trial->arena, &model, &error);
    if (room - trial->room > MEMORY_FOR_EACH_BYTE * bytes.length ||
        (room == POOL_BYTES && trial->ran_out))
        return "decoding asks for too much memory";
    TextRules rules;
    Error rules_error;
    bool has_rules =
        topic_model_decode_rules(bytes.start, bytes.length, &trial->arena, &rules, &rules_error);
    if (!trial->accepted)
        return check_error(&error);
    if (has_rules ? rules.form != model.rules.form || rules.config != model.rules.config
                  : !trial->ran_out)
        return "its rules alone are read differently";
    /* Only the latest format is written. */
    return model.format_version < TOPIC_FORMAT_VERSION || bytes_equal(bytes, encoded(trial, &model))
               ? check_ranking(trial, &model)
               : "two spellings give one model";
}

static const char *try_seed(Trial *trial)
{
    TopicModel model = seed_model(trial);
    const char *fault = check_bytes(trial, encoded(trial, &model));
    return trial->accepted ? fault : "its bytes are refused";
}

static const char *try_truncations(Trial *trial)
{
    TopicModel model = seed_model(trial);
    Bytes whole = encoded(trial, &model);
    for (size_t length = 0; length <= whole.length; length++) {
        trial->room = POOL_BYTES;
        Bytes part = spliced(trial, whole, length, whole.length, (Bytes){"", 0}, false);
        const char *fault = check_bytes(trial, part);
        if (fault || trial->accepted != (length == whole.length))
            return fault ? fault : "a part is accepted, or the whole is not";
    }
    return NULL;
}

static const char *try_bytes(Trial *trial)
{
    TopicModel model = seed_model(trial);
    Bytes bytes = mutated(trial, encoded(trial, &model));
    limit_memory(trial);
    return check_bytes(trial, bytes);
}

/* Each of a sound model's allocations fails in some trial. */
static const char *try_little_memory(Trial *trial)
{
    TopicModel model = seed_model(trial);
    Bytes bytes = encoded(trial, &model);
    trial->room = roll(&trial->dice, 8 * bytes.length);
    const char *fault = check_bytes(trial, bytes);
    return trial->accepted || trial->ran_out ? fault : "its bytes are refused";
}

static const char *try_rules(Trial *trial)
{
    TextRules rules = seed_rules(trial);
    Bytes sound = encoded_rules(trial, &rules);
    Bytes bytes = roll(&trial->dice, 4) ? mutated(trial, sound) : sound;
    Error error;
    trial->accepted = text_rules_decode(bytes.start, bytes.length, &trial->arena, &rules, &error);
    if (!trial->accepted)
        return bytes_equal(bytes, sound) ? "sound rules are refused" : check_error(&error);
    return rules.form < DOCUMENT_FORMS && bytes_equal(bytes, encoded_rules(trial, &rules))
               ? NULL
               : "the rules change when they are read and written";
}

int main(int argc, char **argv)
{
    Trials trials = trials_asked(argc, argv);
    uint64_t few = divide_up(trials.count, 10);
    run_trials("random topic models", try_seed, trials.first, few);
    run_trials("every truncation", try_truncations, trials.first, divide_up(few, 10));
    run_trials("mutated topic models", try_bytes, trials.first, 5 * trials.count);
    run_trials("little memory", try_little_memory, trials.first, few);
    run_trials("mutated rules for text", try_rules, trials.first, trials.count);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
