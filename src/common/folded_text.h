/*
 * Reads UTF-8 without its case, and without white space at either end. Stored models rely on which
 * texts are then equal, so that must never change.
 */
#pragma once

#include "common/unicode.h"

typedef struct FoldedText {
    const char *next;
    const char *end;
    uint32_t codes[MAX_FOLDED_CODES]; /* what the last character folds to */
    int code_count;
    int codes_taken;
} FoldedText;

FoldedText folded_text(const char *text, size_t length);

/* 0 at the end. A byte that is not UTF-8 gives a code of its own, beyond those of Unicode. */
uint32_t folded_text_next(FoldedText *text);

int compare_folded(FoldedText a, FoldedText b);
