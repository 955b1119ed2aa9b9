#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "tests/replay/profapi/profiler.hpp"
#include "tests/replay/scenario.hpp"

namespace hccl_diag::replay {

/// Turns the bytes of a record into a line of an expected file.
class RecordDecoder {
 public:
  explicit RecordDecoder(bool with_hex) : with_hex_(with_hex) {}

  /// The profiler's hash of `text`. From now on that id is shown as the text.
  std::uint64_t define_string(std::string_view text);

  void forget_strings() { strings_.clear(); }

  /// From now on the kernel's thread id `real` is shown as `alias`.
  void define_thread(std::uint32_t real, std::uint32_t alias) { threads_[real] = alias; }

  static std::size_t size_of(Envelope envelope);

  /// Appends the record's fields to `line`. Bytes that break the format, such as a wrong magic number or a reserved
  /// field that is not 0, are listed by their offsets under "bad_bytes", a key that no expected file has.
  void decode(Envelope envelope, std::string record, Json& line) const;

 private:
  bool with_hex_;
  std::unordered_map<std::uint64_t, std::string> strings_;
  std::unordered_map<std::uint32_t, std::uint32_t> threads_;
};

}  // namespace hccl_diag::replay
