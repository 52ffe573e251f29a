/* gpu_image_crop. */
#include "postgres.h"

#include "hough/parameters.h"
#include "pg/arguments/options.h"
#include "pg/job/job.h"
#include "pg/sql_function.h"

SQL_FUNCTION(gpu_image_crop)
{
    Call call = call_of(fcinfo);
    PixelBox box = {DatumGetInt32(argument_required(&call, "x")),
                    DatumGetInt32(argument_required(&call, "y")),
                    (int32)argument_count(&call, "width", PG_INT32_MAX),
                    (int32)argument_count(&call, "height", PG_INT32_MAX)};
    Option page = {"page", WHOLE(0, 1, PG_INT32_MAX)};
    options_parse(argument(&call, "options"), &page, 1, NULL);
    HoughParameters asked = {.region = box, .page = (uint32)page.number};
    JobRequest request = {
        .function = "gpu_image_crop",
        .algorithm = ALGORITHM_IMAGE_CROP,
        .parameters = BYTES_OF(asked),
        .inputs = {[HOUGH_SCENE] = {.value = bytes_of_bytea(argument_required(&call, "image"))}},
        .result = BYTE_RESULT};
    PG_RETURN_BYTEA_P(row_stream_bytea(job_run(&request)));
}
