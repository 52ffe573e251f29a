/* The backend's side of common/cancel.h. */
#include "postgres.h"

#include "common/cancel.h"
#include "miscadmin.h"

const volatile sig_atomic_t *const backend_is_interrupted = &InterruptPending;

void backend_take_interrupts(void)
{
    CHECK_FOR_INTERRUPTS();
}
