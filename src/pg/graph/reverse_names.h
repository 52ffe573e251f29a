/* How a cost's name is changed to name the cost of the other direction. */
#pragma once

/* Such as reverse_cost, rcost or costRev for cost, and time_backward for time_forward. */
bool names_reverse_of(const char *name, const char *cost);

/* Also such as return_cost and inverse_cost, which could be something else. */
bool may_name_reverse_of(const char *name, const char *cost);
