// The slow way through the events of a trace, for text that the parser refuses.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace hccl_diag {

struct ScannedEvents {
  std::string text;        ///< The opening bracket and the whole events after it, with their strings mended.
  std::size_t used = 0;    ///< The place in the input of the comma or the closing bracket that follows them, or 0.
  bool is_closed = false;  ///< It is the closing bracket.
};

/// Walks a JSON array from its opening bracket. Profilers write users' names without escaping them, so control
/// characters, stray backslashes, and quotes that the JSON cannot go on from, are taken as part of their string.
ScannedEvents scan_events(std::string_view array);

}  // namespace hccl_diag
