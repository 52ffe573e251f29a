#include "engine/algorithm/accept.h"
#include "hough/jobs/common.h"

static bool is_length(double number)
{
    return is_between(number, 0, DBL_MAX);
}

static bool is_valid_query(const JobOrder *order, int columns)
{
    HoughParameters asked;
    READ_PARAMETERS(asked, order);
    const ShapeQuery *shapes = &asked.shapes;
    const CircleQuery *circles = &asked.circles;
    if (shapes->method >= SHAPE_METHODS)
        return false;
    if (columns == LINE_COLUMNS)
        return is_between(asked.lines.min_score, 0, 1) && is_length(asked.lines.tolerance);
    if (columns == CIRCLE_COLUMNS)
        return is_between(circles->min_score, 0, 1) && is_length(circles->tolerance) &&
               circles->polarity < CIRCLE_POLARITIES && circles->rims < RIM_CHOICES &&
               is_length(circles->min_radius) &&
               (circles->max_radius == 0 ||
                is_between(circles->max_radius, circles->min_radius, DBL_MAX));
    return is_between(shapes->min_score, 0, 1) && is_length(shapes->tolerance) &&
           shapes->schedule < SCHEDULES && shapes->polarity < POLARITIES &&
           shapes->alpha < ALPHA_USES &&
           is_between(shapes->scale_tolerance, 0, MAX_SCALE_TOLERANCE) &&
           is_between(shapes->min_angle, -720, 720) &&
           is_between(shapes->max_angle - shapes->min_angle, 0, 361) &&
           is_between(shapes->min_scale, MIN_SHAPE_SCALE, MAX_SHAPE_SCALE) &&
           is_between(shapes->max_scale, shapes->min_scale, MAX_SHAPE_SCALE);
}

int columns_of_search(AlgorithmId id)
{
    if (id == ALGORITHM_HOUGH_LINES || id == ALGORITHM_HOUGH_LINE_SCAN ||
        id == ALGORITHM_HOUGH_POINT_LINES)
        return LINE_COLUMNS;
    if (id == ALGORITHM_HOUGH_CIRCLES || id == ALGORITHM_HOUGH_CIRCLE_SCAN ||
        id == ALGORITHM_HOUGH_POINT_CIRCLES)
        return CIRCLE_COLUMNS;
    return MATCH_COLUMNS;
}

bool accepts_search(const JobOrder *order)
{
    int columns = columns_of_search(order->algorithm);
    return is_valid_query(order, columns) && is_result_shape(&order->output, columns, 0);
}

bool accepts_picture_result(const JobOrder *order)
{
    return is_result_shape(&order->output, 1, 0);
}

bool accepts_scan(const JobOrder *order)
{
    const RowShape *input = input_shape(order, HOUGH_SCENE);
    int columns = columns_of_search(order->algorithm);
    int error = SCAN_DETECTION + columns;
    return has_column(input, SCANNED_IMAGE, KIND_BIT(CELL_BLOB)) &&
           (input->columns == SCANNED_ID || has_column(input, SCANNED_ID, KEY_CELLS)) &&
           is_valid_query(order, columns) &&
           is_result_shape(&order->output, error + 1, 1 << SCAN_ID | 1 << error);
}

bool accepts_point_search(const JobOrder *order)
{
    const RowShape *points = input_shape(order, HOUGH_SCENE);
    return !shape_has_heap(points) && points->columns > POINT_Y && accepts_search(order);
}
