"""`make bench`. A new family of algorithms adds a module to `workloads`, and names it there."""
