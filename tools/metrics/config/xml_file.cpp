#include "metrics/config/xml_file.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "io/input/file.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::metrics {
namespace {

constexpr std::uint64_t max_xml_bytes = gibibyte;
/// A parsed element takes a hundred bytes or more, however short its text.
constexpr std::ptrdiff_t max_outline_tags = 20'000'000;
constexpr std::size_t run_bytes = 8192;
constexpr std::string_view run_marker = "<?S?>";

/// Compares names in any letter case. It avoids `strlen`, which would show in the time for ten million elements.
bool spells(const char* written, std::string_view name) {
  for (const char letter : name) {
    if ((*written++ | 0x20) != (letter | 0x20)) return false;
  }
  return *written == '\0';
}

/// Templates declare Unicode or Latin-1 whatever an editor then saves, so those count as no declaration.
std::string declared_encoding(std::string_view bytes) {
  pugi::xml_document document;
  const std::string_view declaration = bytes.substr(0, bytes.substr(0, 200).find("?>") + 2);
  document.load_buffer(declaration.data(), declaration.size(), pugi::parse_declaration, pugi::encoding_utf8);
  std::string name = document.first_child().attribute("encoding").value();
  for (const char* ignored : {"UTF-8", "UTF-16", "UTF-16LE", "unicode", "ISO-8859-1", "latin1", "windows-1252"}) {
    if (equal_ignoring_case(name, ignored)) return {};
  }
  return name;
}

std::string read_xml_text(const std::filesystem::path& path, std::string buffer) {
  read_bytes(path, max_xml_bytes, buffer);
  const std::string declared = declared_encoding(buffer);
  return decode_text(std::move(buffer), path, declared);
}

/// The opening and closing text of markup in which "<S " is no tag: comments, CDATA, instructions and entities.
constexpr std::pair<std::string_view, std::string_view> opaque_markup[] = {
    {"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}, {"<!ENTITY", "]>"}};

std::size_t length_to_skip(std::string_view markup) {
  for (const auto& [opening, closing] : opaque_markup) {
    if (markup.starts_with(opening)) return std::min(markup.find(closing, opening.size()), markup.size());
  }
  return 1;
}

/// Finds the runs of statements, which are nearly all of a large profile or structure. Each is at most about
/// `max_bytes` long, and is well formed on its own if the document is valid.
std::vector<StatementRun> find_statement_runs(std::string_view xml, std::size_t max_bytes) {
  std::vector<StatementRun> runs;
  bool in_run = false;
  for (std::size_t at = xml.find('<'); at != std::string_view::npos;) {
    const std::string_view markup = xml.substr(at);
    std::size_t skipped = 1;
    if (markup.starts_with("<S ")) {
      if (in_run) runs.back().end = at;  // Statements do not nest, so the one before has ended.
      if (!in_run || at - runs.back().begin > max_bytes) runs.push_back({at, at});
      in_run = true;
    } else if (markup.starts_with("</S>")) {
      if (in_run) runs.back().end = at + std::string_view("</S>").size();
    } else if (!markup.starts_with("<M ")) {
      in_run = false;
      skipped = length_to_skip(markup);
    }
    at = xml.find('<', at + skipped);
  }
  std::erase_if(runs, [](const StatementRun& run) { return run.begin == run.end; });
  return runs;
}

}  // namespace

std::string_view name_of(Element element) {
  const char* name = element.name();
  const char* end = name;
  for (; *end != '\0'; ++end) name = *end == ':' ? end + 1 : name;
  return {name, end};
}

bool is_named(Element element, std::string_view name) { return spells(name_of(element).data(), name); }

std::optional<std::string_view> attribute_of(Element element, std::string_view name) {
  for (pugi::xml_attribute each = element.first_attribute(); !each.empty(); each = each.next_attribute()) {
    if (spells(each.name(), name)) return each.value();
  }
  return std::nullopt;
}

XmlFile::XmlFile(const std::filesystem::path& path, std::string_view root, std::string buffer)
    : XmlFile(read_xml_text(path, std::move(buffer)), path.string(), root) {}

XmlFile::XmlFile(std::string text, std::string source, std::string_view root_name)
    : source_(std::move(source)), text_(std::move(text)) {
  make_outline();
  if (std::count(outline_.begin(), outline_.end(), '<') > max_outline_tags) {
    fail("{}: has more than {} tags besides its statements", source_, max_outline_tags);
  }
  const pugi::xml_parse_result result = document_.load_buffer_inplace(
      outline_.data(), outline_.size(), pugi::parse_default | pugi::parse_pi, pugi::encoding_utf8);
  if (result.status == pugi::status_no_document_element) fail("{}: has no <{}> element", source_, root_name);
  if (!result) fail_to_parse(result, offset_in_text(result.offset));

  if (!is_named(root(), root_name)) fail_at(root(), "expected a <{}> document, not <{}>", root_name, root().name());
  for_each_child(document_, [&](Element element) {
    if (element != root()) fail_at(element, "<{}> stands outside <{}>", element.name(), root_name);
  });
}

void XmlFile::make_outline() {
  std::size_t copied = 0;
  for (const StatementRun& run : find_statement_runs(text_, run_bytes)) {
    outline_.append(text_, copied, run.begin - copied).append(run_marker);
    runs_.push_back({run, outline_.size()});
    copied = run.end;
  }
  outline_.append(text_, copied);
}

const XmlFile::SetAside* XmlFile::run_marked_by(Element marker) const {
  const std::size_t resumes_at = marker.offset_debug() + run_marker.size() - std::string_view("<?").size();
  const auto run = std::ranges::lower_bound(runs_, resumes_at, {}, &SetAside::resumes_at);
  return run != runs_.end() && run->resumes_at == resumes_at ? &*run : nullptr;
}

void XmlFile::parse_run(StatementRun run, pugi::xml_document& statements) const {
  const auto [begin, end] = run;
  current_run_begin_ = begin;
  const pugi::xml_parse_result result = statements.load_buffer(
      text_.data() + begin, end - begin, pugi::parse_escapes | pugi::parse_fragment, pugi::encoding_utf8);
  if (!result) fail_to_parse(result, begin + result.offset);
}

std::size_t XmlFile::offset_in_text(std::size_t offset_in_outline) const {
  const auto next = std::ranges::upper_bound(runs_, offset_in_outline, {}, &SetAside::resumes_at);
  return next == runs_.begin() ? offset_in_outline : next[-1].in_text.end + offset_in_outline - next[-1].resumes_at;
}

std::string XmlFile::where(Element element) const {
  const std::size_t leading_space = std::strspn(element.value(), " \t\n");  // Only a text node has a value.
  const std::size_t offset = static_cast<std::size_t>(element.offset_debug()) + leading_space;
  return where(element.root() == document_ ? offset_in_text(offset) : current_run_begin_ + offset);
}

std::string XmlFile::where(std::size_t offset_in_text) const {
  const std::string_view before = std::string_view(text_).substr(0, offset_in_text);
  return fmt::format("{}:{}", source_, std::count(before.begin(), before.end(), '\n') + 1);
}

void XmlFile::fail_to_parse(const pugi::xml_parse_result& result, std::size_t offset_in_text) const {
  if (result.status == pugi::status_out_of_memory) fail("{}: does not fit into memory", source_);
  fail("{}: is not well-formed XML: {}", where(offset_in_text), lower_case(result.description()));
}

std::string_view XmlFile::required(Element element, std::string_view attribute) const {
  const std::optional<std::string_view> value = attribute_of(element, attribute);
  if (!value) fail_at(element, "<{}> needs the attribute \"{}\"", element.name(), attribute);
  return *value;
}

void XmlFile::check_depth(Element element, int depth) const {
  if (depth > max_depth) fail_at(element, "elements nest more than {} deep", max_depth);
}

}  // namespace hccl_diag::metrics
