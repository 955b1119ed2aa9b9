#include "actors/runtime/faults.hpp"

#include <array>
#include <atomic>
#include <cstdio>
#include <exception>

#include "support/text.hpp"

namespace hccl_diag::runtime {

void report_fault() noexcept {
  static constinit std::atomic<bool> warned = false;
  if (warned.exchange(true)) return;
  // The likeliest fault is a lack of memory, so the message takes none.
  std::array<char, 256> message{};
  const auto describe = [&](const char* cause) {
    std::snprintf(message.data(), message.size(), "some records were lost (%s); the job goes on", cause);
  };
  try {
    throw;
  } catch (const std::exception& error) {
    describe(error.what());
  } catch (...) {
    describe("a backend threw");
  }
  warn(message.data());
}

}  // namespace hccl_diag::runtime
