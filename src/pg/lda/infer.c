/* gpu_lda_infer: one document's mixture, in the backend, by the engine's own steps. */
#include "postgres.h"

#include "funcapi.h"
#include "lda/model/mixture.h"
#include "lda/model/shares.h"
#include "lda/text/document.h"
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
    DocumentReader reader;
    FrozenModel frozen;
} Unpacked;

static void *unpack(Datum value)
{
    Unpacked *unpacked = palloc0(sizeof *unpacked);
    unpacked->model = topic_model_of(value);
    document_reader_build(&unpacked->reader, &unpacked->model.rules, unpacked->model.words,
                          &backend_arena);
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

static uint32_t *words_of_argument(const Unpacked *unpacked, Oid type, Datum document,
                                   uint32_t *count)
{
    const TextRules *rules = &unpacked->model.rules;
    Column column = column_of_document(type, rules);
    Text blob = value_as_blob(&column, document);
    bool splits = column.kind == COLUMN_UTF8;
    Oid config = splits ? config_of_rules(rules) : InvalidOid;
    return document_words(&unpacked->reader, (Word){blob.bytes, blob.length}, splits,
                          stemmer_of_config(&config), &backend_arena, count);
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
                          : words_of_argument(unpacked, type, PG_GETARG_DATUM(DOCUMENT), &tokens);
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
        row_add_integer(&row, share->item + 1, true);
        row_add_real(&row, share->score);
        row_store(fcinfo, &row);
    }
    PG_RETURN_VOID();
}
