#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "io/error.hpp"

namespace hccl_diag::test {

/// The first `count` parts of `bytes`. Those that it lacks are empty.
std::vector<std::string_view> parts_of(std::string_view bytes, std::size_t count, std::string_view between = "\n\f\n");

/// Writes each part that is not empty into `directory`, under the name at its position.
void write_parts(std::string_view bytes, const std::filesystem::path& directory,
                 std::initializer_list<std::string_view> names);

inline void ignore_warning(std::string_view /*warning*/) {}

template <class Refusal = Error, class Work>
bool is_accepted(const Work& work) {
  try {
    work();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace hccl_diag::test
