// The man page and the shell completion are made from the options as they are declared, so they cannot fall behind.
#pragma once

#include <string>
#include <vector>

namespace hccl_diag::cli {

struct Manual {
  struct Option {
    std::vector<std::string> flags;  ///< With their dashes. A positional argument has none.
    std::string value;               ///< What to give, or nothing for a plain flag.
    std::string help;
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

std::string man_page(const Manual& manual);
std::string bash_completion(const Manual& manual);

}  // namespace hccl_diag::cli
