/*
 * Stands between the engine and the system, refuses the request that test/t/test_allocations.py
 * names in a shared file, and counts what has not been given back.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PLAN_PATH "fragile.plan"

typedef struct Plan {
    atomic_llong first_refused; /* these two count from 1 */
    atomic_llong last_refused;
    atomic_llong requests;
    atomic_llong held;
} Plan;

static Plan *plan;

__attribute__((constructor)) static void map_plan(void)
{
    /* The processes that the engine starts for METIS are refused nothing. */
    static Plan own;
    plan = &own;
    if (strcmp(program_invocation_name, "irregpu-metis") == 0)
        return;
    int file = open(PLAN_PATH, O_RDWR | O_CLOEXEC);
    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (plan == MAP_FAILED)
        abort();
    close(file);
    plan->held = 0;
}

static bool refused(void)
{
    long long number = ++plan->requests;
    if (number < plan->first_refused || number > plan->last_refused)
        return false;
    errno = ENOMEM;
    return true;
}

static void *held(void *memory)
{
    plan->held += memory != NULL;
    return memory;
}

void *fragile_malloc(size_t bytes)
{
    return refused() ? NULL : held(malloc(bytes));
}

void *fragile_calloc(size_t count, size_t size)
{
    return refused() ? NULL : held(calloc(count, size));
}

void *fragile_realloc(void *memory, size_t bytes)
{
    if (!memory)
        return fragile_malloc(bytes);
    return refused() ? NULL : realloc(memory, bytes);
}

void *fragile_aligned_alloc(size_t alignment, size_t bytes)
{
    return refused() ? NULL : held(aligned_alloc(alignment, bytes));
}

void fragile_free(void *memory)
{
    plan->held -= memory != NULL;
    free(memory);
}

void *fragile_mmap(void *address, size_t bytes, int access, int flags, int file, off_t offset)
{
    void *memory = refused() ? MAP_FAILED : mmap(address, bytes, access, flags, file, offset);
    plan->held += memory != MAP_FAILED;
    return memory;
}

int fragile_munmap(void *memory, size_t bytes)
{
    plan->held--;
    return munmap(memory, bytes);
}

int fragile_memfd_create(const char *name, unsigned flags)
{
    return refused() ? -1 : memfd_create(name, flags);
}

int fragile_fallocate(int file, int mode, off_t offset, off_t bytes)
{
    return refused() ? -1 : fallocate(file, mode, offset, bytes);
}

int fragile_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*work)(void *), void *context)
{
    return refused() ? EAGAIN : pthread_create(thread, attributes, work, context);
}

/* These four take the place of libjpeg's own. */
void *jpeg_get_small(void *jpeg, size_t bytes)
{
    (void)jpeg;
    return fragile_malloc(bytes);
}

void jpeg_free_small(void *jpeg, void *memory, size_t bytes)
{
    (void)jpeg, (void)bytes;
    fragile_free(memory);
}

void *jpeg_get_large(void *jpeg, size_t bytes) __attribute__((alias("jpeg_get_small")));
void jpeg_free_large(void *jpeg, void *memory, size_t bytes)
    __attribute__((alias("jpeg_free_small")));

#ifdef HAVE_CUDA

/* Declared here, since the C compiler is not told where CUDA's headers are. */
enum { CUDA_SUCCESS = 0, CUDA_OUT_OF_MEMORY = 2 };
int cudaMallocFromPoolAsync(void **memory, size_t bytes, void *pool, void *stream);
int cudaFreeAsync(void *memory, void *stream);
int cudaStreamCreateWithFlags(void **stream, unsigned flags);
int cudaStreamDestroy(void *stream);
int cudaHostRegister(void *memory, size_t bytes, unsigned flags);
int cudaHostUnregister(void *memory);

static int counted(int result, int change)
{
    plan->held += result == CUDA_SUCCESS ? change : 0;
    return result;
}

int fragile_cudaMallocFromPoolAsync(void **memory, size_t bytes, void *pool, void *stream)
{
    return refused() ? CUDA_OUT_OF_MEMORY
                     : counted(cudaMallocFromPoolAsync(memory, bytes, pool, stream), 1);
}

int fragile_cudaFreeAsync(void *memory, void *stream)
{
    return counted(cudaFreeAsync(memory, stream), -1);
}

int fragile_cudaStreamCreateWithFlags(void **stream, unsigned flags)
{
    return refused() ? CUDA_OUT_OF_MEMORY : counted(cudaStreamCreateWithFlags(stream, flags), 1);
}

int fragile_cudaStreamDestroy(void *stream)
{
    return counted(cudaStreamDestroy(stream), -1);
}

int fragile_cudaHostRegister(void *memory, size_t bytes, unsigned flags)
{
    return refused() ? CUDA_OUT_OF_MEMORY : counted(cudaHostRegister(memory, bytes, flags), 1);
}

int fragile_cudaHostUnregister(void *memory)
{
    return counted(cudaHostUnregister(memory), -1);
}

#endif
