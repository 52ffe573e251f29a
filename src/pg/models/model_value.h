/* A value of a model type: a model's bytes, with their text in UTF-8, and then their SHA-256. */
#pragma once

#include "common/model_stream.h"
#include "common/sha2.h"
#include "fmgr.h"

#define MODEL_DIGEST_BYTES PG_SHA256_DIGEST_LENGTH

typedef struct ModelType {
    const ModelFormat *format;
    const char *prefix;      /* of its text, before the base64 */
    const char *syntax_hint; /* for text that lacks the prefix */
    const char *size_hint;   /* how to get a smaller model */
    /* Raises an error unless the bytes are a sound model. */
    void (*validate)(const char *bytes, size_t length);
} ModelType;

/* Allocates in the current memory context, and raises an error rather than fail. */
extern const Arena backend_arena;

/* Makes a value: write `length` bytes at its VARDATA, and then seal it, which validates them. */
bytea *model_value_allocate(const ModelType *type, size_t length);
Datum model_value_seal(const ModelType *type, bytea *value);

/* A copy of the model's bytes, in the current memory context. */
const char *model_value_bytes(const ModelType *type, Datum value, size_t *length);

/* The type's four functions. */
Datum model_value_in(const ModelType *type, FunctionCallInfo fcinfo);
Datum model_value_out(const ModelType *type, FunctionCallInfo fcinfo);
Datum model_value_recv(const ModelType *type, FunctionCallInfo fcinfo);
Datum model_value_send(FunctionCallInfo fcinfo);

void model_value_refuse(const ModelType *type, const char *fault) __attribute__((noreturn));

/* Refuses options, in UTF-8, that are neither "" nor a jsonb. */
void model_value_check_options(const ModelType *type, const char *options);

/* For a model's strings. A conversion may return its argument, and fails on what has no match. */
bool text_is_utf8(const char *text);
const char *text_from_utf8(const char *text);
const char *text_to_utf8(const char *text);
