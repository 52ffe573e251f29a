#include "image/jpeg_scan.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define MARKER 0xff
#define LONGEST_CODE 16
#define DC_SIZES 16
#define END_OF_BLOCK 0x00
#define SIXTEEN_ZEROS 0xf0
#define MOST_STEP_BITS 31 /* a code and its value */

typedef struct BitWriter {
    uint8_t *next;
    uint64_t bits;
    int bit_count;
} BitWriter;

/* Returns how many there are, shortest first. */
static int list_codes(const JHUFF_TBL *table, Code codes[256])
{
    int count = 0;
    for (uint32_t length = 1, bits = 0; length <= LONGEST_CODE; length++, bits *= 2)
        for (int i = 0; i < table->bits[length]; i++, count++)
            codes[count] = (Code){(uint16_t)bits++, (uint8_t)length, table->huffval[count]};
    return count;
}

static void index_codes(const JHUFF_TBL *table, Code by_window[1 << WINDOW_BITS])
{
    Code codes[256];
    int count = list_codes(table, codes);
    memset(by_window, 0, sizeof(Code) << WINDOW_BITS);
    for (int i = 0; i < count && codes[i].length <= WINDOW_BITS; i++) {
        int spare = WINDOW_BITS - codes[i].length;
        for (int rest = 0; rest < 1 << spare; rest++)
            by_window[codes[i].bits << spare | rest] = codes[i];
    }
}

static Code long_code(const JHUFF_TBL *table, uint64_t bits)
{
    for (uint32_t length = 1, first = 0, index = 0; length <= LONGEST_CODE; length++) {
        uint32_t code = (uint32_t)(bits >> (64 - length));
        if (code - first < table->bits[length])
            return (Code){(uint16_t)code, (uint8_t)length, table->huffval[index + code - first]};
        index += table->bits[length];
        first = 2 * (first + table->bits[length]);
    }
    return (Code){0};
}

static Stride stride_on(Stride stride, Code code)
{
    int size = code.symbol & 15;
    int more = size || code.symbol == SIXTEEN_ZEROS ? (code.symbol >> 4) + 1 : DCTSIZE2;
    return (Stride){(uint8_t)(stride.bits + code.length + size),
                    (uint8_t)(stride.coefficients + more), stride.coefficients, 0};
}

static Stride stride_of_window(const BlockCodes *codes, uint32_t window)
{
    Stride stride = {0};
    while (stride.bits < WINDOW_BITS && stride.coefficients < DCTSIZE2) {
        Code code = codes->ac[(window << stride.bits) % (1 << WINDOW_BITS)];
        if (code.length == 0 || stride.bits + code.length > WINDOW_BITS)
            break;
        stride = stride_on(stride, code);
    }
    return stride;
}

void scan_open(Scan *scan, const struct jpeg_decompress_struct *jpeg)
{
    scan->jpeg = jpeg;
    scan->end = jpeg->src->next_input_byte + jpeg->src->bytes_in_buffer;
    for (int i = 0; i < jpeg->comps_in_scan && !jpeg->restart_interval; i++) {
        BlockCodes *codes = &scan->components[i];
        codes->dc_table = jpeg->dc_huff_tbl_ptrs[jpeg->cur_comp_info[i]->dc_tbl_no];
        codes->ac_table = jpeg->ac_huff_tbl_ptrs[jpeg->cur_comp_info[i]->ac_tbl_no];
        index_codes(codes->dc_table, codes->dc);
        index_codes(codes->ac_table, codes->ac);
        for (uint32_t window = 0; window < 1 << WINDOW_BITS; window++)
            codes->strides[window] = stride_of_window(codes, window);
    }
}

/* A data byte of 0xff has a zero after it. Anything else there ends the data. */
static ScanPlace read_bytes(ScanPlace place, const uint8_t *end)
{
    while (place.bit_count < 56 && end - place.next >= 2 &&
           (place.next[0] != MARKER || place.next[1] == 0)) {
        place.bits |= (uint64_t)place.next[0] << (56 - place.bit_count);
        place.bit_count += 8;
        place.next += place.next[0] == MARKER ? 2 : 1;
    }
    return place;
}

/* Eight bytes, the first highest. If there are fewer, it gives markers. */
static inline uint64_t word_at(const uint8_t *bytes, const uint8_t *end)
{
    uint64_t word = UINT64_MAX;
    if (end - bytes >= (ptrdiff_t)sizeof word)
        memcpy(&word, bytes, sizeof word);
    return be64toh(word);
}

static inline bool has_marker(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / MARKER;
    return (~word - ones) & word & ones << 7;
}

/* Leaves at least 56 bits, unless the data has ended. The count must not be negative. */
static inline void read_ahead(ScanPlace *place, const uint8_t *end)
{
    uint64_t word = word_at(place->next, end);
    if (__builtin_expect(has_marker(word), false)) {
        *place = read_bytes(*place, end);
        return;
    }
    /* The part of a byte that is not counted is read again, to the same bits. */
    place->bits |= word >> place->bit_count;
    place->next += (63 - place->bit_count) >> 3;
    place->bit_count |= 56;
}

/* False if there were not so many. */
static inline bool drop_bits(ScanPlace *place, int count)
{
    place->bits <<= count;
    return (place->bit_count -= count) >= 0;
}

static inline Code code_at(const Code *by_window, const JHUFF_TBL *table, uint64_t bits)
{
    Code code = by_window[bits >> (64 - WINDOW_BITS)];
    return code.length ? code : long_code(table, bits);
}

static inline bool pass_block(const BlockCodes *codes, bool is_luma, ScanPlace *place,
                              const uint8_t *end)
{
    read_ahead(place, end);
    Code code = code_at(codes->dc, codes->dc_table, place->bits);
    int64_t value = (int64_t)(place->bits << code.length >> 1 >> (63 - code.symbol));
    int64_t range = (int64_t)1 << code.symbol;
    if (is_luma)
        place->level += 2 * value < range ? value + 1 - range : value;
    if (code.length == 0 || !drop_bits(place, code.length + code.symbol))
        return false;
    for (int done = 1; done < DCTSIZE2;) {
        /* What the last step left is enough for this one, so the lookup need not wait for more. */
        Stride stride = codes->strides[place->bits >> (64 - WINDOW_BITS)];
        read_ahead(place, end);
        if (stride.bits == 0 || done + stride.before_last >= DCTSIZE2) {
            code = code_at(codes->ac, codes->ac_table, place->bits);
            if (code.length == 0)
                return false;
            stride = stride_on((Stride){0}, code);
        }
        if (!drop_bits(place, stride.bits))
            return false;
        done += stride.coefficients;
    }
    return true;
}

_Static_assert(56 - MOST_STEP_BITS >= WINDOW_BITS, "a step leaves a window's bits");

static bool pass_units(const Scan *scan, uint64_t count, ScanPlace *from)
{
    const struct jpeg_decompress_struct *jpeg = scan->jpeg;
    ScanPlace place = *from;
    for (uint64_t unit = 0; unit < count; unit++)
        for (int block = 0; block < jpeg->blocks_in_MCU; block++) {
            int component = jpeg->MCU_membership[block];
            if (!pass_block(&scan->components[component], component == 0, &place, scan->end))
                return false;
        }
    *from = place;
    return true;
}

/* The code of the next marker, which it moves past, or 0 if there is none. */
static int pass_marker(const uint8_t **next, const uint8_t *end)
{
    for (const uint8_t *at = *next; (at = memchr(at, MARKER, end - at)) && ++at < end;)
        if (*at != 0 && *at != MARKER) {
            *next = at + 1;
            return *at;
        }
    return 0;
}

bool scan_pass_rows(const Scan *scan, uint32_t from_row, uint32_t to_row, ScanPlace *place)
{
    const struct jpeg_decompress_struct *jpeg = scan->jpeg;
    bool is_last = to_row == jpeg->MCU_rows_in_scan;
    uint64_t units_per_row = jpeg->MCUs_per_row;
    if (jpeg->restart_interval == 0) {
        if (!pass_units(scan, (to_row - from_row) * units_per_row, place))
            return false;
        const uint8_t *next = place->next;
        return !is_last || pass_marker(&next, scan->end) == JPEG_EOI;
    }
    uint64_t restarts = (to_row * units_per_row - is_last) / jpeg->restart_interval;
    for (; place->restarts < restarts; place->restarts++)
        if (pass_marker(&place->next, scan->end) != JPEG_RST0 + (int)(place->restarts % 8))
            return false;
    return true;
}

static inline void write_bits(BitWriter *writer, uint32_t bits, int count)
{
    writer->bits = writer->bits << count | bits;
    for (writer->bit_count += count; writer->bit_count >= 8;) {
        writer->bit_count -= 8;
        uint8_t byte = *writer->next++ = (uint8_t)(writer->bits >> writer->bit_count);
        if (byte == MARKER)
            *writer->next++ = 0;
    }
}

/* Eight bytes at once, where none is 0xff before the shift or after it. */
static BitWriter copy_data(BitWriter writer, const uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        uint64_t word = word_at(at, end);
        uint64_t shifted = writer.bits << 1 << (63 - writer.bit_count) | word >> writer.bit_count;
        if (has_marker(word) || has_marker(shifted)) {
            write_bits(&writer, *at, 8);
            at += *at == MARKER ? 2 : 1;
            continue;
        }
        shifted = htobe64(shifted);
        memcpy(writer.next, &shifted, sizeof shifted);
        writer.next += sizeof shifted;
        writer.bits = word;
        at += sizeof word;
    }
    return writer;
}

/* The codes for the sizes of a DC difference, and for the end of a block. */
typedef struct FlatCodes {
    Code sizes[DC_SIZES];
    Code end;
} FlatCodes;

static FlatCodes flat_codes(const BlockCodes *tables)
{
    FlatCodes flat = {0};
    Code codes[256];
    for (int i = list_codes(tables->dc_table, codes); i-- > 0;)
        flat.sizes[codes[i].symbol] = codes[i];
    for (int i = list_codes(tables->ac_table, codes); i-- > 0;)
        if (codes[i].symbol == END_OF_BLOCK)
            flat.end = codes[i];
    return flat;
}

/* An optimized table lacks the sizes that its file does not use. Returns the nearest difference. */
static int64_t write_flat_block(BitWriter *writer, const FlatCodes *codes, int64_t wanted)
{
    Code best = {0};
    int64_t nearest = 0;
    for (int size = 0; size < DC_SIZES; size++) {
        int64_t amount = LESSER(GREATER(labs(wanted), (1 << size) / 2), (1 << size) - 1);
        if (codes->sizes[size].length &&
            (!best.length || labs(labs(wanted) - amount) < labs(labs(wanted) - nearest))) {
            best = codes->sizes[size];
            nearest = amount;
        }
    }
    write_bits(writer, best.bits, best.length);
    write_bits(writer, (uint32_t)(wanted < 0 ? (1 << best.symbol) - 1 - nearest : nearest),
               best.symbol);
    write_bits(writer, codes->end.bits, codes->end.length);
    return wanted < 0 ? -nearest : nearest;
}

static bool write_leading_row(const Scan *scan, int64_t level, BitWriter *writer)
{
    const struct jpeg_decompress_struct *jpeg = scan->jpeg;
    FlatCodes codes[COUNT_OF(scan->components)] = {0};
    for (int i = 0; i < jpeg->comps_in_scan; i++) {
        codes[i] = flat_codes(&scan->components[i]);
        if (codes[i].end.length == 0)
            return false;
    }
    int64_t wanted[COUNT_OF(codes)] = {level};
    for (uint32_t unit = 0; unit < jpeg->MCUs_per_row; unit++)
        for (int block = 0; block < jpeg->blocks_in_MCU; block++) {
            int component = jpeg->MCU_membership[block];
            wanted[component] -= write_flat_block(writer, &codes[component], wanted[component]);
        }
    return wanted[0] == 0;
}

size_t scan_excerpt_bytes(const Scan *scan, ScanPlace from, ScanPlace to)
{
    size_t blocks = (size_t)scan->jpeg->MCUs_per_row * scan->jpeg->blocks_in_MCU;
    size_t leading = divide_up(blocks * (MOST_STEP_BITS + LONGEST_CODE), 8);
    /* Once shifted, any byte may be 0xff. */
    return 2 * (leading + sizeof from.bits + (size_t)(to.next - from.next) + 2);
}

size_t scan_excerpt(const Scan *scan, ScanPlace from, ScanPlace to, uint8_t *excerpt)
{
    BitWriter writer = {excerpt, 0, 0};
    if (!write_leading_row(scan, from.level, &writer))
        return 0;
    for (int i = 0; i < from.bit_count; i++)
        write_bits(&writer, from.bits >> (63 - i) & 1, 1);
    writer = copy_data(writer, from.next, to.next);
    write_bits(&writer, 0, 7);
    *writer.next++ = MARKER;
    *writer.next++ = JPEG_EOI;
    return (size_t)(writer.next - excerpt);
}
