#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "cli/manual/manual.hpp"

namespace hccl_diag::cli {
namespace {

constexpr std::size_t help_width = 100;

/// `term`, and beside it `meaning` in lines that start at `column`.
std::string help_row(const std::string& term, const std::string& meaning, std::size_t column) {
  std::string rows;
  std::string row = "  " + term;
  const auto end_row = [&] {
    rows += row + '\n';
    row.clear();
  };
  if (row.size() + 2 > column) end_row();
  std::istringstream lines(meaning);
  for (std::string line; std::getline(lines, line); end_row()) {
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      if (row.size() > column && row.size() + 1 + word.size() > help_width) end_row();
      row.resize(std::max(column, row.size() + 1), ' ');
      row += word;
    }
  }
  return rows;
}

std::string with_value(std::string flags, const Manual::Option& option) {
  if (!flags.empty() && !option.value.empty()) flags += ' ';
  return flags + option.value;
}

}  // namespace

std::string synopsis(const Manual& manual, const Manual::Subcommand& command) {
  std::string options;
  std::string positionals;
  for (const Manual::Option& option : command.options) {
    if (option.is_positional) {
      positionals += fmt::format(fmt::runtime(option.is_required ? " {}" : " [{}]"), option.value);
    } else if (option.is_required) {
      options += ' ' + with_value(option.flags.front(), option);
    }
  }
  return fmt::format("{} {} [OPTIONS]{}{}", manual.program, command.name, options, positionals);
}

std::string help_text(const Manual& manual) {
  std::string text = fmt::format("{}\n\nUsage: {} COMMAND ...\n\nCommands:\n", manual.purpose, manual.program);
  for (const Manual::Subcommand& command : manual.subcommands) text += help_row(command.name, command.purpose, 12);
  return text +
         fmt::format("\n`{0} COMMAND --help` lists its options, and `{0} --version` gives the version.\n\n",
                     manual.program) +
         fmt::format("Example:\n  {}\n", manual.subcommands.front().example);
}

std::string help_text(const Manual& manual, const Manual::Subcommand& command) {
  std::string text = fmt::format("{}\n\nUsage: {}\n\n", command.purpose, synopsis(manual, command));
  for (const Manual::Option& option : command.options) {
    text += help_row(with_value(fmt::format("{}", fmt::join(option.flags, ", ")), option), option.help, 26);
  }
  return text + fmt::format("\nExample:\n  {}\n", command.example);
}

}  // namespace hccl_diag::cli
