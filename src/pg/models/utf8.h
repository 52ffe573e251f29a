/* A model's strings are in UTF-8, whatever the database's encoding. */
#pragma once

bool text_is_utf8(const char *text);

/* A conversion may return its argument, and fails on what has no match. */
const char *text_from_utf8(const char *text);
const char *text_to_utf8(const char *text);
