#pragma once

#include "graph/ops.h"

/* Settles the layout's one-way rule, from rows whose ends have been numbered. */
bool settle_twins(const Input *input, Build *build, const char *oneway_name);
