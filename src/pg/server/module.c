/* What runs when the library is loaded. */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "pg/connection/settings.h"
#include "pg/connection/supervisor.h"
#include "pg/rows/custom_scan.h"
#include "pg/rows/planned_input.h"

PG_MODULE_MAGIC;

StaticAssertDecl(FLOAT8PASSBYVAL, "result values are used as Datums, which needs a 64-bit server");

#if PG_VERSION_NUM < 150000
#error "irregpu needs PostgreSQL 15 or later"
#elif PG_VERSION_NUM < 160000
PGDLLEXPORT void _PG_init(void);
#endif

void _PG_init(void)
{
    settings_define();
    custom_scan_install();
    planned_inputs_install();
    if (process_shared_preload_libraries_in_progress)
        supervisor_reserve();
}
