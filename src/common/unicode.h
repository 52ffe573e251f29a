/* What is known about characters. It is the same on every host and in every release. */
#pragma once

#include "common/utf8.h"

#define MAX_FOLDED_CODES 3
#define MAX_COMPOSED_CODES 320

typedef enum CharacterKind {
    KIND_SEPARATOR,
    KIND_IGNORED, /* invisible, like a soft hyphen */
    KIND_POINT,   /* a vowel point of Arabic or Hebrew */
    KIND_MARK,
    KIND_DIGIT,
    KIND_LETTER,
    KIND_KATAKANA,
    KIND_UNSPACED /* a letter of any other script that has no spaces between its words */
} CharacterKind;

typedef struct CharInfo {
    uint8_t kind;
    uint8_t mark_order; /* its canonical combining class */
    bool composes;      /* with some character before it */
} CharInfo;

CharacterKind unicode_kind(uint32_t code);
CharInfo unicode_info(uint32_t code);

/* Folds to lower case, without ligatures and special forms. Returns the number of codes. */
int unicode_fold(uint32_t code, uint32_t folded[MAX_FOLDED_CODES]);

/* Folds nothing but case. */
int unicode_fold_case(uint32_t code, uint32_t folded[MAX_FOLDED_CODES]);

/* The character without any of the marks that it is composed with. */
uint32_t unicode_base(uint32_t code);

/* Brings up to MAX_COMPOSED_CODES folded codes into normal form C. Returns how many remain. */
size_t unicode_compose(const uint32_t *codes, size_t count, uint32_t composed[MAX_COMPOSED_CODES]);
