#include "lda/text/scan.h"

/* Shorter runs are too often paths and names. Lines of base64 have 60 to 76 digits. */
#define LEAST_ENCODED_BYTES 32

/*
 * Among random digits, two neighbours in three differ in being a capital, a small letter or a
 * number. Even in "aVeryLongNameLikeThisOne" that is under one in two.
 */
bool looks_encoded(Word run)
{
    if (run.length < LEAST_ENCODED_BYTES)
        return false;
    size_t changes = 0;
    size_t capitals = 0;
    for (size_t i = 1; i < run.length; i++) {
        char byte = run.bytes[i];
        char before = run.bytes[i - 1];
        changes += is_capital(byte) != is_capital(before) ||
                   is_small_letter(byte) != is_small_letter(before);
        capitals += is_capital(byte);
    }
    return 5 * changes >= 2 * run.length && 4 * capitals >= run.length;
}

uint32_t code_of_windows_byte(uint8_t byte)
{
    /* It is Latin-1 but for 32 codes, of which these are letters or the apostrophe. */
    static const uint16_t codes[0x20] = {
        [0x0a] = 0x160, [0x0c] = 0x152, [0x0e] = 0x17d, [0x12] = '\'',
        [0x1a] = 0x161, [0x1c] = 0x153, [0x1e] = 0x17e, [0x1f] = 0x178};
    if (byte < 0x80 || byte >= 0x80 + COUNT_OF(codes))
        return byte;
    return codes[byte - 0x80] ? codes[byte - 0x80] : '|';
}
