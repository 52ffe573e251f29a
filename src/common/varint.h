/*
 * A number in one to five bytes of a model's stream: seven bits to a byte, the lowest first, with
 * the top bit set in all but the last. Only the shortest spelling is valid.
 */
#pragma once

#include "common/model_stream.h"

#define VARINT_BITS 7
#define VARINT_MORE (1U << VARINT_BITS)

PORTABLE void write_varint(ModelStream *stream, uint32_t value)
{
    for (; value >= VARINT_MORE; value >>= VARINT_BITS)
        pass_byte(stream, value | VARINT_MORE);
    pass_byte(stream, value);
}

PORTABLE uint32_t read_varint(ModelStream *stream)
{
    uint64_t value = pass_byte(stream, 0);
    if (value < VARINT_MORE)
        return (uint32_t)value;
    value -= VARINT_MORE;
    for (int shift = VARINT_BITS; shift < 32; shift += VARINT_BITS) {
        uint64_t byte = pass_byte(stream, 0);
        value |= byte % VARINT_MORE << shift;
        if (byte == 0 || value > UINT32_MAX)
            break;
        if (byte < VARINT_MORE)
            return (uint32_t)value;
    }
    stream_fail(stream, "a number is malformed");
    return 0;
}
