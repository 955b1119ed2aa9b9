#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace hccl_diag {

std::string format_arguments(fmt::string_view format, fmt::format_args arguments);

/// `fmt::format` for the libraries that live in jobs, which must not depend on a shared libfmt.
template <class... Args>
std::string text(fmt::format_string<Args...> format, Args&&... args) {
#if FMT_VERSION >= 100000
  return format_arguments(format.get(), fmt::make_format_args(args...));
#else
  return format_arguments(format, fmt::make_format_args(args...));
#endif
}

/// The system's words for an `errno` value.
std::string error_text(int error);

/// Writes "hccl-diag: MESSAGE" to the job's standard error as one line. A closed pipe raises no signal.
void warn(std::string_view message) noexcept;

}  // namespace hccl_diag
