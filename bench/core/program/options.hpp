#pragma once

#include <initializer_list>
#include <map>
#include <string>

namespace hccl_diag::bench {

/// `--name value` pairs. It uses getopt and not CLI11, so that the harness builds wherever the core does.
class Options {
 public:
  /// Throws on any option that is not in `known`.
  Options(int argc, char** argv, std::initializer_list<const char*> known);

  double number(const std::string& name, double fallback) const;
  std::string word(const std::string& name) const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace hccl_diag::bench
