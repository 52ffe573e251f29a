/*
 * Keeps what backends have found out about the pages of tables, so that other backends need not
 * read those again. The engine does not look into it. Losing it costs only time.
 */
#pragma once

#include "common/protocol.h"

/* Copies the notes into `slot`, and returns their size, which is 0 if there are none. */
uint32_t page_notes_recall(Digest tables, void *slot);
void page_notes_remember(const NotesKey *key, const void *slot);

/* Those that were made for this relation. */
void page_notes_forget(Provenance filter);
