#include "postgres.h"

#include "pg/graph/reverse_names.h"

static const char *const forward_words[] = {"forward", "fwd", "fw", "ft", "ab", NULL};
static const char *const backward_words[] = {
    "reverse", "reversed", "rev", "backward", "backwards", "back", "bwd", "bw", "tf", "ba", NULL};
static const char *const doubtful_words[] = {"return", "inverse", "inv", "opposite", NULL};

/* In lower case, and without what separates its words. */
static NameData run_together(const char *name)
{
    NameData letters = {0};
    for (size_t length = 0; *name && length < NAMEDATALEN - 1; name++)
        if (!strchr("_- :.", *name))
            NameStr(letters)[length++] = (char)pg_ascii_tolower(*name);
    return letters;
}

/* Whether taking `word` out of `name` at some place leaves `rest`. */
static bool leaves(const char *name, const char *word, const char *rest)
{
    for (const char *at = name; (at = strstr(at, word)); at++)
        if (strncmp(name, rest, at - name) == 0 &&
            strcmp(at + strlen(word), rest + (at - name)) == 0)
            return true;
    return false;
}

static bool adds_word(const char *name, const char *const *words, const char *stem)
{
    for (const char *const *word = words; *word; word++)
        if (leaves(name, *word, stem))
            return true;
    return false;
}

bool names_reverse_of(const char *name, const char *cost)
{
    NameData own = run_together(name);
    NameData stem = run_together(cost);
    /* A lone r is too common a letter to count anywhere but at the ends. */
    size_t length = strlen(cost);
    if (adds_word(NameStr(own), backward_words, NameStr(stem)) ||
        (NameStr(own)[0] == 'r' && strcmp(NameStr(own) + 1, NameStr(stem)) == 0) ||
        (pg_strncasecmp(name, cost, length) == 0 && pg_strcasecmp(name + length, "_r") == 0))
        return true;
    for (const char *const *word = forward_words; *word; word++) {
        NameData neutral = stem;
        char *at = strstr(NameStr(neutral), *word);
        if (!at)
            continue;
        memmove(at, at + strlen(*word), strlen(at + strlen(*word)) + 1);
        if (adds_word(NameStr(own), backward_words, NameStr(neutral)))
            return true;
    }
    return false;
}

bool may_name_reverse_of(const char *name, const char *cost)
{
    NameData own = run_together(name);
    NameData stem = run_together(cost);
    return adds_word(NameStr(own), doubtful_words, NameStr(stem)) || names_reverse_of(name, cost);
}
