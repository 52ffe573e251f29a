#include "postgres.h"

#include "common/cryptohash.h"
#include "mb/pg_wchar.h"
#include "pg/client.h"
#include "pg/compat.h"
#include "pg/gbdt/type.h"
#include "utils/builtins.h"

#define TEXT_PREFIX "gbdt:"

PG_FUNCTION_INFO_V1(irregpu_gbdt_model_in);
PG_FUNCTION_INFO_V1(irregpu_gbdt_model_out);
PG_FUNCTION_INFO_V1(irregpu_gbdt_model_recv);
PG_FUNCTION_INFO_V1(irregpu_gbdt_model_send);

static void *allocate(void *unused, size_t bytes)
{
    (void)unused;
    CHECK_FOR_INTERRUPTS();
    return palloc_extended(bytes, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
}

const Arena backend_arena = {allocate, NULL};

static void __attribute__((noreturn)) refuse(int code, const char *fault)
{
    ereport(ERROR, errcode(code), errmsg("invalid gbdt_model: %s", fault),
            errhint("Pass a whole value from gpu_gbdt_train or gpu_gbdt_from_xgboost."));
}

static void check_size(size_t bytes)
{
    if (bytes > MAX_MODEL_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the model takes %s", spell_bytes(bytes).text),
                errhint("A model may take %s. Use fewer or shallower trees.",
                        spell_bytes(MAX_MODEL_BYTES).text));
}

static size_t body_length(const bytea *value)
{
    if (VARSIZE_ANY_EXHDR(value) < MODEL_DIGEST_BYTES)
        refuse(ERRCODE_INVALID_BINARY_REPRESENTATION, "it ends too soon");
    return VARSIZE_ANY_EXHDR(value) - MODEL_DIGEST_BYTES;
}

static Model decode(const bytea *value)
{
    Model model;
    Error error;
    if (!model_decode(VARDATA_ANY(value), body_length(value), &backend_arena, &model, &error))
        client_report(ERROR, &error);
    return model;
}

static void take_digest(const bytea *value, uint8 *digest)
{
    pg_cryptohash_ctx *hash = pg_cryptohash_create(PG_SHA256);
    if (pg_cryptohash_init(hash) < 0 ||
        pg_cryptohash_update(hash, (const uint8 *)VARDATA_ANY(value), body_length(value)) < 0 ||
        pg_cryptohash_final(hash, digest, MODEL_DIGEST_BYTES) < 0)
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
                errmsg("could not compute a SHA-256: %s", pg_cryptohash_error(hash)));
    pg_cryptohash_free(hash);
}

static const char *checked_as_utf8(const char *text)
{
    if (!pg_verify_mbstr(PG_UTF8, text, (int)strlen(text), true))
        refuse(ERRCODE_INVALID_BINARY_REPRESENTATION, "a name is not valid UTF-8");
    return text;
}

static const char *from_utf8(const char *text)
{
    return pg_any_to_server(text, (int)strlen(text), PG_UTF8);
}

static const char *to_utf8(const char *text)
{
    return pg_server_to_any(text, (int)strlen(text), PG_UTF8);
}

static void validate(const bytea *value)
{
    Model model = decode(value);
    model_convert_text(&model, checked_as_utf8);
    if (*model.options)
        DirectFunctionCall1(json_in, CStringGetDatum(model.options));
}

/* Predictions tell models apart by their digests, so a wrong one must never get in. */
static Datum admit(bytea *value)
{
    check_size(body_length(value));
    validate(value);
    uint8 digest[MODEL_DIGEST_BYTES];
    take_digest(value, digest);
    if (memcmp(digest, VARDATA_ANY(value) + body_length(value), sizeof digest) != 0)
        refuse(ERRCODE_INVALID_BINARY_REPRESENTATION, "its checksum does not match");
    return PointerGetDatum(value);
}

static bytea *allocate_value(size_t bytes)
{
    bytea *value = palloc(VARHDRSZ + bytes);
    SET_VARSIZE(value, VARHDRSZ + bytes);
    return value;
}

Datum model_value(const Model *model)
{
    size_t length = model_encode(model, NULL);
    check_size(length);
    bytea *value = allocate_value(length + MODEL_DIGEST_BYTES);
    model_encode(model, VARDATA(value));
    validate(value);
    take_digest(value, (uint8 *)VARDATA(value) + length);
    return PointerGetDatum(value);
}

void model_convert_to_utf8(Model *model)
{
    model_convert_text(model, to_utf8);
}

Model model_in_utf8(Datum value)
{
    return decode(DatumGetByteaPCopy(value));
}

Model model_in_server_encoding(Datum value)
{
    Model model = model_in_utf8(value);
    model_convert_text(&model, from_utf8);
    return model;
}

char *model_feature_name(const Model *model, uint32_t feature)
{
    const Field *field = model_field_of(model, feature);
    return field_is_list(field->kind)
               ? psprintf("%s[%u]", field->name, field_subscript(field, feature))
               : pstrdup(field->name);
}

Datum irregpu_gbdt_model_in(PG_FUNCTION_ARGS)
{
    const char *spelled = PG_GETARG_CSTRING(0);
    if (strncmp(spelled, TEXT_PREFIX, strlen(TEXT_PREFIX)) != 0)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
            errmsg("invalid input syntax for type gbdt_model: \"%.*s\"",
                   pg_mbcliplen(spelled, (int)strnlen(spelled, 64), 40), spelled),
            errhint("A model begins with \"%s\". For XGBoost's JSON, use gpu_gbdt_from_xgboost.",
                    TEXT_PREFIX));
    return admit(DatumGetByteaPP(
        DirectFunctionCall2(binary_decode, CStringGetTextDatum(spelled + strlen(TEXT_PREFIX)),
                            CStringGetTextDatum("base64"))));
}

Datum irregpu_gbdt_model_out(PG_FUNCTION_ARGS)
{
    const text *lines = DatumGetTextPP(
        DirectFunctionCall2(binary_encode, PG_GETARG_DATUM(0), CStringGetTextDatum("base64")));
    size_t length = VARSIZE_ANY_EXHDR(lines);
    char *spelled = palloc(sizeof TEXT_PREFIX + length);
    char *next = stpcpy(spelled, TEXT_PREFIX);
    for (const char *digit = VARDATA_ANY(lines); length--; digit++)
        if (*digit != '\n')
            *next++ = *digit;
    *next = '\0';
    PG_RETURN_CSTRING(spelled);
}

Datum irregpu_gbdt_model_recv(PG_FUNCTION_ARGS)
{
    return admit(DatumGetByteaPP(DirectFunctionCall1(bytearecv, PG_GETARG_DATUM(0))));
}

Datum irregpu_gbdt_model_send(PG_FUNCTION_ARGS)
{
    PG_RETURN_BYTEA_P(PG_GETARG_BYTEA_P_COPY(0));
}
