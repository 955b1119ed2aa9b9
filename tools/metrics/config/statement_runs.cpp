#include "metrics/config/statement_runs.hpp"

#include <utility>

namespace hccl_diag::metrics {
namespace {

/// Tags mean nothing inside these. A quoted '<' in a DOCTYPE is left to the parser too, by skipping to its end.
constexpr std::pair<std::string_view, std::string_view> opaque_markup[] = {
    {"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}, {"<!ENTITY", "]>"}};

std::size_t length_to_skip(std::string_view markup) {
  for (const auto& [opening, closing] : opaque_markup) {
    if (markup.starts_with(opening)) return std::min(markup.find(closing, opening.size()), markup.size());
  }
  return 1;
}

}  // namespace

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

}  // namespace hccl_diag::metrics
