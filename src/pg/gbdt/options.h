/* The options of gpu_gbdt_train, under XGBoost's names. */
#pragma once

#include "fmgr.h"
#include "gbdt/parameters.h"
#include "lib/stringinfo.h"

/*
 * Fills in the parameters, and begins the job's arguments, as far as the class weights' names.
 * The draft has the fields, and its label's kind is in the parameters already.
 */
void read_training_options(NullableDatum argument, const Model *draft, TrainParameters *asked,
                           StringInfo arguments);
