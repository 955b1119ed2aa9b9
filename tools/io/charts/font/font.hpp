#pragma once

#include <agg_path_storage.h>

#include <string_view>

// DejaVu Sans, which is built into the program because the containers of jobs have no fonts. Lengths are in em, the
// font's size. Text may be any bytes: a character that the font lacks shows as a box.

namespace hccl_diag::chart {

/// How far `text` moves the pen.
double text_advance(std::string_view text, bool bold);

/// The outlines of `text`, as lines and quadratic curves. Its baseline starts at the origin, and y grows downwards.
agg::path_storage text_outlines(std::string_view text, bool bold);

}  // namespace hccl_diag::chart
