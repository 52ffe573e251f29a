/*
 * A sample first becomes a share of the way from black to white, whatever its type. The photometric
 * interpretation then makes a grey or a colour of a pixel's shares, which is stored in 8 or 16 bits
 * as a PNG of the same scene would have it.
 */
#include "image/tiff_samples.h"

#include <float.h>
#include <math.h>

#include <tiff.h>

Layout tiff_layout(const TiffForm *form)
{
    bool has_palette = form->photometric == PHOTOMETRIC_PALETTE;
    return (Layout){form->colours > 1 || has_palette, form->has_alpha,
                    form->bits > 8 && !has_palette ? UINT16_MAX : UINT8_MAX};
}

bool tiff_needs_range(const TiffForm *form)
{
    return form->format != SAMPLEFORMAT_UINT || form->bits > 16;
}

/* IEEE 754's binary16: a sign, five bits of exponent and ten of fraction. */
static double half_float(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = exponent == 31  ? NAN
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

/* libtiff has put samples of whole bytes in this machine's order, and each row is aligned. */
static double sample_at(const TiffForm *form, const TiffRow *row, size_t x, size_t sample)
{
    const void *samples = row->planes[form->is_planar ? sample : 0];
    size_t i = form->is_planar ? x : x * form->samples + sample;
    if (form->format == SAMPLEFORMAT_IEEEFP)
        return form->bits == 16   ? half_float(((const uint16_t *)samples)[i])
               : form->bits == 32 ? ((const float *)samples)[i]
                                  : ((const double *)samples)[i];
    if (form->bits == 64)
        return form->format == SAMPLEFORMAT_INT ? (double)((const int64_t *)samples)[i]
                                                : (double)((const uint64_t *)samples)[i];
    uint32_t number = form->bits == 16   ? ((const uint16_t *)samples)[i]
                      : form->bits == 32 ? ((const uint32_t *)samples)[i]
                                         : packed_sample(samples, i, form->bits);
    bool is_negative = form->format == SAMPLEFORMAT_INT && number >> (form->bits - 1);
    return is_negative ? number - ldexp(1, form->bits) : number;
}

TiffRange tiff_empty_range(void)
{
    Greatest none = {-INFINITY, -INFINITY};
    return (TiffRange){{none, none}, {none, none}};
}

static void offer(Greatest *greatest, double number)
{
    if (number > greatest->first)
        *greatest = (Greatest){number, greatest->first};
    else if (number < greatest->first && number > greatest->second)
        greatest->second = number;
}

/* Writers mark a missing value with NaN or with the largest float. */
static bool is_measured(double sample)
{
    return fabs(sample) < FLT_MAX;
}

void tiff_widen_range(const TiffForm *form, const TiffRow *row, TiffRange *range)
{
    for (size_t c = 0; c < form->colours; c++) {
        double before = NAN;
        for (size_t x = 0; x < row->run.count; x++) {
            double sample = sample_at(form, row, x, c);
            for (int down = 0, sign = 1; down < 2 && is_measured(sample); down++, sign = -1) {
                offer(&range->seen[down], sign * sample);
                if (is_measured(before))
                    offer(&range->paired[down], LESSER(sign * sample, sign * before));
            }
            before = sample;
        }
    }
}

/*
 * A hot pixel, or a mark such as -9999, may be so far out that 16 bits would leave the rest with
 * hardly a tone. Black or white is then moved in, to one span beyond the rest. A mark can cover any
 * area, but it is one number, so the rest is also tried without its least or its greatest.
 */
static void leave_out_outliers(TiffForm *form, const Greatest paired[2])
{
    const double highs[] = {paired[0].first, paired[0].second};
    const double lows[] = {-paired[1].first, -paired[1].second};
    for (int choice = 0; choice < 4; choice++) {
        double high = highs[choice / 2];
        double low = lows[choice % 2];
        double span = high - low;
        if (span > 0 && span * UINT8_MAX < form->white - form->black) {
            form->black = GREATER(form->black, low - span);
            form->white = LESSER(form->white, high + span);
            return;
        }
    }
}

void tiff_settle_range(TiffForm *form, const TiffRange *range)
{
    static const double usual_whites[] = {1, UINT8_MAX, UINT16_MAX};
    form->white = range->seen[0].first;
    form->black = -range->seen[1].first;
    leave_out_outliers(form, range->paired);
    double span = form->white - form->black;
    for (size_t i = 0; i < COUNT_OF(usual_whites); i++)
        /* Under half of a scale is stretched, as raster_finish.c does with 16 bits. */
        if (form->black >= 0 && form->white <= usual_whites[i] &&
            (span >= usual_whites[i] / 2 || span <= 0)) {
            form->black = 0;
            form->white = usual_whites[i];
            return;
        }
}

/* NaN becomes 0. */
static double clamp_share(double share)
{
    return share > 0 ? LESSER(share, 1) : 0;
}

static double share_at(const TiffForm *form, const TiffRow *row, size_t x, size_t sample)
{
    return clamp_share((sample_at(form, row, x, sample) - form->black) /
                       (form->white - form->black));
}

static double alpha_at(const TiffForm *form, const TiffRow *row, size_t x)
{
    uint64_t largest = UINT64_MAX >> (64 - form->bits) >> (form->format == SAMPLEFORMAT_INT);
    double opaque = form->format == SAMPLEFORMAT_IEEEFP ? 1 : (double)largest;
    return clamp_share(sample_at(form, row, x, form->colours) / opaque);
}

static double colour_at(const TiffForm *form, const TiffRow *row, size_t x, size_t c)
{
    switch (form->photometric) {
    case PHOTOMETRIC_MINISWHITE:
        return 1 - share_at(form, row, x, 0);
    case PHOTOMETRIC_PALETTE:
        return (form->palette[c][(size_t)sample_at(form, row, x, 0)] >> form->palette_shift) /
               (double)UINT8_MAX;
    case PHOTOMETRIC_SEPARATED:
        return (1 - share_at(form, row, x, c)) * (1 - share_at(form, row, x, 3));
    default:
        return share_at(form, row, x, c);
    }
}

static uint8_t *put_share(uint8_t *to, double share, uint32_t white)
{
    return put_sample(to, (uint32_t)(share * white + 0.5), white);
}

/* Most files have bytes that a Raster takes as they are. */
static bool is_plain(const TiffForm *form)
{
    return form->bits == 8 && form->format == SAMPLEFORMAT_UINT && !form->is_planar &&
           !form->is_premultiplied && form->samples == form->colours + form->has_alpha &&
           (form->photometric == PHOTOMETRIC_MINISBLACK || form->photometric == PHOTOMETRIC_RGB);
}

void tiff_store_row(Raster *raster, const TiffForm *form, const TiffRow *row, uint8_t *spare)
{
    if (is_plain(form)) {
        raster_store(raster, row->run, row->planes[0]);
        return;
    }
    Layout layout = raster->layout;
    uint8_t *to = spare;
    for (size_t x = 0; x < row->run.count; x++) {
        double alpha = layout.has_alpha ? alpha_at(form, row, x) : 1;
        for (size_t c = 0; c < (layout.has_colour ? 3 : 1); c++) {
            double share = colour_at(form, row, x, c);
            to = put_share(to, form->is_premultiplied ? clamp_share(share / alpha) : share,
                           layout.white);
        }
        if (layout.has_alpha)
            to = put_share(to, alpha, layout.white);
    }
    raster_store(raster, row->run, spare);
}
