#include "metrics/symbols/call_resolver.hpp"

#include <fmt/format.h>

#include <vector>

namespace hccl_diag::metrics {

CallResolver::Module CallResolver::find_module(const std::filesystem::path& path, const std::string& build_id) const {
  // The copy comes first, so that one with symbols can stand in for a stripped original.
  std::vector<std::filesystem::path> candidates = {copies_ / path.filename(), path};
  if (build_id.size() > 2)
    candidates.emplace_back(
        fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", build_id.substr(0, 2), build_id.substr(2)));

  bool other_build = false;
  for (const std::filesystem::path& candidate : candidates) {
    std::unique_ptr<Binary> binary = Binary::open(candidate);
    if (binary && binary->build_id() == build_id) return {std::move(binary)};
    other_build |= binary != nullptr;
  }
  warn_(fmt::format("{}: {}, so its calls have no function or line; copy the file that ran into {}", path.string(),
                    other_build ? "has been rebuilt since the recording" : "cannot be read here", copies_.string()));
  return {.warned = true};
}

SourcePosition CallResolver::resolve(const std::string& module, const std::string& build_id,
                                     std::uint64_t return_address) {
  const auto [entry, added] = modules_.try_emplace({module, build_id});
  if (added) entry->second = find_module(module, build_id);
  Module& found = entry->second;

  // The return address may be the first of the next line; the byte before it is in the call.
  SourcePosition position = found.binary ? found.binary->locate(return_address - 1) : SourcePosition();
  if (position.file.empty() && !std::exchange(found.warned, true)) {
    warn_(
        fmt::format("{}: has calls without line information; build it with -g, or install its debug symbols", module));
  }
  if (position.function.empty()) {
    position.function = fmt::format("{}+{:#x}", std::filesystem::path(module).filename().string(), return_address);
  }
  return position;
}

}  // namespace hccl_diag::metrics
