/* gpu_lda_train, and gpu_lda, which shows the topics at once. */
#include "postgres.h"

#include "funcapi.h"
#include "pg/arguments/arguments.h"
#include "pg/lda/documents.h"
#include "pg/lda/inspect.h"
#include "pg/lda/type.h"
#include "pg/rows/row_stream.h"

/* gpu_lda has its `words` before the iterations, which moves the rest along. */
enum { DOCUMENTS, TOPICS, WORDS };
enum { ITERATIONS, COLUMN_NAMES, OPTIONS = COLUMN_NAMES + DOCUMENT_ARGUMENTS, LATER_ARGUMENTS };

enum {
    ALPHA = TEXT_OPTIONS,
    BETA,
    SEED,
    OPTIMIZE_ALPHA,
    SKIP,
    HYBRID,
    BALANCE,
    CHUNK,
    ALL_OPTIONS
};

#define USUAL_ALPHA 0.1
#define USUAL_ALPHA_SUM 50.0 /* at most */
#define USUAL_BETA 0.01

PG_FUNCTION_INFO_V1(gpu_lda_train);
PG_FUNCTION_INFO_V1(gpu_lda);

static const ForeignOption foreign_options[] = {
    {"iterations", "It is an argument, as in iterations => 500."},
    {"max_iter", "Use the argument iterations, as in iterations => 500."},
    {"topics", "It is the second argument."},
    {"eta", "The prior of a topic's words is \"beta\"."},
    {"random_state", "Use \"seed\"."},
    {NULL, NULL}};

static void parse_options(NullableDatum argument, Option *options)
{
    text_options_declare(options);
    options[ALPHA] = (Option){"alpha", OPTION_JSON, .least = MIN_ALPHA, .most = MAX_ALPHA};
    options[BETA] =
        (Option){"beta", OPTION_NUMBER, .least = MIN_BETA, .most = MAX_BETA, .number = USUAL_BETA};
    options[SEED] = (Option){"seed", OPTION_NUMBER, .least = -1e15, .most = 1e15, .is_whole = true};
    options[OPTIMIZE_ALPHA] = (Option){"optimize_alpha", OPTION_SWITCH, .is_on = true};
    options[SKIP] = (Option){"skip", OPTION_SWITCH, .is_on = true};
    options[HYBRID] = (Option){"hybrid", OPTION_SWITCH, .is_on = true};
    options[BALANCE] = (Option){"balance", OPTION_SWITCH, .is_on = true};
    options[CHUNK] = (Option){"chunk_tokens", OPTION_NUMBER, .least = 1, .most = MAX_CHUNK_TOKENS,
                              .is_whole = true};
    options_parse(argument, options, ALL_OPTIONS, foreign_options);
    if (options[ALPHA].given && !options[OPTIMIZE_ALPHA].given)
        options[OPTIMIZE_ALPHA].is_on = false;
}

static void append_alpha(StringInfo arguments, const Option *option, uint32_t topics)
{
    List *items = !option->given                    ? NIL
                  : option->json->type == jbvBinary ? option_items(option, option->json)
                                                    : list_make1(option->json);
    uint32_t given = list_length(items);
    if (option->given && given != 1 && given != topics)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"alpha\" has %u values, but there are %u topics", given, topics),
                errhint("Give one number for all of them, or one for each."));
    for (uint32_t topic = 0; topic < topics; topic++) {
        double alpha = given ? option_number(option, list_nth(items, (int)(topic % given)))
                             : Min(USUAL_ALPHA, USUAL_ALPHA_SUM / topics);
        appendBinaryStringInfo(arguments, (const char *)&alpha, sizeof alpha);
    }
}

static Bytes train(const char *function, const NullableDatum *first, const NullableDatum *later)
{
    Option options[ALL_OPTIONS];
    parse_options(later[OPTIONS], options);
    LdaTrainParameters asked = {.tuning = {options[SKIP].is_on, options[HYBRID].is_on,
                                           options[BALANCE].is_on, (uint32_t)options[CHUNK].number},
                                .topics = argument_count(first[TOPICS], "topics", MAX_TOPICS),
                                .sweeps =
                                    argument_count(later[ITERATIONS], "iterations", MAX_SWEEPS),
                                .seed = (uint64_t)(int64_t)options[SEED].number,
                                .beta = options[BETA].number,
                                .cools_alpha = !options[ALPHA].given,
                                .optimizes_alpha = options[OPTIMIZE_ALPHA].is_on};
    StringInfo arguments = makeStringInfo();
    append_alpha(arguments, &options[ALPHA], asked.topics);
    append_terminated(arguments, text_to_utf8(options_as_text(later[OPTIONS])));

    Source documents =
        source_of_relation(DatumGetObjectId(argument_required(first[DOCUMENTS], "documents")));
    Discovery columns = {.source = &documents};
    TextRules rules;
    asked.columns =
        take_training_documents(&columns, later + COLUMN_NAMES, options, &rules, &asked.pruning);
    enlargeStringInfo(arguments, (int)text_rules_encode(&rules, NULL));
    arguments->len += (int)text_rules_encode(&rules, arguments->data + arguments->len);

    JobRequest request = {.function = function,
                          .algorithm = ALGORITHM_LDA_TRAIN,
                          .parameters = {&asked, sizeof asked},
                          .arguments = {arguments->data, arguments->len},
                          .source = &documents,
                          .columns = &columns.list};
    shape_add(&request.output, CELL_NUMBER);
    RowStream *stream = job_run(&request);
    Bytes model = row_stream_bytes(stream);
    notice_skipped_rows(&stream->summary, "id");
    source_close(&documents);
    return model;
}

Datum gpu_lda_train(PG_FUNCTION_ARGS)
{
    if (PG_NARGS() != TOPICS + 1 + LATER_ARGUMENTS)
        refuse_declaration();
    Bytes model = train("gpu_lda_train", fcinfo->args, fcinfo->args + TOPICS + 1);
    return topic_model_value(model.data, model.size);
}

Datum gpu_lda(PG_FUNCTION_ARGS)
{
    if (PG_NARGS() != WORDS + 1 + LATER_ARGUMENTS)
        refuse_declaration();
    InitMaterializedSRF(fcinfo, 0);
    uint32_t words = words_argument(fcinfo->args[WORDS]);
    Bytes bytes = train("gpu_lda", fcinfo->args, fcinfo->args + WORDS + 1);
    TopicModel model = topic_model_from_bytes(bytes.data, bytes.size);
    store_top_words(fcinfo, &model, words);
    PG_RETURN_VOID();
}
