#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/replay/profapi/profiler.hpp"

// Msprof's records as tables of offsets. They share nothing with the structs that the libraries fill, so that a
// mistake in either shows.

namespace hccl_diag::replay {

struct Field {
  const char* name;
  std::size_t offset;  ///< Within the payload.
  std::size_t width;
  bool is_string_id = false;
  std::size_t count = 0;  ///< Above 0, it is an array.
};

struct Layout {
  const char* name;
  Envelope envelope;
  std::uint16_t level;
  std::uint32_t type;
  std::vector<Field> fields;  ///< Every other byte must be 0.
  std::size_t stride = 0;     ///< Above 0, the payload is a list of items of this size.
};

/// Null for a compact or additional record that HCCL does not send.
const Layout* layout_of(Envelope envelope, std::uint16_t level, std::uint32_t type);

}  // namespace hccl_diag::replay
