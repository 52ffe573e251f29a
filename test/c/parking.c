/* Residents are parked and restored, on the CPU and on a mock GPU whose blocks always move. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/random.h"
#include "edge_layout.h"
#include "engine/device/cpu_device.h"
#include "graph/prepared.h"
#include "hough/jobs/common.h"
#include "hough/shapes/shape.h"
#include "jobs.h"

#define BLOCK_BYTES 700001
#define SMALL_BYTES 30001 /* from malloc, between other allocations */
#define LIMIT ((uint64_t)1 << 30)

/* No address is given twice, and a pointer that was not relocated faults. */
typedef struct Grant {
    char *memory;
    size_t bytes;
    uint64_t sum; /* when it was released */
} Grant;

static Grant grants[4096];
static size_t grant_count;
static DeviceOps mock_ops;
static Device mock = {&mock_ops, {.kind = DEVICE_GPU}, .limit = LIMIT};
static Monitor *monitor;

static uint64_t checksum(const char *memory, size_t bytes)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < bytes; i++)
        sum = 31 * sum + (uint8_t)memory[i];
    return sum;
}

static Grant *grant_at(const void *memory)
{
    for (size_t i = 0; i < grant_count; i++)
        if (grants[i].memory == memory)
            return &grants[i];
    return NULL;
}

static void *mock_allocate(Workspace *workspace, size_t bytes, bool zeroed)
{
    (void)workspace, (void)zeroed;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    grants[grant_count++] = (Grant){memory, .bytes = bytes};
    return memory;
}

static void mock_release(Device *device, Workspace *workspace, void *memory, size_t bytes)
{
    (void)device, (void)workspace;
    grant_at(memory)->sum = checksum(memory, bytes);
    mprotect(memory, bytes, PROT_NONE);
}

static void check(const Device *device, const char *name, bool holds)
{
    report(name, device == &mock ? "mock gpu" : "cpu", holds ? NULL : "it is not so");
}

static uint64_t all_used(void)
{
    return device_used(&mock) + device_used(devices_cpu());
}

static size_t drop_all(void)
{
    size_t count;
    free(resident_list((Provenance){0}, true, &count));
    return count;
}

typedef struct Version {
    char *topology; /* which later versions share */
    char *costs;
    char *on_host;
    uint64_t sum;
} Version;

static void relocate_version(void *thing, Block *holding)
{
    RELOCATE(holding, ((Version *)thing)->topology);
    RELOCATE(holding, ((Version *)thing)->costs);
}

static uint64_t sum_of(const Version *version)
{
    return checksum(version->topology, BLOCK_BYTES) + checksum(version->costs, BLOCK_BYTES) +
           checksum(version->on_host, SMALL_BYTES);
}

static char *noise(Workspace *workspace, size_t bytes)
{
    static uint64_t seed;
    char *memory = workspace_allocate(workspace, bytes);
    seed++;
    for (size_t i = 0; i < bytes; i++)
        memory[i] = (char)random_bits(seed, i);
    return memory;
}

static Resident *acquire(uint64_t number, Resident *parent)
{
    ResidentKey key = {.versions = 9};
    memcpy(&key.exact, &number, sizeof number);
    return resident_acquire(&(ResidentRequest){number, "version", parent ? NULL : &key, parent,
                                               .relocate = parent ? NULL : relocate_version},
                            monitor);
}

/* Returns it in use. */
static Resident *make(Device *device, uint64_t number, Resident *parent, const Resident *base,
                      const Parker *maker)
{
    Resident *resident = acquire(number, parent);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Workspace *workspace = workspace_open(device, monitor);
    const ResidentThing *old = base ? resident_thing(base) : NULL;
    Version *version = ALLOCATE(host, Version, 1);
    version->topology = old ? ((Version *)old->data)->topology : noise(workspace, BLOCK_BYTES);
    if (old)
        workspace_share(workspace, old->holding, version->topology);
    version->costs = noise(workspace, BLOCK_BYTES);
    version->on_host = noise(host, SMALL_BYTES);
    version->sum = sum_of(version);
    ResidentThing thing = {version, .device = device};
    workspace_hand_over(workspace, &thing.holding);
    workspace_hand_over(host, &thing.holding);
    resident_publish(resident, thing, maker);
    workspace_close(workspace);
    workspace_close(host);
    return resident;
}

static bool is_whole(uint64_t number, Resident *parent)
{
    Resident *resident = acquire(number, parent);
    const ResidentThing *thing = resident_thing(resident);
    bool whole = thing && sum_of(thing->data) == ((Version *)thing->data)->sum;
    resident_release(resident);
    return whole;
}

static void make_two_versions(Device *device)
{
    Resident *first = make(device, 1, NULL, NULL, NULL);
    resident_release(make(device, 2, NULL, first, NULL));
    resident_release(first);
}

static void park_all(Device *device, const Parker *parker)
{
    while (residents_evict_one(device, UINT64_MAX, parker, monitor))
        continue;
}

static void check_shared_blocks(Device *device)
{
    Parker one = {false};
    Parker other = {false};
    make_two_versions(device);
    uint64_t used = all_used();
    park_all(device, &one);
    check(device, "parked versions take no memory", all_used() == 0 && !is_whole(1, NULL));
    residents_settle(&one, true);
    check(device, "they come back, and still share",
          is_whole(1, NULL) && is_whole(2, NULL) && all_used() == used);

    residents_evict_one(device, UINT64_MAX, &one, monitor);
    check(device, "a version stays whole while another is parked", is_whole(2, NULL));
    residents_evict_one(device, UINT64_MAX, &other, monitor);
    residents_settle(&other, true);
    check(device, "two jobs restore one each", is_whole(2, NULL) && !is_whole(1, NULL));
    residents_settle(&one, true);
    check(device, "and the second finds what the first has moved",
          is_whole(1, NULL) && all_used() == used);

    residents_evict_one(device, UINT64_MAX, &one, monitor);
    park_all(device, NULL);
    check(device, "a shared block goes with its last owner in memory", all_used() == 0);
    residents_settle(&one, true);
    check(device, "and comes back with the parked one", is_whole(2, NULL) && drop_all() == 1);
}

static void check_derived_things(Device *device)
{
    Parker parker = {false};
    Resident *parent = make(device, 1, NULL, NULL, NULL);
    resident_release(make(devices_cpu(), 2, parent, NULL, NULL));
    resident_release(make(device, 3, parent, NULL, NULL));
    resident_release(parent);
    park_all(device, &parker);
    park_all(devices_cpu(), &parker);
    check(device, "derived things give up their memory", all_used() == 0);
    residents_settle(&parker, true);
    parent = acquire(1, NULL);
    check(device, "those on the host come back",
          is_whole(2, parent) && is_whole(3, parent) == (device != &mock));
    resident_release(parent);
    drop_all();
}

static void check_losses(Device *device)
{
    Parker parker = {false};
    make_two_versions(device);
    park_all(device, &parker);
    residents_settle(&parker, false);
    check(device, "a job that succeeds drops them", drop_all() == 0 && all_used() == 0);

    make_two_versions(device);
    park_all(device, &parker);
    drop_all();
    residents_settle(&parker, true);
    check(device, "what is dropped while parked stays away", drop_all() == 0 && all_used() == 0);

    for (int is_own = 0; is_own < 2; is_own++) {
        resident_release(make(device, 1, NULL, NULL, NULL));
        park_all(device, &parker);
        resident_release(make(device, 2, NULL, NULL, is_own ? &parker : NULL));
        device->limit = device_used(device) + 3 * BLOCK_BYTES / 2;
        residents_settle(&parker, true);
        device->limit = LIMIT;
        check(device, is_own ? "what the job has built makes way" : "what others have built stays",
              is_whole(is_own ? 1 : 2, NULL) && drop_all() == 1 && all_used() == 0);
    }

    resident_release(make(device, 1, NULL, NULL, NULL));
    park_all(device, &parker);
    resident_release(make(device, 1, NULL, NULL, NULL));
    residents_settle(&parker, true);
    check(device, "one that was built again is not doubled", is_whole(1, NULL) && drop_all() == 1);

    resident_release(make(device, 1, NULL, NULL, NULL));
    Monitor *stopped = monitor_create(NULL, NULL);
    monitor_cancel(stopped);
    residents_evict_one(device, UINT64_MAX, &parker, stopped);
    monitor_destroy(stopped);
    check(device, "a cancel during saving leaves it", is_whole(1, NULL));
    park_all(device, &parker);
    parker.is_leaving = true;
    check(device, "one that is about to come back is waited for", !acquire(1, NULL));
    residents_settle(&parker, true);
    drop_all();
}

/* Every word of the thing that pointed at a block of the GPU must point at the same bytes again. */
static void check_type(const PreparedType *type, Input *input, const void *parameters, size_t bytes,
                       size_t least_pointers)
{
    Assignment assignment = {parameters, .host = workspace_open(devices_cpu(), monitor),
                             .device = input->workspace};
    void **words = type->prepare(&assignment, input);
    input_release(input);
    mock.status.kind = DEVICE_GPU;
    Resident *resident =
        resident_acquire(&(ResidentRequest){1, type->name, &(ResidentKey){.versions = 1},
                                            .relocate = type->relocate},
                         monitor);
    ResidentThing thing = {words, .device = &mock};
    workspace_hand_over(assignment.device, &thing.holding);
    workspace_hand_over(assignment.host, &thing.holding);
    resident_publish(resident, thing, NULL);
    resident_release(resident);

    void **before = workspace_upload(assignment.host, words, bytes);
    Parker parker = {false};
    park_all(&mock, &parker);
    residents_settle(&parker, true);
    size_t pointers = 0;
    bool same = true;
    for (size_t i = 0; i < bytes / sizeof *words; i++) {
        const Grant *old = grant_at(before[i]);
        pointers += old != NULL;
        same &= old ? words[i] != before[i] && checksum(words[i], old->bytes) == old->sum
                    : words[i] == before[i];
    }
    report(type->name, "relocated", same && pointers >= least_pointers ? NULL : "it is not so");
    workspace_close(assignment.device);
    workspace_close(assignment.host);
    drop_all();
}

static void check_graph(void)
{
    enum { COST = 2, REVERSE_COST, ID, COLUMNS, ROWS = 1000 };
    mock.status.kind = DEVICE_CPU; /* while it is built, so that the passes run here */
    Workspace *workspace = workspace_open(&mock, monitor);
    Chunk chunk = workspace_allocate_chunk(workspace, ROWS, COLUMNS);
    for (uint32_t row = 0; row < ROWS; row++) {
        chunk_value(&chunk, EDGE_SOURCE, row)->integer = row;
        chunk_value(&chunk, EDGE_TARGET, row)->integer = row * 7 % ROWS;
        chunk_value(&chunk, COST, row)->real = row % 9 ? row : INFINITY;
        chunk_value(&chunk, REVERSE_COST, row)->real = row % 3 ? 1 : INFINITY;
        chunk_value(&chunk, ID, row)->integer = row;
        *chunk_null(&chunk, ID, row) = row == 1;
    }
    RowShape shape = shape_of_numbers(COLUMNS);
    Input input = {workspace, COLUMNS, .shape = &shape, .parts = &(PartKey){0}, .part_count = 1};
    input_append(&input, &chunk);
    input_seal(&input);
    EdgeLayout layout = {COST, REVERSE_COST, ID, NEGATIVE_ERROR, true, WITHOUT_DIRECTIONS};
    check_type(&graph_type, &input, &layout, sizeof(BuiltGraph), 8);
}

static void check_template(void)
{
    static char file[16 + 64 * 64];
    int header = snprintf(file, sizeof file, "P5 64 64 255\n");
    for (size_t y = 16; y < 48; y++)
        memset(file + header + 64 * y + 16, 120, y - 10);
    Input input = {workspace_open(&mock, monitor), .value = file, .value_bytes = header + 64 * 64};
    check_type(&shape_type, &input, &(HoughParameters){0}, sizeof(Shape), 1);
}

int main(void)
{
    char directory[] = "/tmp/irregpu-parking-XXXXXX";
    if (!mkdtemp(directory) || chdir(directory) != 0)
        return EXIT_FAILURE;
    devices_configure(&(Settings){.host_memory_limit = LIMIT});
    monitor = monitor_create(NULL, NULL);
    mock_ops = cpu_device_ops;
    mock_ops.allocate = mock_allocate;
    mock_ops.release = mock_release;

    Parker parker = {false};
    make_two_versions(&mock);
    park_all(&mock, &parker);
    residents_settle(&parker, true);
    check(&mock, "without a directory they are evicted", drop_all() == 0 && all_used() == 0);
    mkdir("base", S_IRWXU);
    Device *devices[] = {devices_cpu(), &mock};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        check_shared_blocks(devices[i]);
        check_derived_things(devices[i]);
        check_losses(devices[i]);
    }
    check_graph();
    check_template();
    check(&mock, "no memory or file is left",
          all_used() == 0 && rmdir("base/pgsql_tmp") == 0 && rmdir("base") == 0 &&
              rmdir(directory) == 0);
    monitor_destroy(monitor);
    return failures != 0;
}
