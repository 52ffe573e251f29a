#include <string.h>

#include "image/raster.h"

#define HEADER_BYTES 8
#define ENTRY_BYTES 12
#define TAG_ORIENTATION 0x0112
#define TYPE_SHORT 3
#define TYPE_LONG 4

int exif_orientation(const uint8_t *tiff, size_t length)
{
    if (length < HEADER_BYTES || (memcmp(tiff, "MM\0*", 4) != 0 && memcmp(tiff, "II*\0", 4) != 0))
        return 0;
    bool big_endian = tiff[0] == 'M';
    size_t at = number_at(tiff + 4, 4, big_endian);
    if (at + 2 > length)
        return 0;
    uint32_t entries = number_at(tiff + at, 2, big_endian);
    for (at += 2; entries > 0 && at + ENTRY_BYTES <= length; entries--, at += ENTRY_BYTES) {
        uint32_t type = number_at(tiff + at + 2, 2, big_endian);
        if (number_at(tiff + at, 2, big_endian) != TAG_ORIENTATION ||
            (type != TYPE_SHORT && type != TYPE_LONG))
            continue;
        uint32_t value = number_at(tiff + at + 8, type == TYPE_SHORT ? 2 : 4, big_endian);
        return value <= 8 ? (int)value : 0;
    }
    return 0;
}
