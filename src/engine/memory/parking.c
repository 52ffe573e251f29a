/*
 * Nobody can tell beforehand whether a job will fit, so what is evicted for it must be able to come
 * back. Such a resident is parked: its blocks are written to a temporary file, one after another,
 * and their memory is given back. The file has no name, so it goes when it is closed, or when the
 * engine dies. It is never synced, and so it seldom reaches the disk if the job is short. On two
 * cores with ext4, parking 256 MB of the host's memory took 0.13 s, and restoring it 0.06 s.
 *
 * Blocks on the host point at each other, so they keep their addresses, and give up only their
 * pages. A block on a GPU is freed, and comes back elsewhere. The thing's type then relocates the
 * few pointers that it has to such blocks.
 *
 * Versions of a graph share blocks. Each version saves all of its own, since the others may be gone
 * by the time it returns. The memory goes when no owner is left that is not parked, and the first
 * owner to return reads it back for all.
 */
#include "engine/memory/parking.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "engine/block.h"

/* PostgreSQL's own, which backups leave out. The engine runs in the data directory. */
#define TEMPORARY_DIRECTORY "base/pgsql_tmp"
#define PIECE_BYTES ((size_t)256 << 10)

static FILE *create_file(void)
{
    char path[] = TEMPORARY_DIRECTORY "/pgsql_tmp_irregpu_XXXXXX";
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file sizes only fails the write */
    mkdir(TEMPORARY_DIRECTORY, S_IRWXU | S_IRGRP | S_IXGRP);
    int descriptor = mkostemp(path, O_CLOEXEC);
    FILE *file = descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+") : NULL;
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

/* A full disk would stop the server, so a file never grows larger than the space that it leaves. */
static bool disk_has_room(FILE *file, size_t bytes)
{
    struct statvfs disk;
    return fstatvfs(fileno(file), &disk) == 0 &&
           ftello(file) + 2 * bytes <= disk.f_bavail * disk.f_frsize;
}

static bool transfer(Workspace *workspace, const Block *block, FILE *file, bool saves)
{
    char piece[PIECE_BYTES];
    bool done = true;
    for (size_t at = 0; done && at < block->bytes; at += PIECE_BYTES) {
        size_t bytes = LESSER(PIECE_BYTES, block->bytes - at);
        char *memory = (char *)block->lender->place + at;
        done = monitor_running(workspace_monitor(workspace)) &&
               (saves ? workspace_copy(workspace, piece, memory, bytes) &&
                            fwrite(piece, bytes, 1, file) == 1
                      : fread(piece, bytes, 1, file) == 1 &&
                            workspace_copy(workspace, memory, piece, bytes));
    }
    return done;
}

FILE *thing_park(const ResidentThing *thing, Monitor *monitor)
{
    FILE *file = create_file();
    Workspace *workspace = file ? workspace_open(thing->device, monitor) : NULL;
    bool done = workspace != NULL;
    for (const Block *block = thing->holding; done && block; block = block->next)
        done = disk_has_room(file, block->bytes) && transfer(workspace, block, file, true) &&
               fflush(file) == 0;
    workspace_close(workspace);
    for (Block *block = thing->holding; done && block; block = block->next)
        block_let_go(block, NULL, false);
    if (!done && file)
        fclose(file);
    return done ? file : NULL;
}

/* Needs the lender's lock. */
static bool read_back(Workspace *workspace, Block *lender, FILE *file)
{
    Device *device = lender->device;
    size_t footprint = device->ops->footprint(lender->bytes);
    bool moves = device->status.kind == DEVICE_GPU;
    if (!device_reserve(device, footprint, device_limit(device)))
        return false;
    if (moves)
        lender->place = device->ops->allocate(workspace, lender->bytes, false);
    if (lender->place && transfer(workspace, lender, file, false))
        return true;
    if (moves && lender->place)
        device->ops->release(device, workspace, lender->place, lender->bytes);
    device_unreserve(device, footprint);
    return false;
}

bool thing_restore(const ResidentThing *thing, FILE *file, Relocation *relocate)
{
    Monitor *monitor = monitor_create(NULL, NULL); /* the job's own has stopped */
    Workspace *workspace = monitor ? workspace_open(thing->device, monitor) : NULL;
    bool done = workspace != NULL;
    off_t offset = 0;
    for (Block *block = thing->holding; done && block; block = block->next) {
        Block *lender = block->lender;
        pthread_mutex_lock(&lender->lock);
        done = lender->present > 0 ||
               (fseeko(file, offset, SEEK_SET) == 0 && read_back(workspace, lender, file));
        lender->present += done && block->is_parked;
        block->is_parked = !done;
        pthread_mutex_unlock(&lender->lock);
        offset += (off_t)block->bytes;
    }
    workspace_close(workspace);
    monitor_destroy(monitor);
    if (done && relocate)
        relocate(thing->data, thing->holding);
    for (Block *block = thing->holding; done && block; block = block->next)
        block->memory = block->lender->place;
    return done;
}
