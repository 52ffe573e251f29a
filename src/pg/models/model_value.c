#include "postgres.h"

#include "common/base64.h"
#include "common/cryptohash.h"
#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"
#include "pg/compat.h"
#include "pg/models/model_value.h"
#include "pg/scratch.h"
#include "utils/builtins.h"

bool text_is_utf8(const char *text)
{
    return pg_verify_mbstr(PG_UTF8, text, (int)strlen(text), true);
}

const char *text_from_utf8(const char *text)
{
    return pg_any_to_server(text, (int)strlen(text), PG_UTF8);
}

const char *text_to_utf8(const char *text)
{
    return pg_server_to_any(text, (int)strlen(text), PG_UTF8);
}

void model_value_refuse(const ModelType *type, const char *fault)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
            errmsg("invalid %s: %s", type->format->type_name, fault),
            errhint("%s", type->format->hint));
}

void model_value_check_options(const ModelType *type, const char *options)
{
    if (!*options)
        return;
    /* The parser would take UTF-8 for the database's encoding. */
    char *ascii = pstrdup(options);
    for (char *next = ascii; *next; next++)
        if (IS_HIGHBIT_SET(*next))
            *next = '?';
    MemoryContext caller = CurrentMemoryContext;
    PG_TRY();
    {
        DirectFunctionCall1(jsonb_in, CStringGetDatum(ascii));
    }
    PG_CATCH();
    {
        if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION)
            PG_RE_THROW();
        MemoryContextSwitchTo(caller);
        FlushErrorState();
        model_value_refuse(type, "its options are not JSON");
    }
    PG_END_TRY();
}

static void check_size(const ModelType *type, size_t bytes)
{
    if (bytes > MAX_MODEL_BYTES)
        ereport(
            ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
            errmsg("the model takes %s", spell_bytes(bytes).text),
            errhint("A model may take %s. %s", spell_bytes(MAX_MODEL_BYTES).text, type->size_hint));
}

static size_t body_length(const ModelType *type, const bytea *value)
{
    if (VARSIZE_ANY_EXHDR(value) < MODEL_DIGEST_BYTES)
        model_value_refuse(type, FAULT_TOO_SHORT);
    return VARSIZE_ANY_EXHDR(value) - MODEL_DIGEST_BYTES;
}

static void compute_digest(const char *bytes, size_t length, uint8 *digest)
{
    pg_cryptohash_ctx *hash = pg_cryptohash_create(PG_SHA256);
    bool failed = pg_cryptohash_init(hash) < 0;
    for (size_t at = 0; !failed && at < length; at += BYTES_BETWEEN_CANCELS) {
        CHECK_FOR_INTERRUPTS();
        failed = pg_cryptohash_update(hash, (const uint8 *)bytes + at,
                                      Min(length - at, BYTES_BETWEEN_CANCELS)) < 0;
    }
    if (failed || pg_cryptohash_final(hash, digest, MODEL_DIGEST_BYTES) < 0)
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
                errmsg("could not compute a SHA-256: %s", pg_cryptohash_error(hash)));
    pg_cryptohash_free(hash);
}

static void validate(const ModelType *type, Bytes bytes)
{
    ScratchMemory scratch = scratch_enter();
    type->validate(bytes);
    scratch_leave(scratch);
}

/* The cache tells models apart by their digests, so a wrong one must never get in. */
static Datum verify_input(const ModelType *type, bytea *value)
{
    const char *bytes = VARDATA_ANY(value);
    size_t length = body_length(type, value);
    check_size(type, length);
    validate(type, (Bytes){bytes, length});
    uint8 digest[MODEL_DIGEST_BYTES];
    compute_digest(bytes, length, digest);
    if (memcmp(digest, bytes + length, sizeof digest) != 0)
        model_value_refuse(type, "its checksum does not match");
    return PointerGetDatum(value);
}

bytea *model_value_allocate(const ModelType *type, size_t length)
{
    check_size(type, length);
    bytea *value = palloc(VARHDRSZ + length + MODEL_DIGEST_BYTES);
    SET_VARSIZE(value, VARHDRSZ + length + MODEL_DIGEST_BYTES);
    return value;
}

Datum model_value_seal(const ModelType *type, bytea *value)
{
    size_t length = body_length(type, value);
    validate(type, (Bytes){VARDATA(value), length});
    compute_digest(VARDATA(value), length, (uint8 *)VARDATA(value) + length);
    return PointerGetDatum(value);
}

bytea *model_value_copy(Datum value)
{
    return VARATT_IS_EXTENDED(DatumGetPointer(value)) ? DatumGetByteaPCopy(value)
                                                      : bytea_of_bytes(bytes_of_bytea(value));
}

Bytes model_value_bytes(const ModelType *type, Datum value)
{
    const bytea *copy = model_value_copy(value);
    return (Bytes){VARDATA(copy), body_length(type, copy)};
}

/* Copies digits without the white space between them, and returns where it stopped. */
static const char *take_digits(const char *next, text *digits)
{
    size_t count = 0;
    /* An error quotes the character that is no digit, so a piece must not end inside one. */
    for (; *next &&
           count < BYTES_BETWEEN_CANCELS + (IS_HIGHBIT_SET(*next) ? MAX_MULTIBYTE_CHAR_LEN : 0);
         next++) {
        CHECK_FOR_INTERRUPTS();
        if (*next != ' ' && *next != '\t' && *next != '\n' && *next != '\r')
            VARDATA(digits)[count++] = *next;
    }
    SET_VARSIZE(digits, VARHDRSZ + count);
    return next;
}

static bytea *decode_base64(const char *next)
{
    StaticAssertStmt(BYTES_BETWEEN_CANCELS % 4 == 0, "digits are decoded four at a time");
    size_t length = strlen(next);
    text *digits = palloc(VARHDRSZ + Min(length, BYTES_BETWEEN_CANCELS + MAX_MULTIBYTE_CHAR_LEN));
    bytea *value = palloc(VARHDRSZ + length / 4 * 3);
    char *end = VARDATA(value);
    Datum encoding = CStringGetTextDatum("base64");
    while (*next) {
        next = take_digits(next, digits);
        bytea *piece =
            DatumGetByteaP(DirectFunctionCall2(binary_decode, PointerGetDatum(digits), encoding));
        memcpy(end, VARDATA(piece), VARSIZE(piece) - VARHDRSZ);
        end += VARSIZE(piece) - VARHDRSZ;
        pfree(piece);
    }
    pfree(digits);
    SET_VARSIZE(value, end - (char *)value);
    return value;
}

Datum model_value_in(const ModelType *type, const char *spelled)
{
    size_t prefix_length = strlen(type->prefix);
    if (strncmp(spelled, type->prefix, prefix_length) != 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
                errmsg("invalid input syntax for type %s: \"%.*s\"", type->format->type_name,
                       pg_mbcliplen(spelled, (int)strnlen(spelled, 64), 40), spelled),
                errhint("A model begins with \"%s\". %s", type->prefix, type->syntax_hint));
    return verify_input(type, decode_base64(spelled + prefix_length));
}

Datum model_value_out(const ModelType *type, Datum value)
{
    /* Only the last piece may need padding, so the others are a multiple of three bytes. */
    const size_t piece_bytes = BYTES_BETWEEN_CANCELS / 4 * 3;
    Bytes bytes = bytes_of_bytea(value);
    char *spelled = palloc(strlen(type->prefix) + 4 * divide_up(bytes.size, 3) + 1);
    char *next = stpcpy(spelled, type->prefix);
    for (size_t at = 0; at < bytes.size; at += piece_bytes) {
        CHECK_FOR_INTERRUPTS();
        const void *piece = (const char *)bytes.data + at;
        int length = (int)Min(bytes.size - at, piece_bytes);
        next += pg_b64_encode(piece, length, next, pg_b64_enc_len(length));
    }
    *next = '\0';
    return CStringGetDatum(spelled);
}

Datum model_value_recv(const ModelType *type, Datum message)
{
    StringInfo buffer = (StringInfo)DatumGetPointer(message);
    int length = buffer->len - buffer->cursor;
    return verify_input(type, bytea_of_bytes((Bytes){pq_getmsgbytes(buffer, length), length}));
}
