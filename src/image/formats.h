/* Tells a file's format from its first bytes. */
#pragma once

#include "common/error.h"

typedef enum ImageFormat { FORMAT_PNG, FORMAT_JPEG, FORMAT_PNM, FORMAT_OTHER } ImageFormat;

ImageFormat image_format(const uint8_t *bytes, size_t length);

/* Says what a value of FORMAT_OTHER is instead. */
Error image_format_error(const uint8_t *bytes, size_t length);
