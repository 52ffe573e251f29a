#include "postgres.h"

#include "catalog/pg_type.h"
#include "pg/arguments/roles.h"
#include "pg/lda/languages.h"
#include "pg/lda/roles.h"
#include "utils/lsyscache.h"

enum { ID_ROLE, TEXT_ROLE, WORD_ROLE, COUNT_ROLE, DOCUMENT_ROLES };

#define FOR_WORD_ROWS ", which rows of words need"

static const Role roles[DOCUMENT_ROLES] = {
    /* Beside one of the others, "id" may well number the rows, so it does not win. */
    {"id", USUALLY("document_id", "doc_id", "docid", "document", "doc", "id"), FOR_WORD_ROWS},
    {"text", USUALLY("text", "body", "content", "document", "doc", "message", "abstract", "review",
                     "tokens")},
    {"word", USUALLY("word", "term", "token", "lexeme", "lemma"), FOR_WORD_ROWS},
    {"count", USUALLY("count", "n", "cnt", "freq", "frequency", "tf")},
};

static bool can_be_word(Oid type)
{
    return type_is_string(type) || type_is_enum(type) || type == UUIDOID || type_is_integer(type);
}

/* DOCUMENT_FORMS for a type that holds no document. */
static DocumentForm form_of_type(Oid type)
{
    Oid element = get_element_type(type);
    if (OidIsValid(element) && can_be_word(getBaseType(element)))
        return FORM_ARRAY;
    return type_is_string(type) ? FORM_TEXT : type == TSVECTOROID ? FORM_TSVECTOR : DOCUMENT_FORMS;
}

/* How the reader takes such a document. A configuration is for nothing but text. */
static void set_reading(Column *column, DocumentForm form, const TextRules *rules)
{
    bool parses = form == FORM_TEXT && !rules_split(rules, form);
    column->config = parses ? config_of_rules(rules) : InvalidOid;
    column->strips_markup = parses && rules->strips_markup;
    column->kind = rules_split(rules, form) ? COLUMN_UTF8 : COLUMN_WORDS;
}

static bool can_be_document(Oid type)
{
    return form_of_type(type) != DOCUMENT_FORMS;
}

/* Returns InvalidAttrNumber if the rows are words rather than documents. */
static AttrNumber find_text_column(const InputTable *table, const NullableDatum *names)
{
    bool names_words = !names[WORD_ROLE].isnull || !names[COUNT_ROLE].isnull;
    if (!names[TEXT_ROLE].isnull && names_words)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("text_column cannot be combined with word_column or count_column"),
                errhint("A row holds either a whole document, or one of its words."));
    AttrNumber id = names[ID_ROLE].isnull ? InvalidAttrNumber
                                          : find_role(table, &roles[ID_ROLE], names[ID_ROLE]);
    if (!names[TEXT_ROLE].isnull)
        return require_role(table, &roles[TEXT_ROLE], names[TEXT_ROLE]);
    if (names_words)
        return InvalidAttrNumber;
    AttrNumber word = column_by_usual_name(table, &roles[WORD_ROLE]);
    InputTable candidates = whole_table(table);
    column_set_aside(&candidates, id);
    /* Beside words and counts, a text called "document" is their id. */
    if (word && !id && column_by_usual_name(table, &roles[COUNT_ROLE]))
        column_set_aside(&candidates, column_by_usual_name(table, &roles[ID_ROLE]));
    /* Beside words, only a column that could hold documents is a rival. */
    if (word)
        candidates = narrowed_table(&candidates, can_be_document);
    AttrNumber text = find_typed_role(&candidates, &roles[TEXT_ROLE], can_be_document);
    column_set_aside(&candidates, word);
    set_aside_id_columns(&candidates, names[ID_ROLE]);
    /* With no counts and only "id" to group them, words may be the titles of other texts. */
    if (word && !text && !id && !column_of_primary_key(table) &&
        !column_by_usual_name(table, &roles[COUNT_ROLE]) &&
        column_by_usual_name(table, &roles[ID_ROLE]) == find_column(table, "id"))
        text = next_free_column(&candidates, InvalidAttrNumber);
    if (text && word)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("%s could have documents in \"%s\" or words in \"%s\"", table->source.label,
                       column_name(table, text), column_name(table, word)),
                errdetail_columns(table), errhint("Pass text_column or word_column."));
    if (text || word)
        return text;
    return require_only_column(&candidates, &roles[TEXT_ROLE], can_be_document, "documents",
                               "Name a text, text[] or tsvector column with text_column, or use "
                               "word_column for rows of id, word and count.");
}

/* Rows count once only where no column could be meant to say otherwise. */
static AttrNumber find_count_column(const InputTable *table, NullableDatum name)
{
    AttrNumber count = find_role(table, &roles[COUNT_ROLE], name);
    AttrNumber number = first_number_column(table);
    if (!count && name.isnull && number)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("\"%s\" may or may not be the count column of %s",
                       column_name(table, number), table->source.label),
                errdetail_columns(table),
                errhint("Name one with count_column, or pass '' to count each row once."));
    return count;
}

static DocumentColumns take_word_rows(InputTable *table, const NullableDatum *names)
{
    DocumentColumns columns = {.form = FORM_COUNTS, .text = NO_COLUMN};
    AttrNumber word = require_role(table, &roles[WORD_ROLE], names[WORD_ROLE]);
    if (!can_be_word(column_type(table, word)))
        refuse_role_type(table, &roles[WORD_ROLE], word, "text, uuid or an integer", NULL);
    columns.word = column_add(table, COLUMN_UTF8, word);
    AttrNumber id = require_role(table, &roles[ID_ROLE], names[ID_ROLE]);
    if (names[ID_ROLE].isnull && id == column_of_primary_key(table))
        ereport(
            ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
            errmsg("\"%s\" is the primary key of %s, so each document would be one word of \"%s\"",
                   column_name(table, id), table->source.label, column_name(table, word)),
            errdetail_columns(table),
            errhint("Name the documents' id with id_column, or their text with text_column."));
    columns.id = column_skip_nulls(table, column_add_key(table, COLUMN_TEXT, id));
    columns.count = take_role(table, &roles[COUNT_ROLE], COLUMN_REAL,
                              find_count_column(table, names[COUNT_ROLE]));
    return columns;
}

static DocumentColumns take_columns(InputTable *table, const Call *call, bool wants_id)
{
    const NullableDatum *names = role_arguments(call, roles, DOCUMENT_ROLES);
    AttrNumber text = find_text_column(table, names);
    if (!text)
        return take_word_rows(table, names);
    DocumentForm form = form_of_type(column_type(table, text));
    if (form == DOCUMENT_FORMS)
        refuse_role_type(table, &roles[TEXT_ROLE], text, "text, text[] or tsvector", NULL);
    AttrNumber id = wants_id ? require_id_column(table, names[ID_ROLE]) : InvalidAttrNumber;
    DocumentColumns columns = {.form = form, .word = NO_COLUMN, .count = NO_COLUMN};
    columns.text = column_add(table, COLUMN_UTF8, text);
    columns.id = column_add_key(table, COLUMN_TEXT, id);
    return columns;
}

/* The job that lists the words closes its table, so it gets one of its own. */
static bool add_stems(const Call *call, DocumentForm form, TextRules *rules)
{
    if (form != FORM_TEXT || !rules->stems_tokens)
        return false;
    InputTable table = argument_table(call, "documents");
    add_stems_of_table(rules, &table, take_columns(&table, call, false));
    return true;
}

DocumentColumns take_training_documents(InputTable *table, const Call *call,
                                        const Option options[TEXT_OPTIONS], TextRules *rules)
{
    DocumentColumns columns = take_columns(table, call, false);
    *rules = text_options_rules(options, columns.form);
    if (columns.text != NO_COLUMN)
        set_reading(&table->columns.items[columns.text], columns.form, rules);
    add_stems(call, columns.form, rules);
    return columns;
}

/*
 * A tsvector holds the stems of some configuration, and does not say which. So it can be matched
 * with the words of another form only if the model was given that configuration.
 */
static void check_form(DocumentForm form, const TextRules *rules)
{
    bool knows_stems = rules->form == FORM_TSVECTOR || (rules->form == FORM_TEXT && *rules->config);
    if (knows_stems && (form == FORM_ARRAY || form == FORM_COUNTS))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the model knows lexemes, and these words may or may not be stemmed"),
                errhint("Join each document's words with array_to_string or string_agg, and pass "
                        "that through to_tsvector: with the configuration of training, or with "
                        "'simple' if they are lexemes already."));
    if (*rules->config || form == rules->form)
        return;
    if (form == FORM_TSVECTOR)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the model was not trained on lexemes, but is given a tsvector"),
                errhint("Pass the documents as %s, as in training. Or train with the option "
                        "config, set to the configuration that makes the tsvector.",
                        rules->form == FORM_TEXT ? "text" : "words"));
    if (form == FORM_TEXT && rules->form == FORM_TSVECTOR)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the model knows lexemes, but not how to make them from text"),
                errhint("Pass the documents through to_tsvector, as in training. Or train with the "
                        "option config, set to the configuration that made the tsvector."));
}

static DocumentColumns take_later_columns(InputTable *table, const Call *call,
                                          const TextRules *rules, bool wants_id)
{
    DocumentColumns columns = take_columns(table, call, wants_id);
    check_form(columns.form, rules);
    if (columns.text != NO_COLUMN)
        set_reading(&table->columns.items[columns.text], columns.form, rules);
    return columns;
}

DocumentColumns take_documents(InputTable *table, const Call *call, const TextRules *rules,
                               bool wants_id, Bytes *rules_input)
{
    DocumentColumns columns = take_later_columns(table, call, rules, wants_id);
    TextRules own = *rules;
    *rules_input = add_stems(call, columns.form, &own) ? text_rules_bytes(&own) : (Bytes){0};
    return columns;
}

/* New words have to be spelled as the model's are, which words of another origin may not be. */
DocumentColumns take_more_documents(InputTable *table, const Call *call, const TextRules *rules,
                                    Bytes *rules_input)
{
    DocumentColumns columns = take_later_columns(table, call, rules, false);
    if (rules_split(rules, columns.form) != rules_use_tokenizer(rules))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the model was trained on %s, and cannot take new words from %s",
                       rules_use_tokenizer(rules) ? "text" : "words that were already split",
                       columns.form == FORM_TEXT ? "text" : "words that are already split"),
                errhint("Pass the documents in the form that they had in training."));
    TextRules own = *rules;
    if (own.recognizes_languages)
        add_candidate_languages(&own);
    add_stems(call, columns.form, &own);
    *rules_input = text_rules_bytes(&own);
    return columns;
}

Column column_of_document(Oid type, const TextRules *rules)
{
    Column column = {.type = getBaseType(type)};
    DocumentForm form = form_of_type(column.type);
    if (form == DOCUMENT_FORMS)
        refuse_declaration();
    check_form(form, rules);
    set_reading(&column, form, rules);
    return column;
}
