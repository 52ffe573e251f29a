/* The columns of a table of cells or of points. */
#pragma once

#include "pg/arguments/roles.h"
#include "poisson/parameters.h"

extern const Role grid_roles[GRID_COLUMNS];

/*
 * Whether these columns are named as a longitude and a latitude. If only one is, or they are the
 * other way round, that is an error, whose hint ends with `for_a_plane`.
 */
bool names_are_degrees(const InputTable *table, const char *x, const char *y,
                       const char *for_a_plane);

/* If a coordinate is missing and a column holds points, the hint says how to take them apart. */
__attribute__((noreturn)) void refuse_missing_column(const InputTable *table, int role);
