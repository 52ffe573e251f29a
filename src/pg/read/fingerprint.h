/* What the active snapshot sees of a plan's tables, as a key for each of their parts. */
#pragma once

#include "pg/read/direct_read.h"

typedef struct Fingerprint {
    DirectRead *read;
    Digest secret;
    Moment now;
    Digest tables;   /* the key of their notes */
    PageNote *notes; /* for each part */
    PageNote *newer; /* for each part, a note from a later snapshot if there was one; or zero */
    uint8 *actions;  /* MAKE_NOTE for each part whose note is still to be made */
    bool is_worth_keeping;
} Fingerprint;

/* It starts with every note still to be made. */
Fingerprint fingerprint_start(DirectRead *read, Digest secret);

/* Takes those of the notes from an earlier call that still hold. */
void fingerprint_check(Fingerprint *fingerprint, const PageNote *notes, size_t count);

/* Whether the notes that this backend has kept all hold. It gives up if that takes long to tell. */
bool fingerprint_check_own(Fingerprint *fingerprint);

/* Makes the notes that are missing. Meanwhile it sends all the leaves' rows, if it has a client. */
ReadTally fingerprint_complete(Fingerprint *fingerprint, Client *client, Welcome job);

/* Writes the notes for later calls, and returns their size. */
size_t fingerprint_write_notes(const Fingerprint *fingerprint, PageNote *to);

/* Keeps the notes for this backend's later calls. */
void fingerprint_keep_own(const Fingerprint *fingerprint);
