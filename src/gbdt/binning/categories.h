/* From the words of an input's text to a model's categories and classes. */
#pragma once

#include "gbdt/binning/table.h"

/* Turns each category into its code, in place. One that the model does not know is missing, unless
 * it is to learn it. */
bool encode_categories(Assignment *assignment, const Input *input, bool learns_names, Table *table);

/* Reports those, by column, for the input that was last encoded. */
void warn_of_unseen_categories(Assignment *assignment, const Table *table);

/* Replaces the word of each label of text with the number of its class, or -1, as a real. */
bool encode_classes(Assignment *assignment, const Input *input, const Model *model, Value *labels);
