// Small numbers for the strings that records refer to, so that a string's id is found by indexing a table.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "backends/profapi/wire/envelopes.hpp"
#include "backends/profapi/wire/names.hpp"
#include "events/profiler_record.hpp"

namespace hccl_diag::profapi {

using StringKey = std::uint32_t;

namespace string_key {

inline constexpr StringKey first_task = 0;
inline constexpr StringKey first_op_tag = first_task + task_type_count;
inline constexpr StringKey first_api = first_op_tag + op_names.size();
/// Each op index has two API names: without and with the engine's suffix.
inline constexpr StringKey algorithm = first_api + 2 * (invalid_op_index + 1);
/// The name of the record's own communicator.
inline constexpr StringKey group = algorithm + 1;
inline constexpr StringKey first_name = group + 1;

constexpr StringKey of(TaskType type) { return first_task + static_cast<StringKey>(type); }
constexpr StringKey of(NameId name) { return first_name + static_cast<StringKey>(name); }

constexpr StringKey of(const Launched& what) {
  return what.is_kernel ? of(what.kernel)
                        : first_api + 2U * op_index(what.kind) + (has_api_suffix(what.engine) ? 1 : 0);
}

}  // namespace string_key

/// The ids that the reporter has found so far for one communicator in one profiling run. The reporter writes them and
/// the communicator's tracker reads them. An id never changes once it is set, so no ordering is needed.
class KnownIds {
 public:
  /// Returns 0 if the id is not known.
  StringId find(StringKey key) const { return key < size ? ids_[key].load(std::memory_order_relaxed) : 0; }

  void set(StringKey key, StringId id) {
    if (key < size) ids_[key].store(id, std::memory_order_relaxed);
  }

 private:
  /// It holds all the fixed strings and a process's first names. The reporter fills in later names for each record.
  static constexpr StringKey size = 256;
  static_assert(string_key::first_name < size);

  std::array<std::atomic<StringId>, size> ids_{};
};

}  // namespace hccl_diag::profapi
