#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/output/table.hpp"

namespace hccl_diag {

/// Makes any bytes safe as an element's text or a quoted attribute.
std::string escape_html(std::string_view text);

enum class Tone { neutral, good, warning, bad };

/// One page that needs no other file and may not use the network. Content appears in the order of the calls.
/// Parameters named `html`, `svg`, `css` and `code` are trusted; all others are escaped.
class HtmlPage {
 public:
  explicit HtmlPage(std::string_view title, std::string_view subtitle = {});

  /// A heading, with a link to it at the top of the page.
  void section(std::string_view heading);
  void subheading(std::string_view heading);
  void paragraph(std::string_view text);
  /// Small print, such as what qualifies a result.
  void note(std::string_view text);
  void list(const std::vector<std::string>& items);
  /// A coloured box of class `verdict`.
  void verdict(Tone tone, std::string_view headline, std::string_view detail = {});
  /// A row of headline figures, as label and value.
  void facts(const std::vector<std::pair<std::string, std::string>>& facts);
  /// A click on a heading sorts by that column. Long tables scroll under their headings.
  void table(const Table& table, std::string_view id = {});
  void figure(std::string_view svg, std::string_view caption = {});

  void raw(std::string_view html) { body_ += html; }
  void style(std::string_view css) { styles_ += css; }
  /// Adds a script that runs after the page's content has loaded.
  void script(std::string_view code);
  /// Embeds data, which a script reads with `JSON.parse(document.getElementById(id).textContent)`.
  void json_data(std::string_view id, std::string_view json);

  std::string html() const;
  /// Writes the page with one more `json_data`, which `write_json` streams because it is too large to hold in memory.
  void write_with_data(Sink& out, std::string_view id, const std::function<void(Sink&)>& write_json) const;

 private:
  void element(std::string_view tag, std::string_view text, std::string_view attributes = {});

  std::string title_;
  std::string subtitle_;
  std::vector<std::string> sections_;
  std::string styles_;
  std::string body_;
  std::string scripts_;
};

}  // namespace hccl_diag
