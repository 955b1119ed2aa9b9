#include "serving/read/event_file.hpp"

#include <algorithm>

namespace hccl_diag::serving {

std::string_view plain_id(std::string_view id) {
  std::string_view digits = id;
  if (digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.empty() || !std::ranges::all_of(digits, [](char c) { return c >= '0' && c <= '9'; })) return id;
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

}  // namespace hccl_diag::serving
