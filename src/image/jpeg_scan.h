/*
 * Finds where rows begin in a sequential JPEG's scan, without decoding them. A scan with restart
 * markers can be entered at one. In any other, the Huffman codes are stepped over.
 */
#pragma once

#include <stdio.h>

#include <jpeglib.h>

#include "common/portable.h"

#define WINDOW_BITS 12

/* A place in the scan. With restart markers, only `next` and `restarts` are used. */
typedef struct ScanPlace {
    const uint8_t *next;
    uint64_t bits; /* read ahead, from the highest down */
    int bit_count;
    int64_t level; /* the last luma block's DC coefficient, which the next one's is added to */
    uint64_t restarts;
} ScanPlace;

/* Passing some AC codes with their values. */
typedef struct Stride {
    uint8_t bits;         /* or 0, if the first code is longer than the window */
    uint8_t coefficients; /* at least 64 at the end of a block */
    uint8_t before_last;  /* the coefficients of all but the last code */
    uint8_t unused;
} Stride;

typedef struct Code {
    uint16_t bits;
    uint8_t length; /* or 0, if there is none */
    uint8_t symbol;
} Code;

/* A component's tables, by the next WINDOW_BITS of the scan. */
typedef struct BlockCodes {
    const JHUFF_TBL *dc_table;
    const JHUFF_TBL *ac_table;
    Code dc[1 << WINDOW_BITS];
    Code ac[1 << WINDOW_BITS];
    Stride strides[1 << WINDOW_BITS];
} BlockCodes;

typedef struct Scan {
    const struct jpeg_decompress_struct *jpeg;
    const uint8_t *end; /* of the file */
    BlockCodes components[3];
} Scan;

/* `jpeg` has started on a scan of up to three components, so libjpeg has checked its tables. */
void scan_open(Scan *scan, const struct jpeg_decompress_struct *jpeg);

/* Moves from one row of MCUs to a later one. False if anything on the way is unusual. */
bool scan_pass_rows(const Scan *scan, uint32_t from_row, uint32_t to_row, ScanPlace *place);

/* Room for what scan_excerpt writes. */
size_t scan_excerpt_bytes(const Scan *scan, ScanPlace from, ScanPlace to);

/*
 * Writes a scan with the rows between two places, after one row of MCUs that only leads the DC
 * level to where it was. Returns its length, or 0 if the file's codes cannot make such a row.
 */
size_t scan_excerpt(const Scan *scan, ScanPlace from, ScanPlace to, uint8_t *excerpt);
