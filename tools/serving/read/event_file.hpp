#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

/// The events of one source as it recorded them, before they are merged with the others.
struct EventFile {
  Source source;
  std::vector<Event> events;          ///< In file order. Their entries index `ids`.
  std::vector<std::string_view> ids;  ///< The request ids that this file uses.
  std::uint64_t unreadable_messages = 0;
  Arena arena;
};

/// Normalises a request id: an integer becomes plain decimal, and any other text stays as it is.
std::string_view plain_id(std::string_view id);

}  // namespace hccl_diag::serving
