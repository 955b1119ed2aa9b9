#pragma once

#include <CLI/App.hpp>
#include <functional>
#include <string_view>

namespace hccl_diag::cli {

/// Exit statuses.
inline constexpr int success = 0;
inline constexpr int finding = 1;
inline constexpr int bad_input = 2;

/// Does a subcommand's work once its options are parsed, and returns the exit status.
using Action = std::function<int()>;

struct Command {
  std::string_view name;
  std::string_view purpose;
  std::string_view example;  ///< Shown at the end of `--help`.
  Action (*declare_options)(CLI::App&);
};

}  // namespace hccl_diag::cli
