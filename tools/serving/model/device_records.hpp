#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "serving/model/arena.hpp"

namespace hccl_diag::serving {

struct Operator {
  std::string_view name;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;

  /// The subtraction wraps around, so that impossible times in the input cannot overflow it.
  std::int64_t duration_ns() const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(end_ns) - static_cast<std::uint64_t>(start_ns));
  }
};

/// What msPTI recorded in one process. Each list is in launch order.
struct OperatorFile {
  std::filesystem::path path;
  std::string host;
  std::int64_t pid = 0;
  std::vector<Operator> api_calls;
  std::vector<Operator> kernels;  ///< Named after the API call that launched them.
  std::vector<Operator> communications;
  Arena names;
};

/// A collective operation from an hccl-diag capture, in wall time.
struct Collective {
  std::string_view operation;  ///< It points at a string literal.
  std::string communicator;
  std::uint64_t bytes = 0;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  bool completion_known = false;  ///< If false, `end_ns` is when the op's launch returned.
};

/// The collectives of one captured process.
struct CapturedRank {
  std::string host;
  std::int64_t pid = 0;
  std::int64_t rank = 0;
  std::vector<Collective> collectives;
};

}  // namespace hccl_diag::serving
