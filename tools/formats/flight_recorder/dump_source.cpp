#include "formats/flight_recorder/dump_source.hpp"

#include <algorithm>
#include <regex>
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

/// The name with a slash for each of its numbers.
std::string pattern_of(const std::filesystem::path& path) {
  static const std::regex digits("[0-9]+");
  return std::regex_replace(path.filename().string(), digits, "/");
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
    return mentions("pg_config") || mentions("entries") || pattern_of(file.path()).ends_with('/');
  }
  // Without zero bytes, UTF-16 reads as ASCII does.
  std::erase(head, '\0');
  if (mentions("\"distributedInfo\"")) return false;  // A profiler's trace has a "pg_config" too.
  return mentions("\"pg_config\"") || mentions("\"pg_status\"") || mentions("\"collective_seq_id\"");
}

/// The numbers in a path that may be its rank, the likeliest first: the one that is called "rank", those of the file's
/// name from last to first, and then its folder's. The first is `no_rank` if none is called so.
std::vector<Rank> rank_candidates(const std::filesystem::path& path) {
  static const std::regex number("(local.?)?(rank.?)?([0-9]+)", std::regex::icase);
  std::vector<Rank> candidates = {no_rank};
  const std::string name = path.parent_path().filename().string() + '/' + path.filename().string();
  for (std::sregex_iterator match(name.begin(), name.end(), number); match != std::sregex_iterator(); ++match) {
    const std::int64_t value = parse_integer(match->str(3)).value_or(max_world_size);
    const Rank rank = value < max_world_size ? static_cast<Rank>(value) : no_rank;
    if ((*match)[2].matched && !(*match)[1].matched) candidates.front() = rank;
    candidates.insert(candidates.begin() + 1, rank);
  }
  return candidates;
}

/// The number in a name may be something else, such as a process id.
bool may_be_rank_of(Rank rank, const Dump& dump) {
  const auto lists_members = [](const auto& group) { return !group.second.members.empty(); };
  const auto lists_rank = [&](const auto& group) { return std::ranges::count(group.second.members, rank) != 0; };
  return rank != no_rank &&
         (std::ranges::any_of(dump.groups, lists_rank) || std::ranges::none_of(dump.groups, lists_members));
}

struct Reading {
  std::vector<Rank> candidates;
  SourcedDump sourced;
  std::string problem;

  Rank candidate(std::size_t position) const { return position < candidates.size() ? candidates[position] : no_rank; }
};

/// The position among the candidates that gives most dumps a rank of their own. A tie goes to the lower ranks.
std::size_t position_of_rank(const std::vector<Reading>& readings) {
  std::size_t positions = 0;
  for (const Reading& reading : readings) positions = std::max(positions, reading.candidates.size());
  std::size_t best = 0;
  std::set<Rank> best_ranks;
  for (std::size_t position = 0; position < positions; ++position) {
    std::set<Rank> ranks;
    for (const Reading& reading : readings) {
      if (may_be_rank_of(reading.candidate(position), reading.sourced.dump)) ranks.insert(reading.candidate(position));
    }
    const bool is_lower =
        best > 0 && ranks.size() == best_ranks.size() && ranks.size() > 1 && *ranks.rbegin() < *best_ranks.rbegin();
    if (ranks.size() > best_ranks.size() || is_lower)
      std::tie(best, best_ranks) = std::pair(position, std::move(ranks));
  }
  return best_ranks.empty() ? 1 : best;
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
    std::vector<Reading> readings(files_.size());
    {
      Progress progress("Reading dumps", files_.size());
      parallel_for(files_.size(), [&](std::size_t index) {
        try {
          readings[index] = {rank_candidates(files_[index]->path()), read_dump_file(*files_[index])};
        } catch (const Error& error) {
          readings[index].problem = error.what();
        }
        progress.advance();
      });
    }

    std::map<Rank, SourcedDump> dumps;
    const std::size_t position = position_of_rank(readings);
    for (Reading& reading : readings) {
      const Rank rank = reading.candidate(position);
      if (!reading.problem.empty()) {
        warn_(reading.problem);
      } else if (rank == no_rank) {
        warn_(
            fmt::format("{}: its name must hold its rank, a number below {}", reading.sourced.source, max_world_size));
      } else if (!may_be_rank_of(rank, reading.sourced.dump)) {
        warn_(fmt::format("{}: its name must hold its rank, and none of its groups has a rank {}",
                          reading.sourced.source, rank));
      } else if (const auto other = dumps.find(rank); other == dumps.end()) {
        dumps[rank] = std::move(reading.sourced);
      } else {
        if (last_entry_time(reading.sourced) > last_entry_time(other->second))
          std::swap(reading.sourced, other->second);
        warn_(fmt::format("{}: left out, as {} is a dump of rank {} too, and no older", reading.sourced.source,
                          other->second.source, rank));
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
    patterns.insert(pattern_of(file->path()));
  }
  if (recognised.empty()) return nullptr;

  // A dump that is empty or damaged is known by the names of its siblings, so that the user is told.
  InputFiles dumps;
  std::ranges::copy_if(files, std::back_inserter(dumps), [&](const auto& file) {
    return recognised.contains(file.get()) || patterns.contains(pattern_of(file->path()));
  });
  return std::make_unique<DumpSource>(std::move(dumps), warn);
}

}  // namespace hccl_diag::collectives
