/*
 * A resident input is found by a hash of everything that its rows depend on:
 *
 * - the columns, and the arguments that shape what is built from them;
 * - for whole tables, which attributes are read. For anything else, the role, and the rewritten
 *   query, in which views and policies are written out and stable expressions have their values;
 * - each table's definition, and any settings and catalogs that purity.c says the query reads;
 * - the fingerprint of every table that the plan scans.
 *
 * The lineage leaves out only the rows of the leaves. So within one, equal parts give equal rows.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "pg/job/resident_keys.h"
#include "pg/read/definitions.h"
#include "utils/rel.h"

/* A table that keeps changing would otherwise fill the memory with versions nobody can ask for. */
#define MAX_VERSIONS 4
/* A table of templates would otherwise push out every graph. */
#define MAX_VALUES 64

bool is_whole(const Reader *reader)
{
    return scans_are_whole(&reader->direct.scans, reader->direct.columns->count);
}

/* A query's rows may depend on who asks, and finding them resident would confirm a guess. */
static void hash_role(Hasher *hasher)
{
    hasher_add_word(hasher, (uint64_t)GetSessionUserId() << 32 | GetUserId());
}

/* What, besides the rows, decides what the engine builds. */
static Hasher start_key(const RequestInput *input, Digest secret)
{
    const ColumnList *columns = &input->table->columns;
    Hasher hasher = hasher_start(secret);
    hasher_add_word(&hasher, MyDatabaseId);
    hasher_add_bytes(&hasher, input->shaping.data, input->shaping.size);
    hasher_add_word(&hasher, columns->count);
    for (int i = 0; i < columns->count; i++)
        hasher_add_word(&hasher, (uint64_t)columns->items[i].type << 32 | columns->items[i].kind);
    return hasher;
}

/* A family is all the versions of one input, so its hash leaves the rows out. */
static Hasher start_family(const RequestInput *input, const Reader *reader, Digest secret)
{
    const Source *source = &input->table->source;
    const ColumnList *columns = &input->table->columns;
    Hasher hasher = start_key(input, secret);
    hasher_add_word(&hasher, source->relation ? RelationGetRelid(source->relation) : InvalidOid);
    if (!is_whole(reader))
        hash_role(&hasher);
    hasher_add_bytes(&hasher, source->text, strlen(source->text));
    for (int i = 0; i < columns->count; i++) {
        const char *name = NameStr(columns->items[i].name);
        hasher_add_bytes(&hasher, name, strlen(name));
    }
    return hasher;
}

/* A table and its plain views share one resident input, which is listed under the table. */
static Oid relation_to_list(const Source *source, const Reader *reader)
{
    if (source->relation &&
        !(is_whole(reader) && source->relation->rd_rel->relkind == RELKIND_VIEW))
        return RelationGetRelid(source->relation);
    ListCell *cell;
    foreach (cell, reader->query->plannedstmt->rtable) {
        const RangeTblEntry *entry = lfirst(cell);
        if (entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_VIEW)
            return entry->relid;
    }
    return InvalidOid;
}

static ResidentKey finish_key(const RequestInput *input, const Reader *reader, Digest secret,
                              Digest exact, Digest lineage, Digest variant)
{
    return (ResidentKey){exact,
                         lineage,
                         variant,
                         hasher_finish(start_family(input, reader, secret)),
                         {MyDatabaseId, relation_to_list(&input->table->source, reader)},
                         .versions = MAX_VERSIONS};
}

static void hash_definitions(const PlannedStmt *plan, Hasher *hasher)
{
    ListCell *cell;
    foreach (cell, plan->rtable) {
        const RangeTblEntry *entry = lfirst(cell);
        if (entry->rtekind != RTE_RELATION || entry->relkind == RELKIND_VIEW)
            continue;
        Relation table = table_open(entry->relid, NoLock);
        hash_table_definition(table, hasher);
        table_close(table, NoLock);
    }
}

/* One table can be the leaf of several branches, so each is known by its place in the query. */
static void hash_leaves(const Scans *scans, bool are_whole, int columns, Hasher *hasher)
{
    hasher_add_word(hasher, scans->leaf_count);
    for (const Leaf *leaf = scans->leaves; leaf < scans->leaves + scans->leaf_count; leaf++) {
        for (int column = 0; are_whole && column < columns; column++)
            hasher_add_word(hasher, leaf_attribute(leaf, column));
        if (!are_whole)
            hasher_add_word(hasher, ((const Scan *)leaf->scan->ss.ps.plan)->scanrelid);
    }
}

/* Some columns are sent as their text, which can change without the table. */
static Purity purity_of_columns(const ColumnList *columns, Purity purity)
{
    for (const Column *column = columns->items; column < columns->items + columns->count;
         column++) {
        purity.is_impure |= OidIsValid(column->time_type) || OidIsValid(column->config);
        if (column->kind == COLUMN_INTEGER || column->kind == COLUMN_REAL ||
            column->kind == COLUMN_GEOMETRY)
            continue;
        purity.reads_catalogs |= column->is_enum;
        purity.is_impure |= !column->is_enum && !type_has_fixed_text(column->type);
    }
    return purity;
}

/* A catalog's rows can be overwritten in place, and its file replaced under the same number. */
static bool can_be_fingerprinted(const Scans *scans)
{
    for (int i = 0; i < scans->table_count; i++)
        if (!is_user_defined(scans->tables[i].table))
            return false;
    return scans->are_all_heaps && scans->parts <= MAX_PARTS;
}

bool hash_query(const RequestInput *input, const Reader *reader, Digest secret, Digest *query)
{
    const Scans *scans = &reader->direct.scans;
    const ColumnList *columns = &input->table->columns;
    bool whole = is_whole(reader);
    Purity purity = purity_of_columns(columns, whole ? (Purity){0} : reader->purity);
    if (purity.is_impure || !can_be_fingerprinted(scans))
        return false;
    Hasher hasher = start_key(input, secret);
    hasher_add_word(&hasher, whole);
    hash_leaves(scans, whole, columns->count, &hasher);
    hash_definitions(reader->query->plannedstmt, &hasher);
    if (!whole) {
        const char *tree = nodeToString(reader->simplified);
        hasher_add_bytes(&hasher, tree, strlen(tree));
        hash_role(&hasher);
    }
    if (purity.reads_settings)
        hash_settings(&hasher);
    if (purity.reads_catalogs)
        hash_catalogs(&hasher);
    *query = hasher_finish(hasher);
    /* The plan may have been made from a definition older than the one that was hashed. */
    return !purity.reads_catalogs || reader->catalog_generation == catalog_generation();
}

static void hash_parts(const Fingerprint *fingerprint, uint32 first, uint32 end, Hasher *hasher)
{
    /* VACUUM may cut empty parts off a table's end, so they do not count. */
    for (const PageNote *note = fingerprint->notes + first; note < fingerprint->notes + end; note++)
        if (!digests_equal(note->part.rows, (Digest){0}))
            hasher_add_bytes(hasher, &note->part, sizeof note->part);
}

ResidentKey key_of_tables(const RequestInput *input, const Reader *reader, Digest query,
                          const Fingerprint *fingerprint)
{
    const Scans *scans = &reader->direct.scans;
    Hasher hasher = hasher_start(fingerprint->secret);
    hasher_add_bytes(&hasher, &query, sizeof query);
    hasher_add_bytes(&hasher, &fingerprint->tables, sizeof fingerprint->tables);
    hash_parts(fingerprint, scans->leaf_parts, scans->parts, &hasher);
    Digest lineage = hasher_finish(hasher);
    hash_parts(fingerprint, 0, scans->leaf_parts, &hasher);
    ResidentKey key =
        finish_key(input, reader, fingerprint->secret, hasher_finish(hasher), lineage, query);
    key.part_count = scans->leaf_parts;
    return key;
}

ResidentKey key_of_rows(const RequestInput *input, const Reader *reader, Digest secret, Digest rows)
{
    Hasher hasher = start_family(input, reader, secret);
    hasher_add_bytes(&hasher, &rows, sizeof rows);
    Digest exact = hasher_finish(hasher);
    return finish_key(input, reader, secret, exact, exact, exact);
}

/* The role is in the key, or finding a value resident would tell that another role has it. */
ResidentKey key_of_value(const RequestInput *input, Digest secret)
{
    Hasher family = hasher_start(secret);
    hasher_add_word(&family, MyDatabaseId);
    hasher_add_word(&family, GetUserId());
    Hasher exact = family;
    hasher_add_bytes(&exact, input->shaping.data, input->shaping.size);
    hasher_add_bytes(&exact, input->value.data, input->value.size);
    return (ResidentKey){hasher_finish(exact),  hasher_finish(exact),       hasher_finish(exact),
                         hasher_finish(family), {MyDatabaseId, InvalidOid}, .versions = MAX_VALUES};
}
