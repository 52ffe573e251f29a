/*
 * Stems a table's vocabulary, rather than its tokens.
 *
 * Only a backend has the dictionaries of a text search configuration, and only the engine splits
 * text quickly. So a first job lists the table's different words, the backend stems each once, and
 * the real job gets the stems with its rules. That reads the table twice, which takes far less time
 * than to parse it once. A word that only the second reading finds, in a view whose rows change, is
 * its own stem.
 *
 * A configuration with a parser of its own, or with a thesaurus of phrases, needs the whole text.
 * The reader parses for those (pg/read/blobs.c), and nothing here applies.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_ts_config.h"
#include "lda/model/format.h"
#include "lda/text/ascii.h"
#include "miscadmin.h"
#include "nodes/value.h"
#include "pg/arena.h"
#include "pg/job/job.h"
#include "pg/lda/stems.h"
#include "pg/models/model_value.h"
#include "pg/read/values.h"
#include "pg/scratch.h"
#include "tsearch/ts_cache.h"
#include "tsearch/ts_public.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

/* Far more than two quoted names take. Splitting a name is quadratic, and cannot be cancelled. */
#define MAX_CONFIG_BYTES 4096

/* The default parser's numbers for them, as ts_token_type shows. */
enum { ASCII_WORD = 1, OTHER_WORD = 2, WORD_WITH_DIGITS = 3 };

static Oid find_config(const char *name)
{
    List *parts;
    if (strlen(name) > MAX_CONFIG_BYTES || !SplitIdentifierString(pstrdup(name), '.', &parts) ||
        !parts || list_length(parts) > 2)
        return InvalidOid;
    ListCell *cell;
    foreach (cell, parts)
        lfirst(cell) = makeString(lfirst(cell));
    return get_ts_config_oid(parts, true);
}

Oid config_of_rules(const TextRules *rules)
{
    if (!*rules->config)
        return InvalidOid;
    const char *name = text_from_utf8(rules->config);
    Oid config = find_config(name);
    if (!OidIsValid(config))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("the model's text search configuration %s does not exist", name),
                errhint("Create it as it was in training, or pass the documents as tsvector."));
    return config;
}

Oid config_of_option(const Option *option)
{
    if (!option->given)
        return InvalidOid;
    const char *name = option_text(option, option->json);
    Oid config = find_config(name);
    if (!OidIsValid(config))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("text search configuration \"%s\" does not exist", name),
                errhint("The option config takes a name from pg_ts_config, such as \"english\"."));
    return config;
}

/* With its schema, so that the model does not depend on search_path. */
const char *config_name(Oid config)
{
    HeapTuple tuple = SearchSysCache1(TSCONFIGOID, ObjectIdGetDatum(config));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for text search configuration %u", config);
    Form_pg_ts_config row = (Form_pg_ts_config)GETSTRUCT(tuple);
    const char *name =
        quote_qualified_identifier(get_namespace_name(row->cfgnamespace), NameStr(row->cfgname));
    ReleaseSysCache(tuple);
    return name;
}

bool config_stems_tokens(Oid config)
{
    const TSConfigCacheEntry *entry = lookup_ts_config_cache(config);
    if (lookup_ts_parser_cache(entry->prsId)->startOid != F_PRSD_START)
        return false;
    for (int type = 0; type < entry->lenmap; type++)
        for (int i = 0; i < entry->map[type].len; i++)
            if (lookup_ts_dictionary_cache(entry->map[type].dictIds[i])->lexizeOid ==
                F_THESAURUS_LEXIZE)
                return false;
    return true;
}

/* 0 for a term with signs in it, such as "c++", which no dictionary knows. */
static int token_type(Word word)
{
    int type = ASCII_WORD;
    for (size_t i = 0; i < word.length; i++) {
        char byte = word.bytes[i];
        if (!is_alphanumeric(byte) && !IS_HIGHBIT_SET(byte) && byte != '\'')
            return 0;
        type = Max(type, is_ascii_digit(byte)   ? WORD_WITH_DIGITS
                         : IS_HIGHBIT_SET(byte) ? OTHER_WORD
                                                : ASCII_WORD);
    }
    return type;
}

/*
 * As PostgreSQL does, it asks the dictionaries in turn until one knows the word, and takes a word
 * that none knows for a stop word. Of several lexemes, the first is the stem.
 */
static const char *first_lexeme(Oid config, int type, const char *word)
{
    const TSConfigCacheEntry *entry = lookup_ts_config_cache(config);
    for (int i = 0; type < entry->lenmap && i < entry->map[type].len; i++) {
        TSDictionaryCacheEntry *dictionary =
            lookup_ts_dictionary_cache(entry->map[type].dictIds[i]);
        const TSLexeme *lexemes = (TSLexeme *)DatumGetPointer(FunctionCall4(
            &dictionary->lexize, PointerGetDatum(dictionary->dictData), PointerGetDatum(word),
            Int32GetDatum(strlen(word)), PointerGetDatum(&(DictSubState){0})));
        if (lexemes && (!lexemes->lexeme || !(lexemes->flags & TSL_FILTER)))
            return lexemes->lexeme ? lexemes->lexeme : "";
        word = lexemes ? lexemes->lexeme : word;
    }
    return "";
}

static Word stem_word(const void *config, Word word, char buffer[MAX_SPELLING_BYTES])
{
    int type = token_type(word);
    Text own = text_from_any_bytes((Text){word.bytes, word.length});
    if (type == 0 || memchr(own.bytes, ' ', own.length))
        return word;
    const char *stem = text_to_utf8(first_lexeme(*(const Oid *)config, type, own.bytes));
    size_t length = strlcpy(buffer, stem, MAX_SPELLING_BYTES);
    return length < MAX_SPELLING_BYTES && text_is_utf8(stem) ? (Word){buffer, length} : word;
}

Stemmer stemmer_of_config(const Oid *config)
{
    return (Stemmer){stem_word, config};
}

Bytes text_rules_bytes(const TextRules *rules)
{
    StringInfo bytes = makeStringInfo();
    text_rules_encode(rules, append_space(bytes, text_rules_encode(rules, NULL)));
    return bytes_of_buffer(bytes);
}

/* The stems so far, and where the dictionaries leave their garbage. */
typedef struct Glossary {
    Oid config;
    WordTable seen;
    Names pairs;
    ScratchMemory scratch;
} Glossary;

static const char *kept_copy(const Glossary *glossary, Word word)
{
    return memcpy(MemoryContextAllocZero(glossary->scratch.caller, word.length + 1), word.bytes,
                  word.length);
}

static void add_stems_of_parts(Glossary *glossary, Word word)
{
    CHECK_FOR_INTERRUPTS();
    char buffers[2][MAX_SPELLING_BYTES];
    for (Word rest = without_capitals(word, buffers[0]); rest.length > 0;) {
        Word part = next_part(&rest);
        if (word_table_has(&glossary->seen, part))
            continue;
        Word stem = stem_word(&glossary->config, part, buffers[1]);
        if (!words_are_equal(stem, part)) {
            const char **pair = glossary->pairs.items + glossary->pairs.count;
            pair[0] = kept_copy(glossary, part);
            pair[1] = kept_copy(glossary, stem);
            glossary->pairs.count += 2;
            word_table_add(&glossary->seen, word_of(pair[0]), 0);
        }
        scratch_clear(glossary->scratch);
    }
}

/* The words of the table, and those that the rules bring, each ended by a NUL. */
static StringInfo words_to_stem(const TextRules *rules, const InputTable *table,
                                DocumentColumns columns)
{
    TextRules own = *rules;
    own.stems = (Names){0};
    StringInfo words = makeStringInfo();
    append_bytes(words, row_stream_bytes(job_run(&(JobRequest){
                            .function = "stemming",
                            .algorithm = ALGORITHM_LDA_SPELLINGS,
                            .parameters = BYTES_OF(columns),
                            .inputs = {[LDA_DOCUMENTS] = {.table = table},
                                       [LDA_RULES] = {.value = text_rules_bytes(&own)}},
                            .result = BYTE_RESULT,
                        })));
    const Names lists[] = {rules->stop_words, rules->seeds.texts};
    for (const Names *list = lists; list < lists + lengthof(lists); list++)
        for (uint32_t i = 0; i < list->count; i++)
            append_terminated(words, list->items[i]);
    return words;
}

void add_stems_of_table(TextRules *rules, const InputTable *table, DocumentColumns columns)
{
    Glossary glossary = {.config = config_of_rules(rules)};
    StringInfo words = words_to_stem(rules, table, columns);
    const char *end = words->data + words->len;
    size_t most_pairs = rules->stems.count / 2;
    for (const char *next = words->data; next < end; next++)
        most_pairs += *next == '\0' || *next == '_' || *next == ' ';
    word_table_create(&glossary.seen, most_pairs, &backend_arena);
    glossary.pairs.items = ARENA_ARRAY(&backend_arena, const char *, 2 * most_pairs);
    for (; glossary.pairs.count < rules->stems.count; glossary.pairs.count++) {
        CHECK_FOR_INTERRUPTS();
        const char *item = rules->stems.items[glossary.pairs.count];
        glossary.pairs.items[glossary.pairs.count] = item;
        if (glossary.pairs.count % 2 == 0)
            word_table_add(&glossary.seen, word_of(item), 0);
    }
    glossary.scratch = scratch_enter();
    for (const char *next = words->data; next < end; next += strcspn(next, " ") + 1)
        add_stems_of_parts(&glossary, (Word){next, strcspn(next, " ")});
    scratch_leave(glossary.scratch);
    rules->stems = glossary.pairs;
}
