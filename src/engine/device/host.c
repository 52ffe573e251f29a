#include "engine/device/host.h"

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

/* Lowers `least` to a cgroup file's limit: "max", a number, or a quota and its period. */
static void apply_limit(const char *directory, const char *file, uint64_t *least)
{
    char path[640];
    char text[64];
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", directory, file);
    if (!read_line(path, "", text, sizeof text))
        return;
    char *rest;
    uint64_t limit = strtoull(text, &rest, 10);
    uint64_t period = strtoull(rest, NULL, 10);
    if (limit > 0)
        *least = LESSER(*least, divide_up(limit, GREATER(period, 1)));
}

static uint64_t within_cgroups(const char *file, uint64_t least)
{
    char group[512] = "";
    read_line("/proc/self/cgroup", "0::", group, sizeof group);
    for (;;) {
        apply_limit(group, file, &least);
        char *parent_end = strrchr(group, '/');
        if (!parent_end)
            return least;
        *parent_end = '\0';
    }
}

unsigned host_cores(void)
{
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    return within_cgroups("cpu.max", known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
}

uint64_t host_memory_bytes(void)
{
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    apply_limit("/memory", "memory.limit_in_bytes", &bytes); /* cgroup v1 */
    return within_cgroups("memory.max", bytes);
}

void host_processor_name(char *name, size_t size)
{
    if (!read_line("/proc/cpuinfo", "model name\t: ", name, size))
        snprintf(name, size, "CPU");
}
