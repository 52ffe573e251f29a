/* A value of a model type: a model's bytes, with their text in UTF-8, and then their SHA-256. */
#pragma once

#include "common/model_stream.h"
#include "common/sha2.h"
#include "pg/arena.h"
#include "pg/bytes.h"
#include "pg/sql_function.h"

#define MODEL_DIGEST_BYTES PG_SHA256_DIGEST_LENGTH

typedef struct ModelType {
    const ModelFormat *format;
    const char *prefix;      /* of its text, before the base64 */
    const char *syntax_hint; /* for text that lacks the prefix */
    const char *size_hint;   /* how to get a smaller model */
    /* Raises an error unless the bytes are a valid model. What it allocates is freed after. */
    void (*validate)(Bytes bytes);
} ModelType;

/* Makes a value: write `length` bytes at its VARDATA, and then seal it, which validates them. */
bytea *model_value_allocate(const ModelType *type, size_t length);
Datum model_value_seal(const ModelType *type, bytea *value);

/* A copy of the whole value, or of the model's bytes in it, in the current memory context. */
bytea *model_value_copy(Datum value);
Bytes model_value_bytes(const ModelType *type, Datum value);

/* Defines irregpu_<name>_in, _out, _recv and _send, for sql/parts/models.sql. */
#define DEFINE_MODEL_TYPE(name, type)                                                              \
    DEFINE_MODEL_FUNCTION(irregpu_##name##_in, model_value_in(type, PG_GETARG_CSTRING(0)))         \
    DEFINE_MODEL_FUNCTION(irregpu_##name##_out, model_value_out(type, PG_GETARG_DATUM(0)))         \
    DEFINE_MODEL_FUNCTION(irregpu_##name##_recv, model_value_recv(type, PG_GETARG_DATUM(0)))       \
    DEFINE_MODEL_FUNCTION(irregpu_##name##_send,                                                   \
                          PointerGetDatum(model_value_copy(PG_GETARG_DATUM(0))))

#define DEFINE_MODEL_FUNCTION(symbol, result)                                                      \
    SQL_FUNCTION(symbol)                                                                           \
    {                                                                                              \
        return result;                                                                             \
    }

Datum model_value_in(const ModelType *type, const char *spelled);
Datum model_value_out(const ModelType *type, Datum value);
Datum model_value_recv(const ModelType *type, Datum message);

void model_value_refuse(const ModelType *type, const char *fault) __attribute__((noreturn));

/* Refuses options, in UTF-8, that are neither "" nor a jsonb. */
void model_value_check_options(const ModelType *type, const char *options);

/* A model's strings are in UTF-8, whatever the database's encoding. */
bool text_is_utf8(const char *text);

/* A conversion may return its argument, and fails on what has no match. */
const char *text_from_utf8(const char *text);
const char *text_to_utf8(const char *text);
