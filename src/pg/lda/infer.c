/* gpu_lda_infer: one document's mixture, in the backend, by the engine's own steps. */
#include "postgres.h"

#include "funcapi.h"
#include "lda/model/lexicon.h"
#include "lda/model/mixture.h"
#include "lda/model/tokenizer.h"
#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/lda/roles.h"
#include "pg/lda/type.h"
#include "pg/models/model_cache.h"
#include "pg/read/values.h"
#include "pg/rows/result_row.h"
#include "utils/lsyscache.h"

enum { MODEL, DOCUMENT };

typedef struct Unpacked {
    TopicModel model;
    Lexicon *lexicon;
    FrozenModel frozen;
} Unpacked;

static void *unpack(Datum value)
{
    Unpacked *unpacked = palloc(sizeof *unpacked);
    unpacked->model = topic_model_of(value);
    unpacked->lexicon =
        lexicon_build(&unpacked->model.rules, unpacked->model.words, &backend_arena);
    frozen_model_build(&unpacked->model, &backend_arena, &unpacked->frozen);
    return unpacked;
}

static Oid document_type(FunctionCallInfo fcinfo)
{
    Oid *types;
    int count;
    get_func_signature(fcinfo->flinfo->fn_oid, &types, &count);
    if (count != DOCUMENT + 1)
        refuse_declaration();
    return types[DOCUMENT];
}

/* Just the words that corpus_read would give it. */
static uint32_t *document_words(const Lexicon *lexicon, const TextRules *rules, Oid type,
                                Datum document, uint32_t *count)
{
    Column column = column_of_document(type, rules);
    Text blob = value_as_blob(&column, document);
    bool splits = column.kind == COLUMN_UTF8;
    Tokenizer *tokenizer = palloc0(sizeof *tokenizer);
    if (splits)
        tokenizer_start_text(tokenizer, blob.bytes, blob.length, rules->folds_accents);
    else
        tokenizer_start_list(tokenizer, blob.bytes, blob.length);
    size_t capacity = lengthof(tokenizer->words);
    uint32_t *words = palloc(capacity * sizeof *words);
    for (*count = 0; tokenizer_advance(tokenizer);) {
        CHECK_FOR_INTERRUPTS();
        if (*count + tokenizer->count > capacity) {
            capacity *= 2;
            words = repalloc_huge(words, capacity * sizeof *words);
        }
        for (const Word *word = tokenizer->words; word < tokenizer->words + tokenizer->count;
             word++) {
            words[*count] =
                splits ? lexicon_find_token(lexicon, *word) : lexicon_find_given(lexicon, *word);
            *count += words[*count] != NO_WORD;
        }
    }
    pfree(tokenizer);
    return words;
}

SQL_FUNCTION(gpu_lda_infer)
{
    InitMaterializedSRF(fcinfo, 0);
    Oid type = document_type(fcinfo);
    if (PG_ARGISNULL(MODEL))
        PG_RETURN_VOID();
    const Unpacked *unpacked = model_cache_get(fcinfo, unpack);
    uint32_t tokens = 0;
    uint32_t *words = PG_ARGISNULL(DOCUMENT)
                          ? NULL
                          : document_words(unpacked->lexicon, &unpacked->model.rules, type,
                                           PG_GETARG_DATUM(DOCUMENT), &tokens);
    BagItem *bag = ARENA_ARRAY(&backend_arena, BagItem, tokens);
    uint32_t items = bag_of_words(words, tokens, bag);

    uint32_t topics = unpacked->model.topic_count;
    double *masses = ARENA_ARRAY(&backend_arena, double, topics);
    double *spare = ARENA_ARRAY(&backend_arena, double, 2 * topics);
    for (uint32_t round = 0; mixture_improve(&unpacked->frozen, bag, items, round, masses, spare);
         round++)
        CHECK_FOR_INTERRUPTS();
    TopicShare *shares = ARENA_ARRAY(&backend_arena, TopicShare, topics);
    best_shares(masses, topics, shares, topics);
    for (const TopicShare *share = shares; share < shares + topics; share++) {
        Row row = {0};
        row_add_integer(&row, share->topic + 1, true);
        row_add_real(&row, share->weight);
        row_store(fcinfo, &row);
    }
    PG_RETURN_VOID();
}
