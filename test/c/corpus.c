/*
 * Documents are drawn as numbers and then spelled, so the right vocabulary and tokens follow from
 * plain counting. Every form has to give them, with any threads and chunks.
 */
#include "lda/corpus/corpus.h"

#include "common/random.h"
#include "jobs.h"

enum { DOCUMENTS = 600, WORDS = 5000, LONG_DOCUMENT = 7, LONG_LENGTH = 150000, WORD_BYTES = 40 };
enum { ID, TEXT, COUNT, COLUMNS };
enum { STOP_WORD = 2 };

#define DROPPED UINT32_MAX

/* Some are too long for the threads' caches. Those that start with é are also written without. */
static char spelled[WORDS][WORD_BYTES];

static void spell_words(void)
{
    for (uint32_t word = 0; word < WORDS; word++)
        snprintf(spelled[word], WORD_BYTES, "%s%u",
                 word % 5 == 0   ? "é"
                 : word % 7 == 0 ? "averyveryveryverylongword"
                                 : "w",
                 word);
}

static bool is_null(uint32_t document)
{
    return document % 50 == 3;
}

static uint32_t length_of(uint32_t document)
{
    return is_null(document) ? 0 : document == LONG_DOCUMENT ? LONG_LENGTH : document * 37 % 200;
}

static uint32_t word_at(uint32_t document, uint32_t place)
{
    uint64_t bits = random_bits(document, place);
    return (uint32_t)(bits % WORDS) >> (bits >> 32) % 12;
}

static int64_t id_of(uint32_t document)
{
    return (int64_t)random_bits(0, document);
}

typedef struct Oracle {
    uint32_t frequencies[WORDS];
    uint32_t places[WORDS];
    const char *words[WORDS];
    uint32_t count;
} Oracle;

static Oracle oracle;

static void count_words(uint32_t least, uint32_t most)
{
    uint32_t documents[WORDS] = {0};
    oracle = (Oracle){0};
    for (uint32_t document = 0; document < DOCUMENTS; document++) {
        bool seen[WORDS] = {0};
        for (uint32_t place = 0; place < length_of(document); place++) {
            uint32_t word = word_at(document, place);
            oracle.frequencies[word]++;
            documents[word] += !seen[word];
            seen[word] = true;
        }
    }
    for (uint32_t word = 0; word < WORDS; word++)
        if (word == STOP_WORD || documents[word] < least || documents[word] > most)
            oracle.frequencies[word] = 0;
    for (uint32_t word = 0; word < WORDS; word++) {
        uint32_t own = oracle.frequencies[word];
        oracle.places[word] = own > 0 ? 0 : DROPPED;
        for (uint32_t other = 0; own > 0 && other < WORDS; other++)
            oracle.places[word] +=
                oracle.frequencies[other] > own ||
                (oracle.frequencies[other] == own && strcmp(spelled[other], spelled[word]) < 0);
        if (own > 0)
            oracle.words[oracle.places[word]] = spelled[word];
        oracle.count += own > 0;
    }
}

typedef struct Trial {
    DocumentForm form;
    unsigned threads;
    uint32_t chunk_rows;
    uint32_t first;   /* of the documents, for text */
    uint32_t omitted; /* at their end */

    Monitor *monitor;
    RowShape shape;
    Assignment assignment;
    Input input;
    Chunk open;
} Trial;

static void close_chunk(Trial *trial)
{
    if (trial->open.rows > 0 && !input_append(&trial->input, &trial->open))
        abort();
    trial->open.position += trial->open.rows;
    trial->open.rows = 0;
}

static void add_row(Trial *trial, uint32_t document, const char *bytes, size_t length, double count)
{
    Blob *blob = workspace_allocate(trial->input.workspace, blob_size(length));
    blob->length = length;
    memcpy(blob + 1, bytes, length);
    uint32_t row = trial->open.rows++;
    chunk_value(&trial->open, ID, row)->integer = id_of(document);
    chunk_value(&trial->open, TEXT, row)->blob = blob;
    chunk_value(&trial->open, COUNT, row)->real = count;
    *chunk_null(&trial->open, TEXT, row) = is_null(document);
    if (trial->open.rows == trial->chunk_rows)
        close_chunk(trial);
}

static void add_document(Trial *trial, uint32_t document)
{
    static char text[LONG_LENGTH * WORD_BYTES];
    bool seen[WORDS] = {0};
    char *next = text;
    for (uint32_t place = 0; place < length_of(document); place++) {
        uint32_t word = word_at(document, place);
        /* At most every other one is plain, so that the accent is the commonest spelling. */
        if (trial->form == FORM_TEXT && word % 5 == 0 && seen[word])
            next += sprintf(next, "E%u", word);
        else
            next = stpcpy(next, spelled[word]);
        seen[word] = word < 50 && !seen[word];
        *next++ = trial->form == FORM_TEXT ? " ,\n"[place % 3] : '\0';
    }
    add_row(trial, document, text, next - text, 0);
}

/* The documents' rows are interleaved. Each starts with one that counts for nothing. */
static void add_word_rows(Trial *trial)
{
    for (uint32_t document = 0; document < DOCUMENTS; document++)
        add_row(trial, document, "never", strlen("never"), 0);
    for (uint32_t place = 0; place < LONG_LENGTH; place++)
        for (uint32_t document = 0; document < (place < 200 ? DOCUMENTS : LONG_DOCUMENT + 1);
             document++) {
            uint32_t word = word_at(document, place);
            if (place >= length_of(document) || (place > 0 && word_at(document, place - 1) == word))
                continue;
            uint32_t run = 1;
            while (place + run < length_of(document) && word_at(document, place + run) == word)
                run++;
            add_row(trial, document, spelled[word], strlen(spelled[word]), run);
        }
}

static void open_trial(Trial *trial)
{
    devices_configure(&(Settings){.threads = trial->threads});
    trial->monitor = monitor_create(keep_going, NULL);
    shape_add(&trial->shape, CELL_NUMBER);
    shape_add(&trial->shape, CELL_BLOB);
    shape_add(&trial->shape, CELL_NUMBER);
    trial->assignment = (Assignment){.host = workspace_open(devices_cpu(), trial->monitor)};
    trial->input = (Input){workspace_open(devices_cpu(), trial->monitor), .columns = COLUMNS,
                           .shape = &trial->shape};
    size_t bytes = chunk_bytes(trial->chunk_rows, COLUMNS, true);
    trial->open = chunk_over(workspace_allocate_zeroed(trial->input.workspace, bytes),
                             trial->chunk_rows, COLUMNS, true);
    if (trial->form == FORM_COUNTS)
        add_word_rows(trial);
    for (uint32_t document = trial->first;
         trial->form != FORM_COUNTS && document < DOCUMENTS - trial->omitted; document++)
        add_document(trial, document);
    close_chunk(trial);
    input_put_in_order(&trial->input);
}

static void close_trial(Trial *trial)
{
    input_release(&trial->input);
    workspace_close(trial->input.workspace);
    workspace_close(trial->assignment.host);
    monitor_destroy(trial->monitor);
}

static const char *corpus_fault(const Corpus *corpus)
{
    if (corpus->documents != DOCUMENTS)
        return "another number of documents";
    uint64_t token = 0;
    for (uint32_t document = 0; document < DOCUMENTS; document++) {
        if (corpus->ids[document].integer != id_of(document) || corpus->id_is_null[document])
            return "another id";
        for (uint32_t place = 0; place < length_of(document); place++) {
            uint32_t word = oracle.places[word_at(document, place)];
            if (word != DROPPED &&
                (token == corpus->starts[DOCUMENTS] || corpus->words[token++] != word))
                return "another word";
        }
        if (corpus->starts[document + 1] != token)
            return "another length";
    }
    return NULL;
}

static const char *vocabulary_fault(const Vocabulary *vocabulary)
{
    if (vocabulary->words.count != oracle.count)
        return "another number of words";
    for (uint32_t word = 0; word < WORDS; word++) {
        uint32_t place = oracle.places[word];
        if (place != DROPPED && (strcmp(vocabulary->words.items[place], spelled[word]) != 0 ||
                                 vocabulary->frequencies[place] != oracle.frequencies[word]))
            return "another vocabulary";
    }
    return NULL;
}

static const char *stop_words[] = {spelled[STOP_WORD]};

static TextRules rules_of(const Trial *trial)
{
    return (TextRules){trial->form, "", {stop_words, 1}, 2, .folds_accents = true};
}

static DocumentColumns columns_of(const Trial *trial)
{
    return trial->form == FORM_COUNTS
               ? (DocumentColumns){FORM_COUNTS, ID, NO_COLUMN, TEXT, COUNT}
               : (DocumentColumns){trial->form, ID, TEXT, NO_COLUMN, NO_COLUMN};
}

static bool load_oracle(void *context, Names *words)
{
    (void)context;
    *words = (Names){oracle.words, oracle.count};
    return true;
}

static void check_trial(const char *name, Trial trial, Pruning pruning)
{
    char variant[64];
    open_trial(&trial);
    TextRules rules = rules_of(&trial);
    Corpus corpus;
    Vocabulary vocabulary;
    const char *fault = "a failure";
    if (corpus_learn(&trial.assignment, &trial.input, columns_of(&trial), &rules, pruning, &corpus,
                     &vocabulary))
        fault = vocabulary_fault(&vocabulary);
    snprintf(variant, sizeof variant, "learnt by %u threads from chunks of %u", trial.threads,
             trial.chunk_rows);
    report(name, variant, fault ? fault : corpus_fault(&corpus));
    bool done = corpus_read(&trial.assignment, &trial.input, columns_of(&trial), &rules,
                            (WordLoader){load_oracle, NULL}, &corpus);
    snprintf(variant, sizeof variant, "read by %u threads from chunks of %u", trial.threads,
             trial.chunk_rows);
    report(name, variant, done ? corpus_fault(&corpus) : "a failure");
    close_trial(&trial);
}

static void check_form(const char *name, DocumentForm form, Pruning pruning)
{
    check_trial(name, (Trial){form, .threads = 1, .chunk_rows = 10000}, pruning);
    check_trial(name, (Trial){form, .threads = 5, .chunk_rows = 13}, pruning);
}

/* Whichever allocation is the first to fail, the job ends with an error that says so. */
static void check_memory_limits(const char *name, DocumentForm form)
{
    enum { LEAST_ROOM = 1 << 16 };
    Trial trial = {form, .threads = 3, .chunk_rows = 1000};
    open_trial(&trial);
    const char *fault = NULL;
    bool done = false;
    size_t input_bytes = workspace_lap_bytes(trial.input.workspace);
    for (size_t room = LEAST_ROOM; !done && !fault; room += room / 4) {
        size_t limit = input_bytes + room;
        devices_configure(&(Settings){.threads = trial.threads, .host_memory_limit = limit});
        Monitor *monitor = monitor_create(keep_going, NULL);
        Assignment own = {.host = workspace_open(devices_cpu(), monitor)};
        Corpus corpus;
        Vocabulary vocabulary;
        TextRules rules = rules_of(&trial);
        done = corpus_learn(&own, &trial.input, columns_of(&trial), &rules, (Pruning){0}, &corpus,
                            &vocabulary);
        if (done)
            fault = room == LEAST_ROOM ? "the limit has no effect" : corpus_fault(&corpus);
        else if (strcmp(monitor_error(monitor).code, SQLSTATE_OUT_OF_MEMORY) != 0)
            fault = "another error";
        workspace_close(own.host);
        monitor_destroy(monitor);
    }
    close_trial(&trial);
    report(name, "under rising memory limits", fault);
}

/* The earlier model has the first documents, and is extended with those from `first`. */
enum { EARLIER_DOCUMENTS = 400, LEAST_DOCUMENTS = 3 };

static uint32_t documents_with(uint32_t word, uint32_t first, uint32_t end)
{
    uint32_t documents = 0;
    for (uint32_t document = first; document < end; document++) {
        uint32_t place = 0;
        while (place < length_of(document) && word_at(document, place) != word)
            place++;
        documents += place < length_of(document);
    }
    return documents;
}

static uint32_t number_of(const char *spelling)
{
    return (uint32_t)strtoul(spelling + strcspn(spelling, "0123456789"), NULL, 10);
}

static const char *extension_fault(const TopicModel *earlier, uint32_t first, const Corpus *corpus,
                                   const Vocabulary *vocabulary)
{
    static uint32_t places[WORDS];
    uint32_t frequencies[WORDS] = {0};
    memset(places, 0xff, sizeof places);
    for (uint32_t place = 0; place < vocabulary->words.count; place++) {
        uint32_t word = number_of(vocabulary->words.items[place]);
        places[word] = place;
        if (place < earlier->words.count
                ? strcmp(vocabulary->words.items[place], earlier->words.items[place]) != 0
                : documents_with(word, first, DOCUMENTS) < LEAST_DOCUMENTS)
            return "an earlier word has moved, or a rare one has come in";
    }
    for (uint32_t i = 0; i < earlier->rules.common_words.count; i++)
        if (places[number_of(earlier->rules.common_words.items[i])] != DROPPED)
            return "a common word has come in";
    uint64_t token = 0;
    for (uint32_t document = first; document < DOCUMENTS; document++)
        for (uint32_t place = 0; place < length_of(document); place++) {
            uint32_t word = places[word_at(document, place)];
            if (word != DROPPED &&
                (token == corpus_tokens(corpus) || corpus->words[token++] != word))
                return "another word";
            frequencies[word % WORDS] += word != DROPPED;
        }
    if (memcmp(frequencies, vocabulary->frequencies, vocabulary->words.count * sizeof(uint32_t)) !=
        0)
        return "other frequencies";
    return vocabulary->words.count > earlier->words.count ? NULL : "no word is new";
}

static void check_extension(const char *name, uint32_t first)
{
    Trial old = {FORM_TEXT, .threads = 3, .chunk_rows = 50,
                 .omitted = DOCUMENTS - EARLIER_DOCUMENTS};
    Trial new = {FORM_TEXT, .threads = 3, .chunk_rows = 50, .first = first};
    open_trial(&old);
    open_trial(&new);
    TopicModel earlier = {.rules = rules_of(&old), .documents = EARLIER_DOCUMENTS};
    Corpus corpus;
    Vocabulary vocabulary;
    TextRules rules;
    bool done = corpus_learn(&old.assignment, &old.input, columns_of(&old), &earlier.rules,
                             (Pruning){0}, &corpus, &vocabulary);
    earlier.words = vocabulary.words;
    done = done && earlier.rules.common_words.count > 0 &&
           corpus_extend(&new.assignment, &new.input, columns_of(&new), &earlier, (Pruning){0},
                         &corpus, &vocabulary, &rules);
    report("more documents", name,
           done ? extension_fault(&earlier, first, &corpus, &vocabulary) : "a failure");
    close_trial(&new);
    close_trial(&old);
}

/* "e5" is a spelling of "é5". No document has "absent", and a rare word is kept for being a seed.
 */
static void check_seeds(void)
{
    uint32_t rare = 1;
    while (documents_with(rare, 0, DOCUMENTS) != 1)
        rare++;
    const char *texts[] = {"e5", "w3 absent", "é5", "w3", spelled[rare]};
    const uint32_t words[] = {5, 3, 3, rare};
    const uint32_t topics[] = {0, 0, 2, 2};
    Trial trial = {FORM_TEXT, .threads = 2, .chunk_rows = 50};
    open_trial(&trial);
    TextRules rules = rules_of(&trial);
    rules.seeds = (Seeds){{texts, COUNT_OF(texts)}, (uint32_t[]){0, 0, 0, 2, 2}, 3};
    Corpus corpus;
    Vocabulary vocabulary;
    bool is_right = corpus_learn(&trial.assignment, &trial.input, columns_of(&trial), &rules,
                                 (Pruning){0}, &corpus, &vocabulary) &&
                    vocabulary.seed_count == COUNT_OF(words);
    for (size_t i = 0; is_right && i < COUNT_OF(words); i++)
        is_right = vocabulary.seeds[i].topic == topics[i] &&
                   number_of(vocabulary.words.items[vocabulary.seeds[i].word]) == words[i];
    report("seeds", "each is listed once for its topic", is_right ? NULL : "other seeds");
    close_trial(&trial);
}

int main(void)
{
    spell_words();
    count_words(1, DOCUMENTS);
    check_form("arrays", FORM_ARRAY, (Pruning){0});
    check_form("counts", FORM_COUNTS, (Pruning){0});
    check_memory_limits("counts", FORM_COUNTS);

    uint32_t with_words = 0;
    for (uint32_t document = 0; document < DOCUMENTS; document++)
        with_words += length_of(document) > 0;
    count_words(3, with_words / 2);
    check_form("text", FORM_TEXT, (Pruning){0});
    check_memory_limits("text", FORM_TEXT);

    check_seeds();
    check_extension("all, old and new", 0);
    check_extension("only new ones", DOCUMENTS - 80);

    count_words(42, 100);
    Pruning pruning = {{0.07, .is_share = true, .is_given = true}, {100, .is_given = true}};
    check_form("text with min_df and max_df", FORM_TEXT, pruning);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
