/*
 * A control byte describes the next eight items, lowest bit first. A 0 is a literal byte. A 1 is
 * a match: 4 bits of length and 12 of distance, and a third byte if the length is the longest.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pg/poisson/pglz.h"

#define WORD 8
#define SHORTEST_MATCH 3
#define LONG_MATCH 18

static inline void copy_match(uint8 *to, size_t distance, size_t length)
{
    size_t done = 0;
    /* A short pattern is repeated until a multiple of it spans a word. */
    if (distance < WORD) {
        for (; done < WORD; done++)
            to[done] = (to - distance)[done];
        distance *= (WORD + distance - 1) / distance;
    }
    /* A run of one number need not wait for each store before the next load. */
    size_t step = distance == WORD ? 0 : WORD;
    for (const uint8 *from = to + done - distance; done < length; done += WORD, from += step)
        memcpy(to + done, from, WORD);
}

bool pglz_unpack(const char *packed, size_t packed_length, char *whole, size_t length)
{
    const uint8 *from = (const uint8 *)packed;
    const uint8 *const from_end = from + packed_length;
    uint8 *to = (uint8 *)whole;
    const uint8 *const to_end = to + length;
    while (from < from_end && to < to_end) {
        CHECK_FOR_INTERRUPTS();
        /* The ninth bit marks the end of the eight. */
        for (unsigned control = *from++ | 0x100U;; control >>= 1) {
            size_t literals = __builtin_ctz(control);
            memcpy(to, from, WORD);
            if (unlikely(from + literals >= from_end || to + literals >= to_end))
                return from_end - from == to_end - to && from + literals >= from_end;
            from += literals;
            to += literals;
            control >>= literals;
            if (control == 1)
                break;
            size_t count = (from[0] & 0x0f) + SHORTEST_MATCH;
            size_t distance = (from[0] & 0xf0) << 4 | from[1];
            from += 2;
            if (count == LONG_MATCH)
                count += *from++;
            if (from > from_end || distance - 1 >= (size_t)(to - (uint8 *)whole) ||
                count > (size_t)(to_end - to))
                return false;
            copy_match(to, distance, count);
            to += count;
        }
    }
    return from == from_end && to == to_end;
}
