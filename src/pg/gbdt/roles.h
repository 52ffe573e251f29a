/* The columns of a table that are not features: its label, weight, group and id. */
#pragma once

#include "gbdt/parameters.h"
#include "pg/gbdt/fields.h"
#include "pg/job/job.h"

#define NO_ROLES ((RoleColumns){NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN})

/* An error if it is not there. `argument` is what named it. */
AttrNumber column_for(const Discovery *discovery, const char *name, const char *argument);

/* A number, boolean or category; anything else is an error. */
FieldKind label_kind_of(const Discovery *discovery, AttrNumber attribute);

/* Adds the columns that the model names, after its fields'. Rows with a NULL in one are skipped. */
RoleColumns take_targets(Discovery *discovery, const Model *model);
#define TARGET_ROLES "label, weight or group" /* for notice_skipped_rows */
