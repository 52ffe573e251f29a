/* Every algorithm that the engine can run: its id in the protocol, and the name of its Algorithm.
 */
#pragma once

#define ALGORITHMS(ENTRY)                                                                          \
    ENTRY(ALGORITHM_SHORTEST_PATHS, shortest_paths)                                                \
    ENTRY(ALGORITHM_COMPONENTS, components)                                                        \
    ENTRY(ALGORITHM_COMMUNITIES, communities)                                                      \
    ENTRY(ALGORITHM_TRIANGLES, triangles)                                                          \
    ENTRY(ALGORITHM_PAGERANK, pagerank)                                                            \
    ENTRY(ALGORITHM_SPANNING_FOREST, spanning_forest)                                              \
    ENTRY(ALGORITHM_SNAP, snap)                                                                    \
    ENTRY(ALGORITHM_ROUTE, place_route)                                                            \
    ENTRY(ALGORITHM_ROUTE_MATRIX, place_matrix)                                                    \
    ENTRY(ALGORITHM_CATCHMENT, place_catchment)                                                    \
    ENTRY(ALGORITHM_WAYPOINTS, waypoints)                                                          \
    ENTRY(ALGORITHM_BETWEENNESS, betweenness)                                                      \
    ENTRY(ALGORITHM_GBDT_TRAIN, gbdt_train)                                                        \
    ENTRY(ALGORITHM_GBDT_CROSS_VALIDATE, gbdt_cross_validate)                                      \
    ENTRY(ALGORITHM_GBDT_SCORE, gbdt_score)                                                        \
    ENTRY(ALGORITHM_GBDT_EVALUATE, gbdt_evaluate)                                                  \
    ENTRY(ALGORITHM_GBDT_EXPLAIN, gbdt_explain)                                                    \
    ENTRY(ALGORITHM_LDA_TRAIN, lda_train)                                                          \
    ENTRY(ALGORITHM_LDA_UPDATE, lda_update)                                                        \
    ENTRY(ALGORITHM_LDA_TRANSFORM, lda_transform)                                                  \
    ENTRY(ALGORITHM_LDA_EVALUATE, lda_evaluate)                                                    \
    ENTRY(ALGORITHM_LDA_SPELLINGS, lda_spellings)                                                  \
    ENTRY(ALGORITHM_HOUGH_SHAPES, hough_shapes)                                                    \
    ENTRY(ALGORITHM_HOUGH_LINES, hough_lines)                                                      \
    ENTRY(ALGORITHM_HOUGH_CIRCLES, hough_circles)                                                  \
    ENTRY(ALGORITHM_HOUGH_SCAN, hough_scan)                                                        \
    ENTRY(ALGORITHM_HOUGH_LINE_SCAN, hough_line_scan)                                              \
    ENTRY(ALGORITHM_HOUGH_CIRCLE_SCAN, hough_circle_scan)                                          \
    ENTRY(ALGORITHM_HOUGH_POINT_SHAPES, hough_point_shapes)                                        \
    ENTRY(ALGORITHM_HOUGH_POINT_LINES, hough_point_lines)                                          \
    ENTRY(ALGORITHM_HOUGH_POINT_CIRCLES, hough_point_circles)                                      \
    ENTRY(ALGORITHM_HOUGH_DRAW, hough_draw)                                                        \
    ENTRY(ALGORITHM_IMAGE_CROP, image_crop)                                                        \
    ENTRY(ALGORITHM_SURFACE, surface)                                                              \
    ENTRY(ALGORITHM_POISSON_TABLE, poisson_table)                                                  \
    ENTRY(ALGORITHM_POISSON_ARRAY, poisson_array)                                                  \
    ENTRY(ALGORITHM_POISSON_FLUX, poisson_flux)                                                    \
    ENTRY(ALGORITHM_POISSON_DRAW, poisson_draw)

#define ALGORITHM_ID(id, name) id,
typedef enum AlgorithmId { ALGORITHMS(ALGORITHM_ID) ALGORITHM_COUNT } AlgorithmId;
