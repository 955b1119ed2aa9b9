#include "metrics/tree/line_profile.hpp"

#include <fmt/format.h>

#include <array>

#include "io/output/html_page.hpp"

namespace hccl_diag::metrics {
namespace {

void write_header(const LineProfile& profile, Sink& out) {
  out.write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<PROFILE version=\"3.0\">\n");
  out.write(fmt::format("<PROFILEHDR>{}</PROFILEHDR>\n", escape_html(profile.remarks)));
  out.write(fmt::format("<PROFILEPARAMS>\n<TARGET name=\"{}\"/>\n<METRICS>\n", escape_html(profile.program)));
  for (std::size_t position = 0; position < profile.columns.size(); ++position) {
    const LineProfile::Column& column = profile.columns[position];
    const std::string units = column.unit.empty() ? "" : fmt::format(" units=\"{}\"", escape_html(column.unit));
    out.write(fmt::format("<METRIC shortName=\"{}\" nativeName=\"{}\" period=\"1\"{}/>\n", position,
                          escape_html(column.name), units));
  }
  out.write("</METRICS>\n</PROFILEPARAMS>\n");
}

/// Keeps the LM, F and P elements around the current line open.
class OpenScopes {
 public:
  explicit OpenScopes(Sink& out) : out_(out) {}

  void move_to(const std::array<std::string_view, 3>& names) {
    std::size_t shared = 0;
    while (shared < open_.size() && open_[shared] == names[shared]) ++shared;
    close_to(shared);
    while (open_.size() < names.size()) {
      const std::size_t depth = open_.size();
      out_.write(fmt::format("{:{}}<{} n=\"{}\">\n", "", depth + 1, tags[depth], escape_html(names[depth])));
      open_.push_back(names[depth]);
    }
  }

  void close_to(std::size_t depth) {
    for (; open_.size() > depth; open_.pop_back())
      out_.write(fmt::format("{:{}}</{}>\n", "", open_.size(), tags[open_.size() - 1]));
  }

 private:
  static constexpr std::string_view tags[] = {"LM", "F", "P"};

  Sink& out_;
  std::vector<std::string_view> open_;
};

}  // namespace

void write_profile(const LineProfile& profile, Sink& out) {
  write_header(profile, out);
  out.write(fmt::format("<PROFILESCOPETREE>\n<PGM n=\"{}\">\n", escape_html(profile.program)));
  OpenScopes scopes(out);
  for (const auto& [location, values] : profile.values) {
    const auto& [module, file, procedure, line] = location;
    scopes.move_to({module, file.empty() ? std::string_view("<unknown>") : file, procedure});
    out.write(line == 0 ? "    " : fmt::format("    <S b=\"{}\">", line));
    for (std::size_t column = 0; column < values.size(); ++column)
      out.write(fmt::format(R"(<M n="{}" v="{}"/>)", column, values[column]));
    out.write(line == 0 ? "\n" : "</S>\n");
  }
  scopes.close_to(0);
  out.write("</PGM>\n</PROFILESCOPETREE>\n</PROFILE>\n");
}

}  // namespace hccl_diag::metrics
