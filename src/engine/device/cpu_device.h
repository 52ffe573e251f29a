/* The CPU as a device. */
#pragma once

#include "engine/workspace.h"

extern const DeviceOps cpu_device_ops;

bool cpu_accumulate(Workspace *workspace, uint32_t *numbers, size_t count);
bool cpu_accumulate_pairs(Workspace *workspace, int64_t *pairs, size_t count);
bool cpu_sort_pairs(Workspace *workspace, uint64_t *keys, uint32_t *values, size_t count, int bits);
bool cpu_sort_unique(Workspace *workspace, uint64_t *keys, size_t *count, int bits);
