#include "metrics/tree/profile_reader.hpp"

#include <charconv>

#include "input/text.hpp"
#include "metrics/tree/scope_element.hpp"

namespace hccl_diag::metrics {
namespace {

bool is_letter(const char* name, char letter) { return name[0] == letter && name[1] == '\0'; }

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

  /// Values mostly come in the order of their declarations, which saves the hash.
  const Declared& metric_named(Element sample, std::string_view name) {
    if (++last_metric_ >= declared_.size()) last_metric_ = 0;
    if (declared_[last_metric_].short_name != name) {
      const auto found = by_name_.find(trimmed(name));
      if (found == by_name_.end())
        file_.fail_at(sample, "<M> names the metric \"{}\", which the profile does not declare", name);
      last_metric_ = found->second;
    }
    return declared_[last_metric_];
  }

  /// This runs for every value of a profile, so it first tries the attributes in their usual order and spelling.
  void add_sample(Element sample, ScopeId scope) {
    const pugi::xml_attribute first = sample.first_attribute();
    const pugi::xml_attribute second = first.next_attribute();
    const bool usual = is_letter(first.name(), 'n') && is_letter(second.name(), 'v');
    const Declared& metric = metric_named(sample, usual ? first.value() : file_.required(sample, "n"));
    if (metric.columns.empty()) return;
    const std::string_view text = usual ? second.value() : file_.required(sample, "v");
    const std::optional<double> value = parse_sample(text);
    if (!value) file_.fail_at(sample, "the value \"{}\" is not a number such as 2.5 or 3.8e+06", text);
    for (const std::size_t column : metric.columns) tree_.values(scope)[column] += *value;
    tree_[scope].sampled |= *value != 0;
  }

  Position enter_statement(Element element, Position at) {
    at.scope = matcher_.statement(matcher_.inside_a_file(at), first_line_of_statement(file_, element));
    return at;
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
        return enter_statement(element, at);
      default:
        return at;  // Loops and groups come from the structure alone.
    }
  }

  void read_children(Element parent, ScopeKind kind, const Position& at, int depth) {
    file_.check_depth(parent, depth);
    const bool expects_statements = kind == ScopeKind::procedure;
    file_.for_each_child(parent, [&](Element element) {
      const char* name = element.name();
      if (expects_statements && is_letter(name, 'S')) {
        return read_children(element, ScopeKind::statement, enter_statement(element, at), depth + 1);
      }
      if (is_letter(name, 'M') || is_named(element, "M")) return add_sample(element, at.scope);
      const ScopeKind inner = child_kind(file_, element, kind, Dialect::profile);
      read_children(element, inner, enter(element, inner, at), depth + 1);
    });
  }

  const XmlFile& file_;
  ScopeTree& tree_;
  ScopeMatcher& matcher_;
  std::vector<Declared> declared_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
  std::size_t last_metric_ = 0;
};

}  // namespace

void read_profile(const XmlFile& file, std::span<const Selection> selections, ScopeTree& tree, ScopeMatcher& matcher) {
  ProfileReader(file, tree, matcher).read(selections);
}

}  // namespace hccl_diag::metrics
