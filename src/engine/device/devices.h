/* The engine's devices under the server's settings. A GPU is started when first needed. */
#pragma once

#include "engine/device.h"

void devices_configure(const Settings *settings);
Device *devices_cpu(void);

/* False for a GPU that irregpu.gpus no longer lists. */
bool devices_allow(const Device *device);

/* The usable GPU with the most room, or NULL and the reason. */
Device *devices_pick_gpu(Error *error);

/* The usable GPUs, each as often as irregpu.gpus lists it. Returns how many. */
size_t devices_listed_gpus(Device *usable[MAX_GPUS]);

/* The CPU, then each GPU, or one entry that says why there is none. Returns how many. */
size_t devices_list(DeviceStatus statuses[1 + MAX_GPUS]);

/* Gives pooled memory back to the system. */
void devices_trim(void);
