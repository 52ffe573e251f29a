#include "engine/job/placement.h"

#include "engine/device/devices.h"

Placement placement_of(const Algorithm *algorithm, const JobOrder *order)
{
    return (Placement){algorithm,
                       algorithm->gpu_pays_from == ONLY_ON_CPU ? CHOOSE_CPU : order->device_choice,
                       order->work, algorithm->least_bytes ? algorithm->least_bytes(order) : 0,
                       .knows_work = order->work > 0};
}

Device *placement_choose(const Placement *placement, const ResidentThing *resident, Error *error)
{
    if (placement->device)
        return placement->device;
    DeviceChoice choice = placement->choice;
    bool is_on_gpu = resident && resident->device->status.kind == DEVICE_GPU;
    bool gpu_pays = placement->work >= placement->algorithm->gpu_pays_from;
    /* An input that is already on a GPU is worth using there. One that fell back would again. */
    if (resident && !placement->knows_work)
        gpu_pays = is_on_gpu || (resident->choice != FALL_BACK_ON_CPU &&
                                 resident->rows >= placement->algorithm->gpu_pays_from);
    if (choice != CHOOSE_GPU && !(choice == CHOOSE_AUTO && gpu_pays))
        return devices_cpu();
    if (is_on_gpu && devices_allow(resident->device))
        return resident->device;
    Device *gpu = devices_pick_gpu(error);
    return gpu || choice == CHOOSE_GPU ? gpu : devices_cpu();
}

bool placement_is_certain(const Placement *placement)
{
    return placement->choice != CHOOSE_AUTO || placement->knows_work ||
           placement->work >= placement->algorithm->gpu_pays_from;
}

double placement_working_bytes(const Placement *placement, double rows)
{
    return (placement->knows_work ? (double)placement->work : rows) * placement->bytes_per_work;
}
