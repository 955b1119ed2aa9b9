#include "io/input/text.hpp"

#include "io/error.hpp"
#include "io/input/json.hpp"
#include "support/saved_text/repair.hpp"

namespace hccl_diag {

std::string decode_text(std::string bytes, const std::filesystem::path& source) {
  try {
    return to_plain_utf8(std::move(bytes),
                         [](std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); });
  } catch (const MalformedText& problem) {
    fail("{}: {}", source.string(), problem.what());
  }
}

}  // namespace hccl_diag
