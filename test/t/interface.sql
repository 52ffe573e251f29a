-- A line for each object of the extension, with all that a caller, a view or a dump depends on.
WITH members AS (
    SELECT classid, objid FROM pg_depend
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'irregpu')
), details (classid, objid, line, privileges, owner) AS (
    SELECT p.tableoid, p.oid,
           concat_ws(' ', format('function %s(%s) returns %s;', proname, pg_get_function_arguments(p.oid),
                                 pg_get_function_result(p.oid)),
                     CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END,
                     CASE proparallel WHEN 's' THEN 'parallel-safe' WHEN 'r' THEN 'parallel-restricted'
                                      ELSE 'parallel-unsafe' END,
                     CASE WHEN proisstrict THEN 'strict' END,
                     CASE WHEN prosecdef THEN 'security-definer' END,
                     CASE WHEN proleakproof THEN 'leakproof' END,
                     'support=' || nullif(prosupport, 0)::regproc,
                     'set=' || proconfig::text,
                     CASE WHEN probin IS NOT NULL AND prosrc <> proname THEN 'symbol=' || prosrc END),
           coalesce(proacl, acldefault('f', proowner)), proowner
    FROM pg_proc p
    UNION ALL
    SELECT t.tableoid, t.oid,
           format('type %s; input=%s output=%s receive=%s send=%s length=%s alignment=%s storage=%s',
                  typname, typinput, typoutput, typreceive, typsend, typlen, typalign, typstorage),
           coalesce(typacl, acldefault('T', typowner)), typowner
    FROM pg_type t
    UNION ALL
    SELECT c.tableoid, c.oid,
           format('%s(%s)%s', pg_describe_object(c.tableoid, c.oid, 0),
                  (SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
                   FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
                  '; ' || reloptions::text),
           coalesce(relacl, acldefault('r', relowner)), relowner
    FROM pg_class c
    UNION ALL
    SELECT c.tableoid, c.oid,
           format('%s; context=%s method=%s function=%s', pg_describe_object(c.tableoid, c.oid, 0),
                  castcontext, castmethod, castfunc::regproc),
           NULL, NULL
    FROM pg_cast c
)
SELECT format('%s; granted: %s', coalesce(line, pg_describe_object(classid, objid, 0)),
              (SELECT coalesce(string_agg(privilege, ', ' ORDER BY privilege), 'nothing')
               FROM aclexplode(privileges),
                    format('%s to %s', lower(privilege_type),
                           coalesce(nullif(grantee, 0)::regrole::text, 'public')) privilege
               WHERE grantee <> owner))
FROM members LEFT JOIN details USING (classid, objid)
-- From PostgreSQL 17 on, the array and row types that come with other objects are members too.
WHERE NOT EXISTS (SELECT FROM pg_depend d
                  WHERE (d.classid, d.objid, d.deptype) = (members.classid, members.objid, 'i'))
