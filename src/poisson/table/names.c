/* Finds and names the grids and cells of a table. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/ordering.h"
#include "poisson/table/table.h"

const TableGrid *table_grid_at(const Table *table, Numbering numbering, size_t number)
{
    uint32_t next = 1;
    BISECT(next, table->grid_count, middle, table->grids[middle].first[numbering] <= number);
    return &table->grids[next - 1];
}

double table_coordinate(const Table *table, const TableGrid *grid, uint32_t cell, int axis)
{
    if (table->cell_rows[cell])
        return table->numbers[axis] ? table->numbers[axis][table->cell_rows[cell] - 1] : 0;
    uint32_t width = grid->axes[GRID_X].lines;
    uint32_t place = cell - grid->first[BY_CELL];
    uint32_t line = axis == GRID_X ? place % width : place / width;
    double listed =
        table->line_coordinates
            ? table->line_coordinates[grid->first[BY_LINE] + (axis == GRID_X ? 0 : width) + line]
            : INFINITY;
    return isfinite(listed) ? listed : axis_coordinate(grid->axes[axis], line);
}

/* For a number that arithmetic has made, whose last digits are noise. */
static double without_noise(double number)
{
    Spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%.12g", number);
    return number == rint(number) ? number : strtod(spelling.text, NULL);
}

Spelling table_spell(const Table *table, int axis, double coordinate)
{
    if (!table->asked->is_float4[axis] || !isfinite(coordinate))
        return spell_real(coordinate);
    Spelling spelling;
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(spelling.text, sizeof spelling.text, "%.*g", digits, coordinate);
        if (strtof(spelling.text, NULL) == (float)coordinate)
            break;
    }
    return spelling;
}

static IdSpelling spell_key(const Table *table, const TableGrid *grid)
{
    return assignment_spell(table->assignment, grid->key);
}

PlaceName table_name_grid(const Table *table, const TableGrid *grid)
{
    PlaceName name = {"the grid"};
    if (table_has(table, GRID_KEY))
        snprintf(name.text, sizeof name.text, "grid %s", spell_key(table, grid).text);
    return name;
}

PlaceName table_name_point(const Table *table, const TableGrid *grid, double x, double y)
{
    bool has_y = table_has(table, GRID_Y);
    bool has_key = table_has(table, GRID_KEY);
    PlaceName name;
    snprintf(name.text, sizeof name.text, "cell (%s%s%s)%s%s", table_spell(table, GRID_X, x).text,
             has_y ? ", " : "", has_y ? table_spell(table, GRID_Y, y).text : "",
             has_key ? " of grid " : "", has_key ? spell_key(table, grid).text : "");
    return name;
}

PlaceName table_name_cell(const Table *table, uint32_t cell)
{
    const TableGrid *grid = table_grid_at(table, BY_CELL, cell);
    double point[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        point[axis] = table_coordinate(table, grid, cell, axis);
        if (!table->cell_rows[cell])
            point[axis] = without_noise(point[axis]);
    }
    return table_name_point(table, grid, point[GRID_X], point[GRID_Y]);
}
