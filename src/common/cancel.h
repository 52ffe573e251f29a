/*
 * Lets a backend be cancelled in code that both programs run. Any loop whose length a user chooses
 * needs this. A cancel leaves by a long jump, so the caller may hold nothing but an arena's memory.
 * In the engine and on a GPU these do the plain work, and cost nothing more.
 */
#pragma once

#include <signal.h>
#include <string.h>

#include "common/portable.h"

/* Work that cannot be interrupted inside, such as a copy, is done in pieces of this size. */
#define BYTES_BETWEEN_CANCELS ((size_t)1 << 20)

/* src/pg/cancel.c defines these, since only that folder may include PostgreSQL's headers. */
extern const volatile sig_atomic_t *const backend_is_interrupted;
void backend_take_interrupts(void) __attribute__((cold));

/* It only tests a flag, so it suits even an inner loop. */
PORTABLE void allow_cancel(void)
{
#ifdef IN_BACKEND
    if (*backend_is_interrupted)
        backend_take_interrupts();
#endif
}

static inline void cancellable_copy(void *to, const void *from, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += BYTES_BETWEEN_CANCELS) {
        allow_cancel();
        memcpy((char *)to + at, (const char *)from + at, LESSER(bytes - at, BYTES_BETWEEN_CANCELS));
    }
}
