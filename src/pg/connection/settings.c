/* The settings named irregpu.*. */
#include "postgres.h"

#include <limits.h>

#include "pg/connection/settings.h"
#include "utils/guc.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

int irregpu_device = CHOOSE_AUTO;
bool irregpu_enable_resident = true;
bool irregpu_enable_hierarchy = true;
bool irregpu_enable_direct_read = true;
bool irregpu_enable_custom_scan = true;

static int threads;
static int host_memory_limit_kb;
static int gpu_memory_limit_kb;
static char *gpus;

static const struct config_enum_entry device_choices[] = {
    {"auto", CHOOSE_AUTO, false}, {"gpu", CHOOSE_GPU, false}, {"cpu", CHOOSE_CPU, false}, {0}};

static bool parse_gpus(const char *text, GpuList *list)
{
    *list = (GpuList){.all = pg_strcasecmp(text, "all") == 0};
    if (list->all)
        return true;
    char *copy = pstrdup(text);
    List *items;
    bool valid = SplitIdentifierString(copy, ',', &items) && list_length(items) <= MAX_GPUS;
    for (int i = 0; valid && i < list_length(items); i++) {
        char *end;
        const char *item = list_nth(items, i);
        long ordinal = strtol(item, &end, 10);
        valid = end != item && *end == '\0' && ordinal >= 0 && ordinal < MAX_GPUS;
        list->ordinals[list->count++] = (int32_t)ordinal;
    }
    list_free(items);
    pfree(copy);
    return valid;
}

static bool check_gpus(char **value, void **extra, GucSource source)
{
    (void)extra, (void)source;
    GpuList list;
    if (parse_gpus(*value, &list))
        return true;
    GUC_check_errhint(
        "Use \"all\", a list of CUDA device numbers from 0 to %d, or an empty string.",
        MAX_GPUS - 1);
    return false;
}

void settings_define(void)
{
    DefineCustomEnumVariable("irregpu.device", "Sets the device that jobs run on.",
                             "With auto, a GPU if there is one and the input is large enough.",
                             &irregpu_device, CHOOSE_AUTO, device_choices, PGC_USERSET, 0, NULL,
                             NULL, NULL);
    DefineCustomBoolVariable("irregpu.enable_resident", "Enables keeping and reusing built inputs.",
                             NULL, &irregpu_enable_resident, true, PGC_USERSET, 0, NULL, NULL,
                             NULL);
    DefineCustomBoolVariable("irregpu.enable_hierarchy",
                             "Enables building and using hierarchies for routes unasked.", NULL,
                             &irregpu_enable_hierarchy, true, PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomBoolVariable("irregpu.enable_direct_read",
                             "Enables reading plain tables a page at a time.", NULL,
                             &irregpu_enable_direct_read, true, PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomBoolVariable("irregpu.enable_custom_scan",
                             "Enables returning rows without materializing them.", NULL,
                             &irregpu_enable_custom_scan, true, PGC_USERSET, 0, NULL, NULL, NULL);
    DefineCustomIntVariable("irregpu.threads", "Sets the number of CPU threads that a job may use.",
                            "Zero means one for each core.", &threads, 0, 0, MAX_THREADS,
                            PGC_SIGHUP, 0, NULL, NULL, NULL);
    DefineCustomStringVariable("irregpu.gpus", "Sets the GPUs that jobs may use.",
                               "Either \"all\" or a list of CUDA device numbers.", &gpus, "all",
                               PGC_SIGHUP, 0, check_gpus, NULL, NULL);
    DefineCustomIntVariable("irregpu.host_memory_limit",
                            "Sets the main memory that all jobs together may use.",
                            "Zero means half of the machine's.", &host_memory_limit_kb, 0, 0,
                            INT_MAX, PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
    DefineCustomIntVariable("irregpu.gpu_memory_limit",
                            "Sets the memory that all jobs together may use on each GPU.",
                            "Zero means nine tenths of the card's.", &gpu_memory_limit_kb, 0, 0,
                            INT_MAX, PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
    MarkGUCPrefixReserved("irregpu");
}

Settings settings_for_engine(void)
{
    long age_ms = TimestampDifferenceMilliseconds(PgReloadTime, GetCurrentTimestamp());
    Settings settings = {.threads = threads,
                         .age_ms = Min(age_ms, INT_MAX),
                         .host_memory_limit = (uint64_t)host_memory_limit_kb * 1024,
                         .gpu_memory_limit = (uint64_t)gpu_memory_limit_kb * 1024};
    parse_gpus(gpus, &settings.gpus);
    return settings;
}
