#include <algorithm>

#include "formats/ascend/files/readers.hpp"
#include "formats/ascend/files/timed_ops.hpp"
#include "io/input/file.hpp"
#include "io/input/json.hpp"
#include "io/output/json_writer.hpp"

namespace hccl_diag::ascend {
namespace {

namespace dom = simdjson::dom;

constexpr std::uint64_t max_metadata_bytes = 64 * mebibyte;

void take_groups(dom::element groups, bool from_database, RankFacts& facts) {
  if (!groups.is_object()) return;
  for (const auto [label, info] : dom::object(groups)) {
    ParallelGroup group{std::string(label), std::string(json_text(info, "group_name").value_or("")), {}, from_database};
    if (dom::array members; info["global_ranks"].get(members) == simdjson::SUCCESS) {
      for (const dom::element member : members) {
        const std::int64_t rank = json_integer(member).value_or(-1);
        if (rank >= 0 && rank <= max_rank) group.members.push_back(static_cast<std::int32_t>(rank));
      }
    }
    group.position = rank_or_none(json_integer(info, "group_rank").value_or(-1));
    facts.groups.push_back(std::move(group));
  }
}

void take_sizes(dom::element arguments, RankFacts& facts) {
  if (!arguments.is_object() || dom::object(arguments).size() == 0) return;
  const auto size = [&](std::string_view key) {
    return std::clamp<std::int64_t>(json_integer(arguments, key).value_or(1), 1, max_rank + 1);
  };
  StringSink text;
  const char* separator = "";
  for (const auto [key, value] : dom::object(arguments)) {
    if (key == "rank") continue;
    text.write(std::exchange(separator, ", "));
    JsonWriter(text).value(key);
    text.write(": " + simdjson::minify(value));
  }
  facts.sizes = {size("world_size"),         size("tensor_model_parallel_size"), size("pipeline_model_parallel_size"),
                 size("data_parallel_size"), size("context_parallel_size"),      "{" + text.take() + "}"};
}

void take_stated_rank(std::optional<std::int64_t> rank, ProfileFolder& folder) {
  if (folder.rank < 0 && rank && *rank >= 0 && *rank <= max_rank) folder.rank = static_cast<std::int32_t>(*rank);
}

void identify_from_info(const std::filesystem::path& path, ProfileFolder& folder) {
  JsonReader reader;
  const dom::element info = reader.read(path, max_metadata_bytes);
  take_stated_rank(json_integer(info, "rank_id"), folder);
  if (const auto host = json_text(info, "hostname")) folder.host = *host;
  if (const auto host_id = json_text(info, "hostUid")) folder.host_id = *host_id;
  if (path.parent_path().filename() != "host" && !folder.device) folder.device = json_integer(info, "devices");
}

}  // namespace

void identify(ProfileFolder& folder, const std::vector<std::filesystem::path>& info_files, const WarningSink& warn) {
  try {
    for (const std::filesystem::path& path : info_files) identify_from_info(path, folder);
    if (folder.rank < 0 && !folder.profiler_info.empty()) {
      take_stated_rank(json_integer(JsonReader().read(folder.profiler_info, max_metadata_bytes), "rank_id"), folder);
    }
    if (folder.rank >= 0 || folder.profiler_db.empty()) return;
    const sqlite::Database database = open_database(folder.profiler_db);
    if (!database.has_table("RANK_DEVICE_MAP")) return;
    if (sqlite::Statement row = database.prepare("SELECT rankId FROM RANK_DEVICE_MAP"); row.step() && !row.is_null(0)) {
      take_stated_rank(row.integer(0), folder);
    }
  } catch (const std::runtime_error& error) {
    warn(error.what());
  }
}

bool is_level0(const ProfileFolder& folder) {
  if (folder.profiler_info.empty()) return false;
  JsonReader reader;
  std::string_view level;
  const dom::element info = reader.read(folder.profiler_info, max_metadata_bytes);
  return info.at_pointer("/config/experimental_config/_profiler_level").get(level) == simdjson::SUCCESS &&
         level == "Level0";
}

void read_metadata_json(const std::filesystem::path& path, RankFacts& facts) {
  JsonReader reader;
  const dom::element metadata = reader.read(path, max_metadata_bytes);
  if (const auto groups = json_member(metadata, "parallel_group_info")) take_groups(*groups, false, facts);
  if (const auto arguments = json_member(metadata, "distributed_args")) take_sizes(*arguments, facts);
}

void read_metadata_value(std::string_view name, std::string_view json, const std::filesystem::path& source,
                         RankFacts& facts) {
  JsonReader reader;
  if (name == "parallel_group_info") take_groups(reader.parse(std::string(json), source), true, facts);
  if (name == "distributed_args" && !facts.sizes) take_sizes(reader.parse(std::string(json), source), facts);
}

}  // namespace hccl_diag::ascend
