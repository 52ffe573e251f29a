/*
 * Seed words steer a topic in two ways. Their tokens are pinned to it in every sweep, as the
 * z-labels of Andrzejewski and Zhu (2009) are. That alone does little for a rare word, so a
 * document with seed words also starts wholly in their topic, which then grows from their company.
 */
#include "lda/first_topics.h"

#include "engine/cpu.h"
#include "lda/model/top_words.h"

#define DOCUMENTS_PER_TASK 256

uint32_t seeded_topics(const Vocabulary *vocabulary)
{
    uint32_t topics = 0;
    for (uint32_t i = 0; i < vocabulary->seed_count; i++)
        topics = GREATER(topics, vocabulary->seeds[i].topic + 1);
    return topics;
}

/* A token stays in any of its word's topics. From another, it goes to one of them at random. */
static bool make_pins(Workspace *host, const SamplerPlan *plan, RuleBook *pins)
{
    const Vocabulary *vocabulary = plan->vocabulary;
    WordRule *rules = ALLOCATE(host, WordRule, 2 * (size_t)vocabulary->seed_count);
    uint32_t *topics = ALLOCATE_ZEROED(host, uint32_t, vocabulary->words.count);
    uint32_t *listed = ALLOCATE_ZEROED(host, uint32_t, vocabulary->words.count);
    if (!rules || !topics || !listed)
        return false;
    const SeedWord *end = vocabulary->seeds + vocabulary->seed_count;
    for (const SeedWord *seed = vocabulary->seeds; seed < end; seed++)
        topics[seed->word]++;
    WordRule *next = rules;
    for (const SeedWord *seed = vocabulary->seeds; seed < end; seed++) {
        uint32_t threshold = threshold_of((double)++listed[seed->word] / topics[seed->word]);
        *next++ = (WordRule){rule_key(seed->topic, ALWAYS, seed->topic), seed->word};
        *next++ = (WordRule){rule_key(ANY_TOPIC, threshold, seed->topic), seed->word};
    }
    bool done =
        rule_book_make(host, rules, next - rules, vocabulary->words.count, plan->topics, pins);
    RELEASE(host, rules, topics, listed);
    return done;
}

typedef struct Seeding {
    const SamplerPlan *plan;
    uint16_t *topics;
} Seeding;

/* The seed token with the greatest random number decides. */
static void seed_documents(const Seeding *seeding, Span span)
{
    const Corpus *corpus = seeding->plan->corpus;
    const RuleBook *book = seeding->plan->pins;
    const Relabelling pins = {book->rule_starts, book->rules, book->otherwise};
    FOR_EACH_IN_SPAN (document, span) {
        uint64_t greatest = 0;
        seeding->topics[document] = ANY_TOPIC;
        for (uint64_t token = corpus->starts[document]; token < corpus->starts[document + 1];
             token++) {
            uint64_t bits = random_bits(seeding->plan->seed, token);
            uint32_t topic = follow_rules(&pins, corpus->words[token], ANY_TOPIC, (uint32_t)bits);
            if (topic != ANY_TOPIC && bits >= greatest) {
                greatest = bits;
                seeding->topics[document] = (uint16_t)topic;
            }
        }
    }
}
DEFINE_HOST_PASS(SPAN, seed_documents, Seeding, DOCUMENTS_PER_TASK)

bool plan_seeds(Workspace *host, SamplerPlan *plan)
{
    if (plan->vocabulary->seed_count == 0)
        return true;
    RuleBook *pins = ALLOCATE(host, RuleBook, 1);
    Seeding seeding = {plan, ALLOCATE(host, uint16_t, plan->corpus->documents)};
    plan->pins = pins;
    plan->document_topics = seeding.topics;
    return pins && seeding.topics && make_pins(host, plan, pins) &&
           cpu_seed_documents(host, &seeding, plan->corpus->documents);
}

bool start_from_model(Sampler *sampler, const TopicModel *earlier)
{
    const uint32_t words = earlier->words.count;
    WordRule *rules = ALLOCATE(sampler->host, WordRule, earlier->row_starts[words]);
    if (!rules)
        return false;
    for (uint32_t word = 0; word < words; word++) {
        double tokens = (double)word_total(earlier, word);
        double passed = 0;
        for (uint32_t i = earlier->row_starts[word]; i < earlier->row_starts[word + 1]; i++) {
            passed += earlier->counts[i].count;
            rules[i] = (WordRule){
                rule_key(ANY_TOPIC, threshold_of(passed / tokens), earlier->counts[i].topic), word};
        }
    }
    RuleBook book;
    if (!rule_book_make(sampler->host, rules, earlier->row_starts[words], words,
                        earlier->topic_count, &book))
        return false;
    RELEASE(sampler->host, rules);
    bool done = sampler_relabel(sampler, &book);
    rule_book_release(sampler->host, &book);
    return done;
}
