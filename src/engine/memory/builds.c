#include "engine/memory/builds.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A futex, since a condition variable would have the waiters wake one by one, behind its mutex. */
static atomic_uint ended;

void builds_announce(void)
{
    ended++;
    syscall(SYS_futex, &ended, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void builds_await(unsigned microseconds)
{
    static _Thread_local unsigned seen;
    struct timespec longest = {0, 1000L * microseconds};
    syscall(SYS_futex, &ended, FUTEX_WAIT_PRIVATE, seen, &longest, NULL, 0);
    seen = ended;
}
