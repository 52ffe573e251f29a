/* Estimates how well training does on rows that it has not seen. */
#pragma once

#include "gbdt/training/ensemble.h"

/* `last` is the last fold's fit, whose memory the caller closes. */
bool cross_validate(Trainer *trainer, FoldMetrics *metrics, Fit *last);
