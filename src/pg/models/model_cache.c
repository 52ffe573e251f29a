/*
 * The model cache: a backend's unpacked models, of which the least recently used is evicted first.
 *
 * A function that predicts for one row gets the whole model with every call, and unpacking it takes
 * far longer than predicting. A trigger runs a new query for each row, so fn_extra would not last
 * long enough. The unpacked model is therefore kept in the backend, under the SHA-256 with which
 * its value ends. A model in a TOAST table is recognized by fetching only that slice. The cache
 * needs no check of privileges, since a caller can name an entry only by having the model.
 *
 * Each entry is a memory context. The cache has a large budget within a transaction, for a query
 * that joins rows to many models, and is trimmed to a small one when the transaction ends. The
 * model that was used last stays even then, since thousands of trees may outgrow that by
 * themselves, and an application often predicts one row in each transaction.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/xact.h"
#include "lib/ilist.h"
#include "pg/compat.h"
#include "pg/models/model_cache.h"
#include "pg/models/model_value.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#define BYTES_PER_TRANSACTION ((Size)256 << 20)
#define BYTES_BETWEEN_TRANSACTIONS ((Size)32 << 20)
#define TOAST_DIGEST_SLOTS 509

typedef struct ModelDigest {
    char bytes[MODEL_DIGEST_BYTES];
} ModelDigest;

/* One model may be unpacked in several ways. */
typedef struct CacheKey {
    ModelDigest digest;
    void *(*unpack)(Datum value);
} CacheKey;

typedef struct CacheEntry {
    CacheKey key;
    dlist_node link;
    Size bytes;
    MemoryContext context;
    void *unpacked;
} CacheEntry;

/* The digest behind a TOAST pointer. It is in fn_extra, since OIDs may be reused later. */
typedef struct ToastDigest {
    Oid table;
    Oid value;
    ModelDigest digest;
} ToastDigest;

static HTAB *by_digest;
static dlist_head lru_list = DLIST_STATIC_INIT(lru_list); /* most recently used first */
static Size cached_bytes;

static ModelDigest last_bytes(const struct varlena *value)
{
    ModelDigest digest = {{0}};
    Size length = Min(VARSIZE_ANY_EXHDR(value), sizeof digest);
    memcpy(&digest, (const char *)value + VARSIZE_ANY(value) - length, length);
    return digest;
}

static ModelDigest digest_of(FunctionCallInfo fcinfo)
{
    struct varlena *value = PG_GETARG_RAW_VARLENA_P(0);
    if (!VARATT_IS_EXTERNAL_ONDISK(value))
        return last_bytes(pg_detoast_datum_packed(value));
    FmgrInfo *call = fcinfo->flinfo;
    if (!call->fn_extra)
        call->fn_extra =
            MemoryContextAllocZero(call->fn_mcxt, TOAST_DIGEST_SLOTS * sizeof(ToastDigest));
    varatt_external pointer;
    VARATT_EXTERNAL_GET_POINTER(pointer, value);
    ToastDigest *known = (ToastDigest *)call->fn_extra + pointer.va_valueid % TOAST_DIGEST_SLOTS;
    if (known->table != pointer.va_toastrelid || known->value != pointer.va_valueid) {
        int32 offset = Max(pointer.va_rawsize - VARHDRSZ - MODEL_DIGEST_BYTES, 0);
        *known = (ToastDigest){pointer.va_toastrelid, pointer.va_valueid,
                               last_bytes(detoast_attr_slice(value, offset, MODEL_DIGEST_BYTES))};
    }
    return known->digest;
}

static CacheEntry *latest_entry(void)
{
    return dlist_is_empty(&lru_list) ? NULL : dlist_head_element(CacheEntry, link, &lru_list);
}

/* An entry grows when it meets a new row type, so it is measured again after each use. */
static void measure_latest(void)
{
    CacheEntry *latest = latest_entry();
    if (!latest)
        return;
    cached_bytes -= latest->bytes;
    cached_bytes += latest->bytes = MemoryContextMemAllocated(latest->context, true);
}

static void trim_to(Size bytes)
{
    measure_latest();
    while (cached_bytes > bytes) {
        CacheEntry *oldest = dlist_tail_element(CacheEntry, link, &lru_list);
        dlist_delete(&oldest->link);
        cached_bytes -= oldest->bytes;
        MemoryContextDelete(oldest->context);
        hash_search(by_digest, &oldest->key, HASH_REMOVE, NULL);
    }
}

static void on_transaction_event(XactEvent event, void *unused)
{
    (void)unused;
    if (!latest_entry() ||
        (event != XACT_EVENT_COMMIT && event != XACT_EVENT_ABORT && event != XACT_EVENT_PREPARE))
        return;
    measure_latest();
    trim_to(Max(BYTES_BETWEEN_TRANSACTIONS, Min(latest_entry()->bytes, BYTES_PER_TRANSACTION)));
}

static CacheEntry *add_entry(const CacheKey *key, Datum value)
{
    trim_to(BYTES_PER_TRANSACTION);
    /* The context starts as a child of the caller's, so that an error in unpacking frees it. */
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu model", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    void *unpacked = key->unpack(value);
    MemoryContextSwitchTo(caller);
    CacheEntry *entry = hash_search(by_digest, key, HASH_ENTER, NULL);
    MemoryContextSetParent(context, TopMemoryContext);
    entry->context = context;
    entry->unpacked = unpacked;
    entry->bytes = 0;
    dlist_push_head(&lru_list, &entry->link);
    return entry;
}

void *model_cache_get(FunctionCallInfo fcinfo, void *(*unpack)(Datum value))
{
    if (!by_digest) {
        HASHCTL sizes = {.keysize = sizeof(CacheKey), .entrysize = sizeof(CacheEntry)};
        by_digest = hash_create("irregpu models", 16, &sizes, HASH_ELEM | HASH_BLOBS);
        RegisterXactCallback(on_transaction_event, NULL);
    }
    CacheKey key = {digest_of(fcinfo), unpack};
    CacheEntry *entry = latest_entry();
    if (entry && memcmp(&entry->key, &key, sizeof key) == 0)
        return entry->unpacked;
    entry = hash_search(by_digest, &key, HASH_FIND, NULL);
    if (!entry)
        return add_entry(&key, PG_GETARG_DATUM(0))->unpacked;
    measure_latest();
    dlist_move_head(&lru_list, &entry->link);
    return entry->unpacked;
}
