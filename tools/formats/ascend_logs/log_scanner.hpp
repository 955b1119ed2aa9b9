#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/ascend_logs/entry_list.hpp"
#include "formats/ascend_logs/line.hpp"

namespace hccl_diag::collectives::logs {

/// The pid in the name of a plog or of a card's log, or else 0.
std::uint32_t pid_in_plog_name(const std::filesystem::path& path);

/// Sorts the lines of one file by their writers. A plog has one, whom its name gives. Console output has many.
class LogScanner {
 public:
  explicit LogScanner(const std::filesystem::path& path);

  /// Takes whole lines. Only the last of a file may lack its line feed.
  void scan(std::string_view lines);
  std::vector<Writer> finish(bool is_cut) &&;

 private:
  struct Source {
    Writer writer;
    EntryList entries;
  };
  /// The lines behind one prefix.
  struct Stream {
    Source* source = nullptr;  ///< Who wrote its last message.
    std::uint64_t last_line = 0;
    std::string error;  ///< An error code's text so far.
    Record error_start;
  };

  void scan_line(std::string_view line);
  void scan_record(std::string_view text, const Header* header, const Prefix& prefix);
  Stream& stream_of(const Prefix& prefix);
  Source& source_of(std::string_view node, std::uint32_t pid);
  Source& writer_of(std::uint32_t pid, const Prefix& prefix, Stream& stream);
  void continue_error(Stream& stream, std::string_view text);
  void close_error(Stream& stream);

  std::string file_;
  std::deque<Source> sources_;
  Source* owner_ = nullptr;  ///< The one writer of the file, if it is a plog.
  std::unordered_map<std::string, Source*> by_pid_;
  std::unordered_map<std::string, Stream> streams_;
  Stream* plain_ = nullptr;       ///< The stream of the lines that have no prefix.
  std::vector<bool> has_source_;  ///< Whether a writer is known for each rank that a prefix has named.
  std::size_t open_errors_ = 0;
  std::uint64_t line_ = 0;
  Time latest_ = 0;
  bool ends_in_unread_error_ = false;
  std::string key_;
  std::string uncoloured_;
};

}  // namespace hccl_diag::collectives::logs
