#pragma once

#include "common/protocol.h"

extern int irregpu_device; /* a DeviceChoice */
extern bool irregpu_enable_resident;
extern bool irregpu_enable_hierarchy;
extern bool irregpu_enable_direct_read;
extern bool irregpu_enable_custom_scan;

void settings_define(void);

/* The engine reads no configuration file: each request brings these along. */
Settings settings_for_engine(void);
