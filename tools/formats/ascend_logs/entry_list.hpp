#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/ascend_logs/entry.hpp"

namespace hccl_diag::collectives::logs {

/// A log message, with the file and line that it stands in.
struct Record {
  std::string_view file;
  std::uint64_t line = 0;
  std::string_view text;
  Time time = 0;
  Time order = 0;
};

/// Gathers one writer's entries in bounded memory, however much it wrote.
class EntryList {
 public:
  void saw(Time time) { period_.include(time); }

  /// `message` is an index into `known_messages`. Returns whether the record really was that message.
  bool add(std::size_t message, const Record& record);
  /// Adds an error that is none of `known_messages`.
  void add_other_error(const Record& record);

  std::vector<Entry> finish(std::string_view file) &&;

 private:
  /// Messages of one kind with no long pause between them.
  struct Burst {
    Time last = 0;
    std::uint32_t count = 0;
  };
  struct Launches {
    std::size_t message = 0;
    std::uint64_t count = 0;
    std::string text;
    Record last;
  };

  bool admits(std::size_t message, Time time, std::uint32_t most);
  void count_launch(std::size_t message, const Record& record);
  void close_launches(std::string_view file);
  void keep(Entry entry);

  Period period_;
  std::vector<Entry> entries_;
  std::map<std::size_t, Burst> bursts_;
  std::map<std::string, Launches, std::less<>> launches_;  ///< By communicator.
  std::uint64_t parts_of_last_op_ = 0;                     ///< A bit for each message that `last_op_` has had.
  std::size_t last_op_ = 0;
};

}  // namespace hccl_diag::collectives::logs
