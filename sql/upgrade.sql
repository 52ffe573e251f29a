\echo Use "ALTER EXTENSION irregpu UPDATE" to load this file. \quit

-- Changes to the last release's objects come here, and the files of sql/added follow.
