/* Whether an order for topics is one that a backend could have given. */
#pragma once

#include "common/protocol.h"

bool accepts_topic_training(const JobOrder *order);
bool accepts_mixing(const JobOrder *order);
bool accepts_measuring(const JobOrder *order);
