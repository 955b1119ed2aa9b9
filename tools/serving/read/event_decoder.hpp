#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "serving/read/event_file.hpp"

namespace hccl_diag::serving {

/// When and where a message was recorded.
struct Stamp {
  Interval time;
  std::int64_t pid = 0;
  std::int64_t tid = 0;
};

/// Turns recorded messages, which may hold any bytes, into the events of an `EventFile`. A message that is not JSON
/// is counted there, and gives an event without attributes.
class EventDecoder {
 public:
  explicit EventDecoder(EventFile& file);
  ~EventDecoder();

  /// The current format: the attributes are a JSON object.
  void add_slice(const Stamp& stamp, std::string_view name, std::string_view domain, std::string_view attributes);

  /// The older format: name and domain are attributes, quotes may be written ^, and the braces may be missing.
  void add_mstx(const Stamp& stamp, std::string_view message);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace hccl_diag::serving
