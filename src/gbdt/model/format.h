/* A model as bytes. docs/models.md describes the format. */
#pragma once

#include "common/model_stream.h"
#include "gbdt/model/model.h"

#define MODEL_FORMAT_VERSION 3

extern const ModelFormat gbdt_format;

/* The earliest format that can hold it, which is the one that it is stored in. */
uint32_t model_format_version(const Model *model);

/* Returns the length. With `bytes` NULL it only measures. */
size_t model_encode(const Model *model, char *bytes);

/* Trusts nothing. The model's strings point into `bytes`, and their encoding is not checked. */
bool model_decode(const char *bytes, size_t length, const Arena *arena, Model *model, Error *error);

/* Checks all that code using a model relies on. Returns what is wrong, or NULL. */
const char *model_fault(const Model *model, const Arena *arena);
