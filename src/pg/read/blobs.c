/* Makes blobs of documents, pictures and geometries. values.h says what each kind of column gives.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "common/wkb.h"
#include "lda/text/markup.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "pg/bytes.h"
#include "pg/compat.h"
#include "pg/read/values.h"
#include "pg/scratch.h"
#include "tsearch/ts_utils.h"
#include "utils/array.h"
#include "utils/geo_decls.h"
#include "utils/lsyscache.h"

/* The parser needs some thirty times the size of its text, so a long one is parsed in passages. */
#define PASSAGE_BYTES ((size_t)1 << 20)

#define CONVERTED_BYTES 256

typedef struct Occurrence {
    int position;
    int lexeme;
} Occurrence;

static bool is_ascii(Text text)
{
    char bits = 0;
    for (size_t i = 0; i < text.length; i++)
        bits |= text.bytes[i];
    return !IS_HIGHBIT_SET(bits);
}

/* A SQL_ASCII database's text is passed on as it is, and so may be invalid. */
static Text text_in_utf8(Text text)
{
    int encoding = GetDatabaseEncoding();
    if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII || is_ascii(text))
        return text;
    const char *utf8 = pg_server_to_any(text.bytes, (int)text.length, PG_UTF8);
    return utf8 == text.bytes ? text : (Text){utf8, strlen(utf8)};
}

Text text_from_any_bytes(Text bytes)
{
    int encoding = GetDatabaseEncoding();
    bool converts = !database_holds_utf8() && !is_ascii(bytes);
    Oid conversion = converts ? FindDefaultConversionProc(PG_UTF8, encoding) : InvalidOid;
    StringInfoData text = {palloc(bytes.length + 1), .maxlen = (int)bytes.length + 1};
    *text.data = '\0';
    while (bytes.length > 0) {
        CHECK_FOR_INTERRUPTS();
        int length = (int)Min(bytes.length, CONVERTED_BYTES);
        int taken = pg_encoding_verifymbstr(PG_UTF8, bytes.bytes, length);
        if (OidIsValid(conversion)) {
            char converted[CONVERTED_BYTES * MAX_CONVERSION_GROWTH + 1];
            taken = pg_do_encoding_conversion_buf(
                conversion, PG_UTF8, encoding, (unsigned char *)bytes.bytes, taken,
                (unsigned char *)converted, sizeof converted, true);
            appendStringInfoString(&text, converted);
        } else {
            appendBinaryStringInfo(&text, bytes.bytes, taken);
        }
        if (taken == 0)
            appendStringInfoChar(&text, ' ');
        bytes = (Text){bytes.bytes + Max(taken, 1), bytes.length - Max(taken, 1)};
    }
    return (Text){text.data, text.len};
}

static Text without_markup(Text text)
{
    text = text_in_utf8(text);
    Word clean =
        strip_markup((Word){text.bytes, text.length},
                     palloc_extended(markup_room(text.length), MCXT_ALLOC_HUGE), (Patience){0});
    return text_from_any_bytes((Text){clean.bytes, clean.length});
}

static void add_word(StringInfo words, Text word)
{
    if (word.length == 0)
        return;
    word = text_in_utf8(word);
    append_bytes(words, (Bytes){word.bytes, word.length});
    appendStringInfoCharMacro(words, '\0');
}

static void add_elements(StringInfo words, ArrayType *array)
{
    const Column element = {.type = getBaseType(ARR_ELEMTYPE(array)), .kind = COLUMN_UTF8};
    ArrayIterator iterator = array_create_iterator(array, 0, NULL);
    Datum datum;
    for (bool is_null; array_iterate(iterator, &datum, &is_null);) {
        CHECK_FOR_INTERRUPTS();
        if (!is_null)
            add_word(words, value_as_whole_text(&element, datum));
    }
}

static int by_position(const void *left, const void *right)
{
    const Occurrence *a = left;
    const Occurrence *b = right;
    return a->position != b->position ? a->position - b->position : a->lexeme - b->lexeme;
}

static void add_lexemes(StringInfo words, TSVector vector)
{
    WordEntry *entries = ARRPTR(vector);
    size_t count = 0;
    for (int i = 0; i < vector->size; i++)
        count += Max(POSDATALEN(vector, &entries[i]), 1);
    Occurrence *occurrences = palloc(count * sizeof *occurrences);
    Occurrence *next = occurrences;
    for (int i = 0; i < vector->size; i++) {
        int positions = POSDATALEN(vector, &entries[i]);
        if (positions == 0)
            *next++ = (Occurrence){0, i};
        for (int p = 0; p < positions; p++)
            *next++ = (Occurrence){WEP_GETPOS(POSDATAPTR(vector, &entries[i])[p]), i};
    }
    qsort(occurrences, count, sizeof *occurrences, by_position);
    for (size_t i = 0; i < count; i++) {
        const WordEntry *entry = &entries[occurrences[i].lexeme];
        add_word(words, (Text){STRPTR(vector) + entry->pos, entry->len});
    }
}

/* Up to a line's end if one is near, or else a space. Neither is ever part of another character. */
static size_t passage_length(Text text)
{
    if (text.length <= 2 * PASSAGE_BYTES)
        return text.length;
    const char *from = text.bytes + PASSAGE_BYTES;
    const char *end = memchr(from, '\n', PASSAGE_BYTES);
    if (!end)
        end = memchr(from, ' ', PASSAGE_BYTES);
    return end ? end - text.bytes : pg_mbcliplen(text.bytes, 2 * PASSAGE_BYTES, PASSAGE_BYTES);
}

static void add_parsed(StringInfo words, Oid config, Text text)
{
    ScratchMemory scratch = scratch_enter();
    while (text.length > 0) {
        CHECK_FOR_INTERRUPTS();
        size_t length = passage_length(text);
        ParsedText parsed = {.lenwords = (int)(length / 8 + 2)};
        parsed.words = palloc(parsed.lenwords * sizeof(ParsedWord));
        parsetext(config, &parsed, unconstify(char *, text.bytes), (int)length);
        for (int i = 0; i < parsed.curwords; i++)
            add_word(words, (Text){parsed.words[i].word, parsed.words[i].len});
        text = (Text){text.bytes + length, text.length - length};
        scratch_clear(scratch);
    }
    scratch_leave(scratch);
}

static Text stored_bytes(Datum datum)
{
    Bytes stored = bytes_of_bytea(datum);
    return (Text){stored.data, stored.size};
}

static Text path_as_wkb(const PATH *path)
{
    uint32 header[] = {WKB_LINE, path->npts};
    StringInfo wkb = makeStringInfo();
    if (path->closed)
        appendStringInfoChar(wkb, CLOSED_PATH_MARK);
    appendStringInfoChar(wkb, WKB_OWN_ORDER);
    append_bytes(wkb, BYTES_OF(header));
    append_bytes(wkb, (Bytes){path->p, path->npts * sizeof *path->p});
    return (Text){wkb->data, wkb->len};
}

static Text geometry_as_blob(const Column *column, Datum datum)
{
    if (OidIsValid(column->cast))
        return stored_bytes(OidFunctionCall1(column->cast, datum));
    if (column->type == PATHOID)
        return path_as_wkb(DatumGetPathP(datum));
    return column->type == BYTEAOID ? stored_bytes(datum) : value_as_whole_text(column, datum);
}

Text value_as_blob(const Column *column, Datum datum)
{
    if (column->kind == COLUMN_BYTES)
        return stored_bytes(datum);
    if (column->kind == COLUMN_GEOMETRY)
        return geometry_as_blob(column, datum);
    if (column->kind == COLUMN_UTF8)
        return text_in_utf8(value_as_whole_text(column, datum));
    StringInfo words = makeStringInfo();
    if (column->strips_markup)
        add_parsed(words, column->config, without_markup(value_as_whole_text(column, datum)));
    else if (OidIsValid(column->config))
        add_parsed(words, column->config, value_as_whole_text(column, datum));
    else if (column->type == TSVECTOROID)
        add_lexemes(words, DatumGetTSVector(datum));
    else
        add_elements(words, DatumGetArrayTypeP(datum));
    return (Text){words->data, words->len};
}
