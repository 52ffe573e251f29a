/* How text becomes words: by example, and by what has to hold for any bytes. */
#include "lda/text/tokenizer.h"

#include "common/random.h"
#include "engine/workspace.h"
#include "jobs.h"
#include "lda/text/lexicon.h"

#define DEFAULT_TRIALS 20000
#define MAX_PIECES 40
#define MAX_LINE_BYTES 8192

typedef struct Example {
    const char *name;
    const char *text;
    const char *words;
} Example;

static const Example spellings[] = {
    {"nothing", " \t.,;\r\n", ""},
    {"letter case", "The QUICK Straße ÉCOLE İstanbul", "the quick straße école istanbul"},
    {"Greek", "ΟΔΟΣ οδοσ Σ", "οδος οδος σ"},
    {"Cyrillic", "Привет, МИР", "привет мир"},
    {"numbers", "42 3.14 b2b 1990s 1990's ٤٢", "b2b 1990s"},
    {"punctuation", "e-mail a_b x/y (z)—w…v", "e mail a b x y z w v"},
    {"composed accents", "cafe\u0301 caf\u00e9", "café café"},
    {"marks in any order", "vie\u0323\u0302t vie\u0302\u0323t vi\u00ea\u0323t", "việt việt việt"},
    {"Hangul", "\u1112\u1161\u11ab\u1100\u1173\u11af 한글", "한글 한글"},
    {"lone Hangul letters", "ㅋㅠ", "ㅋㅠ"},
    {"ligatures and wide letters", "o\ufb03ce ＧＰＵ", "office gpu"},
    {"the micro sign", "5 \u00b5g", "\u00b5g"},
    {"apostrophes", "don't don’t ‘quoted’ rock'n'roll a''b", "don't don't quoted rock'n'roll a b"},
    {"possessives", "John's JOHN’S dogs'", "john john dogs"},
    {"hyphenation", "govern-\nment govern-\r\n  ment caf-\né", "government government café"},
    {"hyphens that stay", "anti-\nAmerican pre-\n\nwar a4-\nsize end-",
     "anti american pre war a4 size end"},
    {"invisible characters", "\ufeffco\u00adoper\u200date so\u00ad\nft", "cooperate soft"},
    {"Devanagari", "हिन्दी भाषा", "हिन्दी भाषा"},
    {"vowel points", "كَتَبَ שָׁלוֹם", "كتب שלום"},
    {"Chinese", "北京大学。中", "北京 京大 大学 中"},
    {"Japanese", "GPUでコーヒーを飲む ｶﾞｽ", "gpu で コーヒー を飲 飲む ガス"},
    {"Thai", "น้ำดี", "น้ำ ำดี"},
    {"emoji", "good👍day", "good day"},
    {"invalid bytes", "caf\xe9 one\xc0\xaftwo \xed\xa0\x80x end\xe2\x82", "caf one two x end"},
    {"the longest word",
     "aaaaaaaabbbbbbbbccccccccddddddddeeeeeeeeffffffffgggggggghhhhhhhh "
     "aaaaaaaabbbbbbbbccccccccddddddddeeeeeeeeffffffffgggggggghhhhhhhhi next",
     "aaaaaaaabbbbbbbbccccccccddddddddeeeeeeeeffffffffgggggggghhhhhhhh next"},
};

static const Example filtered[] = {
    {"stop words", "The cat is NOT für fur", "cat"},
    {"an accent makes another word", "the thé", "thé"},
    {"an acute accent as an apostrophe", "O´Brien o'brien", "o'brien o'brien"},
    {"contractions", "won't they'll cat'll l'eau jusqu'ici o'clock", "cat eau ici o'clock"},
    {"short words", "x é 中 ok", "中 ok"},
};

static const Example found[] = {
    {"accents", "CAFE cafe\u0301 Strasse ŒUVRE oeuvre \u03bcg",
     "café café straße œuvre œuvre \u00b5g"},
    {"marks that make letters", "мои мой еж", "мой ёж"},
    {"unknown words", "the dog's cat", "dog"},
};

static const char *stop_words[] = {"the", "IS", "not", "they", "für", "le", "qu"};
static const char *model_words[] = {"café", "straße", "œuvre", "\u00b5g", "мой", "ёж", "dog"};

static const TextRules rules = {
    FORM_TEXT, "", {stop_words, COUNT_OF(stop_words)}, 2, .folds_accents = true};
static Reading reading;

typedef struct Line {
    char text[MAX_LINE_BYTES];
    size_t length;
} Line;

static void add_bytes(Line *line, const char *bytes, size_t length)
{
    if (line->length + length >= sizeof line->text)
        abort();
    memcpy(line->text + line->length, bytes, length);
    line->length += length;
    line->text[line->length] = '\0';
}

/* The copy ends where the text does, so that a sanitizer sees any read past it. */
static Line words_of(const char *text, size_t length, const WordFilter *filter,
                     const Lexicon *lexicon)
{
    static Tokenizer tokenizer;
    char *copy = malloc(GREATER(length, 1));
    if (!copy)
        abort();
    Line line = {0};
    tokenizer_start_text(&tokenizer, memcpy(copy, text, length), length, &rules);
    while (tokenizer_advance(&tokenizer))
        for (size_t i = 0; i < tokenizer.count; i++) {
            Word word = filter ? word_filter_apply(filter, tokenizer.words[i]) : tokenizer.words[i];
            if (lexicon) {
                uint32_t place =
                    lexicon_find(lexicon, &reading, word_filter_apply(&reading.filter, word), true);
                word.bytes = place == NO_WORD ? "" : model_words[place];
                word.length = strlen(word.bytes);
            }
            add_bytes(&line, " ", line.length > 0 && word.length > 0);
            add_bytes(&line, word.bytes, word.length);
        }
    free(copy);
    return line;
}

static void check_examples(const char *name, const Example *examples, size_t count,
                           const WordFilter *filter, const Lexicon *lexicon)
{
    for (const Example *example = examples; example < examples + count; example++) {
        Line line = words_of(example->text, strlen(example->text), filter, lexicon);
        report(name, example->name, strcmp(line.text, example->words) == 0 ? NULL : line.text);
    }
}

/* A batch ends after so many words or bytes, and that may be at any place in a word. */
static void check_batch_ends(void)
{
    enum { MOST_PADDING = 17000 };
    static const char tail[] = "govern-\r\nment’s cafe\u0301 北京大 plain";
    static char text[MOST_PADDING + sizeof tail];
    const char *fault = NULL;
    for (size_t padding = 0; padding <= MOST_PADDING && !fault; padding++) {
        size_t words = padding < 4 * BATCH_WORDS ? padding / 2 : 0;
        memset(text, ' ', padding);
        for (size_t i = 0; i < words; i++)
            text[2 * i] = 'a';
        memcpy(text + padding, tail, sizeof tail);
        Line line = words_of(text, strlen(text), NULL, NULL);
        if (strcmp(line.text + 2 * words, "government café 北京 京大 plain") != 0)
            fault = "other words";
    }
    report("batches", "their ends split nothing", fault);
}

/* Each row has two ways to write the same. */
static const char *const pieces[][2] = {
    {"a", "A"},
    {"s", "S"},
    {"word", "ｗｏｒｄ"},
    {"7", "７"},
    {"é", "E\u0301"},
    {"fi", "\ufb01"},
    {"ж", "Ж"},
    {"σ", "ς"},
    {"'", "’"},
    {" ", "\u3000"},
    {".", "\xff"},
    {"-x", "\u2010x"},
    {"-\nx", "\u2010 \r\nx"},
    {"更", "\uf901"},
    {"ガ", "ｶﾞ"},
    {"한", "\u1112\u1161\u11ab"},
    {"ệ", "e\u0302\u0323"},
    {"x", "x\u200d"},
    {"abcdefghijklmnop", "ABCDEFGHIJKLMNOP"},
};

static const char *variants_fault(uint64_t seed)
{
    Line texts[2] = {0};
    for (uint64_t i = 0, count = random_bits(seed, 0) % MAX_PIECES; i < count; i++) {
        uint64_t bits = random_bits(seed, i + 1);
        const char *const *piece = pieces[bits % COUNT_OF(pieces)];
        add_bytes(&texts[0], piece[0], strlen(piece[0]));
        add_bytes(&texts[1], piece[bits >> 63], strlen(piece[bits >> 63]));
    }
    Line plain = words_of(texts[0].text, texts[0].length, NULL, NULL);
    Line other = words_of(texts[1].text, texts[1].length, NULL, NULL);
    return strcmp(plain.text, other.text) == 0 ? NULL : "other words";
}

static Line random_text(uint64_t seed)
{
    static const uint32_t blocks[] = {0,     0,     0x80,   0x300,  0x380,
                                      0x600, 0xe00, 0x1100, 0x1f00, 0xfb00};
    Line text = {0};
    for (uint64_t i = 0, count = random_bits(seed, 0) % (10 * MAX_PIECES); i < count; i++) {
        /* Some texts keep to one block, which gives long words and piles of marks. */
        uint64_t bits = random_bits(seed, i + 1);
        uint32_t block = blocks[(seed % 2 ? bits >> 8 : seed / 2) % COUNT_OF(blocks)];
        uint32_t code = bits % 64 == 0 ? (bits >> 32) % 0x110000 : block + (bits >> 32) % 0x80;
        char bytes[MAX_UTF8_BYTES];
        add_bytes(&text, bytes, utf8_write(bytes, code) - bytes - (bits % 64 == 1));
    }
    return text;
}

static const char *bytes_fault(uint64_t seed, const WordFilter *filter, const Lexicon *lexicon)
{
    Line text = random_text(seed);
    if (lexicon_find(lexicon, &reading, (Word){text.text, text.length}, false) + 1 >
        COUNT_OF(model_words))
        return "a place that is not in the model";
    Line line = words_of(text.text, text.length, seed % 3 ? NULL : filter, NULL);
    if (strlen(line.text) != line.length || !utf8_is_valid(line.text, line.length))
        return "a word that is not UTF-8";
    for (const char *next = line.text; next < line.text + line.length;) {
        char key[2 * MAX_SPELLING_BYTES];
        Word word = {next, strcspn(next, " ")};
        if (word.length > MAX_SPELLING_BYTES ||
            key_of_spelling(word, FOLDS_ACCENTS, key).length > word.length)
            return "a word or a key that is too long";
        next += word.length + 1;
    }
    return NULL;
}

/* The argument is a number of trials. */
int main(int argc, char **argv)
{
    Monitor *monitor = monitor_create(keep_going, NULL);
    devices_configure(&(Settings){0});
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Arena arena = arena_over(host);
    if (!reading_build(&reading, &rules, &arena))
        abort();
    const Lexicon *lexicon =
        lexicon_build(&reading, (Names){model_words, COUNT_OF(model_words)}, false, &arena);
    if (!lexicon)
        abort();
    check_examples("spellings", spellings, COUNT_OF(spellings), NULL, NULL);
    check_examples("filter", filtered, COUNT_OF(filtered), &reading.filter, NULL);
    check_examples("lexicon", found, COUNT_OF(found), NULL, lexicon);
    check_batch_ends();

    uint64_t trials = argc > 1 ? strtoull(argv[1], NULL, 10) : DEFAULT_TRIALS;
    const char *faults[2] = {0};
    for (uint64_t seed = 0; seed < trials && !faults[0] && !faults[1]; seed++) {
        faults[0] = variants_fault(seed);
        faults[1] = bytes_fault(seed, &reading.filter, lexicon);
    }
    report("fuzz", "two ways to write a text give the same words", faults[0]);
    report("fuzz", "any bytes give sound words", faults[1]);
    workspace_close(host);
    monitor_destroy(monitor);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
