/*
 * Checks that a topic model is valid. Any role can supply one, so other code may assume only this.
 */
#include <math.h>

#include "common/cancel.h"
#include "common/name_index.h"
#include "lda/model/format.h"

static const char *priors_fault(const TopicModel *model)
{
    if (model->topic_count == 0 || model->topic_count > MAX_TOPICS)
        return "it has no topics, or too many";
    for (uint32_t topic = 0; topic < model->topic_count; topic++)
        if (!(model->alpha[topic] >= MIN_ALPHA && model->alpha[topic] <= MAX_ALPHA))
            return "an alpha is out of range";
    return model->beta >= MIN_BETA && model->beta <= MAX_BETA ? NULL : "beta is out of range";
}

static const char *history_fault(const TopicModel *model)
{
    if (model->documents == 0)
        return "it was trained on no documents";
    if (model->checkpoint_count == 0)
        return "it has no history";
    for (uint32_t i = 0; i < model->checkpoint_count; i++) {
        const Checkpoint *point = &model->checkpoints[i];
        if (point->iteration > MAX_SWEEPS || (i > 0 && point->iteration <= point[-1].iteration))
            return "its history's iterations are out of order or out of range";
        if (!isfinite(point->log_likelihood) || !isfinite(point->alpha_sum))
            return "a number in its history is not finite";
    }
    return NULL;
}

static const char *words_fault(Names words, const Arena *arena)
{
    if (words.count == 0 || words.count > MAX_VOCABULARY)
        return "it has no words, or too many";
    for (uint32_t i = 0; i < words.count; i++) {
        allow_cancel();
        if (!words.items[i][0] || strnlen(words.items[i], MAX_WORD_BYTES + 1) > MAX_WORD_BYTES)
            return "a word is empty or too long";
    }
    NameIndex index;
    if (!name_index_build(&index, words, arena))
        return FAULT_NO_MEMORY;
    return name_index_repeat(&index) ? "a word is there twice" : NULL;
}

static const char *row_fault(const TopicModel *model, uint32_t word, uint64_t *tokens)
{
    const TopicCount *entry = model->counts + model->row_starts[word];
    const TopicCount *end = model->counts + model->row_starts[word + 1];
    if (entry >= end)
        return "a word has no tokens";
    *tokens = 0;
    for (uint32_t least_topic = 0; entry < end; least_topic = entry++->topic + 1) {
        if (entry->topic < least_topic || entry->topic >= model->topic_count)
            return "a word's topics are out of order or out of range";
        if (entry->count == 0)
            return "a count is zero";
        *tokens += entry->count;
    }
    return NULL;
}

static const char *rows_fault(const TopicModel *model)
{
    uint64_t total = 0;
    uint64_t previous = UINT64_MAX;
    for (uint32_t word = 0; word < model->words.count; word++) {
        allow_cancel();
        uint64_t tokens;
        const char *fault = row_fault(model, word, &tokens);
        if (fault)
            return fault;
        if (tokens > previous)
            return "its words are not in order of frequency";
        if ((total += tokens) > MAX_CORPUS_TOKENS)
            return "it has too many tokens";
        previous = tokens;
    }
    return NULL;
}

static const char *update_parts_fault(const TopicModel *model)
{
    for (uint32_t i = 0; i < model->seed_count; i++) {
        allow_cancel();
        if (model->seeds[i].word >= model->words.count ||
            model->seeds[i].topic >= model->topic_count)
            return "a seed is out of range";
    }
    return model->fingerprint_count > MAX_FINGERPRINTS ? "it has too many fingerprints" : NULL;
}

const char *topic_model_fault(const TopicModel *model, const Arena *arena)
{
    const char *fault = priors_fault(model);
    fault = fault ? fault : history_fault(model);
    fault = fault ? fault : words_fault(model->words, arena);
    fault = fault ? fault : update_parts_fault(model);
    return fault ? fault : rows_fault(model);
}
