#include "formats/ascend_logs/entry_list.hpp"

#include "formats/ascend_logs/fields.hpp"
#include "formats/ascend_logs/log_time.hpp"
#include "formats/ascend_logs/messages.hpp"
#include "io/output/utf8.hpp"

namespace hccl_diag::collectives::logs {
namespace {

constexpr std::size_t most_entries = 3072;
constexpr std::size_t most_counted_comms = 1024;
constexpr std::uint32_t most_in_a_burst = 32;
constexpr std::size_t longest_quote = 600;
/// One thread writes the lines of a failed op at once.
constexpr Time parts_within = 5 * second;

Quote quote_of(const Record& record) {
  const std::string_view first_line = before(record.text, "\n");
  return {std::string(record.file), record.line,
          valid_utf8(first_line.substr(0, longest_quote)) + (first_line.size() > longest_quote ? "..." : "")};
}

}  // namespace

bool EntryList::admits(std::size_t message, Time time, std::uint32_t most) {
  Burst& burst = bursts_[message];
  if (time > burst.last + minute || time + minute < burst.last) burst.count = 0;
  burst.last = time;
  if (burst.count == most) return false;
  ++burst.count;
  return true;
}

/// The first entries say who the writer is, and the last what became of it.
void EntryList::keep(Entry entry) {
  if (entries_.size() == most_entries) {
    entries_.erase(entries_.begin() + most_entries / 3, entries_.end() - most_entries / 3);
    parts_of_last_op_ = 0;
  }
  entries_.push_back(std::move(entry));
}

void EntryList::count_launch(std::size_t message, const Record& record) {
  const std::string_view comm = after(before(after(record.text, "tag["), "]"), "_");
  const std::string_view ending =
      record.text.substr(record.text.size() - std::min<std::size_t>(record.text.size(), 64));
  if (comm.empty() || contains(ending, "status[1]")) return;
  auto found = launches_.find(comm);
  if (found == launches_.end()) {
    if (launches_.size() == most_counted_comms) return;
    found = launches_.emplace(comm, Launches{}).first;
  }
  Launches& launches = found->second;
  launches.message = message;
  ++launches.count;
  launches.text = record.text.substr(0, longest_quote + 1);
  launches.last = record;
}

void EntryList::close_launches(std::string_view file) {
  for (auto& [comm, launches] : launches_) {
    launches.last.file = file;
    launches.last.text = launches.text;
    Entry entry{.time = launches.last.time, .order = launches.last.order, .quotes = {quote_of(launches.last)}};
    known_messages()[launches.message].read(launches.text, entry);
    entry.op.number = launches.count;
    keep(std::move(entry));
  }
  launches_.clear();
}

bool EntryList::add(std::size_t message, const Record& record) {
  const Message& known = known_messages()[message];
  if (known.role == Message::Role::launch) {
    count_launch(message, record);
    return true;
  }
  if (known.role != Message::Role::record && !admits(message, record.order, most_in_a_burst)) return true;
  Entry entry{.time = record.time, .order = record.order};
  if (!known.read(record.text, entry)) return false;
  entry.quotes = {quote_of(record)};
  if (entry.time != 0) entry.order = entry.time;
  if (entry.kind == Entry::Kind::destruction || entry.kind == Entry::Kind::resumption) close_launches(record.file);

  if (known.role == Message::Role::op_part) {
    const std::uint64_t part = 1ULL << message;
    if (parts_of_last_op_ != 0 && (parts_of_last_op_ & part) == 0 &&
        entry.order <= entries_[last_op_].order + parts_within) {
      parts_of_last_op_ |= part;
      entries_[last_op_].complete(entry);
      return true;
    }
    keep(std::move(entry));
    parts_of_last_op_ = part;
    last_op_ = entries_.size() - 1;
  } else if (entry.is(Report::Kind::creation_timeout) && !entries_.empty() && entries_.back().is(entry.report) &&
             entry.order <= entries_.back().order + parts_within) {
    entries_.back().complete(entry);
  } else {
    keep(std::move(entry));
  }
  return true;
}

void EntryList::add_other_error(const Record& record) {
  if (!admits(known_messages().size(), record.order, 1)) return;
  keep({.report = Report::Kind::other_error, .time = record.time, .order = record.order, .quotes = {quote_of(record)}});
}

std::vector<Entry> EntryList::finish(std::string_view file) && {
  close_launches(file);
  if (!period_.empty()) {
    for (const Time time : {period_.begin, period_.end}) {
      entries_.push_back({.kind = Entry::Kind::sign_of_life, .time = time, .order = time});
    }
  }
  return std::move(entries_);
}

}  // namespace hccl_diag::collectives::logs
