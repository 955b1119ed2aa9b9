#include "metrics/tree/scope_element.hpp"

#include <algorithm>
#include <charconv>

#include "io/input/text.hpp"

namespace hccl_diag::metrics {
namespace {

bool may_hold(ScopeKind parent, ScopeKind child, Dialect dialect) {
  using enum ScopeKind;
  const bool is_code = child == loop || child == statement;
  if (child == program || parent == statement) return false;
  if (child == group) return true;
  switch (parent) {
    case program:
      return child == module || child == file;
    case module:
      return child == file;
    case file:
      return child == procedure || is_code;
    case group:
      return child != inlined;
    default:
      return is_code || (child == inlined && dialect == Dialect::structure);
  }
}

std::uint32_t line_number(const XmlFile& file, Element element, std::string_view text) {
  const std::optional<std::uint32_t> line = parse_line_number(text);
  if (!line) file.fail_at(element, "\"{}\" in <{}> is not a line number", text, element.name());
  return *line;
}

}  // namespace

std::optional<std::uint32_t> parse_line_number(std::string_view text) {
  std::int64_t line = -1;
  if (std::from_chars(text.begin(), text.end(), line).ptr != text.end())
    line = parse_integer(trimmed(text)).value_or(-1);
  if (line < 0 || line > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
  return static_cast<std::uint32_t>(line);
}

ScopeKind child_kind(const XmlFile& file, Element element, ScopeKind parent, Dialect dialect) {
  const std::string_view name = name_of(element);
  const auto* tag = std::find(std::begin(scope_tags), std::end(scope_tags), name);
  if (tag == std::end(scope_tags)) {
    tag = std::find_if(std::begin(scope_tags), tag,
                       [&](std::string_view each) { return equal_ignoring_case(each, name); });
  }
  const auto kind = static_cast<ScopeKind>(tag - std::begin(scope_tags));
  if (tag == std::end(scope_tags) || !may_hold(parent, kind, dialect)) {
    file.fail_at(element, "<{}> cannot stand in <{}> of a {} file", name, tag_of(parent),
                 dialect == Dialect::profile ? "PROFILE" : "PGM");
  }
  return kind;
}

Lines lines_of(const XmlFile& file, Element element, ScopeKind kind) {
  const std::optional<std::string_view> first =
      kind == ScopeKind::statement ? file.required(element, "b") : attribute_of(element, "b");
  const std::optional<std::string_view> last = attribute_of(element, "e");
  Lines lines;
  if (first) lines.first = line_number(file, element, *first);
  lines.last = std::max(lines.first, last ? line_number(file, element, *last) : 0);
  return lines;
}

std::uint32_t first_line_of_statement(const XmlFile& file, Element element) {
  return line_number(file, element, file.required(element, "b"));
}

void check_version(const XmlFile& file) {
  const std::string_view version = file.required(file.root(), "version");
  if (parse_real(trimmed(version)).value_or(0) < 3) {
    file.fail_at(file.root(), "version \"{}\" is not supported; it must be 3.0 or later", version);
  }
}

}  // namespace hccl_diag::metrics
