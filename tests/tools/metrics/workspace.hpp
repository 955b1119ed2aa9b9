#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "metrics/tree/load_view.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::metrics::test {

inline std::string sample(int line, double value) {
  return fmt::format(R"(<S b="{}"><M n="0" v="{}"/></S>)", line, value);
}

inline std::string in_procedure(std::string_view body, std::string_view file = "a.c", std::string_view name = "f") {
  return fmt::format(R"(<F n="{}"><P n="{}">{}</P></F>)", file, name, body);
}

inline std::string computed(std::string_view name, std::string_view expression, std::string_view propagate = "raw") {
  return fmt::format(R"(<METRIC name="{}"><COMPUTE propagate="{}"><math>{}</math></COMPUTE></METRIC>)", name, propagate,
                     expression);
}

/// A directory with a configuration whose first metric, x, is metric 0 of run.pxml.
class Workspace {
 public:
  void write(const std::string& name, std::string_view text) const {
    hccl_diag::test::write_file(directory / name, text);
  }

  /// The scopes of the program "app", which start on line 2. The metrics are named 0 and 1.
  void profile(std::string_view scopes) const {
    write("run.pxml",
          fmt::format(R"(<PROFILE version="3.0"><PROFILEPARAMS><METRICS><METRIC shortName="0" nativeName="a"/>)"
                      R"(<METRIC shortName="1" nativeName="b"/></METRICS></PROFILEPARAMS>)"
                      "<PROFILESCOPETREE><PGM n=\"app\">\n{}</PGM></PROFILESCOPETREE></PROFILE>",
                      scopes));
  }

  /// `element` is STRUCTURE or GROUP.
  void add_pgm(std::string_view element, std::string_view scopes) {
    const std::string name = fmt::format("{}.psxml", ++pgm_files_);
    write(name, fmt::format("<PGM version=\"4.0\">\n{}</PGM>", scopes));
    config += fmt::format(R"(<{} name="{}"/>)", element, name);
  }

  MetricView view() {
    write("config.xml",
          fmt::format("<HPCVIEW><METRIC name=\"x\"><FILE name=\"run.pxml\"/></METRIC>\n{}</HPCVIEW>", config));
    return load_view(directory / "config.xml", {}, [&](std::string_view warning) { warnings.emplace_back(warning); });
  }

  /// The rows from `depth` on, with the values of one metric: "P f=3 { S 1=1 S 2=2 }".
  std::string outline(std::size_t metric = 0, std::uint32_t depth = 3) {
    const MetricView loaded = view();
    std::string text;
    std::uint32_t open = depth;
    for (const MetricView::Row& row : loaded.rows()) {
      if (row.depth < depth) continue;
      for (; open > row.depth; --open) text += " }";
      for (; open < row.depth; ++open) text += " {";
      text += fmt::format(" {}={}", loaded.label(row), loaded.values(row)[metric]);
    }
    for (; open > depth; --open) text += " }";
    return text.empty() ? text : text.substr(1);
  }

  hccl_diag::test::TempDir directory;
  std::string config;  ///< Further elements, which start on line 2.
  std::vector<std::string> warnings;

 private:
  int pgm_files_ = 0;
};

}  // namespace hccl_diag::metrics::test
