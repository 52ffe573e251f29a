/* The columns of tables of pictures and of points. */
#pragma once

#include "pg/arguments/arguments.h"

/* These take them in the order that hough/parameters.h gives. */
void take_scanned_columns(InputTable *table, const Call *call);
void take_point_columns(InputTable *table, const Call *call);

/* The same, but a name that the template lacks gives way to the usual ones. */
void take_template_columns(InputTable *table, const Call *call);
