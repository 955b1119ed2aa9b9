// What CANN's runtime means by the errors with which it answers a question about a card.
#pragma once

#include <cstdint>
#include <string_view>

namespace hccl_diag::collectives {

struct CardError {
  std::string_view meaning;     ///< A phrase in lower case. Empty for a code that we do not know.
  bool victims_get_it = false;  ///< A sound card reports it too when it has waited for a failed one.
};

constexpr CardError card_error(std::int32_t code) {
  // clang-format off
  switch (code) {
    case 507010: return {"the card's scheduler lost its heartbeat"};
    case 507014: return {"an AI core timed out"};
    case 507015: return {"an AI core raised an exception"};
    case 507018: return {"the AI CPU raised an exception"};
    case 507035: return {"a vector core raised an exception"};
    case 507053: return {"a memory error"};
    case 507054: return {"a multi-bit ECC error in its memory"};
    case 507056: return {"a link error"};
    case 507048: case 107019: case 107020: return {"a wait timed out", true};
    case 107022: return {"its tasks are being aborted for a recovery", true};
    default: return {};
  }
  // clang-format on
}

}  // namespace hccl_diag::collectives
