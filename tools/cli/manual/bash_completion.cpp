#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/manual/manual.hpp"

namespace hccl_diag::cli {

// Anything that is no subcommand, option or choice falls back to file names.
std::string bash_completion(const Manual& manual) {
  std::string names;
  std::string cases;
  std::string choices;
  for (const Manual::Subcommand& command : manual.subcommands) {
    names += command.name + ' ';
    std::string flags;
    for (const Manual::Option& option : command.options) {
      for (const std::string& flag : option.flags) {
        flags += flag + ' ';
        if (option.choices.empty()) continue;
        choices += fmt::format("      '{} {}') words='{}' ;;\n", command.name, flag, fmt::join(option.choices, " "));
      }
    }
    cases += fmt::format("      {}) words='{}--help' ;;\n", command.name, flags);
  }
  return fmt::format(R"(_hccl_diag_complete() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $typed == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}}
complete -o default -F _hccl_diag_complete {}
)",
                     names, cases, choices, manual.program);
}

}  // namespace hccl_diag::cli
