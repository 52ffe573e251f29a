#include "engine/device/host.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Copies what follows `prefix` on the first line of the file that starts with it. */
static bool read_line(const char *path, const char *prefix, char *rest, size_t size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[512];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    fclose(file);
    if (found) {
        const char *text = line + strlen(prefix);
        snprintf(rest, size, "%.*s", (int)strcspn(text, "\n"), text);
    }
    return found;
}

/* A number, or a quota over its period. Whatever stands for no limit gives UINT64_MAX. */
static uint64_t read_limit(const char *directory, const char *file)
{
    char path[3 * PATH_MAX];
    char text[64];
    snprintf(path, sizeof path, "%s/%s", directory, file);
    if (!read_line(path, "", text, sizeof text))
        return UINT64_MAX;
    char *rest;
    long long limit = strtoll(text, &rest, 10);
    uint64_t period = strtoull(rest, NULL, 10);
    return limit > 0 ? 1 + (uint64_t)(limit - 1) / GREATER(period, 1) : UINT64_MAX;
}

/* Tries the files of both cgroup versions. One that is missing sets no limit. */
static void apply_cgroup_limits(const char *directory, HostLimits *limits)
{
    static const char *const memory_files[] = {"memory.max", "memory.high",
                                               "memory.limit_in_bytes"};
    for (size_t i = 0; i < COUNT_OF(memory_files); i++) {
        uint64_t bytes = read_limit(directory, memory_files[i]);
        limits->memory_bytes = LESSER(limits->memory_bytes, bytes);
    }
    uint64_t quota = read_limit(directory, "cpu.cfs_quota_us");
    uint64_t cores = quota == UINT64_MAX
                         ? read_limit(directory, "cpu.max")
                         : 1 + (quota - 1) / read_limit(directory, "cpu.cfs_period_us");
    limits->cores = LESSER(limits->cores, cores);
}

/*
 * Each line is `id:controllers:group`. Version 1 mounts a tree for each list of controllers, and
 * version 2 has one tree and an empty list. The limits of a group's ancestors hold too, and in a
 * container its own group may be mounted as the root.
 */
HostLimits host_limits_within_cgroups(HostLimits limits, const char *membership, const char *mount)
{
    FILE *file = fopen(membership, "re");
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        for (char *end = group ? strchr(group, '\0') : NULL; end; end = strrchr(group, '/')) {
            *end = '\0';
            char directory[2 * PATH_MAX];
            snprintf(directory, sizeof directory, "%s/%s%s", mount, controllers, group);
            apply_cgroup_limits(directory, &limits);
        }
    }
    if (file)
        fclose(file);
    return limits;
}

HostLimits host_limits(void)
{
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    HostLimits machine = {known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN),
                          (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
    return host_limits_within_cgroups(machine, "/proc/self/cgroup", "/sys/fs/cgroup");
}

void host_processor_name(char *name, size_t size)
{
    if (!read_line("/proc/cpuinfo", "model name\t: ", name, size))
        snprintf(name, size, "CPU");
}
