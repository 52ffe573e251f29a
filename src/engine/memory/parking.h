/* Moves a resident's memory to a temporary file, and back. No job may be using it meanwhile. */
#pragma once

#include <stdio.h>

#include "engine/memory/resident.h"

/*
 * Returns the file, which the caller closes. If that cannot be written, or the monitor stops, it
 * returns NULL, and the thing is as it was.
 */
FILE *thing_park(const ResidentThing *thing, Monitor *monitor);

/* If there is too little room, it returns false, and may be called again. */
bool thing_restore(const ResidentThing *thing, FILE *file, Relocation *relocate);
