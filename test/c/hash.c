/* The vectors are OpenSSL's SipHash with one and three rounds, keyed with the bytes 0 to 15. */
#include <endian.h>

#include "jobs.h"

static Hasher start(void)
{
    return hasher_start((Digest){0x0706050403020100U, 0x0f0e0d0c0b0a0908U});
}

static Digest of_two_strings(const char *first, const char *second)
{
    Hasher hasher = start();
    hasher_add_bytes(&hasher, first, strlen(first));
    hasher_add_bytes(&hasher, second, strlen(second));
    return hasher_finish(hasher);
}

int main(void)
{
    const struct {
        const char *name;
        int words; /* each of eight letters a */
        Digest big_endian;
    } vectors[] = {
        {"no word", 0, {0xE77EBCB22788A5BEU, 0xFD62DB6ADD303001U}},
        {"one word", 1, {0xE5AD2426477F7640U, 0x814226EF0E94121EU}},
        {"three words", 3, {0xE421861545DE52CFU, 0x2270312629CA2E31U}},
    };
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        Hasher hasher = start();
        for (int word = 0; word < vectors[i].words; word++)
            hasher_add_word(&hasher, 0x6161616161616161U);
        Digest expected = {be64toh(vectors[i].big_endian.low), be64toh(vectors[i].big_endian.high)};
        report("SipHash", vectors[i].name,
               digests_equal(hasher_finish(hasher), expected) ? NULL : "another digest");
    }
    bool confused = digests_equal(of_two_strings("abcdefgh", ""), of_two_strings("", "abcdefgh")) ||
                    digests_equal(of_two_strings("abcdefghi", ""), of_two_strings("abcdefghj", ""));
    report("strings", "their bounds and last bytes count", confused ? "a collision" : NULL);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
