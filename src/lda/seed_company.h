/* Keeps each seeded topic on the subject of its seed words (see seed_company.c). */
#pragma once

#include "lda/sampler.h"

/* Some tokens of the documents that started in a seeded topic. */
typedef struct SeedCompany {
    uint32_t seeded_topics;
    uint32_t count;
    uint32_t *places;  /* in the corpus, rising */
    uint32_t *starts;  /* of each seeded topic's members, and the end */
    uint32_t *members; /* indices into `places` */
} SeedCompany;

/* For a plan with seed words. */
bool seed_company_take(Workspace *host, const SamplerPlan *plan, SeedCompany *company);

/* Exchanges topics' numbers where that suits the seeds, and their alphas unless that is NULL. */
bool seed_company_follow(Sampler *sampler, const SeedCompany *company, double *alpha);
