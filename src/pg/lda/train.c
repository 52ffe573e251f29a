/* gpu_lda_train, and gpu_lda, which shows the topics at once. */
#include "postgres.h"

#include "funcapi.h"
#include "pg/job/job.h"
#include "pg/lda/inspect.h"
#include "pg/lda/roles.h"
#include "pg/lda/type.h"

enum {
    ALPHA = TEXT_OPTIONS,
    BETA,
    SEED,
    OPTIMIZE_ALPHA,
    SKIP,
    HYBRID,
    BALANCE,
    CHUNK,
    RELEVANCE, /* last, since only gpu_lda takes it */
    ALL_OPTIONS
};

#define DEFAULT_BETA 0.01

static const OptionHint option_hints[] = {
    {"iterations", "It is an argument, as in iterations => 500."},
    {"max_iter", "Use the argument iterations, as in iterations => 500."},
    {"topics", "It is the second argument."},
    {"eta", "The prior of a topic's words is \"beta\"."},
    {"random_state", "Use \"seed\"."},
    {"relevance", "It ranks a model's words, as in gpu_lda_keywords(model, relevance => 0.6)."},
    {NULL, NULL}};

static void parse_options(NullableDatum argument, Option *options, bool shows_words)
{
    text_options_declare(options);
    options[ALPHA] = (Option){"alpha", OPTION_JSON, .least = MIN_ALPHA, .most = MAX_ALPHA};
    options[BETA] = (Option){"beta", REAL(DEFAULT_BETA, MIN_BETA, MAX_BETA)};
    options[SEED] = (Option){"seed", RANDOM_SEED};
    options[OPTIMIZE_ALPHA] = (Option){"optimize_alpha", SWITCH(true)};
    options[SKIP] = (Option){"skip", SWITCH(true)};
    options[HYBRID] = (Option){"hybrid", SWITCH(true)};
    options[BALANCE] = (Option){"balance", SWITCH(true)};
    options[CHUNK] = (Option){"chunk_tokens", WHOLE(0, 1, MAX_CHUNK_TOKENS)};
    options[RELEVANCE] = (Option){"relevance", REAL(1, 0, 1)};
    options_parse(argument, options, shows_words ? ALL_OPTIONS : RELEVANCE, option_hints);
    if (options[ALPHA].given && !options[OPTIMIZE_ALPHA].given)
        options[OPTIMIZE_ALPHA].is_on = false;
}

static void append_alpha(StringInfo alphas, const Option *option, uint32_t topics)
{
    List *items = option->given ? option_one_or_several(option) : NIL;
    uint32_t given = list_length(items);
    if (option->given && given != 1 && topics == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"alpha\" has %u values, but topics is null", given),
                errhint("Give one number for all topics, or give the number of topics."));
    if (option->given && given != 1 && given != topics)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"alpha\" has %u values, but there are %u topics", given, topics),
                errhint("Give one number for all of them, or one for each."));
    for (uint32_t i = 0; i < given; i++) {
        double alpha = option_number(option, list_nth(items, (int)i));
        append_bytes(alphas, BYTES_OF(alpha));
    }
}

/* `list` gets its relevance. It is NULL if no words are to be shown. */
static Bytes train(const char *function, const Call *call, WordList *list)
{
    Option options[ALL_OPTIONS];
    parse_options(argument(call, "options"), options, list != NULL);
    if (list)
        list->relevance = options[RELEVANCE].number;
    LdaTrainParameters asked = {.tuning = {options[SKIP].is_on, options[HYBRID].is_on,
                                           options[BALANCE].is_on, (uint32_t)options[CHUNK].number},
                                .topics = argument(call, "topics").isnull ? 0 : argument_count(call, "topics", MAX_TOPICS),
                                .sweeps = argument_count(call, "iterations", MAX_SWEEPS),
                                .seed = (uint64_t)(int64_t)options[SEED].number,
                                .beta = options[BETA].number,
                                .cools_alpha = !options[ALPHA].given,
                                .optimizes_alpha = options[OPTIMIZE_ALPHA].is_on};
    StringInfo alpha = makeStringInfo();
    append_alpha(alpha, &options[ALPHA], asked.topics);
    const char *options_text = text_to_utf8(options_as_text(argument(call, "options")));

    InputTable documents = argument_table(call, "documents");
    TextRules rules;
    asked.columns = take_training_documents(&documents, call, options, &rules);
    asked.pruning = text_options_pruning(options);
    asked.seeded_topics = rules.seeds.topic_count;
    return row_stream_bytes(job_run(&(JobRequest){
        .function = function,
        .algorithm = ALGORITHM_LDA_TRAIN,
        .parameters = BYTES_OF(asked),
        .inputs = {[LDA_DOCUMENTS] = {.table = &documents},
                   [LDA_ALPHA] = {.value = bytes_of_buffer(alpha)},
                   [LDA_OPTIONS] = {.value = {options_text, strlen(options_text)}},
                   [LDA_RULES] = {.value = text_rules_bytes(&rules)}},
        .required_roles = "id",
        .result = BYTE_RESULT,
    }));
}

SQL_FUNCTION(gpu_lda_train)
{
    Call call = call_of(fcinfo);
    return topic_model_value(train("gpu_lda_train", &call, NULL));
}

SQL_FUNCTION(gpu_lda)
{
    Call call = call_of(fcinfo);
    InitMaterializedSRF(fcinfo, 0);
    WordList list = {.words = words_argument(argument(&call, "words"))};
    TopicModel model = topic_model_from_bytes(train("gpu_lda", &call, &list));
    store_top_words(fcinfo, &model, list);
    PG_RETURN_VOID();
}
