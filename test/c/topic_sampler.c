/*
 * The sampler on each device, against plain counting and the exact conditional. Every way to run
 * it has to give every token the same topic.
 */
#include <math.h>

#include "common/random.h"
#include "jobs.h"
#include "lda/inference.h"
#include "lda/sampler.h"

#define BETA 0.02
#define MIXED_DOCUMENTS 9
#define ROOMY UINT64_MAX

typedef struct Recipe {
    const char *name;
    uint32_t topics;
    uint32_t words;
    uint32_t documents;
    uint32_t usual_length;
    uint32_t first_length;
    bool has_sparse_words;
    bool is_steered; /* by earlier counts, a pinned word and a move */
} Recipe;

typedef struct Way {
    const char *name;
    SamplerTuning tuning;
    unsigned threads;
    uint32_t workers;
    uint64_t room;
} Way;

typedef struct Test {
    const Recipe *recipe;
    Workspace *host;
    Corpus corpus;
    Vocabulary vocabulary;
    double *alpha;
    size_t tokens;
    TopicModel earlier;
    RuleBook pins;
    RuleBook move;
} Test;

static Device *gpu;

enum { PINNED_WORD = 3, PINNED_TOPIC = 5, MOVED_WORD = 0, SPLIT = 1, FREED = 2, MERGED = 4 };

/* Each word has had as many tokens again, in one topic. */
static void steer(Test *test)
{
    const uint32_t words = test->vocabulary.words.count;
    const uint32_t topics = test->recipe->topics;
    test->earlier = (TopicModel){.row_starts = ALLOCATE_ZEROED(test->host, uint32_t, words + 1),
                                 .counts = ALLOCATE(test->host, TopicCount, words)};
    for (uint32_t v = 0; v < words; v++) {
        test->earlier.counts[v] = (TopicCount){v % topics, test->vocabulary.frequencies[v]};
        test->earlier.row_starts[v + 1] = v + 1;
        test->vocabulary.frequencies[v] *= 2;
    }
    WordRule pin = {rule_key(ANY_TOPIC, ALWAYS, PINNED_TOPIC), PINNED_WORD};
    WordRule split = {rule_key(SPLIT, threshold_of(0.5), FREED), MOVED_WORD};
    if (!rule_book_make(test->host, &pin, 1, words, topics, &test->pins) ||
        !rule_book_make(test->host, &split, 1, words, topics, &test->move))
        abort();
    test->move.otherwise[FREED] = MERGED;
}

/* Words have a home among seven groups of documents, so that there are topics to find. */
static Test make_test(const Recipe *recipe, Monitor *monitor)
{
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Test test = {.recipe = recipe, .host = host, .alpha = ALLOCATE(host, double, recipe->topics)};
    for (uint32_t k = 0; k < recipe->topics; k++)
        test.alpha[k] = (1 + k % 3) / 16.0;
    uint64_t *starts = ALLOCATE_ZEROED(host, uint64_t, recipe->documents + 1);
    for (uint32_t d = 0; d < recipe->documents; d++)
        starts[d + 1] = starts[d] + (d ? random_bits(1, d) % (2 * (uint64_t)recipe->usual_length)
                                       : recipe->first_length);
    test.tokens = starts[recipe->documents];
    uint32_t *words = ALLOCATE(host, uint32_t, test.tokens);
    uint32_t *counts = ALLOCATE_ZEROED(host, uint32_t, recipe->words);
    for (size_t d = 0, token = 0; d < recipe->documents; d++)
        for (; token < starts[d + 1]; token++) {
            uint64_t bits = random_bits(2, token);
            uint32_t rank = (uint32_t)(bits % recipe->words) >> (bits >> 32) % 10;
            counts[words[token] = (rank / 7 * 7 + (bits >> 62 ? d : rank) % 7) % recipe->words]++;
        }
    uint32_t *numbers = ALLOCATE_ZEROED(host, uint32_t, recipe->words);
    test.vocabulary.frequencies = ALLOCATE(host, uint32_t, recipe->words);
    for (uint32_t v = 0; v < recipe->words; v++) {
        for (uint32_t other = 0; other < recipe->words; other++)
            numbers[v] += counts[other] > counts[v] || (counts[other] == counts[v] && other < v);
        test.vocabulary.frequencies[numbers[v]] = counts[v];
        test.vocabulary.words.count += counts[v] > 0;
    }
    for (size_t token = 0; token < test.tokens; token++)
        words[token] = numbers[words[token]];
    test.corpus = (Corpus){.documents = recipe->documents, .starts = starts, .words = words};
    if (recipe->is_steered)
        steer(&test);
    return test;
}

static Sampler *open_way(const Test *test, Device *device, const Way *way)
{
    devices_configure(&(Settings){.threads = way->threads, .gpus.all = true});
    SamplerPlan plan = {
        &test->corpus, &test->vocabulary, test->recipe->topics,  test->alpha,
        BETA,          .seed = 5,         .tuning = way->tuning, .device_count = way->workers};
    if (test->recipe->is_steered) {
        plan.earlier = &test->earlier;
        plan.pins = &test->pins;
    }
    for (uint32_t i = 0; i < way->workers; i++)
        plan.devices[i] =
            (SamplerDevice){workspace_open(device, workspace_monitor(test->host)), way->room};
    Sampler *sampler = sampler_open(test->host, &plan);
    if (!sampler) {
        puts(monitor_error(workspace_monitor(test->host)).message);
        exit(EXIT_FAILURE);
    }
    return sampler;
}

static void close_way(const Sampler *sampler)
{
    for (uint32_t i = 0; i < sampler->plan.device_count; i++)
        workspace_close(sampler->plan.devices[i].workspace);
}

/* In the corpus's order. */
static uint16_t *read_topics(const Test *test, const Sampler *sampler)
{
    uint16_t *all = ALLOCATE(test->host, uint16_t, test->tokens);
    uint32_t *places = ALLOCATE(test->host, uint32_t, test->tokens);
    for (uint32_t token = 0; token < test->tokens; token++)
        places[token] = token;
    if (!sampler_read_topics(sampler, places, test->tokens, all))
        abort();
    RELEASE(test->host, places);
    return all;
}

static const char *check_move(const Test *test, Sampler *sampler)
{
    const uint16_t *before = read_topics(test, sampler);
    if (!sampler_relabel(sampler, &test->move))
        return "the move failed";
    const uint16_t *after = read_topics(test, sampler);
    uint32_t halves[2] = {0};
    for (size_t token = 0; token < test->tokens; token++) {
        uint32_t word = test->corpus.words[token];
        if (word == PINNED_WORD && before[token] != PINNED_TOPIC)
            return "a pinned token has left";
        if (word == MOVED_WORD && before[token] == SPLIT && after[token] <= FREED)
            halves[after[token] == FREED]++;
        else if (after[token] != (before[token] == FREED ? MERGED : before[token]))
            return "a token has moved against the rules";
    }
    double tokens = halves[0] + halves[1];
    return tokens > 25 && fabs(halves[0] - tokens / 2) < 2 * sqrt(tokens) ? NULL : "no even split";
}

/* Each is by topic within: D, W, and the totals. */
typedef struct Counts {
    uint32_t *of_documents;
    uint32_t *of_words;
    uint32_t *totals;
} Counts;

static Counts count_plainly(const Test *test, const uint16_t *topics)
{
    size_t count = test->recipe->topics;
    Counts counts = {ALLOCATE_ZEROED(test->host, uint32_t, count * test->corpus.documents),
                     ALLOCATE_ZEROED(test->host, uint32_t, count * test->vocabulary.words.count),
                     ALLOCATE_ZEROED(test->host, uint32_t, count)};
    for (size_t d = 0, token = 0; d < test->corpus.documents; d++)
        for (; token < test->corpus.starts[d + 1]; token++) {
            counts.of_documents[d * count + topics[token]]++;
            counts.of_words[test->corpus.words[token] * count + topics[token]]++;
            counts.totals[topics[token]]++;
        }
    return counts;
}

static double rise(double x, uint64_t count)
{
    return count ? lgamma(x + (double)count) - lgamma(x) : 0;
}

static const char *check_counts(const Test *test, const uint16_t *topics, const TopicModel *model,
                                double likelihood)
{
    const size_t count = test->recipe->topics;
    const uint32_t words = test->vocabulary.words.count;
    Counts counts = count_plainly(test, topics);
    double sum = 0;
    double alpha_sum = 0;
    uint32_t *earlier_totals = ALLOCATE_ZEROED(test->host, uint32_t, count);
    for (size_t v = 0; test->recipe->is_steered && v < words; v++) {
        TopicCount earlier = test->earlier.counts[v];
        counts.of_words[v * count + earlier.topic] += earlier.count;
        earlier_totals[earlier.topic] += earlier.count;
        sum -= rise(BETA, earlier.count);
    }
    for (size_t k = 0; k < count; k++) {
        sum -= rise(words * BETA + earlier_totals[k], counts.totals[k]);
        alpha_sum += test->alpha[k];
    }
    for (size_t d = 0; d < test->corpus.documents; d++) {
        sum -= rise(alpha_sum, corpus_length(&test->corpus, d));
        for (size_t k = 0; k < count; k++)
            sum += rise(test->alpha[k], counts.of_documents[d * count + k]);
    }
    const TopicCount *entry = model->counts;
    for (size_t v = 0; v < words; v++) {
        for (size_t k = 0; k < count; k++) {
            uint32_t cell = counts.of_words[v * count + k];
            sum += rise(BETA, cell);
            if (cell && (entry->topic != k || entry++->count != cell))
                return "W is not the count of the tokens";
        }
        if (entry != model->counts + model->row_starts[v + 1])
            return "a row of W has another length";
    }
    return fabs(sum / (double)test->tokens - likelihood) < 1e-5 ? NULL : "another likelihood";
}

/* The first documents' mixtures, from their first words. */
static double *mix(const Test *test, Workspace *device, const TopicModel *model)
{
    const uint32_t documents = MIXED_DOCUMENTS;
    const uint64_t *starts = test->corpus.starts;
    Arena arena = arena_over(test->host);
    MixtureBatch mixtures = {.documents = documents,
                             .item_capacity = starts[documents],
                             .bags = ALLOCATE(test->host, BagOfWords, documents),
                             .items = ALLOCATE_ZEROED(test->host, BagItem, starts[documents]),
                             .masses = ALLOCATE(device, double, documents * model->topic_count)};
    uint32_t *words = UPLOAD(test->host, uint32_t, test->corpus.words, starts[documents]);
    for (uint32_t d = 0; d < documents; d++) {
        uint32_t length = LESSER(corpus_length(&test->corpus, d), 50);
        mixtures.bags[d] = (BagOfWords){
            starts[d], bag_of_words(words + starts[d], length, mixtures.items + starts[d])};
    }
    if (!frozen_model_build(model, &arena, &mixtures.frozen) ||
        !frozen_model_upload(device, model, &mixtures.frozen) ||
        !RUN_PASS(device, mix_documents, &mixtures, &(Scratch){0}))
        abort();
    return DOWNLOAD(device, test->host, double, mixtures.masses, documents * model->topic_count);
}

typedef struct Outcome {
    uint16_t *topics;
    double likelihood;
    double *masses;
} Outcome;

static const char *check_way(const Test *test, Sampler *sampler, const Way *way, Outcome *expected)
{
    static const uint32_t parts[] = {1, 1, 4, 1, 0};
    Outcome outcome = {0};
    TopicModel model = {.topic_count = test->recipe->topics,
                        .alpha = test->alpha,
                        .beta = BETA,
                        .words = test->vocabulary.words};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *fault = test->recipe->is_steered && i == 1 ? check_move(test, sampler) : NULL;
        if (fault || !sampler_sweep(sampler, parts[i], i % 2 ? NULL : &outcome.likelihood))
            return fault ? fault : "a sweep failed";
    }
    if (!sampler_export(sampler, test->host, &model))
        return "the export failed";
    if (sampler->worker_count != way->workers ||
        !sampler->streamed_chunks != (way->room == ROOMY) ||
        way->tuning.skips != (sampler->skipped_tokens > 0) ||
        (way->tuning.is_hybrid && test->recipe->has_sparse_words) !=
            (sampler->shape.dense_words < sampler->shape.word_count))
        return "it ran in another way";
    outcome.topics = read_topics(test, sampler);
    outcome.masses = mix(test, sampler->workers[0].device, &model);
    if (!expected->topics) {
        *expected = outcome;
        return check_counts(test, outcome.topics, &model, outcome.likelihood);
    }
    if (memcmp(outcome.topics, expected->topics, test->tokens * sizeof(uint16_t)) != 0)
        return "other topics";
    for (size_t i = 0; i < MIXED_DOCUMENTS * (size_t)model.topic_count; i++)
        if (outcome.masses[i] != expected->masses[i])
            return "other mixtures";
    return outcome.likelihood == expected->likelihood ? NULL : "another likelihood";
}

static const Way ways[] = {
    {"one thread", {true, true, true, 0}, 1, 1, ROOMY},
    {"no skip", {false, true, true, 0}, 3, 1, ROOMY},
    {"W all dense", {true, false, true, 0}, 3, 1, ROOMY},
    {"no balancing", {true, true, false, 0}, 3, 1, ROOMY},
    {"three devices", {true, true, true, 1500}, 3, 3, ROOMY},
    {"streamed through two", {true, true, true, 0}, 2, 2, 0},
};

static void check_ways(const Recipe *recipe, Monitor *monitor)
{
    Test test = make_test(recipe, monitor);
    Outcome expected = {0};
    for (Device *device = devices_cpu(); device; device = device == gpu ? NULL : gpu)
        for (const Way *way = ways; way < ways + COUNT_OF(ways); way++) {
            char variant[64];
            snprintf(variant, sizeof variant, "%s, %s", device == gpu ? "GPU" : "CPU", way->name);
            Sampler *sampler = open_way(&test, device, way);
            report(recipe->name, variant, check_way(&test, sampler, way, &expected));
            close_way(sampler);
        }
    workspace_close(test.host);
}

/* Draws fall into these kinds. A fit has how many more of each were seen than expected. */
enum { STAYED, IN_DOCUMENT, IN_WORD, IN_BOTH, ELSEWHERE, BY_TOPIC, DRAWN_TOPICS = 12 };

typedef struct Fit {
    double excess[BY_TOPIC + DRAWN_TOPICS];
    double variance[BY_TOPIC + DRAWN_TOPICS];
} Fit;

static void fit_token(const Test *test, const Counts *counts, size_t document, uint32_t word,
                      const uint16_t move[2], double taken_out, Fit *fit)
{
    double chances[COUNT_OF(fit->excess)] = {0};
    double sum = 0;
    for (size_t k = 0; k < DRAWN_TOPICS; k++) {
        double own = k == move[0] ? taken_out : 0;
        uint32_t in_document = counts->of_documents[document * DRAWN_TOPICS + k];
        uint32_t in_word = counts->of_words[(size_t)word * DRAWN_TOPICS + k];
        double weight = (in_document - own + test->alpha[k]) * (in_word - own + BETA) /
                        (counts->totals[k] - own + test->vocabulary.words.count * BETA);
        int kind = k == move[0]  ? STAYED
                   : in_document ? (in_word ? IN_BOTH : IN_DOCUMENT)
                                 : (in_word ? IN_WORD : ELSEWHERE);
        sum += chances[BY_TOPIC + k] = weight;
        chances[kind] += weight;
        fit->excess[kind] += k == move[1];
    }
    fit->excess[BY_TOPIC + move[1]]++;
    for (size_t kind = 0; kind < COUNT_OF(chances); kind++) {
        fit->excess[kind] -= chances[kind] / sum;
        fit->variance[kind] += chances[kind] / sum * (1 - chances[kind] / sum);
    }
}

static double worst_deviation(const Fit *fit)
{
    double worst = 0;
    for (size_t kind = 0; kind < COUNT_OF(fit->excess); kind++)
        worst = fmax(worst, fabs(fit->excess[kind]) / sqrt(fit->variance[kind]));
    return worst;
}

/* To show the test's power, the draws must not fit a token that is 1% left in. */
static void check_conditional(Device *device, Monitor *monitor, int sweeps)
{
    Test test = make_test(&(Recipe){"", DRAWN_TOPICS, 900, 1000, 8, 8, true, false}, monitor);
    Sampler *sampler = open_way(&test, device, ways);
    Fit exact = {0};
    Fit wrong = {0};
    uint16_t *before = read_topics(&test, sampler);
    for (int sweep = 0; sweep < sweeps && sampler_sweep(sampler, 1, NULL); sweep++) {
        uint16_t *after = read_topics(&test, sampler);
        Counts counts = count_plainly(&test, before);
        for (size_t d = 0, token = 0; d < test.corpus.documents; d++)
            for (; token < test.corpus.starts[d + 1]; token++) {
                const uint16_t move[2] = {before[token], after[token]};
                fit_token(&test, &counts, d, test.corpus.words[token], move, 1, &exact);
                fit_token(&test, &counts, d, test.corpus.words[token], move, 0.99, &wrong);
            }
        RELEASE(test.host, before, counts.of_documents, counts.of_words, counts.totals);
        before = after;
    }
    printf("# %.1f standard deviations from the conditional, and %.1f from a near one\n",
           worst_deviation(&exact), worst_deviation(&wrong));
    report("the exact conditional", device == gpu ? "GPU" : "CPU",
           worst_deviation(&exact) < 4 && worst_deviation(&wrong) > 6 ? NULL : "no fit");
    close_way(sampler);
    workspace_close(test.host);
}

int main(int argc, char **argv)
{
    bool brief = argc > 1 && strcmp(argv[1], "--brief") == 0;
    const Recipe recipes[] = {
        {"37 topics, a long document", 37, 700, 60, 80, brief ? 9000 : 100000, true, false},
        {"steered", 20, 3000, 400, 60, 9000, true, true},
        {"1,100 topics", 1100, 2000, 12, 500, 9000, true, false},
        {"1 topic", 1, 50, 200, 20, 0, false, false},
        {"2 topics", 2, 3000, 200, 20, 1, true, false},
        {"3 topics, one word", 3, 1, 100, 200, 1, false, false},
        {"the most topics", MAX_TOPICS, 300, 10, 400, 70000, true, false},
    };
    Monitor *monitor = monitor_create(keep_going, NULL);
    devices_configure(&(Settings){.gpus.all = true});
    gpu = devices_pick_gpu(&(Error){0});
    for (size_t i = 0; i < (brief ? 3 : COUNT_OF(recipes)); i++)
        check_ways(&recipes[i], monitor);
    for (Device *device = devices_cpu(); device && !brief; device = device == gpu ? NULL : gpu)
        check_conditional(device, monitor, 200);
    if (!gpu)
        puts("# no GPU is usable, so the kernels did not run");
    monitor_destroy(monitor);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
