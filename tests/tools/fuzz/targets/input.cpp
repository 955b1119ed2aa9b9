#include "tests/tools/fuzz/targets/input.hpp"

#include <algorithm>

#include "tests/support/files.hpp"

namespace hccl_diag::test {

std::vector<std::string_view> parts_of(std::string_view bytes, std::size_t count, std::string_view between) {
  std::vector<std::string_view> parts(count);
  for (std::string_view& part : parts) {
    part = bytes.substr(0, bytes.find(between));
    bytes.remove_prefix(std::min(bytes.size(), part.size() + between.size()));
  }
  return parts;
}

void write_parts(std::string_view bytes, const std::filesystem::path& directory,
                 std::initializer_list<std::string_view> names) {
  const auto* name = names.begin();
  for (const std::string_view part : parts_of(bytes, names.size())) {
    if (!part.empty()) write_file(directory / *name, part);
    ++name;
  }
}

}  // namespace hccl_diag::test
