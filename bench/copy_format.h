/* Writes rows of 8-byte values to standard output, in COPY's binary format. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_FIELDS 32

typedef struct __attribute__((packed)) CopyRow {
    uint16_t field_count;
    struct __attribute__((packed)) {
        uint32_t length;
        uint64_t bits;
    } fields[MOST_FIELDS];
} CopyRow;

static inline void copy_begin(void)
{
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    static const char header[19] = "PGCOPY\n\377\r\n";
    fwrite(header, sizeof header, 1, stdout);
}

static inline void copy_write_row(const uint64_t *values, int count)
{
    CopyRow row;
    row.field_count = htobe16(count);
    for (int i = 0; i < count; i++) {
        row.fields[i].length = htobe32(sizeof values[i]);
        row.fields[i].bits = htobe64(values[i]);
    }
    fwrite_unlocked(&row, sizeof row.field_count + count * sizeof row.fields[0], 1, stdout);
}

static inline int exit_status(void)
{
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static inline int copy_end(void)
{
    fputs("\377\377", stdout);
    return exit_status();
}
