/*
 * A pure query is known by its fingerprint, so it is run only if that finds nothing resident, and
 * then only over the parts that the engine asks for. Any other is run on every call, and is known
 * by the hash of its rows.
 */
#include "postgres.h"

#include "common/clock.h"
#include "pg/job/kept_table.h"
#include "pg/job/resident_keys.h"

/* How many unvacuumed pages are checked in the time that the planner gives for reading one. */
#define PAGES_CHECKED_PER_COST 32

StaticAssertDecl(MAX_PARTS * sizeof(PageNote) <= SLOT_BYTES,
                 "a slot must hold a note of each part");

bool input_is_missing(Client *client, int input, ResidentKey key, Message *reply)
{
    Message find = message_make(MESSAGE_FIND);
    find.key = key;
    find.key.input = input;
    return client_ask(client, &find, MESSAGE_FOUND, reply) && !reply->found;
}

static ReadTally supply_by_content(const TableSupply *supply)
{
    ReadTally rows = reader_send(supply->reader, supply->client, supply->job, true);
    supply->summary->rows_hashed += rows.rows;
    ResidentKey key = key_of_rows(supply->input, supply->reader, supply->job.secret, rows.digest);
    input_is_missing(supply->client, supply->reader->direct.input, key, supply->reply);
    return rows;
}

/* Returns whether there were any notes. */
static bool recall_notes(const TableSupply *supply, Fingerprint *fingerprint, Digest query)
{
    Message recall = message_make(MESSAGE_RECALL);
    recall.notes = (NotesKey){fingerprint->tables, .lineage = query};
    if (!client_ask(supply->client, &recall, MESSAGE_NOTES, supply->reply) ||
        supply->reply->notes.bytes == 0)
        return false;
    client_check(supply->reply->notes.bytes <= SLOT_BYTES);
    fingerprint_check(fingerprint, supply->client->buffer,
                      supply->reply->notes.bytes / sizeof(PageNote));
    return true;
}

/* Without a fingerprint it only lets go those who are waiting for its notes. */
static void remember_notes(const TableSupply *supply, const Fingerprint *fingerprint,
                           Provenance provenance)
{
    Message remember = message_make(MESSAGE_REMEMBER);
    if (fingerprint)
        remember.notes = (NotesKey){fingerprint->tables, .provenance = provenance,
                                    fingerprint_write_notes(fingerprint, supply->client->buffer)};
    client_ask(supply->client, &remember, MESSAGE_TAKEN, supply->reply);
}

/* In the planner's unit, the reading of a page. A direct read costs at least that for each. */
static double cost_of_running(const Reader *reader)
{
    return is_direct(reader) ? INFINITY : reader->query->plannedstmt->planTree->total_cost;
}

/* An index may find a query's few rows sooner than all its tables are checked. */
static bool check_pays(const Reader *reader)
{
    return cost_of_running(reader) * PAGES_CHECKED_PER_COST >= (double)reader->direct.scans.pages;
}

/*
 * The first look at the tables reads them all. As one rents skis until the rent would have bought
 * them, cheaper queries are run until they have cost as much.
 */
static bool first_look_pays(const Reader *reader)
{
    static double cost_so_far;
    cost_so_far += cost_of_running(reader);
    if (cost_so_far < (double)reader->direct.scans.pages)
        return false;
    cost_so_far = 0;
    return true;
}

/* Returns the actions that send what the engine lacks, or NULL if that is nothing. */
static uint8 *find_missing_parts(const TableSupply *supply, const Fingerprint *fingerprint,
                                 ResidentKey key)
{
    PartKey *parts = supply->client->buffer;
    for (uint32 part = 0; part < key.part_count; part++)
        parts[part] = fingerprint->notes[part].part;
    if (!input_is_missing(supply->client, supply->reader->direct.input, key, supply->reply))
        return NULL;
    const uint8 *is_wanted = supply->client->buffer;
    uint8 *actions = palloc0(supply->reader->direct.scans.parts);
    for (uint32 part = 0; part < key.part_count; part++)
        actions[part] = is_wanted[part] ? SEND_ROWS : 0;
    return actions;
}

bool recognise_table(const RequestInput *input, Reader *reader, Digest secret, ResidentKey *key)
{
    Digest query;
    if (!check_pays(reader) || !hash_query(input, reader, secret, &query))
        return false;
    Fingerprint fingerprint = fingerprint_start(&reader->direct, secret);
    if (!fingerprint_check_own(&fingerprint))
        return false;
    fingerprint_keep_own(&fingerprint);
    *key = key_of_tables(input, reader, query, &fingerprint);
    key->input = reader->direct.input;
    return true;
}

ReadTally supply_kept_table(const TableSupply *supply)
{
    Reader *reader = supply->reader;
    double began = clock_ms();
    Digest query;
    if (!check_pays(reader) || !hash_query(supply->input, reader, supply->job.secret, &query))
        return supply_by_content(supply);
    Fingerprint fingerprint = fingerprint_start(&reader->direct, supply->job.secret);
    bool has_notes = recall_notes(supply, &fingerprint, query);
    if (supply->reply->type == MESSAGE_FAILED)
        return NOTHING_READ;
    if (!has_notes && !first_look_pays(reader)) {
        remember_notes(supply, NULL, (Provenance){0});
        return supply->reply->type == MESSAGE_FAILED ? NOTHING_READ : supply_by_content(supply);
    }

    /* Tables that have no notes are hardly resident, so one pass makes the notes and sends the
     * rows. */
    bool sends_first = !has_notes && is_direct(reader);
    ReadTally rows =
        fingerprint_complete(&fingerprint, sends_first ? supply->client : NULL, supply->job);
    fingerprint_keep_own(&fingerprint);
    ResidentKey key = key_of_tables(supply->input, reader, query, &fingerprint);
    key.can_send_parts = !sends_first;
    supply->summary->fingerprint_ms += sends_first ? 0 : clock_ms() - began;
    /* The number would tell how many rows a policy or a view hides. */
    supply->summary->rows_hashed += is_whole(reader) ? reader->direct.rows_hashed : 0;

    uint8 *actions = find_missing_parts(supply, &fingerprint, key);
    if (fingerprint.is_worth_keeping || !has_notes)
        remember_notes(supply, &fingerprint, key.provenance);
    if (!actions || sends_first || supply->reply->type == MESSAGE_FAILED)
        return rows;
    return is_direct(reader) ? direct_read_run(&reader->direct, (ReadPass){.actions = actions},
                                               supply->client, supply->job)
                             : reader_send(reader, supply->client, supply->job, false);
}
