#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

#include "backends/profapi/string_keys.hpp"
#include "backends/profapi/wire/host_payloads.hpp"
#include "events/profiler_record.hpp"

namespace hccl_diag::profapi {

/// Consecutive records of one communicator and one epoch, laid out as libprofapi takes them. A tracker fills the block
/// and the reporter sends it. Only the reporter may ask the library for a string id, so an id that is not known yet is
/// left as 0, and listed for the reporter to fill in.
class RecordBlock {
 public:
  /// `task` and `ccu` are additional records too. CCU records never age.
  enum class Format : std::uint32_t { api, compact, task, additional, ccu };

  struct alignas(64) TaskRecord : Additional<TaskPayload> {};

  /// Empties the block and keeps its memory.
  void clear();

  /// Empties it, and prepares it for the records of an epoch.
  void reset(std::uint32_t epoch, const std::shared_ptr<KnownIds>& known_ids);
  const KnownIds* known_ids() const { return known_ids_.get(); }

  /// Returns the place for up to `count` records. They become part of the block when `commit` is called.
  /// Task records are most of the bytes, and most of their fields never change. So they are reused, and only the fields
  /// that can differ need to be written. Any other record must be constructed in its place.
  template <class Record>
  [[gnu::always_inline]] Record* reserve(std::size_t count) {
    if constexpr (std::is_same_v<Record, TaskRecord>) {
      if (tasks_used_ + count * sizeof(Record) > tasks_.size() * sizeof(Record)) grow_tasks(count * sizeof(Record));
      return reinterpret_cast<Record*>(storage(true) + tasks_used_);
    } else {
      if (others_used_ + count * sizeof(Record) > others_.size()) grow_others(count * sizeof(Record));
      return reinterpret_cast<Record*>(others_.data() + others_used_);
    }
  }

  template <class Record>
  [[gnu::always_inline]] void commit(Format format, std::size_t count) {
    if (count == 0) return;
    std::size_t& used = std::is_same_v<Record, TaskRecord> ? tasks_used_ : others_used_;
    if (runs_.empty() || runs_.back().format != format) runs_.push_back({format, used, used});
    runs_.back().end = used += count * sizeof(Record);
  }

  /// Sets a field of a reserved record to the id of a string. The field need not be aligned.
  [[gnu::always_inline]] void set_id(void* field, StringKey key) {
    const StringId id = known_ids_->find(key);
    std::memcpy(field, &id, sizeof id);
    if (id == 0) note_missing(field, key);
  }

  /// Fills in the missing ids with `find(StringKey)`, and makes them known for later blocks.
  void fill_missing_ids(auto&& find) {
    for (const MissingId& missing : missing_) {
      const StringId id = find(missing.key);
      known_ids_->set(missing.key, id);
      std::memcpy(storage(missing.in_tasks) + missing.offset, &id, sizeof id);
    }
    missing_.clear();
  }

  /// Calls `action(Format, const Record* first, const Record* end)` for each run, in order. A compact or additional
  /// record, other than a task's, is an array of bytes.
  [[gnu::always_inline]] void for_each_run(auto&& action) const {
    const auto take = [&]<class Record>(const Run& run, const void* storage, const Record*)
        __attribute__((always_inline)) {
      const auto* const first = reinterpret_cast<const Record*>(static_cast<const std::byte*>(storage) + run.begin);
      const auto* const end = reinterpret_cast<const Record*>(static_cast<const std::byte*>(storage) + run.end);
      if (first == end) __builtin_unreachable();
      action(run.format, first, end);
    };
    for (const Run& run : runs_) {
      if (run.format == Format::api) {
        take(run, others_.data(), static_cast<const ApiRecord*>(nullptr));
      } else if (run.format == Format::compact) {
        take(run, others_.data(), static_cast<const std::array<std::byte, compact_size>*>(nullptr));
      } else if (run.format == Format::task) {
        take(run, tasks_.data(), static_cast<const TaskRecord*>(nullptr));
      } else {
        take(run, others_.data(), static_cast<const std::array<std::byte, additional_size>*>(nullptr));
      }
    }
  }

  /// The records that the graph cache is to keep. They are not laid out, because their string ids will change.
  std::vector<ProfilerRecord>& to_cache() { return to_cache_; }
  const std::vector<ProfilerRecord>& to_cache() const { return to_cache_; }

  std::uint32_t epoch() const { return epoch_; }
  std::size_t count_to_send() const;
  bool empty() const { return runs_.empty() && to_cache_.empty(); }
  std::size_t allocated_bytes() const;

 private:
  /// One or more records of one format that follow each other, as byte offsets into their storage.
  struct Run {
    Format format;
    std::size_t begin;
    std::size_t end;
  };

  struct MissingId {
    std::size_t offset;
    StringKey key;
    bool in_tasks;
  };

  std::byte* storage(bool of_tasks) { return of_tasks ? reinterpret_cast<std::byte*>(tasks_.data()) : others_.data(); }
  [[gnu::cold]] void note_missing(const void* field, StringKey key);
  [[gnu::cold]] void grow_tasks(std::size_t bytes);
  [[gnu::cold]] void grow_others(std::size_t bytes);

  std::uint32_t epoch_ = 0;
  std::shared_ptr<KnownIds> known_ids_;
  std::vector<Run> runs_;
  std::vector<TaskRecord> tasks_;
  std::size_t tasks_used_ = 0;  ///< In bytes.
  std::vector<std::byte> others_;
  std::size_t others_used_ = 0;
  std::vector<MissingId> missing_;
  std::vector<ProfilerRecord> to_cache_;
};

}  // namespace hccl_diag::profapi
