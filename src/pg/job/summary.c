#include "postgres.h"

#include "pg/job/summary.h"

static JobSummary last_job;

const JobSummary *job_last(void)
{
    return last_job.function ? &last_job : NULL;
}

void job_update(JobSummary *summary, JobReport *report)
{
    client_check(report->detail_count <= MAX_DETAILS);
    TERMINATE(report->method);
    for (uint32_t i = 0; i < report->detail_count; i++)
        TERMINATE(report->details[i].name);
    summary->report = *report;
    if (summary->number == 0)
        summary->number = last_job.number + 1;
    if (summary->number >= last_job.number)
        last_job = *summary;
}

const char *device_name(uint32_t kind)
{
    return kind == DEVICE_GPU ? "gpu" : "cpu";
}
