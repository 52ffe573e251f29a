/*
 * How alike topics are, and an order that shows it.
 *
 * Two topics' similarity is the cosine of their words' weights. Each topic is cut to its likeliest
 * words first. That drops a tail which is mostly chance, and bounds the work however large the
 * vocabulary is. A word's weight is the root of its count, as in the Hellinger distance, which
 * keeps one very likely word from deciding. It is multiplied by log(1 + topics / those that have
 * the word), as in tf-idf, or else the topic of the commonest words would be every topic's nearest.
 *
 * The order is that of the leaves of a tree, which average linkage builds: the two clusters whose
 * topics are most alike on average are joined, until one is left. Each cluster is a run of topics,
 * and two runs are turned so that their most similar ends meet.
 */
#include "postgres.h"

#include <math.h>

#include "common/merge_sort.h"
#include "common/ordering.h"
#include "lda/model/top_words.h"
#include "pg/arena.h"
#include "pg/lda/neighbours.h"

/* Ten times what a reader is usually shown, and most of a topic's tokens. */
#define COMPARED_WORDS 100

typedef struct WordInTopic {
    uint32_t word;
    uint32_t place;
    double weight;
} WordInTopic;

typedef struct Cluster {
    uint32_t *places;
    uint32_t size;
} Cluster;

typedef struct Clustering {
    const double *similarities;
    size_t topics;
    Cluster *clusters;
    uint32_t count;
    double *linkage; /* the mean similarity of two clusters, laid out as `similarities` is */
} Clustering;

static int compare_words(const void *left, const void *right)
{
    return COMPARE(((const WordInTopic *)left)->word, ((const WordInTopic *)right)->word);
}

/* Returns their number. They are sorted by word. */
static size_t list_compared_words(const TopicModel *model, TopicList list, WordInTopic *entries)
{
    TopWords top;
    top_words_of_topics(model, 0, model->topic_count, COMPARED_WORDS, &backend_arena, &top);
    size_t count = 0;
    for (uint32_t place = 0; place < list.count; place++) {
        size_t first = (size_t)list.topics[place] * top.per_topic;
        for (size_t cell = first; cell < first + top.per_topic && top.counts[cell] > 0; cell++)
            entries[count++] = (WordInTopic){top.words[cell], place, sqrt(top.counts[cell])};
    }
    sort_in_arena(&backend_arena, entries, count, sizeof *entries, compare_words);
    return count;
}

/* Where the entries of the word at `first` end. */
static size_t end_of_word(const WordInTopic *entries, size_t first, size_t count)
{
    size_t end = first;
    while (end < count && entries[end].word == entries[first].word)
        end++;
    return end;
}

/* Lowers the words that many topics have, and then gives each topic's weights a length of 1. */
static void weigh_words(WordInTopic *entries, size_t count, uint32_t topics)
{
    double *squares = ARENA_ARRAY(&backend_arena, double, topics);
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_word(entries, first, count);
        double rarity = repeatable_log(1 + topics / (double)(end - first));
        for (WordInTopic *entry = entries + first; entry < entries + end; entry++) {
            entry->weight *= rarity;
            squares[entry->place] += entry->weight * entry->weight;
        }
    }
    for (size_t i = 0; i < count; i++)
        entries[i].weight /= sqrt(squares[entries[i].place]);
}

double *topic_similarities(const TopicModel *model, TopicList list)
{
    size_t topics = list.count;
    WordInTopic *entries = ARENA_ARRAY(&backend_arena, WordInTopic, topics * COMPARED_WORDS);
    size_t count = list_compared_words(model, list, entries);
    weigh_words(entries, count, list.count);
    double *similarities = ARENA_ARRAY(&backend_arena, double, topics *topics);
    for (size_t first = 0, end; first < count; first = end) {
        allow_cancel();
        end = end_of_word(entries, first, count);
        for (const WordInTopic *a = entries + first; a < entries + end; a++)
            for (const WordInTopic *b = entries + first; b < entries + end; b++)
                if (a != b)
                    similarities[a->place * topics + b->place] += a->weight * b->weight;
    }
    return similarities;
}

static double *linkage_of(const Clustering *clustering, uint32_t a, uint32_t b)
{
    return &clustering->linkage[a * clustering->topics + b];
}

static void set_linkage(const Clustering *clustering, uint32_t a, uint32_t b, double linkage)
{
    *linkage_of(clustering, a, b) = *linkage_of(clustering, b, a) = linkage;
}

/* `first` is the earlier of the two. */
static void find_closest(const Clustering *clustering, uint32_t *first, uint32_t *second)
{
    double best = -1;
    for (uint32_t a = 0; a < clustering->count; a++)
        for (uint32_t b = a + 1; b < clustering->count; b++)
            if (*linkage_of(clustering, a, b) > best) {
                best = *linkage_of(clustering, a, b);
                *first = a;
                *second = b;
            }
}

static uint32_t place_in_run(Cluster cluster, uint32_t step, bool is_turned)
{
    return cluster.places[is_turned ? cluster.size - 1 - step : step];
}

static Cluster join_runs(const Clustering *clustering, Cluster a, Cluster b)
{
    double best = -1;
    bool turns_a = false;
    bool turns_b = false;
    for (int turns = 0; turns < 4; turns++) {
        uint32_t end = place_in_run(a, a.size - 1, turns / 2);
        uint32_t start = place_in_run(b, 0, turns % 2);
        double similarity = clustering->similarities[end * clustering->topics + start];
        if (similarity > best) {
            best = similarity;
            turns_a = turns / 2;
            turns_b = turns % 2;
        }
    }
    Cluster joined = {ARENA_ARRAY(&backend_arena, uint32_t, a.size + b.size), a.size + b.size};
    for (uint32_t step = 0; step < joined.size; step++)
        joined.places[step] = step < a.size ? place_in_run(a, step, turns_a)
                                            : place_in_run(b, step - a.size, turns_b);
    return joined;
}

/* The join takes the place of the first, and the last cluster that of the second. */
static void join_clusters(Clustering *clustering, uint32_t first, uint32_t second)
{
    Cluster a = clustering->clusters[first];
    Cluster b = clustering->clusters[second];
    for (uint32_t other = 0; other < clustering->count; other++)
        set_linkage(clustering, first, other,
                    (*linkage_of(clustering, first, other) * a.size +
                     *linkage_of(clustering, second, other) * b.size) /
                        (a.size + b.size));
    clustering->clusters[first] = join_runs(clustering, a, b);
    uint32_t last = --clustering->count;
    clustering->clusters[second] = clustering->clusters[last];
    for (uint32_t other = 0; other < last; other++)
        set_linkage(clustering, second, other, *linkage_of(clustering, last, other));
}

uint32_t *order_by_similarity(const double *similarities, uint32_t count)
{
    size_t cells = (size_t)count * count;
    Clustering clustering = {similarities, count, ARENA_ARRAY(&backend_arena, Cluster, count),
                             count, ARENA_ARRAY(&backend_arena, double, cells)};
    cancellable_copy(clustering.linkage, similarities, cells * sizeof(double));
    uint32_t *places = ARENA_ARRAY(&backend_arena, uint32_t, count);
    for (uint32_t place = 0; place < count; place++) {
        places[place] = place;
        clustering.clusters[place] = (Cluster){&places[place], 1};
    }
    while (clustering.count > 1) {
        allow_cancel();
        uint32_t first = 0;
        uint32_t second = 1;
        find_closest(&clustering, &first, &second);
        join_clusters(&clustering, first, second);
    }
    return clustering.clusters[0].places;
}
