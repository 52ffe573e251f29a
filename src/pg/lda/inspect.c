/* The SQL functions that show what is in a topic model. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "lda/model/top_words.h"
#include "pg/arguments/arguments.h"
#include "pg/lda/inspect.h"
#include "pg/lda/languages.h"
#include "pg/lda/type.h"
#include "pg/rows/result_row.h"
#include "pg/scratch.h"

/* Topics are ranked a few at a time, which bounds the memory. */
#define WORDS_RANKED_AT_ONCE (1U << 18)

static const char *const form_names[DOCUMENT_FORMS] = {[FORM_TEXT] = "text",
                                                       [FORM_ARRAY] = "text[]",
                                                       [FORM_TSVECTOR] = "tsvector",
                                                       [FORM_COUNTS] = "counts"};

uint32_t words_argument(NullableDatum argument)
{
    if (argument.isnull)
        return MAX_VOCABULARY;
    int32 words = DatumGetInt32(argument.value);
    if (words < 1)
        refuse_argument("words", words,
                        "Use a number from 1 up, or NULL for the whole vocabulary.");
    return words;
}

/* What all the rows of a list of words are made from. */
typedef struct Listing {
    FunctionCallInfo fcinfo;
    const TopicModel *model;
    WordList list;
    const double *weights;
    const uint64_t *totals;
    uint64_t tokens;
} Listing;

static void store_word(const Listing *listing, uint32_t topic, uint32_t rank, uint32_t word,
                       uint32_t count)
{
    const TopicModel *model = listing->model;
    double whole = (double)listing->totals[topic] + model->words.count * model->beta;
    double probability = (count + model->beta) / whole;
    Row row = {0};
    row_add_integer(&row, topic + 1, true);
    row_add_integer(&row, rank + 1, true);
    row_add_text(&row, word_from_utf8(model->words.items[word]));
    row_add_real(&row, probability);
    if (listing->list.is_of_keywords)
        row_add_real(&row, probability * (double)listing->tokens / (double)word_total(model, word));
    row_store(listing->fcinfo, &row);
}

static void store_topics(const Listing *listing, uint32_t first_topic, uint32_t topics)
{
    TopWords top;
    relevant_words_of_topics(listing->model, listing->weights, first_topic, topics,
                             listing->list.words, &backend_arena, &top);
    ScratchMemory scratch = scratch_enter();
    for (uint32_t topic = first_topic; topic < first_topic + topics; topic++) {
        size_t cell = (size_t)(topic - first_topic) * top.per_topic;
        bool pads = !listing->list.is_of_keywords && listing->totals[topic] > 0;
        for (uint32_t rank = 0; rank < top.per_topic && (pads || top.counts[cell] > 0);
             rank++, cell++) {
            store_word(listing, topic, rank, top.words[cell], top.counts[cell]);
            scratch_clear(scratch);
        }
    }
    scratch_leave(scratch);
}

void store_top_words(FunctionCallInfo fcinfo, const TopicModel *model, WordList list)
{
    Listing listing = {fcinfo, model, list,
                       .weights = relevance_weights(model, list.relevance, &backend_arena),
                       .totals = topic_totals(model, &backend_arena)};
    for (uint32_t topic = 0; topic < model->topic_count; topic++)
        listing.tokens += listing.totals[topic];
    uint32_t at_once = divide_up(WORDS_RANKED_AT_ONCE, Min(list.words, model->words.count));
    ScratchMemory scratch = scratch_enter();
    for (uint32_t first = 0; first < model->topic_count; first += at_once) {
        store_topics(&listing, first, Min(at_once, model->topic_count - first));
        scratch_clear(scratch);
    }
    scratch_leave(scratch);
}

static Datum list_words_of_model(FunctionCallInfo fcinfo, WordList list)
{
    InitMaterializedSRF(fcinfo, 0);
    if (!PG_ARGISNULL(0)) {
        TopicModel model = topic_model_of(PG_GETARG_DATUM(0));
        store_top_words(fcinfo, &model, list);
    }
    PG_RETURN_VOID();
}

SQL_FUNCTION(gpu_lda_topics)
{
    return list_words_of_model(fcinfo, (WordList){words_argument(fcinfo->args[1]), .relevance = 1});
}

SQL_FUNCTION(gpu_lda_keywords)
{
    Call call = call_of(fcinfo);
    WordList list = {words_argument(argument(&call, "words")), .is_of_keywords = true};
    list.relevance = argument_between(&call, "relevance", 0, 1);
    return list_words_of_model(fcinfo, list);
}

SQL_FUNCTION(gpu_lda_history)
{
    InitMaterializedSRF(fcinfo, 0);
    TopicModel model = topic_model_of(PG_GETARG_DATUM(0));
    for (uint32_t i = 0; i < model.checkpoint_count; i++) {
        Row row = {0};
        row_add_integer(&row, model.checkpoints[i].iteration, true);
        row_add_real(&row, model.checkpoints[i].log_likelihood);
        row_add_real(&row, model.checkpoints[i].alpha_sum);
        row_store(fcinfo, &row);
    }
    PG_RETURN_VOID();
}

static void add_rules(Row *row, const TextRules *rules)
{
    row_add_text(row, form_names[rules->form]);
    row_add_name(row, text_from_utf8(rules->config));
    TextArray stop_words = {0};
    Names left_out = usual_stop_words(rules);
    /* A list may have spellings that no text of this database can. */
    for (uint32_t i = 0; i < left_out.count; i++)
        if (word_fits_encoding(left_out.items[i]))
            text_array_add(&stop_words, word_from_utf8(left_out.items[i]));
    if (stop_words.count > 0)
        row_add_texts(row, &stop_words);
    else
        row_add(row, PointerGetDatum(construct_empty_array(TEXTOID)), true);
}

SQL_FUNCTION(gpu_lda_info)
{
    TopicModel model = topic_model_of(PG_GETARG_DATUM(0));
    const uint64_t *totals = topic_totals(&model, &backend_arena);
    ArrayBuildState *alpha = NULL;
    ArrayBuildState *topic_tokens = NULL;
    uint64_t tokens = 0;
    for (uint32_t topic = 0; topic < model.topic_count; topic++) {
        alpha = accumArrayResult(alpha, Float8GetDatum(model.alpha[topic]), false, FLOAT8OID,
                                 CurrentMemoryContext);
        topic_tokens = accumArrayResult(topic_tokens, UInt64GetDatum(totals[topic]), false, INT8OID,
                                        CurrentMemoryContext);
        tokens += totals[topic];
    }
    const Checkpoint *last = &model.checkpoints[model.checkpoint_count - 1];
    Row row = {0};
    row_add_integer(&row, model.topic_count, true);
    row_add(&row, Int64GetDatum(model.documents), true);
    row_add_integer(&row, model.words.count, true);
    row_add(&row, UInt64GetDatum(tokens), true);
    row_add_integer(&row, last->iteration, true);
    row_add_real(&row, last->log_likelihood);
    row_add(&row, makeArrayResult(alpha, CurrentMemoryContext), true);
    row_add_real(&row, model.beta);
    row_add(&row, makeArrayResult(topic_tokens, CurrentMemoryContext), true);
    add_rules(&row, &model.rules);
    row_add_json(&row, text_from_utf8(model.options));
    row_add_integer(&row, model.format_version, true);
    return row_as_datum(fcinfo, &row);
}

SQL_FUNCTION(gpu_lda_vocabulary)
{
    InitMaterializedSRF(fcinfo, 0);
    TopicModel model = topic_model_of(PG_GETARG_DATUM(0));
    ScratchMemory scratch = scratch_enter();
    for (uint32_t word = 0; word < model.words.count; word++) {
        Row row = {0};
        row_add_text(&row, word_from_utf8(model.words.items[word]));
        row_add(&row, UInt64GetDatum(word_total(&model, word)), true);
        row_store(fcinfo, &row);
        scratch_clear(scratch);
    }
    scratch_leave(scratch);
    PG_RETURN_VOID();
}
