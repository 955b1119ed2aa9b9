#include "formats/flight_recorder/dump_source.hpp"

#include <algorithm>
#include <set>

#include "formats/flight_recorder/dump_job.hpp"
#include "formats/flight_recorder/pickle.hpp"
#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/input/text.hpp"
#include "io/parallel.hpp"
#include "job/job_assembly.hpp"

namespace hccl_diag::collectives {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

struct NumberedName {
  std::string pattern;  ///< The name without the number.
  std::optional<std::int64_t> number;
};

NumberedName split_last_number(std::string name) {
  const std::size_t last = name.find_last_of(decimal_digits);
  if (last == std::string::npos) return {std::move(name), std::nullopt};
  const std::size_t first = name.find_last_not_of(decimal_digits, last) + 1;
  const std::optional<std::int64_t> number = parse_integer(std::string_view(name).substr(first, last + 1 - first));
  return {name.replace(first, last + 1 - first, "/"), number};
}

bool looks_like_dump(const InputFile& file) {
  constexpr std::size_t glance = 4096;
  std::string head;
  try {
    head = file.is_on_disk() ? read_first_bytes(file.path(), glance) : file.read(0, glance);
  } catch (const Error&) {
    return false;
  }
  const auto mentions = [&](std::string_view key) { return head.find(key) != std::string::npos; };
  if (starts_like_pickle(head)) {
    return mentions("pg_config") || mentions("entries") ||
           split_last_number(file.path().filename()).pattern.ends_with('/');
  }
  // Without zero bytes, UTF-16 reads as ASCII does.
  std::erase(head, '\0');
  if (mentions("\"distributedInfo\"")) return false;  // A profiler's trace has a "pg_config" too.
  return mentions("\"pg_config\"") || mentions("\"pg_status\"") || mentions("\"collective_seq_id\"");
}

Rank rank_of_dump(const std::filesystem::path& path) {
  std::optional<std::int64_t> number = split_last_number(path.filename()).number;
  if (!number) number = split_last_number(path.parent_path().filename()).number;
  if (!number || *number >= max_world_size) {
    fail("{}: its name must end with its rank, a number below {}", path.string(), max_world_size);
  }
  return static_cast<Rank>(*number);
}

/// The number in a name may be something else, such as a process id or a rank within the host.
void check_membership(Rank rank, const SourcedDump& sourced) {
  bool lists_members = false;
  for (const auto& [name, group] : sourced.dump.groups) {
    if (std::ranges::count(group.members, rank) != 0) return;
    lists_members = lists_members || !group.members.empty();
  }
  if (!lists_members) return;
  fail("{}: its name must end with its rank, and none of its groups has a rank {}", sourced.source, rank);
}

SourcedDump read_dump_file(const InputFile& file) {
  if (file.size() > max_dump_bytes) {
    fail("{}: holds more than {} MiB, the limit for a dump", file.path().string(), max_dump_bytes / mebibyte);
  }
  std::string bytes = file.is_on_disk() ? read_bytes(file.path(), max_dump_bytes) : file.read(0, max_dump_bytes);
  return {file.path(), parse_dump(std::move(bytes), file.path())};
}

Time last_entry_time(const SourcedDump& sourced) {
  return sourced.dump.entries.empty() ? 0 : sourced.dump.entries.back().created;
}

class DumpSource final : public JobSource {
 public:
  DumpSource(InputFiles files, WarningSink warn) : files_(std::move(files)), warn_(std::move(warn)) {}

  Job load(const Selection& selection) const override {
    if (selection.attempt) fail("--attempt: flight-recorder dumps know no attempts");
    if (selection.depth == Depth::newest && selection.has_window())
      fail("flight-recorder dumps show only the time at which they were made");
    return job_of_dumps(read_all(), selection);
  }

 private:
  std::map<Rank, SourcedDump> read_all() const {
    struct Reading {
      Rank rank = 0;
      SourcedDump dump;
      std::string problem;
    };
    std::vector<Reading> readings(files_.size());
    {
      Progress progress("Reading dumps", files_.size());
      parallel_for(files_.size(), [&](std::size_t index) {
        try {
          readings[index] = {rank_of_dump(files_[index]->path()), read_dump_file(*files_[index])};
          check_membership(readings[index].rank, readings[index].dump);
        } catch (const Error& error) {
          readings[index].problem = error.what();
        }
        progress.advance();
      });
    }

    std::map<Rank, SourcedDump> dumps;
    for (Reading& reading : readings) {
      if (!reading.problem.empty()) {
        warn_(reading.problem);
      } else if (const auto other = dumps.find(reading.rank); other == dumps.end()) {
        dumps[reading.rank] = std::move(reading.dump);
      } else {
        if (last_entry_time(reading.dump) > last_entry_time(other->second)) std::swap(reading.dump, other->second);
        warn_(fmt::format("{}: left out, as {} is a dump of rank {} too, and no older", reading.dump.source,
                          other->second.source, reading.rank));
      }
    }
    return dumps;
  }

  InputFiles files_;
  WarningSink warn_;
};

}  // namespace

std::unique_ptr<JobSource> open_flight_recorder_dumps(const InputFiles& files, const WarningSink& warn) {
  std::set<const InputFile*> recognised;
  std::set<std::string> patterns;
  for (const auto& file : files) {
    if (!looks_like_dump(*file)) continue;
    recognised.insert(file.get());
    patterns.insert(split_last_number(file->path().filename()).pattern);
  }
  if (recognised.empty()) return nullptr;

  // A dump that is empty or damaged is known by the names of its siblings, so that the user is told.
  InputFiles dumps;
  std::ranges::copy_if(files, std::back_inserter(dumps), [&](const auto& file) {
    return recognised.contains(file.get()) || patterns.contains(split_last_number(file->path().filename()).pattern);
  });
  return std::make_unique<DumpSource>(std::move(dumps), warn);
}

}  // namespace hccl_diag::collectives
