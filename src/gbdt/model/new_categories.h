/* Adds categories to a trained model. */
#pragma once

#include "gbdt/model/model.h"

/* The model's trees send them where they did while they were unseen: with the missing values. */
bool model_add_categories(Model *model, Field *field, Names added, const Arena *arena);
