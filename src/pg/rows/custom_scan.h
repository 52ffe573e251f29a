#pragma once

/* Has the planner use the custom scan in place of a function scan over one of our functions. */
void custom_scan_install(void);
