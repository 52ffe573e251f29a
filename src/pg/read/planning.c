/*
 * The planner does not know that a plan with leaves (see scans.h) is read in parallel and many
 * times quicker for each row, or that only such a plan can read just what a write has changed. So
 * if it chooses an index or a merge join, it is asked again without those, and its first plan is
 * kept only if that is far cheaper.
 *
 * The usual plan comes first, since the planner calls users' functions, and they keep their own
 * plans.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pg/connection/settings.h"
#include "pg/read/planning.h"
#include "pg/read/scans.h"
#include "pg/read/source.h"
#include "utils/guc.h"

/* Joins and subqueries lose their indexes too, and are run at the executor's speed. */
#define GAIN_OF_SCANS 16
#define GAIN_OF_JOINS 4

/* What is found by going down from the top of a plan, through all that handles rows one by one. */
typedef struct PlanShape {
    bool has_join;
    bool has_choice;   /* an index or a merge join, where there could be a leaf */
    bool has_obstacle; /* anything else that is no leaf, such as a sort */
} PlanShape;

void turn_off(const char *setting)
{
    set_config_option(setting, "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

static void find_shape(const Plan *plan, PlanShape *shape)
{
    check_stack_depth();
    shape->has_join |= innerPlan(plan) != NULL;
    if (IsA(plan, Append)) {
        ListCell *cell;
        foreach (cell, ((const Append *)plan)->appendplans)
            find_shape(lfirst(cell), shape);
    } else if (row_source_of(plan)) {
        find_shape(row_source_of(plan), shape);
    } else if (IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan) ||
               IsA(plan, MergeJoin)) {
        shape->has_choice = true;
    } else {
        shape->has_obstacle |= !IsA(plan, SeqScan);
    }
}

static PlanShape shape_of(const PlannedStmt *plan)
{
    PlanShape shape = {.has_join = plan->subplans != NIL};
    find_shape(plan->planTree, &shape);
    return shape;
}

PlannedStmt *plan_reading(const Query *query, const Purity *purity, const char *text)
{
    PlannedStmt *usual = plan_statement(copyObjectImpl(query), text);
    PlanShape shape = shape_of(usual);
    if (!irregpu_enable_direct_read || purity->is_volatile || shape.has_obstacle ||
        !shape.has_choice)
        return usual;
    int settings_level = NewGUCNestLevel();
    turn_off("enable_indexscan");
    turn_off("enable_indexonlyscan");
    turn_off("enable_bitmapscan");
    turn_off("enable_mergejoin");
    PlannedStmt *plan = plan_statement(copyObjectImpl(query), text);
    AtEOXact_GUC(true, settings_level);
    shape = shape_of(plan);
    double gain = shape.has_join ? GAIN_OF_JOINS : GAIN_OF_SCANS;
    /* Whole tables keep their physical order, however small a covering index is. */
    bool pays = plan->planTree->total_cost <= gain * usual->planTree->total_cost ||
                !(purity->has_filter || shape.has_join);
    return pays && !shape.has_choice && !shape.has_obstacle ? plan : usual;
}
