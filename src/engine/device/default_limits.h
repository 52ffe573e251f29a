/* The memory that a device may use if no setting says. */
#pragma once

#include <stdint.h>

/* Half is left to PostgreSQL. The CPU shares the rest equally with GPUs that have no other. */
static inline uint64_t default_share_of_host(uint64_t host_bytes, unsigned integrated_gpus)
{
    return host_bytes / 2 / (1 + integrated_gpus);
}

/* A tenth is left for the CUDA context. */
static inline uint64_t default_share_of_card(uint64_t card_bytes)
{
    return card_bytes - card_bytes / 10;
}
