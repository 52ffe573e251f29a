/* Names a file that cannot be decoded, by its first bytes. */
#pragma once

#include "common/error.h"

/* The error for a value that is not a PNG, JPEG or PNM file. */
Error image_format_error(const uint8_t *bytes, size_t length);
