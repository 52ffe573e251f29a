/* Trains with what the user gave, and chooses the rest. search.c explains how. */
#pragma once

#include "gbdt/training/ensemble.h"

/* `chosen` gets the hyperparameters of the fit's first member. The fit is as for ensemble_fit. */
bool fit_as_asked(Trainer *trainer, Subset subset, Fit *fit, Hyperparameters *chosen);
