#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>
#include <string>
#include <utility>

namespace hccl_diag {

/// Bad usage or input. Its text says where, what, and what to do; the tool prints it and exits with status 2.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Fails with "PATH: cannot ACTION: " and the text of `errno`.
[[noreturn]] void fail_with_errno(const std::filesystem::path& path, std::string_view action);

}  // namespace hccl_diag
