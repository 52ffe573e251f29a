/* gpu_lda_train and gpu_lda_update, and gpu_lda, which shows the topics at once. */
#include "postgres.h"

#include "funcapi.h"
#include "pg/job/job.h"
#include "pg/lda/inspect.h"
#include "pg/lda/roles.h"
#include "pg/lda/type.h"

/* The options of any run of the sampler. */
enum { SEED, SKIP, HYBRID, BALANCE, CHUNK, SAMPLING_OPTIONS };

enum {
    ALPHA = TEXT_OPTIONS,
    BETA,
    OPTIMIZE_ALPHA,
    SAMPLING,
    RELEVANCE = SAMPLING + SAMPLING_OPTIONS, /* last, since only gpu_lda takes it */
    ALL_OPTIONS
};

enum { EARLIER = SAMPLING_OPTIONS, PRUNING, UPDATE_OPTIONS = PRUNING + PRUNING_OPTIONS };

#define DEFAULT_BETA 0.01

static const OptionHint option_hints[] = {
    {"iterations", "It is an argument, as in iterations => 500."},
    {"max_iter", "Use the argument iterations, as in iterations => 500."},
    {"topics", "It is the second argument."},
    {"eta", "The prior of a topic's words is \"beta\"."},
    {"random_state", "Use \"seed\"."},
    {"relevance", "It ranks a model's words, as in gpu_lda_keywords(model, relevance => 0.6)."},
    {NULL, NULL}};

#define FROM_THE_MODEL "An update keeps the model's own. To change it, train a new model."

static const OptionHint update_hints[] = {
    {"iterations", "It is an argument, as in iterations => 100."},
    {"topics", FROM_THE_MODEL},
    {"alpha", FROM_THE_MODEL},
    {"beta", FROM_THE_MODEL},
    {"language", FROM_THE_MODEL},
    {"stop_words", FROM_THE_MODEL},
    {"config", FROM_THE_MODEL},
    {"phrases", FROM_THE_MODEL},
    {"markup", FROM_THE_MODEL},
    {"seed_words", FROM_THE_MODEL},
    {NULL, NULL}};

static void declare_sampling(Option options[SAMPLING_OPTIONS])
{
    options[SEED] = (Option){"seed", RANDOM_SEED};
    options[SKIP] = (Option){"skip", SWITCH(true)};
    options[HYBRID] = (Option){"hybrid", SWITCH(true)};
    options[BALANCE] = (Option){"balance", SWITCH(true)};
    options[CHUNK] = (Option){"chunk_tokens", WHOLE(0, 1, MAX_CHUNK_TOKENS)};
}

static LdaTrainParameters sampling_of(const Call *call, const Option options[SAMPLING_OPTIONS])
{
    return (LdaTrainParameters){.tuning = {options[SKIP].is_on, options[HYBRID].is_on,
                                           options[BALANCE].is_on, (uint32_t)options[CHUNK].number},
                                .sweeps = argument_count(call, "iterations", MAX_SWEEPS),
                                .seed = (uint64_t)(int64_t)options[SEED].number};
}

static void parse_options(NullableDatum argument, Option *options, bool shows_words)
{
    text_options_declare(options);
    options[ALPHA] = (Option){"alpha", OPTION_JSON, .least = MIN_ALPHA, .most = MAX_ALPHA};
    options[BETA] = (Option){"beta", REAL(DEFAULT_BETA, MIN_BETA, MAX_BETA)};
    options[OPTIMIZE_ALPHA] = (Option){"optimize_alpha", SWITCH(true)};
    declare_sampling(options + SAMPLING);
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
    LdaTrainParameters asked = sampling_of(call, options + SAMPLING);
    if (!argument(call, "topics").isnull)
        asked.topics = argument_count(call, "topics", MAX_TOPICS);
    asked.beta = options[BETA].number;
    asked.cools_alpha = !options[ALPHA].given;
    asked.optimizes_alpha = options[OPTIMIZE_ALPHA].is_on;
    StringInfo alpha = makeStringInfo();
    append_alpha(alpha, &options[ALPHA], asked.topics);
    const char *options_text = text_to_utf8(options_as_text(argument(call, "options")));

    InputTable documents = argument_table(call, "documents");
    TextRules rules;
    asked.columns = take_training_documents(&documents, call, options, &rules);
    asked.pruning = text_options_pruning(options);
    if (asked.topics && rules.seeds.topic_count > asked.topics)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"seed_words\" has %u lists, but there are %u topics",
                       rules.seeds.topic_count, asked.topics),
                errhint("Ask for at least as many topics as there are lists."));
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

SQL_FUNCTION(gpu_lda_update)
{
    Call call = call_of(fcinfo);
    Option options[UPDATE_OPTIONS];
    declare_sampling(options);
    options[EARLIER] = (Option){"earlier", CHOICE(NAMES("auto", "keep", "replace"))};
    pruning_options_declare(options + PRUNING);
    options_parse(argument(&call, "options"), options, UPDATE_OPTIONS, update_hints);
    LdaTrainParameters asked = sampling_of(&call, options);
    asked.earlier = options[EARLIER].choice;
    asked.pruning = pruning_of_options(options + PRUNING);
    if (argument(&call, "model").isnull)
        PG_RETURN_NULL();

    Bytes model = topic_model_bytes(argument(&call, "model").value);
    TextRules stored = topic_rules_from_bytes(model);
    InputTable documents = argument_table(&call, "documents");
    Bytes rules;
    asked.columns = take_more_documents(&documents, &call, &stored, &rules);
    return topic_model_value(row_stream_bytes(job_run(&(JobRequest){
        .function = "gpu_lda_update",
        .algorithm = ALGORITHM_LDA_UPDATE,
        .parameters = BYTES_OF(asked),
        .inputs = {[LDA_DOCUMENTS] = {.table = &documents},
                   [LDA_MODEL] = {.value = model},
                   [LDA_RULES] = {.value = rules}},
        .required_roles = "id",
        .result = BYTE_RESULT,
    })));
}
