#include "formats/ascend_logs/log_scanner.hpp"

#include <bit>

#include "formats/ascend_logs/fields.hpp"
#include "formats/ascend_logs/log_time.hpp"
#include "formats/ascend_logs/messages.hpp"

namespace hccl_diag::collectives::logs {
namespace {

/// Lines of any more writers than these count as those of the last.
constexpr std::size_t most_writers = 1 << 15;
constexpr std::size_t longest_error = 8192;
/// Lines without any mark of their writer belong to an exception for this long.
constexpr std::uint64_t lines_of_an_exception = 40;

/// The directory above "run" or "debug".
std::filesystem::path log_root_of(const std::filesystem::path& file) {
  std::filesystem::path root = file.parent_path();
  if (root.filename() == "plog" || root.filename().native().starts_with("device-")) root = root.parent_path();
  if (root.filename() == "run" || root.filename() == "debug") root = root.parent_path();
  return root;
}

template <class Value>
void append_bytes(std::string& key, Value value) {
  key.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Reads the time from "[PID: 12] 2025-...", "EI0002: [PID: 12] 2025-..." or "EI0002: 2025-...".
Time time_of_error_code(std::string_view text) {
  const std::string_view rest = contains(text, "[PID: ") ? after(after(text, "[PID: "), "] ") : "";
  const std::size_t code = std::min(text.find("EI00"), text.find("EJ00"));
  return cann_time(rest.empty() && code < text.size() ? after(text.substr(code), ": ") : rest);
}

std::uint32_t pid_after(std::string_view text, std::string_view mark) {
  return static_cast<std::uint32_t>(leading_number(after(text, mark)).value_or(0));
}

}  // namespace

std::uint32_t pid_in_plog_name(const std::filesystem::path& path) {
  const std::string name = path.filename();
  if ((!name.starts_with("plog-") && !name.starts_with("device-")) || !contains(name, "_")) return 0;
  return pid_after(name, "-");
}

LogScanner::LogScanner(const std::filesystem::path& path) : file_(path), plain_(&streams_[""]) {
  const std::uint32_t pid = pid_in_plog_name(path);
  if (pid == 0) return;
  const std::filesystem::path root = log_root_of(path);
  owner_ = &sources_.emplace_back();
  owner_->writer = {.origin = root, .pid = pid, .is_plog = true};
  if (root.filename() == "process_log") owner_->writer.node = root.parent_path().filename();
}

void LogScanner::scan(std::string_view lines) {
  while (!lines.empty()) {
    const std::size_t end = std::min(lines.find('\n'), lines.size());
    std::string_view line = lines.substr(0, end);
    if (line.ends_with('\r')) line.remove_suffix(1);
    ++line_;
    ends_in_unread_error_ = false;
    scan_line(owner_ != nullptr ? line : without_colours(line, uncoloured_));
    if (end != lines.size()) ends_in_unread_error_ = false;
    lines.remove_prefix(std::min(end + 1, lines.size()));
  }
}

void LogScanner::scan_line(std::string_view line) {
  const Prefix prefix = owner_ != nullptr ? Prefix{} : read_prefix(line);
  std::optional<Header> header = find_header(line, prefix.size);
  const std::size_t first = header ? header->begin : line.size();
  if (first > prefix.size + 1) {
    ends_in_unread_error_ = line.starts_with("[ERR");
    scan_record(line.substr(prefix.size, first - prefix.size), nullptr, prefix);
  }
  while (header) {
    const std::optional<Header> next = find_header(line, header->end);
    scan_record(line.substr(header->begin, (next ? next->begin : line.size()) - header->begin), &*header, prefix);
    header = next;
  }
}

LogScanner::Stream& LogScanner::stream_of(const Prefix& prefix) {
  if (prefix.size == 0) return *plain_;
  key_.assign(prefix.node).append(1, '\n').append(prefix.label);
  append_bytes(key_, prefix.pid);
  append_bytes(key_, prefix.rank);
  if (const auto found = streams_.find(key_); found != streams_.end()) return found->second;
  return streams_.size() < most_writers ? streams_[key_] : *plain_;
}

LogScanner::Source& LogScanner::source_of(std::string_view node, std::uint32_t pid) {
  append_bytes(key_.assign(node), pid);
  if (const auto found = by_pid_.find(key_); found != by_pid_.end()) return *found->second;
  if (sources_.size() == most_writers) return sources_.back();
  Source& source = sources_.emplace_back();
  source.writer = {.origin = file_ + '\n' + std::string(node), .node = std::string(node), .pid = pid};
  if (pid != 0) by_pid_[key_] = &source;
  return source;
}

/// `pid` is 0 where the line does not tell it.
LogScanner::Source& LogScanner::writer_of(std::uint32_t pid, const Prefix& prefix, Stream& stream) {
  const bool names_one_process = prefix.rank != no_rank || !prefix.label.empty();
  Source* last = stream.source;
  if (pid == 0 && last != nullptr && (names_one_process || line_ <= stream.last_line + lines_of_an_exception))
    return *last;
  if (pid != 0 && last != nullptr && last->writer.pid == 0 && names_one_process) {
    append_bytes(key_.assign(prefix.node), pid);
    if (by_pid_.try_emplace(key_, last).second) last->writer.pid = pid;
  }
  Source& source = source_of(prefix.node, pid);
  if (prefix.rank != no_rank) {
    source.writer.rank = prefix.rank;
    has_source_.resize(std::max<std::size_t>(has_source_.size(), prefix.rank + 1));
    has_source_[prefix.rank] = true;
  }
  return source;
}

void LogScanner::continue_error(Stream& stream, std::string_view text) {
  const bool has_ended = contains_any(text, {"Possible Cause:", "Solution:", "TraceBack ("});
  if (!has_ended) stream.error.append(1, '\n').append(text.substr(0, longest_error));
  if (has_ended || stream.error.size() > longest_error) close_error(stream);
}

void LogScanner::close_error(Stream& stream) {
  if (stream.error.empty()) return;
  stream.error_start.text = stream.error.append(1, '\n');
  stream.source->entries.add(0, stream.error_start);
  stream.error.clear();
  --open_errors_;
}

void LogScanner::scan_record(std::string_view text, const Header* header, const Prefix& prefix) {
  const std::uint64_t found = find_messages(header != nullptr ? text.substr(header->end - header->begin) : text);
  const bool is_error = header != nullptr && header->is_error;
  if (header != nullptr) latest_ = header->time;
  if (header != nullptr && owner_ != nullptr) owner_->entries.saw(header->time);
  const bool is_new_rank =
      prefix.rank != no_rank ? prefix.rank >= has_source_.size() || !has_source_[prefix.rank] : !prefix.label.empty();
  if (found == 0 && !is_error && (header != nullptr || (open_errors_ == 0 && !is_new_rank))) return;

  Stream& stream = stream_of(prefix);
  const bool begins_error = (found & 1) != 0;
  const bool is_watchdog = found != 0 && contains(text, "Watchdog caught");
  if (begins_error || is_watchdog || header != nullptr) close_error(stream);
  if (!stream.error.empty()) continue_error(stream, text);
  if (found == 0 && !is_error) {
    // Any line shows that this rank's output is in the file.
    if (stream.source == nullptr && (prefix.rank != no_rank || !prefix.label.empty())) {
      stream.source = &writer_of(prefix.pid, prefix, stream);
    }
    return;
  }

  Record record{file_, line_, text.substr(text.starts_with(' ') ? 1 : 0), header != nullptr ? header->time : 0};
  std::uint32_t pid = header != nullptr && !header->is_from_card ? header->pid : prefix.pid;
  if (header == nullptr) {
    record.time = begins_error ? time_of_error_code(text) : yearless_time(text);
    if (contains(text, "[PID: ")) pid = pid_after(text, "[PID: ");
  }
  if (record.time != 0 && !lacks_year(record.time)) latest_ = record.time;
  record.order = record.time != 0 ? record.time : latest_;
  const auto first = static_cast<std::size_t>(std::countr_zero(found));
  if (found != 0 && known_messages()[first].role == Message::Role::death) {
    if (pid = pid_after(text, "(pid: "); pid != 0) source_of(prefix.node, pid).entries.add(first, record);
    return;
  }

  // Behind a prefix that many processes share, each watchdog may be another's.
  if (is_watchdog && prefix.rank == no_rank && prefix.label.empty()) stream.source = nullptr;
  Source& source = owner_ != nullptr ? *owner_ : writer_of(pid, prefix, stream);
  if (&source != stream.source) close_error(stream);
  stream.source = &source;
  stream.last_line = line_;
  if (begins_error) {
    stream.error = record.text.substr(0, longest_error);
    stream.error_start = record;
    ++open_errors_;
  }
  bool is_known = begins_error;
  for (std::uint64_t rest = found & ~1ULL; rest != 0; rest &= rest - 1) {
    is_known = source.entries.add(static_cast<std::size_t>(std::countr_zero(rest)), record) || is_known;
  }
  if (is_error && !is_known) source.entries.add_other_error(record);
  ends_in_unread_error_ = is_error && !is_known;
}

std::vector<Writer> LogScanner::finish(bool is_cut) && {
  for (auto& [prefix, stream] : streams_) close_error(stream);
  std::vector<Writer> writers;
  for (Source& source : sources_) {
    Writer& writer = writers.emplace_back(std::move(source.writer));
    writer.entries = std::move(source.entries).finish(file_);
    writer.is_damaged = is_cut || (owner_ != nullptr && ends_in_unread_error_);
  }
  return writers;
}

}  // namespace hccl_diag::collectives::logs
