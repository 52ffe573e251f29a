#include "postgres.h"

#include "lda/model/tokenizer.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "pg/arguments/arguments.h"
#include "pg/lda/documents.h"
#include "pg/read/blobs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

enum { ID_NAME, TEXT_NAME, WORD_NAME, COUNT_NAME };

static const char *const text_names[] = {"text",    "body",     "content", "document", "doc",
                                         "message", "abstract", "review",  "tokens",   NULL};
static const char *const word_names[] = {"word", "term", "token", "lexeme", "lemma", NULL};
static const char *const count_names[] = {"count", "n", "cnt", "freq", "frequency", "tf", NULL};
/* Beside one of the others, "id" may well number the rows, so it does not win. */
static const char *const document_names[] = {"document_id", "doc_id", "docid", "document",
                                             "doc",         "id",     NULL};

static const Role text_role = {"text", text_names};
static const Role word_role = {"word", word_names};
static const Role count_role = {"count", count_names};
static const Role document_role = {"id", document_names};

static bool is_string(Oid type)
{
    return TypeCategory(type) == TYPCATEGORY_STRING;
}

static bool can_be_word(Oid type)
{
    return is_string(type) || type_is_enum(type) || type == UUIDOID || type == INT2OID ||
           type == INT4OID || type == INT8OID;
}

/* DOCUMENT_FORMS for a type that holds no document. */
static DocumentForm form_of_type(Oid type)
{
    Oid element = get_element_type(type);
    if (OidIsValid(element) && can_be_word(getBaseType(element)))
        return FORM_ARRAY;
    return is_string(type) ? FORM_TEXT : type == TSVECTOROID ? FORM_TSVECTOR : DOCUMENT_FORMS;
}

/* How the reader takes such a document. A configuration is for nothing but text. */
static void set_reading(Column *column, DocumentForm form, const TextRules *rules)
{
    column->config = form == FORM_TEXT ? config_of_rules(rules) : InvalidOid;
    column->kind = form == FORM_TEXT && !OidIsValid(column->config) ? COLUMN_UTF8 : COLUMN_WORDS;
}

static void refuse_type(const Discovery *discovery, const Role *role, AttrNumber attribute,
                        const char *wanted)
{
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("the %s column \"%s\" of %s has type %s, which is not %s", role->name,
                   column_name(discovery, attribute), discovery->source->label,
                   format_type_be(column_type(discovery, attribute)), wanted),
            errdetail_columns(discovery),
            errhint("Cast it in a view, or name another column with %s_column.", role->name));
}

/* A view of the columns that hides all those that could not be documents. */
static Discovery document_candidates(const Discovery *discovery)
{
    Discovery candidates = {.source = discovery->source, .taken = bms_copy(discovery->taken)};
    FOR_EACH_FREE_COLUMN (attribute, discovery)
        if (form_of_type(column_type(discovery, attribute)) == DOCUMENT_FORMS)
            candidates.taken = bms_add_member(candidates.taken, attribute);
    return candidates;
}

static AttrNumber sole_document_column(const Discovery *candidates, AttrNumber id)
{
    AttrNumber found = InvalidAttrNumber;
    FOR_EACH_FREE_COLUMN (attribute, candidates)
        if (attribute != id)
            found = sole_candidate(candidates, &text_role, found, attribute);
    if (!found)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("%s has no column of documents", candidates->source->label),
                errdetail_columns(candidates),
                errhint("Name a text, text[] or tsvector column with text_column, or use "
                        "word_column for rows of id, word and count."));
    return found;
}

/* Returns InvalidAttrNumber if the rows are words rather than documents. */
static AttrNumber find_text_column(const Discovery *discovery, const char *const *names)
{
    bool names_words = names[WORD_NAME] || names[COUNT_NAME];
    if (names[TEXT_NAME] && names_words)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("text_column cannot be combined with word_column or count_column"),
                errhint("A row holds either a whole document, or one of its words."));
    AttrNumber id = names[ID_NAME] ? find_id_column(discovery, names[ID_NAME]) : InvalidAttrNumber;
    if (names[TEXT_NAME])
        return column_from_argument(discovery, &text_role, names[TEXT_NAME]);
    if (names_words)
        return InvalidAttrNumber;
    AttrNumber word = column_by_usual_name(discovery, &word_role);
    Discovery candidates = document_candidates(discovery);
    candidates.taken = bms_add_member(candidates.taken, id);
    /* Beside words and counts, a text called "document" is their id. */
    if (word && !id && column_by_usual_name(discovery, &count_role))
        candidates.taken =
            bms_add_member(candidates.taken, column_by_usual_name(discovery, &document_role));
    AttrNumber text = column_by_usual_name(&candidates, &text_role);
    if (text && word)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("%s could have documents in \"%s\" or words in \"%s\"",
                       discovery->source->label, column_name(discovery, text),
                       column_name(discovery, word)),
                errdetail_columns(discovery), errhint("Pass text_column or word_column."));
    if (text || word)
        return text;
    return sole_document_column(&candidates, find_id_column(discovery, names[ID_NAME]));
}

static AttrNumber require_column(const Discovery *discovery, const Role *role, const char *name)
{
    AttrNumber attribute = !name   ? column_by_usual_name(discovery, role)
                           : *name ? column_from_argument(discovery, role, name)
                                   : InvalidAttrNumber;
    if (!attribute)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("%s has no %s column, which rows of words need", discovery->source->label,
                       role->name),
                errdetail_columns(discovery), errhint("Name one with %s_column.", role->name));
    return attribute;
}

/* Rows count once only where no column could be meant to say otherwise. */
static AttrNumber find_count_column(const Discovery *discovery, const char *name)
{
    if (name)
        return *name ? column_from_argument(discovery, &count_role, name) : InvalidAttrNumber;
    AttrNumber count = column_by_usual_name(discovery, &count_role);
    AttrNumber number = first_number_column(discovery, "");
    if (!count && number)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("\"%s\" may or may not be the count column of %s",
                       column_name(discovery, number), discovery->source->label),
                errdetail_columns(discovery),
                errhint("Name one with count_column, or pass '' to count each row once."));
    return count;
}

static DocumentColumns take_word_rows(Discovery *discovery, const char *const *names)
{
    DocumentColumns columns = {.form = FORM_COUNTS, .text = NO_COLUMN};
    AttrNumber word = require_column(discovery, &word_role, names[WORD_NAME]);
    if (!can_be_word(column_type(discovery, word)))
        refuse_type(discovery, &word_role, word, "text, uuid or an integer");
    columns.word = column_add(discovery, COLUMN_UTF8, word);
    AttrNumber id = require_column(discovery, &document_role, names[ID_NAME]);
    if (!names[ID_NAME] && id == column_of_primary_key(discovery))
        ereport(
            ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
            errmsg("\"%s\" is the primary key of %s, so each document would be one word of \"%s\"",
                   column_name(discovery, id), discovery->source->label,
                   column_name(discovery, word)),
            errdetail_columns(discovery),
            errhint("Name the documents' id with id_column, or their text with text_column."));
    columns.id = take_key_column(discovery, id, COLUMN_TEXT);
    discovery->list.columns[columns.id].is_required = true;
    AttrNumber count = find_count_column(discovery, names[COUNT_NAME]);
    columns.count = count ? column_take(discovery, &count_role, COLUMN_REAL, count) : NO_COLUMN;
    return columns;
}

static DocumentColumns take_columns(Discovery *discovery, const NullableDatum *arguments,
                                    bool wants_id)
{
    const char *names[DOCUMENT_ARGUMENTS];
    for (int i = 0; i < DOCUMENT_ARGUMENTS; i++)
        names[i] = argument_text_or_null(arguments[i]);
    AttrNumber text = find_text_column(discovery, names);
    if (!text)
        return take_word_rows(discovery, names);
    DocumentForm form = form_of_type(column_type(discovery, text));
    if (form == DOCUMENT_FORMS)
        refuse_type(discovery, &text_role, text, "text, text[] or tsvector");
    AttrNumber id = wants_id ? require_id_column(discovery, names[ID_NAME]) : InvalidAttrNumber;
    DocumentColumns columns = {.form = form, .word = NO_COLUMN, .count = NO_COLUMN};
    columns.text = column_add(discovery, COLUMN_UTF8, text);
    columns.id = id ? take_key_column(discovery, id, COLUMN_TEXT) : NO_COLUMN;
    return columns;
}

DocumentColumns take_training_documents(Discovery *discovery, const NullableDatum *names,
                                        const Option options[TEXT_OPTIONS], TextRules *rules,
                                        Pruning *pruning)
{
    DocumentColumns columns = take_columns(discovery, names, false);
    *rules = text_options_rules(options, columns.form);
    *pruning = text_options_pruning(options);
    if (columns.text != NO_COLUMN)
        set_reading(&discovery->list.columns[columns.text], columns.form, rules);
    return columns;
}

DocumentColumns take_documents(Discovery *discovery, const NullableDatum *names,
                               const TextRules *rules, bool wants_id)
{
    DocumentColumns columns = take_columns(discovery, names, wants_id);
    if (columns.form == FORM_TEXT && rules->form == FORM_TSVECTOR && !*rules->config)
        ereport(NOTICE, errmsg("the model knows lexemes, but this text is not stemmed"),
                errhint("Pass the documents as tsvector, or train with the option config."));
    if (columns.text != NO_COLUMN)
        set_reading(&discovery->list.columns[columns.text], columns.form, rules);
    return columns;
}

uint32_t *document_words(const Lexicon *lexicon, const TextRules *rules, Oid type, Datum document,
                         uint32_t *count)
{
    Column column = {.type = getBaseType(type)};
    DocumentForm form = form_of_type(column.type);
    if (form == DOCUMENT_FORMS)
        refuse_declaration();
    set_reading(&column, form, rules);
    Text blob = value_as_blob(&column, document);
    bool splits = column.kind == COLUMN_UTF8;
    Tokenizer *tokenizer = palloc0(sizeof *tokenizer);
    if (splits)
        tokenizer_start_text(tokenizer, blob.bytes, blob.length, rules->folds_accents);
    else
        tokenizer_start_list(tokenizer, blob.bytes, blob.length);
    size_t capacity = lengthof(tokenizer->words);
    uint32_t *words = palloc(capacity * sizeof *words);
    for (*count = 0; tokenizer_advance(tokenizer);) {
        CHECK_FOR_INTERRUPTS();
        if (*count + tokenizer->count > capacity) {
            capacity *= 2;
            words = repalloc_huge(words, capacity * sizeof *words);
        }
        for (const Word *word = tokenizer->words; word < tokenizer->words + tokenizer->count;
             word++) {
            words[*count] =
                splits ? lexicon_find_token(lexicon, *word) : lexicon_find_given(lexicon, *word);
            *count += words[*count] != NO_WORD;
        }
    }
    pfree(tokenizer);
    return words;
}
