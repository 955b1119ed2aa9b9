#include "metrics/config/config.hpp"

#include <algorithm>
#include <initializer_list>

#include "io/input/suggestion.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::metrics {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_among(std::string_view name, Names names) {
  return std::any_of(names.begin(), names.end(),
                     [&](std::string_view each) { return equal_ignoring_case(name, each); });
}

std::string as_prefix(std::string_view path) {
  return path.empty() ? "" : std::string(path.substr(0, path.find_last_not_of('/') + 1)) + '/';
}

class ConfigReader {
 public:
  ConfigReader(const std::filesystem::path& path, const WarningSink& warn) : file_(path, "HPCVIEW"), warn_(warn) {
    config_.directory = path.parent_path();
  }

  Config read() && {
    warn_of_text(file_.root());
    file_.for_each_child(file_.root(), [&](Element element) {
      if (is_named(element, "METRIC")) return add_metric(element);
      if (is_named(element, "TITLE")) return set_title(element);
      if (is_named(element, "PATH")) return add_search_path(element);
      if (is_named(element, "REPLACE")) return add_replacement(element);
      if (is_named(element, "STRUCTURE")) return add_file(element, config_.structures);
      if (is_named(element, "GROUP")) return add_file(element, config_.groups);
      if (is_among(name_of(element), {"FILE", "COMPUTE"}))
        file_.fail_at(element, "<{}> belongs inside a <METRIC>", element.name());
      file_.fail_at(element, "unknown element <{}>{}", element.name(),
                    did_you_mean(element.name(), Names{"TITLE", "PATH", "REPLACE", "STRUCTURE", "GROUP", "METRIC"}));
    });
    if (config_.metrics.empty()) file_.fail_at(file_.root(), "<HPCVIEW> needs at least one <METRIC>");
    return std::move(config_);
  }

 private:
  void warn_at(Element element, std::string_view message) const {
    warn_(fmt::format("{}: {}", file_.where(element), message));
  }

  /// An element that has lost its '<' is text, and would otherwise vanish without a word.
  void warn_of_text(Element parent) const {
    for (const Element child : parent.children()) {
      if (child.type() != pugi::node_pcdata) continue;
      const std::string_view text = trimmed(child.value());
      warn_at(child, fmt::format("ignoring the text \"{}\"", text.substr(0, text.find('\n'))));
    }
  }

  /// A misspelt attribute would otherwise leave its default in force without a word.
  void expect_attributes(Element element, Names known) const {
    for (const pugi::xml_attribute attribute : element.attributes()) {
      if (is_among(attribute.name(), known)) {
        for (pugi::xml_attribute later = attribute.next_attribute(); !later.empty(); later = later.next_attribute()) {
          if (equal_ignoring_case(later.name(), attribute.name()))
            file_.fail_at(element, "<{}> has the attribute \"{}\" twice", element.name(), later.name());
        }
        continue;
      }
      warn_at(element, fmt::format("ignoring the attribute \"{}\" of <{}>{}", attribute.name(), element.name(),
                                   did_you_mean(attribute.name(), known)));
    }
  }

  void expect_leaf(Element element, Names attributes) const {
    expect_attributes(element, attributes);
    file_.for_each_child(
        element, [&](Element child) { file_.fail_at(child, "<{}> cannot hold <{}>", element.name(), child.name()); });
  }

  Element only_child(Element parent, Names allowed, std::string_view expected) const {
    std::vector<Element> children;
    file_.for_each_child(parent, [&](Element child) {
      if (!is_among(name_of(child), allowed))
        file_.fail_at(child, "<{}> must hold {}, not <{}>", parent.name(), expected, child.name());
      children.push_back(child);
    });
    if (children.size() != 1)
      file_.fail_at(parent, "<{}> must hold {}, not {}", parent.name(), expected, children.size());
    return children[0];
  }

  std::string_view name_attribute(Element element) const {
    const std::string_view name = trimmed(file_.required(element, "name"));
    if (name.empty()) file_.fail_at(element, "<{}> has an empty name", element.name());
    return name;
  }

  /// Whether the attribute is `yes`; without it, `otherwise`.
  bool choice(Element element, std::string_view attribute, std::string_view yes, std::string_view no,
              bool otherwise) const {
    const std::optional<std::string_view> value = attribute_of(element, attribute);
    if (!value) return otherwise;
    if (!is_among(trimmed(*value), {yes, no}))
      file_.fail_at(element, R"({} must be "{}" or "{}", not "{}")", attribute, yes, no, *value);
    return equal_ignoring_case(trimmed(*value), yes);
  }

  NamedFile named_file(Element element) const {
    return {config_.directory / name_attribute(element), file_.where(element)};
  }

  void set_title(Element element) {
    expect_leaf(element, {"name"});
    config_.title = file_.required(element, "name");
  }

  void add_file(Element element, std::vector<NamedFile>& files) const {
    expect_leaf(element, {"name"});
    files.push_back(named_file(element));
  }

  void add_search_path(Element element) {
    expect_leaf(element, {"name", "viewname"});
    std::string_view name = name_attribute(element);
    const bool recursive = name == "*" || name.ends_with("/*");
    name.remove_suffix(recursive ? 1 : 0);
    const SearchPath path{config_.directory / (name.empty() ? "." : name), recursive,
                          std::string(attribute_of(element, "viewname").value_or(""))};

    const std::filesystem::path copy_to = path.copy_to;
    if (copy_to.is_absolute() || std::find(copy_to.begin(), copy_to.end(), "..") != copy_to.end()) {
      file_.fail_at(element, "viewname \"{}\" must name a folder inside the output", path.copy_to);
    }
    if (std::error_code error; !std::filesystem::is_directory(path.directory, error)) {
      return warn_at(element, fmt::format("there is no directory {} to search for sources", path.directory.string()));
    }
    config_.search_paths.push_back(path);
  }

  void add_replacement(Element element) {
    expect_leaf(element, {"in", "out"});
    const Replacement rule{as_prefix(file_.required(element, "in")), as_prefix(file_.required(element, "out"))};
    if (rule.in == rule.out) return warn_at(element, "ignoring a <REPLACE> that changes nothing");
    if (rule.in.empty())
      warn_at(element, fmt::format("<REPLACE> with an empty \"in\" puts {} before every name", rule.out));
    config_.replacements.push_back(rule);
  }

  FileMetric file_metric(Element element) const {
    expect_leaf(element, {"name", "select", "type"});
    const std::string_view type = attribute_of(element, "type").value_or("PROFILE");
    if (equal_ignoring_case(type, "HPCRUN"))
      file_.fail_at(element, "the binary format HPCRUN is not supported; convert the file to a PROFILE");
    if (!is_among(type, {"PROFILE", "prof"})) file_.fail_at(element, "type must be \"PROFILE\", not \"{}\"", type);
    return {named_file(element), std::string(trimmed(attribute_of(element, "select").value_or("0")))};
  }

  ComputedMetric computed_metric(Element element) const {
    expect_attributes(element, {"propagate"});
    return {Formula(file_, only_child(element, {"math"}, "one <math>"), names_),
            choice(element, "propagate", "computed", "raw", false)};
  }

  void add_metric(Element element) {
    expect_attributes(element, {"name", "displayName", "display", "percent", "sortBy"});
    if (names_.size() == Config::max_metrics)
      file_.fail_at(element, "there can be at most {} metrics", Config::max_metrics);
    const std::string name(name_attribute(element));
    if (std::find(names_.begin(), names_.end(), name) != names_.end())
      file_.fail_at(element, "the metric \"{}\" is defined twice", name);

    Metric metric{.name = name,
                  .heading = std::string(attribute_of(element, "displayName").value_or(name)),
                  .displayed = choice(element, "display", "true", "false", true),
                  .percent = choice(element, "percent", "true", "false", true),
                  .sorts = choice(element, "sortBy", "true", "false", false)};
    const Element source = only_child(element, {"FILE", "COMPUTE"}, "one <FILE> or <COMPUTE>");
    if (is_named(source, "FILE")) {
      metric.source = file_metric(source);
    } else {
      metric.source = computed_metric(source);
    }
    config_.metrics.push_back(std::move(metric));
    names_.push_back(name);
  }

  XmlFile file_;
  const WarningSink& warn_;
  Config config_;
  std::vector<std::string> names_;
};

}  // namespace

std::vector<std::size_t> Config::displayed_metrics() const {
  std::vector<std::size_t> displayed;
  for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
    if (metrics[metric].displayed) displayed.push_back(metric);
  }
  return displayed;
}

std::size_t Config::sorting_metric() const {
  const std::vector<std::size_t> displayed = displayed_metrics();
  const auto sorting =
      std::find_if(displayed.begin(), displayed.end(), [&](std::size_t each) { return metrics[each].sorts; });
  if (sorting != displayed.end()) return *sorting;
  return displayed.empty() ? 0 : displayed.front();
}

Config read_config(const std::filesystem::path& path, const WarningSink& warn) {
  return ConfigReader(path, warn).read();
}

}  // namespace hccl_diag::metrics
