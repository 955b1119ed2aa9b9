#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "io/console.hpp"
#include "metrics/config/formula.hpp"

namespace hccl_diag::metrics {

/// A file that the configuration names. Like every path in a `Config`, it is joined to the configuration's directory.
struct NamedFile {
  std::filesystem::path path;
  std::string named_at;  ///< Where the configuration names it, as in "config.xml:12".
};

struct SearchPath {
  std::filesystem::path directory;
  bool recursive = false;
  std::string copy_to;  ///< A folder of the output for copies of the sources, or empty.
};

/// Exchanges the leading directories of a name.
struct Replacement {
  std::string in;   ///< Ends with a slash, or is empty and matches every name.
  std::string out;  ///< Ends with a slash, or is empty.
};

struct FileMetric {
  NamedFile profile;
  std::string select = "0";
};

struct ComputedMetric {
  Formula formula;
  bool sums_leaves = false;  ///< propagate="computed". Otherwise the formula applies to each scope's totals.
};

struct Metric {
  std::string name;
  std::string heading;
  std::variant<FileMetric, ComputedMetric> source;
  bool displayed = true;
  bool percent = true;
  bool sorts = false;
};

/// An HPCVIEW document.
struct Config {
  static constexpr std::size_t max_metrics = 1000;

  std::string title;
  std::vector<std::string> remarks;  ///< What qualifies the values of each capture that was read.
  std::filesystem::path directory;
  std::vector<SearchPath> search_paths;
  std::vector<Replacement> replacements;
  std::vector<NamedFile> structures;
  std::vector<NamedFile> groups;
  std::vector<Metric> metrics;

  std::vector<std::size_t> displayed_metrics() const;
  /// The first displayed metric that sorts, else the first displayed one, else the first.
  std::size_t sorting_metric() const;
};

Config read_config(const std::filesystem::path& path, const WarningSink& warn);

}  // namespace hccl_diag::metrics
