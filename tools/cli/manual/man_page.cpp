#include <fmt/format.h>

#include "cli/manual/manual.hpp"

namespace hccl_diag::cli {
namespace {

/// Text that roff shows as it is, and from which a command can be copied.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    const std::size_t special = std::string_view("\\-'\n").find(c);
    constexpr const char* replacements[] = {"\\e", "\\-", "\\(aq", "\n\\&"};
    escaped += special == std::string_view::npos ? std::string(1, c) : replacements[special];
  }
  return escaped;
}

std::string describe_option(const Manual::Option& option) {
  std::string flags;
  for (const std::string& flag : option.flags)
    flags += fmt::format("{}\\fB{}\\fR", flags.empty() ? "" : ", ", roff(flag));
  return fmt::format(".TP\n{}{}\\fI{}\\fR\n{}\n", flags, flags.empty() ? "" : " ", roff(option.value),
                     roff(option.help));
}

}  // namespace

std::string man_page(const Manual& manual) {
  std::string page = fmt::format(
      ".TH {0} 1 \"\" \"{0} {1}\"\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n.B {0}\n.I COMMAND\n[\\fIOPTIONS\\fR]\n"
      ".SH COMMANDS\n",
      manual.program, manual.version, roff(manual.purpose));
  for (const Manual::Subcommand& command : manual.subcommands) {
    page += fmt::format(".SS {}\n{}\n.PP\n{}\n", command.name, roff(command.purpose), roff(synopsis(manual, command)));
    for (const Manual::Option& option : command.options) page += describe_option(option);
    page += fmt::format(".PP\nExample:\n.RS\n.EX\n{}\n.EE\n.RE\n", roff(command.example));
  }
  return page +
         ".SH EXIT STATUS\n0 for success, 1 for a finding, 2 for bad usage or input.\n"
         ".B record\npasses on the status of its job.\n"
         ".SH SEE ALSO\nThe manual in\n.IR share/doc/hccl\\-diag ,\nwhere\n.I docs/settings.md\n"
         "lists the environment variables.\n";
}

}  // namespace hccl_diag::cli
