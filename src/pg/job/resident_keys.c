#include "postgres.h"

#include "miscadmin.h"
#include "pg/job/resident_keys.h"
#include "pg/read/fingerprint.h"
#include "utils/rel.h"

/* A table that keeps changing would otherwise fill the memory with versions nobody can ask for. */
#define MAX_VERSIONS 4
/* A table of templates would otherwise push out every graph. */
#define MAX_VALUES 64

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
    /* A query's rows may depend on who asks, and finding them resident would confirm a guess. */
    if (!reader->direct)
        hasher_add_word(&hasher, (uint64_t)GetSessionUserId() << 32 | GetUserId());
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
    if (source->relation && !(reader->direct && source->relation->rd_rel->relkind == RELKIND_VIEW))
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
                              Hasher exact)
{
    return (ResidentKey){hasher_finish(exact),
                         hasher_finish(start_family(input, reader, secret)),
                         {MyDatabaseId, relation_to_list(&input->table->source, reader)},
                         .versions = MAX_VERSIONS};
}

ResidentKey key_of_tables(const RequestInput *input, const Reader *reader, Digest secret,
                          uint64_t *rows_hashed)
{
    Hasher exact = start_key(input, secret);
    *rows_hashed = fingerprint_tables(reader->direct, secret, &exact);
    return finish_key(input, reader, secret, exact);
}

ResidentKey key_of_rows(const RequestInput *input, const Reader *reader, Digest secret, Digest rows)
{
    Hasher exact = start_family(input, reader, secret);
    hasher_add_bytes(&exact, &rows, sizeof rows);
    return finish_key(input, reader, secret, exact);
}

/* The role is in the key, or finding a value resident would tell that another role has it. */
ResidentKey key_of_value(Bytes value, Digest secret)
{
    Hasher family = hasher_start(secret);
    hasher_add_word(&family, MyDatabaseId);
    hasher_add_word(&family, GetUserId());
    Hasher exact = family;
    hasher_add_bytes(&exact, value.data, value.size);
    return (ResidentKey){hasher_finish(exact),
                         hasher_finish(family),
                         {MyDatabaseId, InvalidOid},
                         .versions = MAX_VALUES};
}
