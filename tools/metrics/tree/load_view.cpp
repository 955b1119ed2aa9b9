#include "metrics/tree/load_view.hpp"

#include <unistd.h>

#include <algorithm>

#include "metrics/tree/profile_reader.hpp"
#include "metrics/tree/regrouper.hpp"
#include "metrics/tree/structure_reader.hpp"

namespace hccl_diag::metrics {
namespace {

struct WantedProfile {
  NamedFile file;
  std::vector<Selection> selections;
};

std::vector<WantedProfile> wanted_profiles(const Config& config) {
  std::vector<WantedProfile> profiles;
  for (std::size_t column = 0; column < config.metrics.size(); ++column) {
    const auto* metric = std::get_if<FileMetric>(&config.metrics[column].source);
    if (metric == nullptr) continue;
    auto profile = std::find_if(profiles.begin(), profiles.end(),
                                [&](const WantedProfile& each) { return each.file.path == metric->profile.path; });
    if (profile == profiles.end()) profile = profiles.insert(profile, {metric->profile});
    profile->selections.push_back({metric->select, column, metric->profile.named_at});
  }
  return profiles;
}

/// Names the line of the configuration too, since that is where a wrong name is mended.
const std::filesystem::path& checked_path(const NamedFile& file) {
  if (access(file.path.c_str(), R_OK) != 0) fail_with_errno(file.named_at, "read " + file.path.string());
  return file.path;
}

void read_line_profile(const LineProfile& profile, WantedProfile wanted, ScopeTree& tree, ScopeMatcher& matcher) {
  for (Selection& selection : wanted.selections) {
    for (std::size_t position = 0; position < profile.columns.size(); ++position) {
      if (selection.short_name == profile.columns[position].name) selection.short_name = std::to_string(position);
    }
  }
  StringSink text;
  write_profile(profile, text);
  read_profile(XmlFile(text.take(), wanted.file.path.string(), "PROFILE"), wanted.selections, tree, matcher);
}

/// Returns the remarks on those that are captures.
std::vector<std::string> read_profiles(const Config& config, const CaptureReader& read_capture, ScopeTree& tree,
                                       ScopeMatcher& matcher) {
  std::vector<std::string> remarks;
  std::string buffer;
  for (const WantedProfile& wanted : wanted_profiles(config)) {
    if (std::filesystem::is_directory(checked_path(wanted.file))) {
      const LineProfile profile = read_capture(wanted.file.path);
      remarks.push_back(profile.remarks);
      read_line_profile(profile, wanted, tree, matcher);
    } else {
      XmlFile file(wanted.file.path, "PROFILE", std::move(buffer));
      read_profile(file, wanted.selections, tree, matcher);
      buffer = std::move(file).release_buffer();
    }
  }
  return remarks;
}

MetricView build_view(Config config, const CaptureReader& read_capture, const WarningSink& warn) {
  ScopeTree tree(config.metrics.size());
  ScopeMatcher matcher(tree, config);
  StructureReader structures(tree, matcher);
  for (const NamedFile& structure : config.structures) structures.read(XmlFile(checked_path(structure), "PGM"));
  config.remarks = read_profiles(config, read_capture, tree, matcher);
  if (!config.groups.empty()) {
    Regrouper regrouper(tree, matcher);
    for (const NamedFile& group : config.groups) regrouper.read(XmlFile(checked_path(group), "PGM"), warn);
  }
  return {std::move(config), std::move(tree), matcher.readable_sources()};
}

Config config_for(const std::filesystem::path& directory, const LineProfile& profile) {
  Config config{.title = directory.string()};
  for (const LineProfile::Column& column : profile.columns) {
    config.metrics.push_back(
        {.name = column.name,
         .heading = column.unit.empty() ? column.name : fmt::format("{} ({})", column.name, column.unit),
         .source = FileMetric{{directory, directory.string()}, column.name},
         .percent = column.sorts,
         .sorts = column.sorts});
  }
  return config;
}

}  // namespace

MetricView load_view(const std::filesystem::path& input, const CaptureReader& read_capture, const WarningSink& warn) {
  return build_view(read_config(input, warn), read_capture, warn);
}

MetricView view_of_capture(const std::filesystem::path& input, const LineProfile& profile) {
  Config config = config_for(input, profile);
  ScopeTree tree(config.metrics.size());
  ScopeMatcher matcher(tree, config);
  read_line_profile(profile, wanted_profiles(config).front(), tree, matcher);
  config.remarks = {profile.remarks};
  return {std::move(config), std::move(tree), matcher.readable_sources()};
}

}  // namespace hccl_diag::metrics
