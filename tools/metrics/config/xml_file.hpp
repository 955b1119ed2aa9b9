#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "io/error.hpp"

namespace hccl_diag::metrics {

using Element = pugi::xml_node;

/// The element's name without a namespace prefix.
std::string_view name_of(Element element);

/// Names of elements and attributes match in any letter case.
bool is_named(Element element, std::string_view name);
std::optional<std::string_view> attribute_of(Element element, std::string_view name);

/// The offsets of a stretch of a document that holds whole statements (S elements with their M elements), and no other
/// markup.
struct StatementRun {
  std::size_t begin;
  std::size_t end;
};

/// A parsed document that can tell the line of each element. A DOCTYPE is skipped, so no entity but XML's own is ever
/// expanded or loaded.
///
/// A pass before pugixml sets the runs of statements aside, and each is parsed only while `for_each_child` visits it.
/// The libraries alone are measurably worse on a profile: pugixml's tree takes seven times the memory of the text and
/// 2.4 times the instructions of this pass with `PlainStatement`, and Expat, which streams, takes ten times as many.
class XmlFile {
 public:
  static constexpr int max_depth = 256;

  /// Fails unless the document is well formed and its root is named `root`.
  /// `buffer` may come from `release_buffer`, which spares a series of large files the cost of fresh memory.
  XmlFile(const std::filesystem::path& path, std::string_view root, std::string buffer = {});
  /// From UTF-8 text. `source` stands for it in messages.
  XmlFile(std::string text, std::string source, std::string_view root);

  const std::string& source() const { return source_; }
  Element root() const { return document_.document_element(); }

  std::string release_buffer() && { return std::move(text_); }

  /// Calls `visit` with each child element. An S element is valid only during that call.
  template <class Visit>
  void for_each_child(Element parent, const Visit& visit) const {
    for_each_child(parent, visit, [](std::string_view /*statements*/) -> std::size_t { return 0; });
  }

  /// `read_ahead` gets the text of each run of statements first, and returns how many bytes of whole elements it has
  /// dealt with. Only the rest is parsed and visited.
  template <class Visit, class ReadAhead>
  void for_each_child(Element parent, const Visit& visit, const ReadAhead& read_ahead) const {
    for (Element child = parent.first_child(); !child.empty(); child = child.next_sibling()) {
      const pugi::xml_node_type type = child.type();
      if (type == pugi::node_element) {
        visit(child);
      } else if (const SetAside* run = type == pugi::node_pi ? run_marked_by(child) : nullptr) {
        auto [begin, end] = run->in_text;
        begin += read_ahead(std::string_view(text_).substr(begin, end - begin));
        if (begin == end) continue;
        pugi::xml_document statements;
        parse_run({begin, end}, statements);
        for_each_child(statements, visit, read_ahead);
      }
    }
  }

  /// Returns the file and line, as in "config.xml:12".
  std::string where(Element element) const;

  template <class... Args>
  [[noreturn]] void fail_at(Element element, fmt::format_string<Args...> format, Args&&... args) const {
    fail("{}: {}", where(element), fmt::format(format, std::forward<Args>(args)...));
  }

  std::string_view required(Element element, std::string_view attribute) const;
  /// Readers that recurse call this with the depth of each element.
  void check_depth(Element element, int depth) const;

 private:
  struct SetAside {
    StatementRun in_text;
    std::size_t resumes_at;  ///< The offset in `outline_` just after the run's marker.
  };

  void make_outline();
  const SetAside* run_marked_by(Element marker) const;
  void parse_run(StatementRun run, pugi::xml_document& statements) const;
  std::size_t offset_in_text(std::size_t offset_in_outline) const;
  std::string where(std::size_t offset_in_text) const;
  [[noreturn]] void fail_to_parse(const pugi::xml_parse_result& result, std::size_t offset_in_text) const;

  std::string source_;
  std::string text_;
  std::vector<SetAside> runs_;
  std::string outline_;  ///< The text with a marker in place of each run. `document_` points into it.
  pugi::xml_document document_;
  mutable std::size_t current_run_begin_ = 0;
};

}  // namespace hccl_diag::metrics
