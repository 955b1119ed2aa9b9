#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "support/sqlite/database.hpp"

namespace hccl_diag::service_db {

enum class RowKind : std::uint8_t {
  slice,      ///< With a name, a domain and JSON attributes.
  mstx_span,  ///< The older interface: all is in the attributes.
  mstx_instant,
};

/// Times are in nanoseconds since the Unix epoch.
struct Row {
  RowKind kind = RowKind::slice;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t tid = 0;
  std::string_view name;
  std::string_view domain;
  std::string_view attributes;
};

struct ProcessIdentity {
  std::string host;
  std::int64_t pid = 0;
  std::int64_t parent_pid = 0;
};

using Meta = std::map<std::string, std::string>;

/// One process's ms_service_<host>-<pid>.db, in the format of Ascend's msServiceProfiler. It has a write-ahead log, so
/// what was committed can be read while the process runs and after it was killed. Failures throw `sqlite::Error`.
class ServiceDatabase {
 public:
  /// Adds to the file if an earlier recording left one in `directory`, which must exist.
  ServiceDatabase(const std::filesystem::path& directory, ProcessIdentity process);

  /// Rows reach the file by the next `commit`.
  void add(const Row& row);

  /// `lost_events` counts from the opening of the file.
  void commit(const Meta& meta, std::uint64_t lost_events);

  /// After a failure: forgets all that was added since the last commit.
  void roll_back() noexcept;

  const std::filesystem::path& path() const { return path_; }

 private:
  void begin();
  void write_meta(const Meta& meta, bool marks_slices);

  ProcessIdentity process_;
  std::filesystem::path path_;
  sqlite::Database database_;
  sqlite::Statement add_slice_;
  sqlite::Statement add_mstx_;
  sqlite::Statement add_thread_;
  bool in_transaction_ = false;
  bool has_slices_ = false;
  std::int64_t next_mark_id_ = 0;
  std::uint64_t lost_before_ = 0;
  std::set<std::int64_t> threads_;
  Meta written_meta_;
  bool written_meta_marks_slices_ = false;
};

}  // namespace hccl_diag::service_db
