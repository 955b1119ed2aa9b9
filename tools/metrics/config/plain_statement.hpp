#pragma once

#include <string_view>
#include <vector>

namespace hccl_diag::metrics {

/// An S element of a profile, spelt as programs write it: `<S b="7" id="0"><M n="0" v="2.5"/></S>`. Building parsed
/// elements for ten million of these would take longer than all the other work.
struct PlainStatement {
  struct Sample {
    std::string_view metric;
    std::string_view value;
  };

  /// Becomes the statement that `xml` begins with, and removes that from `xml`. Any other spelling, right or wrong,
  /// returns false and is left to the XML parser.
  bool take_from(std::string_view& xml);

  std::string_view line;
  std::vector<Sample> samples;
};

}  // namespace hccl_diag::metrics
