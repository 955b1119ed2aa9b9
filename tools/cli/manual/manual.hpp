// `--help`, the man page and the shell completion are made from the options as they are declared, so they cannot fall
// behind.
#pragma once

#include <string>
#include <vector>

namespace hccl_diag::cli {

struct Manual {
  struct Option {
    std::vector<std::string> flags;  ///< With their dashes. A positional argument has none.
    std::string value;               ///< What to give, or nothing for a plain flag.
    std::string help;
    std::vector<std::string> choices;  ///< The only values that it takes, if they are few.
    bool is_positional = false;
    bool is_required = false;
  };
  struct Subcommand {
    std::string name;
    std::string purpose;
    std::string example;
    std::vector<Option> options;
  };

  std::string program;
  std::string version;
  std::string purpose;
  std::vector<Subcommand> subcommands;
};

/// "hccl-diag snapshot [OPTIONS] -o FILE DIR..."
std::string synopsis(const Manual& manual, const Manual::Subcommand& command);

std::string help_text(const Manual& manual);
std::string help_text(const Manual& manual, const Manual::Subcommand& command);
std::string man_page(const Manual& manual);
std::string bash_completion(const Manual& manual);

}  // namespace hccl_diag::cli
