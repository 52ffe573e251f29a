/* Draws what a search found over its picture. */
#pragma once

#include "engine/workspace.h"
#include "hough/parameters.h"
#include "image/image.h"

/*
 * The picture is in colour. The template is optional, and in grey. The caller releases the memory.
 */
bool draw_marks(Workspace *host, const Image *picture, const Image *template,
                const DrawnMark *marks, size_t count);
