/* The limits of control groups, in trees that the test lays out, and the defaults that follow. */
#include <sys/stat.h>
#include <unistd.h>

#include "common/random.h"
#include "engine/device/host.h"
#include "jobs.h"

#define GB ((uint64_t)1 << 30)
#define MOST_FILES 4

typedef struct File {
    const char *path;
    const char *text;
} File;

typedef struct Machine {
    const char *name;
    const char *membership;
    File files[MOST_FILES];
    HostLimits expected;
} Machine;

static const HostLimits bare = {16, 64 * GB};

static const Machine machines[] = {
    {"version 2 without limits",
     "0::/a/b\n",
     {{"a/b/memory.max", "max\n"}, {"a/b/cpu.max", "max 100000\n"}},
     {16, 64 * GB}},
    {"memory.high of an ancestor",
     "0::/a/b\n",
     {{"a/b/memory.max", "8589934592\n"},
      {"a/memory.high", "4294967296\n"},
      {"a/cpu.max", "250000 100000\n"}},
     {3, 4 * GB}},
    {"version 1 under systemd",
     "5:cpu,cpuacct:/a/b\n4:memory:/a/c\n1:name=systemd:/a\n0::/a\n",
     {{"memory/a/c/memory.limit_in_bytes", "2147483648\n"},
      {"memory/memory.limit_in_bytes", "9223372036854771712\n"},
      {"cpu,cpuacct/a/cpu.cfs_quota_us", "400000\n"},
      {"cpu,cpuacct/a/cpu.cfs_period_us", "100000\n"}},
     {4, 2 * GB}},
    {"version 1 in a container",
     "4:memory:/docker/f00\n3:cpu:/docker/f00\n",
     {{"memory/memory.limit_in_bytes", "1073741824\n"},
      {"cpu/cpu.cfs_quota_us", "-1\n"},
      {"cpu/cpu.cfs_period_us", "100000\n"}},
     {16, GB}},
    {"lines that make no sense", "\n::\nx\n1:memory\n", {{0}}, {16, 64 * GB}},
};

static void write_file(File file)
{
    char path[128];
    snprintf(path, sizeof path, "%s", file.path);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *stream = fopen(path, "w");
    if (!stream || fputs(file.text, stream) < 0 || fclose(stream) != 0)
        abort();
}

static void remove_file(File file)
{
    char path[128];
    snprintf(path, sizeof path, "%s", file.path);
    for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
        *end = '\0';
        remove(path);
    }
}

static HostLimits limits_of(const Machine *machine)
{
    File membership = {"cgroup", machine->membership};
    write_file(membership);
    for (size_t i = 0; i < MOST_FILES && machine->files[i].path; i++)
        write_file(machine->files[i]);
    HostLimits found = host_limits_within_cgroups(bare, membership.path, ".");
    remove_file(membership);
    for (size_t i = 0; i < MOST_FILES && machine->files[i].path; i++)
        remove_file(machine->files[i]);
    return found;
}

static const char *check(const Machine *machine)
{
    HostLimits found = limits_of(machine);
    return found.cores != machine->expected.cores                 ? "wrong cores"
           : found.memory_bytes != machine->expected.memory_bytes ? "wrong memory"
                                                                  : NULL;
}

/* No text may raise a limit, or leave none at all. */
static const char *fuzz(uint64_t seed)
{
    static const char *const pieces[] = {"0",  "-1", "7",   ":", "/",
                                         "\n", " ",  "max", "a", "99999999999999999999"};
    char texts[3][256] = {"0::/", "", ""};
    for (uint64_t turn = 0; turn < 30; turn++) {
        char *text = texts[turn % 3];
        size_t length = strlen(text);
        snprintf(text + length, sizeof *texts - length, "%s",
                 pieces[random_bits(seed, turn) % COUNT_OF(pieces)]);
    }
    Machine machine = {"", texts[0], {{"cpu.max", texts[1]}, {"memory.high", texts[2]}}, bare};
    HostLimits found = limits_of(&machine);
    return found.cores >= 1 && found.cores <= bare.cores && found.memory_bytes >= 1 &&
                   found.memory_bytes <= bare.memory_bytes
               ? NULL
               : "a limit is out of range";
}

int main(void)
{
    char folder[] = "/tmp/irregpu-cgroups-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        abort();
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        report(machines[i].name, "cgroups", check(&machines[i]));
    const char *fault = NULL;
    for (uint64_t seed = 0; seed < 2000 && !fault; seed++)
        fault = fuzz(seed);
    report("random files", "cgroups", fault);
    rmdir(folder);

    bool leaves_half = true;
    for (unsigned gpus = 0; gpus <= 3; gpus += 1 + gpus)
        leaves_half &= (1 + gpus) * default_share_of_host(64 * GB, gpus) == 32 * GB;
    report("GPUs that share the host's memory", "defaults",
           leaves_half ? NULL : "they and the CPU do not take half together");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
