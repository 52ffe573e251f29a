/* Unpacks pglz as pglz_decompress does, but by whole words, and it can be cancelled. */
#pragma once

/* It may read and write this far past the ends of its two buffers. */
#define PGLZ_SLACK 32

/* False unless the packed bytes make exactly `length`. */
bool pglz_unpack(const char *packed, size_t packed_length, char *whole, size_t length);
