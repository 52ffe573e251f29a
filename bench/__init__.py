"""`make bench`. A family of algorithms adds a module with workloads() to FAMILIES in __main__."""
