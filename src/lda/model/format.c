/*
 * The stored format of a topic model. docs/models.md lists its parts byte by byte.
 *
 * A model stores the sampler's word-topic counts and its priors, and not probabilities. Most counts
 * are zero and most others small, so a row is its nonzero entries, each a varint for the step from
 * the last topic and one for the count. That is exact, and mostly two bytes an entry. The rules for
 * text are stored too, so that later documents are split as the training ones were.
 *
 * The pass_ functions measure, write or read, as the stream says, so that the directions cannot
 * disagree. Any role can supply a model's bytes, so reading checks each length against the bytes
 * that are left, and topic_model_fault then checks the meaning.
 */
#include "lda/model/format.h"

#include "common/cancel.h"
#include "common/varint.h"

/* The fewest bytes that each of these takes, which bound their counts when reading. */
enum { MIN_ENTRY_BYTES = 2, CHECKPOINT_BYTES = 20, MIN_LANGUAGE_BYTES = 7 };

const ModelFormat lda_format = {
    .type_name = "lda_model",
    .version = TOPIC_FORMAT_VERSION,
    .magic = {'T', 'O', 'P', 'I'},
    .hint = "Pass a whole value from gpu_lda_train.",
};

#define FAULT_BAD_RULES "its rules for text are malformed"

static void pass_flag(ModelStream *stream, bool *flag)
{
    uint8_t byte = pass_byte(stream, *flag);
    if (byte > 1)
        stream_fail(stream, FAULT_BAD_RULES);
    *flag = byte;
}

static void pass_pairs(ModelStream *stream, Names *pairs)
{
    pass_names(stream, pairs);
    if (pairs->count % 2 != 0)
        stream_fail(stream, FAULT_BAD_RULES);
}

static void pass_languages(ModelStream *stream, TextRules *rules)
{
    rules->languages = pass_count(stream, &rules->language_count, rules->languages,
                                  sizeof(Language), MIN_LANGUAGE_BYTES);
    if (rules->language_count > MAX_LANGUAGES)
        stream_fail(stream, FAULT_BAD_RULES);
    for (uint32_t i = 0; i < rules->language_count && !stream->fault; i++) {
        Language *language = &rules->languages[i];
        pass_text(stream, &language->name);
        pass_names(stream, &language->stop_words);
        pass_flag(stream, &language->folds_accents);
        pass_flag(stream, &language->is_usual);
    }
}

static void pass_rules_of_format_2(ModelStream *stream, TextRules *rules)
{
    bool *flags[] = {&rules->strips_markup,     &rules->keeps_terms,   &rules->stems_tokens,
                     &rules->folds_by_language, &rules->usually_folds, &rules->recognizes_languages,
                     &rules->joins_phrases};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        pass_flag(stream, flags[i]);
    pass_languages(stream, rules);
    pass_names(stream, &rules->false_friends);
    pass_names(stream, &rules->borrowed_words);
    pass_names(stream, &rules->kept_words);
    pass_names(stream, &rules->common_words);
    pass_pairs(stream, &rules->stems);
    for (int round = 0; round < PHRASE_ROUNDS; round++)
        pass_pairs(stream, &rules->phrases[round]);
    if (((rules->stems_tokens || rules->joins_phrases) && !rules_use_tokenizer(rules)) ||
        (rules->stems_tokens && !*rules->config) ||
        (rules->folds_by_language && !rules->folds_accents))
        stream_fail(stream, FAULT_BAD_RULES);
}

static void pass_rules(ModelStream *stream, TextRules *rules)
{
    uint8_t form = pass_byte(stream, rules->form);
    pass_text(stream, &rules->config);
    pass_names(stream, &rules->stop_words);
    PASS(stream, rules->min_length);
    pass_flag(stream, &rules->folds_accents);
    if (stream->arena && form >= DOCUMENT_FORMS)
        stream_fail(stream, FAULT_BAD_RULES);
    rules->form = form;
    if (stream->version != 1)
        pass_rules_of_format_2(stream, rules);
}

static void pass_rules_of_job(ModelStream *stream, TextRules *rules)
{
    Seeds *seeds = &rules->seeds;
    uint32_t count = seeds->texts.count;
    pass_names(stream, &seeds->texts);
    PASS_NUMBERS(stream, seeds->topics, count);
    PASS(stream, seeds->topic_count);
    PASS(stream, rules->candidate_count);
    bool is_sound = count == seeds->texts.count && seeds->topic_count <= MAX_TOPICS &&
                    rules->candidate_count <= rules->language_count;
    for (uint32_t i = 0; i < count && !stream->fault; i++)
        is_sound &= seeds->topics[i] < seeds->topic_count;
    if (!is_sound)
        stream_fail(stream, FAULT_BAD_RULES);
}

static void pass_checkpoints(ModelStream *stream, TopicModel *model)
{
    model->checkpoints = pass_count(stream, &model->checkpoint_count, model->checkpoints,
                                    sizeof(Checkpoint), CHECKPOINT_BYTES);
    for (uint32_t i = 0; i < model->checkpoint_count; i++) {
        allow_cancel();
        PASS(stream, model->checkpoints[i].iteration);
        PASS(stream, model->checkpoints[i].log_likelihood);
        PASS(stream, model->checkpoints[i].alpha_sum);
    }
}

static void pass_all_but_rows(ModelStream *stream, TopicModel *model)
{
    pass_rules(stream, &model->rules);
    pass_text(stream, &model->options);
    PASS(stream, model->documents);
    PASS_NUMBERS(stream, model->alpha, model->topic_count);
    PASS(stream, model->beta);
    pass_checkpoints(stream, model);
    pass_names(stream, &model->words);
    if (stream->version != 1) {
        PASS_NUMBERS(stream, model->seeds, model->seed_count);
        PASS_NUMBERS(stream, model->fingerprints, model->fingerprint_count);
    }
}

/*
 * Rows are nearly all of a model, so each direction has a loop of its own, over a copy of the
 * stream that can stay in registers. Returns the stream's length.
 */
static size_t write_rows(ModelStream stream, const TopicModel *model)
{
    stream.arena = NULL;
    stream.fault = NULL;
    const TopicCount *entry = model->counts;
    PASS(&stream, model->row_starts[model->words.count]);
    for (uint32_t word = 0; word < model->words.count; word++) {
        const TopicCount *end = model->counts + model->row_starts[word + 1];
        write_varint(&stream, (uint32_t)(end - entry));
        for (uint32_t topic = 0; entry < end; topic = entry++->topic) {
            write_varint(&stream, entry->topic - topic);
            write_varint(&stream, entry->count);
        }
    }
    return stream.at;
}

static void read_entries(ModelStream *stream, TopicCount *entries, uint32_t count)
{
    ModelStream near = *stream;
    for (uint32_t i = 0, topic = 0; i < count; i++) {
        allow_cancel();
        entries[i].topic = topic += read_varint(&near);
        entries[i].count = read_varint(&near);
    }
    *stream = near;
}

static void read_rows(ModelStream *stream, TopicModel *model)
{
    uint32_t entries = 0;
    model->counts = pass_count(stream, &entries, NULL, sizeof(TopicCount), MIN_ENTRY_BYTES);
    model->row_starts = ARENA_ARRAY(stream->arena, uint32_t, (size_t)model->words.count + 1);
    if (!model->row_starts)
        stream_fail(stream, FAULT_NO_MEMORY);
    uint64_t filled = 0;
    for (uint32_t word = 0; !stream->fault && word < model->words.count; word++) {
        allow_cancel();
        uint32_t length = read_varint(stream);
        if ((filled += length) > entries)
            break;
        read_entries(stream, model->counts + model->row_starts[word], length);
        model->row_starts[word + 1] = (uint32_t)filled;
    }
    if (filled != entries)
        stream_fail(stream, "its rows do not add up to its entries");
}

size_t topic_model_encode(const TopicModel *model, char *bytes)
{
    ModelStream stream = {.bytes = bytes};
    write_header(&stream, &lda_format);
    TopicModel unchanged = *model;
    pass_all_but_rows(&stream, &unchanged);
    return write_rows(stream, model);
}

bool topic_model_decode(const char *bytes, size_t length, const Arena *arena, TopicModel *model,
                        Error *error)
{
    ModelStream stream = {.bytes = (char *)bytes, .length = length, .arena = arena};
    if (!read_header(&stream, &lda_format, error))
        return false;
    *model = (TopicModel){.format_version = stream.version};
    pass_all_but_rows(&stream, model);
    read_rows(&stream, model);
    const char *fault = stream_final_fault(&stream);
    return format_accepts(&lda_format, fault ? fault : topic_model_fault(model, arena), error);
}

bool topic_model_decode_rules(const char *bytes, size_t length, const Arena *arena,
                              TextRules *rules, Error *error)
{
    ModelStream stream = {.bytes = (char *)bytes, .length = length, .arena = arena};
    if (!read_header(&stream, &lda_format, error))
        return false;
    *rules = (TextRules){0};
    pass_rules(&stream, rules);
    return format_accepts(&lda_format, stream.fault, error);
}

size_t text_rules_encode(const TextRules *rules, char *bytes)
{
    ModelStream stream = {.bytes = bytes};
    TextRules unchanged = *rules;
    pass_rules(&stream, &unchanged);
    pass_rules_of_job(&stream, &unchanged);
    return stream.at;
}

bool text_rules_decode(const char *bytes, size_t length, const Arena *arena, TextRules *rules,
                       Error *error)
{
    ModelStream stream = {.bytes = (char *)bytes, .length = length, .arena = arena};
    *rules = (TextRules){0};
    pass_rules(&stream, rules);
    pass_rules_of_job(&stream, rules);
    return format_accepts(&lda_format, stream_final_fault(&stream), error);
}
