/* Universal Binary JSON, in which XGBoost saves the same members as in JSON. */
#pragma once

#include "gbdt/exchange/import.h"

/* The same values as text, from which every number reads back exactly. */
const char *ubjson_as_json(Import *import, const char *bytes, size_t length);
