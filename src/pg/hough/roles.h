/* The columns of tables of pictures and of points. `names` are the <role>_column arguments. */
#pragma once

#include "pg/read/input_table.h"

enum { ID_NAME, IMAGE_NAME, SCAN_NAMES };

/* These take them in the order that hough/parameters.h gives. */
void take_scanned_columns(InputTable *table, const NullableDatum *names);
void take_point_columns(InputTable *table, const NullableDatum *names);

/* The same, but a name that the template lacks gives way to the usual ones. */
void take_template_columns(InputTable *table, const NullableDatum *names);
