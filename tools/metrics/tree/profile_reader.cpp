#include "metrics/tree/profile_reader.hpp"

#include <charconv>

#include "io/input/text.hpp"
#include "metrics/config/plain_statement.hpp"
#include "metrics/tree/scope_element.hpp"

namespace hccl_diag::metrics {
namespace {

/// Most samples are counts, and an integer parses several times faster.
std::optional<double> parse_sample(std::string_view text) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc() && end == text.end() ? static_cast<double>(count) : parse_real(trimmed(text));
}

class ProfileReader {
 public:
  ProfileReader(const XmlFile& file, ScopeTree& tree, ScopeMatcher& matcher)
      : file_(file), tree_(tree), matcher_(matcher) {}

  void read(std::span<const Selection> selections) {
    check_version(file_);
    std::vector<Element> programs;
    file_.for_each_child(file_.root(), [&](Element part) {
      if (is_named(part, "PROFILEPARAMS")) {
        file_.for_each_child(part, [&](Element parameter) { read_parameter(parameter); });
      } else if (is_named(part, "PROFILESCOPETREE")) {
        file_.for_each_child(part, [&](Element program) { programs.push_back(expect(program, "PGM")); });
      } else {
        expect(part, "PROFILEHDR");
      }
    });
    if (declared_.empty()) file_.fail_at(file_.root(), "the profile declares no <METRIC> in <PROFILEPARAMS>");
    for (const Selection& selection : selections) select(selection);
    for (const Element program : programs) {
      read_children(program, ScopeKind::program, matcher_.enter_program(file_.required(program, "n")), 1);
    }
  }

 private:
  struct Declared {
    std::string_view short_name;
    std::string_view native_name;
    std::vector<std::size_t> columns;
  };

  Element expect(Element element, std::string_view name) const {
    if (!is_named(element, name))
      file_.fail_at(element, "<{}> cannot stand in <{}>", element.name(), element.parent().name());
    return element;
  }

  void read_parameter(Element parameter) {
    if (is_named(parameter, "TARGET")) return;
    file_.for_each_child(expect(parameter, "METRICS"), [&](Element metric) {
      const std::string_view name = trimmed(file_.required(expect(metric, "METRIC"), "shortName"));
      if (!by_name_.try_emplace(name, declared_.size()).second)
        file_.fail_at(metric, "the shortName \"{}\" is declared twice", name);
      declared_.push_back({name, attribute_of(metric, "nativeName").value_or("")});
    });
  }

  void select(const Selection& selection) {
    const auto found = by_name_.find(selection.short_name);
    if (found != by_name_.end()) return declared_[found->second].columns.push_back(selection.column);
    std::string known;
    for (const Declared& each : declared_)
      known += fmt::format("{}\"{}\" ({})", known.empty() ? "" : ", ", each.short_name, each.native_name);
    fail("{}: select=\"{}\" is no shortName of {}, which has {}", selection.named_at, selection.short_name,
         file_.source(), known);
  }

  /// Null if there is none. Values mostly come in the order of their declarations, which saves the hash.
  const Declared* find_metric(std::string_view name) {
    if (++last_metric_ >= declared_.size()) last_metric_ = 0;
    if (declared_[last_metric_].short_name != name) {
      const auto found = by_name_.find(trimmed(name));
      if (found == by_name_.end()) return nullptr;
      last_metric_ = found->second;
    }
    return &declared_[last_metric_];
  }

  /// False if the metric is wanted and `text` is no number.
  bool add_value(const Declared& metric, std::string_view text, ScopeId scope) {
    if (metric.columns.empty()) return true;
    const std::optional<double> value = parse_sample(text);
    if (!value) return false;
    for (const std::size_t column : metric.columns) tree_.values(scope)[column] += *value;
    tree_[scope].sampled |= *value != 0;
    return true;
  }

  void add_sample(Element sample, ScopeId scope) {
    const std::string_view name = file_.required(sample, "n");
    const std::string_view text = file_.required(sample, "v");
    const Declared* metric = find_metric(name);
    if (metric == nullptr)
      file_.fail_at(sample, "<M> names the metric \"{}\", which the profile does not declare", name);
    if (!add_value(*metric, text, scope))
      file_.fail_at(sample, "the value \"{}\" is not a number such as 2.5 or 3.8e+06", text);
    file_.for_each_child(sample,
                         [&](Element child) { file_.fail_at(child, "<{}> cannot stand in <M>", child.name()); });
  }

  /// Adds the plain statements that `xml` begins with, and returns their length. It stops before one with a mistake,
  /// which fails with its line once it is read as an element.
  std::size_t add_plain_statements(std::string_view xml, const Position& at) {
    std::size_t taken = 0;
    for (std::string_view rest = xml; plain_.take_from(rest); taken = xml.size() - rest.size()) {
      const std::optional<std::uint32_t> line = parse_line_number(plain_.line);
      if (!line) break;
      const ScopeId scope = matcher_.statement(at, *line);
      for (const auto& [name, text] : plain_.samples) {
        const Declared* metric = find_metric(name);
        if (metric == nullptr || !add_value(*metric, text, scope)) return taken;
      }
    }
    return taken;
  }

  Position enter(Element element, ScopeKind kind, Position at) {
    switch (kind) {
      case ScopeKind::module:
        return matcher_.enter_module(at, file_.required(element, "n"));
      case ScopeKind::file:
        return matcher_.enter_file(at, file_.required(element, "n"));
      case ScopeKind::procedure:
        return matcher_.enter_procedure(at, file_.required(element, "n"));
      case ScopeKind::statement:
        at.scope = matcher_.statement(matcher_.inside_a_file(at), first_line_of_statement(file_, element));
        return at;
      default:
        return at;  // Loops and groups come from the structure alone.
    }
  }

  void read_children(Element parent, ScopeKind kind, const Position& at, int depth) {
    file_.check_depth(parent, depth);
    const auto read_element = [&](Element element) {
      if (is_named(element, "M")) return add_sample(element, at.scope);
      const ScopeKind inner = child_kind(file_, element, kind, Dialect::profile);
      read_children(element, inner, enter(element, inner, at), depth + 1);
    };
    const bool holds_statements = at.file != no_scope && kind != ScopeKind::module && kind != ScopeKind::statement;
    file_.for_each_child(parent, read_element,
                         [&](std::string_view xml) { return holds_statements ? add_plain_statements(xml, at) : 0; });
  }

  const XmlFile& file_;
  ScopeTree& tree_;
  ScopeMatcher& matcher_;
  std::vector<Declared> declared_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
  std::size_t last_metric_ = 0;
  PlainStatement plain_;
};

}  // namespace

void read_profile(const XmlFile& file, std::span<const Selection> selections, ScopeTree& tree, ScopeMatcher& matcher) {
  ProfileReader(file, tree, matcher).read(selections);
}

}  // namespace hccl_diag::metrics
