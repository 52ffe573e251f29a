/* The option monotone_constraints. */
#pragma once

#include "gbdt/parameters.h"
#include "lib/stringinfo.h"
#include "pg/arguments/options.h"

/*
 * Appends a MonotoneConstraint for each. They are given by name, or by position as an array or as
 * "(1,0,-1)".
 */
void read_constraints(const Option *option, const Model *draft, StringInfo constraints);
