\echo Use "ALTER EXTENSION irregpu UPDATE TO '0.2.0'" to load this file. \quit

-- Every object of 0.1.0 keeps its definition. What has changed is in the library and the engine.
