/* gpu_lda_infer: one document's mixture, in the backend, by the engine's own steps. */
#include "postgres.h"

#include "funcapi.h"
#include "lda/model/mixture.h"
#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/lda/documents.h"
#include "pg/lda/type.h"
#include "pg/models/model_cache.h"
#include "pg/rows/result_row.h"
#include "utils/lsyscache.h"

enum { MODEL, DOCUMENT };

typedef struct Reader {
    TopicModel model;
    Lexicon *lexicon;
    Mixer mixer;
} Reader;

PG_FUNCTION_INFO_V1(gpu_lda_infer);

static void *unpack(Datum value)
{
    Reader *reader = palloc(sizeof *reader);
    reader->model = topic_model_of(value);
    reader->lexicon = lexicon_build(&reader->model.rules, reader->model.words, &backend_arena);
    mixer_build(&reader->model, &backend_arena, &reader->mixer);
    return reader;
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

Datum gpu_lda_infer(PG_FUNCTION_ARGS)
{
    InitMaterializedSRF(fcinfo, 0);
    Oid type = document_type(fcinfo);
    if (PG_ARGISNULL(MODEL))
        PG_RETURN_VOID();
    const Reader *reader = model_cache_get(fcinfo, unpack);
    uint32_t tokens = 0;
    uint32_t *words = PG_ARGISNULL(DOCUMENT)
                          ? NULL
                          : document_words(reader->lexicon, &reader->model.rules, type,
                                           PG_GETARG_DATUM(DOCUMENT), &tokens);
    BagItem *bag = ARENA_ARRAY(&backend_arena, BagItem, tokens);
    uint32_t items = bag_of_words(words, tokens, bag);

    uint32_t topics = reader->model.topic_count;
    double *masses = ARENA_ARRAY(&backend_arena, double, topics);
    double *spare = ARENA_ARRAY(&backend_arena, double, 2 * topics);
    for (uint32_t round = 0; mixture_improve(&reader->mixer, bag, items, round, masses, spare);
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
