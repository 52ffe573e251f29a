/* Moves a resident's memory to a temporary file, and back. No job may be using it meanwhile. */
#pragma once

#include <stdio.h>

#include "engine/workspace.h"

/*
 * `device` is the GPU that the holding has blocks on, if it has any. Returns the file to close. If
 * that cannot be written, or the monitor stops, it returns NULL, and the holding is as it was.
 */
FILE *holding_park(Block *holding, Device *device, Monitor *monitor);

/* If there is too little room, it returns false, and may be called again. */
bool holding_restore(Block *holding, Device *device, FILE *file, Relocation *relocate, void *thing);
