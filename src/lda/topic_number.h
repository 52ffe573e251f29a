/* Chooses the number of topics (see topic_number.c). */
#pragma once

#include "lda/fit.h"

/* For a fit whose model has no topics yet. Returns at least `least`, or 0 on failure. */
uint32_t choose_topic_number(Assignment *assignment, const Fit *fit, uint32_t least);
