/* The ways in which tables say that a street is one-way. */
#pragma once

#include "pg/read/values.h"

bool type_can_be_direction(Oid type);

/* 1 from source to target only, -1 the other way only, or 0 for both. Anything else is an error. */
int64 value_as_direction(const Column *column, Datum datum);
