/*
 * Unpacked models stay in the backend under their digests, so that triggers and functions that
 * predict a row at a time do not unpack for each. A caller has had to read a model to name one.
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
#define KNOWN_POINTERS 509

typedef struct ModelDigest {
    char bytes[MODEL_DIGEST_BYTES];
} ModelDigest;

/* One model may be unpacked in several ways. */
typedef struct KeptKey {
    ModelDigest digest;
    void *(*unpack)(Datum value);
} KeptKey;

typedef struct Kept {
    KeptKey key;
    dlist_node link;
    Size bytes;
    MemoryContext context;
    void *unpacked;
} Kept;

/* A TOAST pointer stands for one value only as long as a query lasts, so these are the call's. */
typedef struct KnownPointer {
    Oid table;
    Oid value;
    ModelDigest digest;
} KnownPointer;

static HTAB *by_digest;
static dlist_head by_use = DLIST_STATIC_INIT(by_use); /* the latest first */
static Size kept_bytes;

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
            MemoryContextAllocZero(call->fn_mcxt, KNOWN_POINTERS * sizeof(KnownPointer));
    varatt_external pointer;
    VARATT_EXTERNAL_GET_POINTER(pointer, value);
    KnownPointer *known = (KnownPointer *)call->fn_extra + pointer.va_valueid % KNOWN_POINTERS;
    if (known->table != pointer.va_toastrelid || known->value != pointer.va_valueid) {
        int32 offset = Max(pointer.va_rawsize - VARHDRSZ - MODEL_DIGEST_BYTES, 0);
        *known = (KnownPointer){pointer.va_toastrelid, pointer.va_valueid,
                                last_bytes(detoast_attr_slice(value, offset, MODEL_DIGEST_BYTES))};
    }
    return known->digest;
}

/* A model may grow with the rows that it meets, so it is weighed again after its use. */
static void weigh_latest(void)
{
    if (dlist_is_empty(&by_use))
        return;
    Kept *latest = dlist_head_element(Kept, link, &by_use);
    kept_bytes -= latest->bytes;
    kept_bytes += latest->bytes = MemoryContextMemAllocated(latest->context, true);
}

static void trim_to(Size bytes)
{
    weigh_latest();
    while (kept_bytes > bytes) {
        Kept *oldest = dlist_tail_element(Kept, link, &by_use);
        dlist_delete(&oldest->link);
        kept_bytes -= oldest->bytes;
        MemoryContextDelete(oldest->context);
        hash_search(by_digest, &oldest->key, HASH_REMOVE, NULL);
    }
}

static void on_transaction_event(XactEvent event, void *unused)
{
    (void)unused;
    if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE)
        trim_to(BYTES_BETWEEN_TRANSACTIONS);
}

static Kept *keep(const KeptKey *key, Datum value)
{
    trim_to(BYTES_PER_TRANSACTION);
    /* It goes with the caller's memory if the model cannot be opened. */
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu model", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(context);
    void *unpacked = key->unpack(value);
    MemoryContextSwitchTo(caller);
    Kept *kept = hash_search(by_digest, key, HASH_ENTER, NULL);
    MemoryContextSetParent(context, TopMemoryContext);
    kept->context = context;
    kept->unpacked = unpacked;
    kept->bytes = 0;
    dlist_push_head(&by_use, &kept->link);
    return kept;
}

void *model_cache_get(FunctionCallInfo fcinfo, void *(*unpack)(Datum value))
{
    if (!by_digest) {
        HASHCTL sizes = {.keysize = sizeof(KeptKey), .entrysize = sizeof(Kept)};
        by_digest = hash_create("irregpu models", 16, &sizes, HASH_ELEM | HASH_BLOBS);
        RegisterXactCallback(on_transaction_event, NULL);
    }
    KeptKey key = {digest_of(fcinfo), unpack};
    Kept *kept = hash_search(by_digest, &key, HASH_FIND, NULL);
    if (!kept)
        return keep(&key, PG_GETARG_DATUM(0))->unpacked;
    if (dlist_head_node(&by_use) != &kept->link) {
        weigh_latest();
        dlist_move_head(&by_use, &kept->link);
    }
    return kept->unpacked;
}
