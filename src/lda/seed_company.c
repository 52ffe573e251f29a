/*
 * A few pinned tokens cannot hold a topic. Their subject may form under another number, while the
 * seeded topic takes up something else. So once the topics have formed, each seeded one looks at
 * the documents with its seeds. If a topic without seeds is far more over-represented there than it
 * is itself, the two exchange their numbers.
 */
#include "lda/seed_company.h"

#include "lda/first_topics.h"

/* These show which topic leads, and keep the reading small when there are thousands of lists. */
#define TOKENS_PER_TOPIC 4096
#define TOKENS_PER_DOCUMENT 64
#define MOST_TOKENS (1 << 18)

/* The seeded topic has to trail by this factor, so that it is not given up for a near neighbour. */
#define LEAD 2

/* Counts each topic's tokens into `filled`, and lists them if there is room for that. */
static uint32_t list_company(const SamplerPlan *plan, SeedCompany *company, uint32_t *filled)
{
    const Corpus *corpus = plan->corpus;
    const uint32_t most = LESSER(TOKENS_PER_TOPIC, MOST_TOKENS / company->seeded_topics);
    uint32_t count = 0;
    for (uint32_t document = 0; document < corpus->documents; document++) {
        uint32_t topic = plan->document_topics[document];
        if (topic == ANY_TOPIC)
            continue;
        uint64_t length = corpus_length(corpus, document);
        uint32_t taken = LESSER(LESSER(length, TOKENS_PER_DOCUMENT), most - filled[topic]);
        for (uint32_t i = 0; company->places && i < taken; i++) {
            company->places[count + i] = corpus->starts[document] + i * length / taken;
            company->members[company->starts[topic] + filled[topic] + i] = count + i;
        }
        filled[topic] += taken;
        count += taken;
    }
    return count;
}

bool seed_company_take(Workspace *host, const SamplerPlan *plan, SeedCompany *company)
{
    const uint32_t topics = seeded_topics(plan->vocabulary);
    *company = (SeedCompany){topics, .starts = ALLOCATE_ZEROED(host, uint32_t, topics + 1)};
    uint32_t *filled = ALLOCATE_ZEROED(host, uint32_t, topics);
    if (!company->starts || !filled)
        return false;
    list_company(plan, company, company->starts + 1);
    if (!workspace_accumulate(host, company->starts, topics + 1, &company->count))
        return false;
    company->members = ALLOCATE(host, uint32_t, company->count);
    company->places = ALLOCATE(host, uint32_t, company->count);
    if (!company->members || !company->places)
        return false;
    list_company(plan, company, filled);
    return true;
}

static bool has_company(const SeedCompany *company, uint32_t topic)
{
    return topic < company->seeded_topics && company->starts[topic] < company->starts[topic + 1];
}

/* `seen` is zero between calls. Topics that the book already renumbers are passed over. */
static uint32_t leading_topic(const Sampler *sampler, const SeedCompany *company,
                              const uint16_t *states, const RuleBook *book, uint32_t topic,
                              uint32_t *seen)
{
    const uint32_t *first = company->members + company->starts[topic];
    const uint32_t *end = company->members + company->starts[topic + 1];
    const uint32_t *totals = sampler->shape.counts.totals;
    const double share = (double)(end - first) / sampler->tokens;
    for (const uint32_t *member = first; member < end; member++)
        seen[states[*member]]++;
    uint32_t leader = topic;
    double greatest = LEAD * GREATER(seen[topic] - share * totals[topic], 0.0);
    for (const uint32_t *member = first; member < end; member++) {
        uint32_t other = states[*member];
        double excess = seen[other] - share * totals[other];
        if (excess > greatest && !has_company(company, other) && book->otherwise[other] == other) {
            greatest = excess;
            leader = other;
        }
        seen[other] = 0;
    }
    return leader;
}

bool seed_company_follow(Sampler *sampler, const SeedCompany *company, double *alpha)
{
    Workspace *host = sampler->host;
    const Sweep *shape = &sampler->shape;
    uint16_t *states = ALLOCATE(host, uint16_t, company->count);
    uint32_t *seen = ALLOCATE_ZEROED(host, uint32_t, shape->topic_count);
    RuleBook book;
    if (!states || !seen ||
        !rule_book_make(host, NULL, 0, shape->word_count, shape->topic_count, &book) ||
        !sampler_read_topics(sampler, company->places, company->count, states))
        return false;
    for (uint32_t topic = 0; topic < company->seeded_topics; topic++) {
        if (!has_company(company, topic))
            continue;
        uint32_t leader = leading_topic(sampler, company, states, &book, topic, seen);
        book.otherwise[topic] = (uint16_t)leader;
        book.otherwise[leader] = (uint16_t)topic;
        if (alpha) {
            double own = alpha[topic];
            alpha[topic] = alpha[leader];
            alpha[leader] = own;
        }
    }
    bool done = sampler_relabel(sampler, &book);
    rule_book_release(host, &book);
    RELEASE(host, states, seen);
    return done;
}
