/* The options of gpu_gbdt_train, under XGBoost's names. */
#pragma once

#include "gbdt/parameters.h"
#include "lib/stringinfo.h"
#include "pg/arguments/arguments.h"

/*
 * Fills in the parameters, and begins the job's arguments, as far as the class weights' names.
 * The draft has the fields, and its label's kind is in the parameters already.
 */
void read_training_options(const Call *call, const Model *draft, TrainParameters *asked,
                           StringInfo preamble);
