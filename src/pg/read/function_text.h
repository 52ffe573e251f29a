/* Looks for signs that a function which is declared IMMUTABLE is not. */
#pragma once

/* `builtin_is_pure` judges PostgreSQL's own functions. */
bool function_seems_mutable(Oid function, bool (*builtin_is_pure)(Oid function));
