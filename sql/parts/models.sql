
-- The model types. DEFINE_MODEL_TYPE defines their four functions in the library.
-- Calls are qualified, since a closer match in the extension's schema would run as a superuser.
DO $$
DECLARE
    model record;
BEGIN
    FOR model IN SELECT * FROM (VALUES
        ('gbdt_model', 'a', 'boosted trees, with their features, classes and history'),
        ('lda_model', 'an', 'topics, with their words, their history and how text is split')
    ) AS models(name, article, description) LOOP
        EXECUTE pg_catalog.format($create$
            CREATE TYPE %1$s;

            CREATE FUNCTION irregpu_%1$s_in(cstring) RETURNS %1$s
            AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

            CREATE FUNCTION irregpu_%1$s_out(%1$s) RETURNS cstring
            AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

            CREATE FUNCTION irregpu_%1$s_recv(internal) RETURNS %1$s
            AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

            CREATE FUNCTION irregpu_%1$s_send(%1$s) RETURNS bytea
            AS 'MODULE_PATHNAME' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;

            CREATE TYPE %1$s (
                INPUT = irregpu_%1$s_in, OUTPUT = irregpu_%1$s_out,
                RECEIVE = irregpu_%1$s_recv, SEND = irregpu_%1$s_send, STORAGE = external);

            COMMENT ON TYPE %1$s IS %3$L;
            COMMENT ON FUNCTION irregpu_%1$s_in IS 'reads and validates %2$s %1$s''s text';
            COMMENT ON FUNCTION irregpu_%1$s_out IS 'writes %2$s %1$s as text';
            COMMENT ON FUNCTION irregpu_%1$s_recv IS 'reads and validates %2$s %1$s''s bytes';
            COMMENT ON FUNCTION irregpu_%1$s_send IS 'writes %2$s %1$s as bytes';
            $create$, model.name, model.article, model.description);
    END LOOP;
END $$;
