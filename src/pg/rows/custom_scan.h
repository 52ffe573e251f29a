/*
 * PostgreSQL copies every row of a function in FROM into a tuplestore, which takes longer than
 * the job. This scan takes that node's place and reads the result's columns where they lie.
 */
#pragma once

#include "nodes/extensible.h"

#define CUSTOM_SCAN_NAME "irregpu"

void custom_scan_install(void);

/* The plan's custom_exprs is the call, and its custom_scan_tlist the columns that are used. */
extern const CustomScanMethods custom_scan_methods;
