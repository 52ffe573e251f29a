#include "engine/memory/page_notes.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* No memory limit counts them, so they have limits of their own. These cover 250 GB of tables. */
#define MAX_NOTES 1024
#define MAX_NOTE_BYTES ((size_t)8 << 20)

typedef struct Notes {
    struct Notes *next;
    NotesKey key;
    char bytes[];
} Notes;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Notes *all_notes; /* the most recently used first */

static Notes *unlist(Notes **link)
{
    Notes *notes = *link;
    if (notes)
        *link = notes->next;
    return notes;
}

static void list_first(Notes *notes)
{
    notes->next = all_notes;
    all_notes = notes;
}

static Notes **link_to(Digest tables)
{
    Notes **link = &all_notes;
    while (*link && !digests_equal((*link)->key.tables, tables))
        link = &(*link)->next;
    return link;
}

uint32_t page_notes_recall(Digest tables, void *slot)
{
    pthread_mutex_lock(&lock);
    Notes *notes = unlist(link_to(tables));
    uint32_t bytes = notes ? notes->key.bytes : 0;
    if (notes) {
        memcpy(slot, notes->bytes, bytes);
        list_first(notes);
    }
    pthread_mutex_unlock(&lock);
    return bytes;
}

/* As with residents, a stream of small tables does not push out the notes of a large one. */
static bool forget_one_if_over_limit(void)
{
    size_t count = 0;
    size_t bytes = 0;
    for (const Notes *notes = all_notes; notes; notes = notes->next) {
        count++;
        bytes += notes->key.bytes;
    }
    if (count <= MAX_NOTES && bytes <= MAX_NOTE_BYTES)
        return false;
    Notes **oldest = &all_notes;
    for (Notes **link = &all_notes; *link; link = &(*link)->next)
        if (bytes > MAX_NOTE_BYTES || (*link)->key.bytes <= 2 * bytes / count)
            oldest = link;
    free(unlist(oldest));
    return true;
}

void page_notes_remember(const NotesKey *key, const void *slot)
{
    Notes *notes = malloc(sizeof *notes + key->bytes);
    if (!notes)
        return;
    notes->key = *key;
    memcpy(notes->bytes, slot, key->bytes);
    pthread_mutex_lock(&lock);
    free(unlist(link_to(key->tables)));
    list_first(notes);
    while (forget_one_if_over_limit())
        continue;
    pthread_mutex_unlock(&lock);
}

void page_notes_forget(Provenance filter)
{
    pthread_mutex_lock(&lock);
    for (Notes **link = &all_notes; *link;)
        if (provenance_matches((*link)->key.provenance, filter))
            free(unlist(link));
        else
            link = &(*link)->next;
    pthread_mutex_unlock(&lock);
}
