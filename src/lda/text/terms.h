/* Terms that splitting at punctuation, or folding to lower case, would destroy (see terms.c). */
#pragma once

#include "lda/text/spelling.h"

typedef struct TermSpan {
    size_t read; /* 0 if there is no term */
    size_t written;
} TermSpan;

/*
 * A quick test, which nearly every word fails, on a run of ASCII letters and digits. It has no
 * branch, since which way one went could not be predicted.
 */
static inline bool may_begin_term(const char *run, size_t length, uint8_t after)
{
    const uint64_t signs = 1ULL << '+' | 1ULL << '#' | 1ULL << '&';
    bool has_sign = (after < 64) & (bool)(signs >> after % 64 & 1);
    bool is_initial = (length == 1) & (after == '.');
    bool has_second_capital = (length > 1) & !(run[length > 1] & 0x20);
    return has_sign | is_initial | has_second_capital;
}

/* `to` has the run in lower case already, and gets the term if one begins with the run. */
TermSpan read_term(Word text, Word run, char to[MAX_SPELLING_BYTES]);
