#include "serving/read/copies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace hccl_diag::serving {
namespace {

template <class Record, class Identity>
bool begins(const std::vector<Record>& part, const std::vector<Record>& whole, Identity identity) {
  return std::ranges::mismatch(part, whole, {}, identity, identity).in1 == part.end();
}

bool is_copy_of(const EventFile& part, const EventFile& whole) {
  const auto identity = [](const Event& event) { return std::tuple(event.start, event.end, event.pid, event.name); };
  return part.source.host == whole.source.host && begins(part.ids, whole.ids, std::identity{}) &&
         begins(part.events, whole.events, identity);
}

bool is_copy_of(const OperatorFile& part, const OperatorFile& whole) {
  const auto identity = [](const Operator& each) { return std::pair(each.start_ns, each.end_ns); };
  return begins(part.kernels, whole.kernels, identity) && begins(part.communications, whole.communications, identity);
}

const std::filesystem::path& path_of(const EventFile& file) { return file.source.path; }
const std::filesystem::path& path_of(const OperatorFile& file) { return file.path; }

bool has_records(const EventFile& file) { return !file.events.empty(); }
bool has_records(const OperatorFile& file) { return !file.kernels.empty() || !file.communications.empty(); }

template <class File>
void keep_originals(std::vector<File>& files, const WarningSink& warn) {
  std::vector<File> kept;
  std::map<std::filesystem::path, std::vector<std::size_t>> kept_by_name;
  for (File& file : files) {
    std::vector<std::size_t>& namesakes = kept_by_name[path_of(file).filename()];
    const auto twin = std::ranges::find_if(
        namesakes, [&](std::size_t index) { return is_copy_of(file, kept[index]) || is_copy_of(kept[index], file); });
    if (twin == namesakes.end() || !has_records(file)) {
      if (has_records(file)) namesakes.push_back(kept.size());
      kept.push_back(std::move(file));
      continue;
    }
    File& original = kept[*twin];
    if (!is_copy_of(file, original)) std::swap(file, original);
    warn(fmt::format("{}: ignored as a copy of {}", path_of(file).string(), path_of(original).string()));
  }
  files = std::move(kept);
}

}  // namespace

void drop_copies(std::vector<EventFile>& files, const WarningSink& warn) { keep_originals(files, warn); }

void drop_copies(std::vector<OperatorFile>& files, const WarningSink& warn) { keep_originals(files, warn); }

}  // namespace hccl_diag::serving
