#include "io/output/html_page.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "io/output/utf8.hpp"

namespace hccl_diag {
namespace {

constexpr std::string_view page_css =
#include "embedded/page.css.inc"
    ;
constexpr std::string_view page_js =
#include "embedded/page.js.inc"
    ;

constexpr std::string_view page_template = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{css}{styles}</style>
</head>
<body>
<header><h1>{title}</h1><p>{subtitle}</p><nav>{links}</nav></header>
<main>
{body}</main>
<script>{js}</script>
{scripts}</body>
</html>
)";

/// Our sentences quote a command or an option in backticks, as for a terminal. Other backticks are the user's.
std::string sentence_html(std::string_view text) {
  std::string html;
  for (std::size_t open = text.find('`'); open != std::string_view::npos; open = text.find('`')) {
    const std::size_t close = text.find('`', open + 1);
    if (close == std::string_view::npos) break;
    const std::string_view quoted = text.substr(open + 1, close - open - 1);
    if (quoted.starts_with("hccl-diag") || quoted.starts_with("--") || quoted.find(" --") != std::string_view::npos) {
      html += fmt::format("{}<code>{}</code>", escape_html(text.substr(0, open)), escape_html(quoted));
    } else {
      html += escape_html(text.substr(0, close + 1));
    }
    text.remove_prefix(close + 1);
  }
  return html + escape_html(text);
}

std::string table_cell_html(const Cell& cell, bool numeric) {
  const bool has_value = cell.value && std::isfinite(*cell.value);
  const std::string value = has_value ? fmt::format(" data-v=\"{}\"", *cell.value) : "";
  return fmt::format("<td{}{}>{}", numeric ? " class=\"n\"" : "", value, sentence_html(cell.text));
}

/// Escapes each '<', which could otherwise end the script element. In JSON it occurs only in strings.
class ScriptSafeSink final : public Sink {
 public:
  explicit ScriptSafeSink(Sink& out) : Sink(1 << 16), out_(out) {}

 private:
  void drain(std::string_view json) override {
    for (std::size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
      out_.write(json.substr(0, at));
      out_.write("\\u003c");
      json.remove_prefix(at + 1);
    }
    out_.write(json);
  }

  Sink& out_;
};

void write_data_element(Sink& out, std::string_view id, const std::function<void(Sink&)>& write_json) {
  out.write(fmt::format(R"(<script type="application/json" id="{}">)", escape_html(id)));
  ScriptSafeSink data(out);
  write_json(data);
  data.flush();
  out.write("</script>\n");
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string html;
  html.reserve(text.size());
  for (const char c : valid_utf8(text)) {
    const bool control = static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t' && c != '\r';
    if (c == '&') {
      html += "&amp;";
    } else if (c == '<') {
      html += "&lt;";
    } else if (c == '>') {
      html += "&gt;";
    } else if (c == '"') {
      html += "&quot;";
    } else if (c == '\'') {
      html += "&#39;";
    } else if (control) {
      html += replacement_character;
    } else {
      html += c;
    }
  }
  return html;
}

HtmlPage::HtmlPage(std::string_view title, std::string_view subtitle) : title_(title), subtitle_(subtitle) {}

void HtmlPage::element(std::string_view tag, std::string_view text, std::string_view attributes) {
  body_ += fmt::format("<{0}{1}>{2}</{0}>\n", tag, attributes, sentence_html(text));
}

void HtmlPage::section(std::string_view heading) {
  sections_.emplace_back(heading);
  element("h2", heading, fmt::format(" id=\"section-{}\"", sections_.size()));
}

void HtmlPage::subheading(std::string_view heading) { element("h3", heading); }
void HtmlPage::paragraph(std::string_view text) { element("p", text); }
void HtmlPage::note(std::string_view text) { element("p", text, " class=\"note\""); }

void HtmlPage::list(const std::vector<std::string>& items) {
  if (items.empty()) return;
  body_ += "<ul>";
  for (const std::string& item : items) element("li", item);
  body_ += "</ul>\n";
}

void HtmlPage::verdict(Tone tone, std::string_view headline, std::string_view detail) {
  constexpr std::array classes{"neutral", "good", "warning", "bad"};
  body_ += fmt::format("<div class=\"verdict {}\">", classes.at(static_cast<std::size_t>(tone)));
  element("strong", headline);
  if (!detail.empty()) element("p", detail);
  body_ += "</div>\n";
}

void HtmlPage::facts(const std::vector<std::pair<std::string, std::string>>& facts) {
  body_ += "<dl class=\"facts\">";
  for (const auto& [label, value] : facts) {
    body_ += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", escape_html(label), escape_html(value));
  }
  body_ += "</dl>\n";
}

void HtmlPage::table(const Table& table, std::string_view id) {
  const std::string id_attribute = id.empty() ? "" : fmt::format(" id=\"{}\"", escape_html(id));
  body_ += fmt::format(R"(<div class="scroll"><table class="sortable"{}><thead><tr>)", id_attribute);
  std::vector<bool> numeric;
  for (const std::string& heading : table.headings()) {
    numeric.push_back(table.is_numeric(numeric.size()));
    element("th", heading, numeric.back() ? R"( tabindex="0" class="n")" : R"( tabindex="0")");
  }
  body_ += "</thead><tbody>\n";
  for (const std::vector<Cell>& row : table.rows()) {
    body_ += "<tr>";
    for (std::size_t column = 0; column < row.size(); ++column) body_ += table_cell_html(row[column], numeric[column]);
    body_ += "</tr>\n";
  }
  body_ += "</tbody></table></div>\n";
}

void HtmlPage::figure(std::string_view svg, std::string_view caption) {
  body_ += fmt::format("<figure>{}", svg);
  if (!caption.empty()) element("figcaption", caption);
  body_ += "</figure>\n";
}

void HtmlPage::script(std::string_view code) { scripts_ += fmt::format("<script>{}</script>\n", code); }

void HtmlPage::json_data(std::string_view id, std::string_view json) {
  StringSink element;
  write_data_element(element, id, [&](Sink& data) { data.write(json); });
  body_ += element.take();
}

void HtmlPage::write_with_data(Sink& out, std::string_view id, const std::function<void(Sink&)>& write_json) const {
  const std::string page = html();
  const std::size_t end_of_content = page.find("</main>");
  out.write(std::string_view(page).substr(0, end_of_content));
  write_data_element(out, id, write_json);
  out.write(std::string_view(page).substr(end_of_content));
}

std::string HtmlPage::html() const {
  std::string links;
  for (std::size_t index = 0; sections_.size() > 1 && index < sections_.size(); ++index) {
    links += fmt::format("<a href=\"#section-{}\">{}</a>", index + 1, escape_html(sections_[index]));
  }
  return fmt::format(fmt::runtime(page_template), fmt::arg("title", escape_html(title_)),
                     fmt::arg("subtitle", escape_html(subtitle_)), fmt::arg("css", page_css),
                     fmt::arg("styles", styles_), fmt::arg("links", links), fmt::arg("body", body_),
                     fmt::arg("js", page_js), fmt::arg("scripts", scripts_));
}

}  // namespace hccl_diag
