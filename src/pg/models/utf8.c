#include "postgres.h"

#include "mb/pg_wchar.h"
#include "pg/models/utf8.h"

bool text_is_utf8(const char *text)
{
    return pg_verify_mbstr(PG_UTF8, text, (int)strlen(text), true);
}

const char *text_from_utf8(const char *text)
{
    return pg_any_to_server(text, (int)strlen(text), PG_UTF8);
}

const char *text_to_utf8(const char *text)
{
    return pg_server_to_any(text, (int)strlen(text), PG_UTF8);
}
