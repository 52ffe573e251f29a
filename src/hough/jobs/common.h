/* What the searches' Algorithms share. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "hough/search.h"
#include "image/decode.h"

#define GPU_PAYS_FROM_PIXELS 15000 /* measured, by the benchmarks of crossovers */

static inline Workspaces workspaces_of(const Assignment *assignment)
{
    return (Workspaces){assignment->host, assignment->device};
}

/* The columns of its result, which tell whether it looks for lines, circles or shapes. */
int columns_of_search(AlgorithmId id);

/* Whether an order is one that a backend could have given. */
bool accepts_search(const JobOrder *order);
bool accepts_scan(const JobOrder *order);
bool accepts_point_search(const JobOrder *order);

/* Drawing and cropping give a picture. They check their other inputs after decoding. */
bool accepts_picture_result(const JobOrder *order);

static inline PictureFile scene_file(const Assignment *assignment)
{
    const Input *input = &assignment->inputs[HOUGH_SCENE];
    const HoughParameters *asked = assignment->parameters;
    return (PictureFile){input->value, input->value_bytes, asked->page};
}

/* A picture that is ready to search, and what the job reports of it. */
typedef struct Scene {
    Image image;
    uint64_t pixels;
    uint64_t decode_us;
} Scene;

/* Decodes the job's region of an image. It stops the workspace's monitor on any failure. */
bool decode_scene(const Assignment *assignment, Workspace *host, PictureFile file, Scene *scene);
void report_scene(Assignment *assignment, const Scene *scene);

/* Looks there for the job's shapes, lines or circles. They get the whole image's coordinates. */
bool search_scene(const Assignment *assignment, Workspaces spaces, const Scene *scene,
                  Detections *found);

/* It is a Shape. */
extern const PreparedType shape_type;

#define TEMPLATE_AS_SHAPE [HOUGH_TEMPLATE] = {"template", ONE_VALUE, .prepared_as = &shape_type}

/* Sets the job's method and details, and passes on the notice. */
void report_detections(Assignment *assignment, const Detections *detections);

/* An Algorithm's result: a row of doubles for each detection. It reports them too. */
JobResult *detections_as_rows(Assignment *assignment, const Detections *detections, int columns);
