/* conda-forge's PostgreSQL 18 asks for this header, which glibc has since merged into locale.h. */
#pragma once

#include <locale.h>
