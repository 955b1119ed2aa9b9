#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hccl_diag::collectives::logs {

/// Finds which of up to 64 groups of phrases occur in a text. It reads one word at every fourth byte, and compares
/// only where that word is part of some phrase's beginning, so its speed hardly depends on the number of phrases.
class PhraseFinder {
 public:
  static constexpr std::size_t shortest_phrase = 7;

  void add(std::string_view phrase, unsigned group);

  /// A bit for each group that occurs.
  std::uint64_t find(std::string_view text) const;

 private:
  struct Candidate {
    std::string phrase;
    std::size_t offset = 0;  ///< The offset of the word within the phrase.
    unsigned group = 0;
    std::uint16_t next = 0;
  };
  static constexpr unsigned slot_bits = 14;
  static std::size_t slot_of(const char* word);

  std::vector<Candidate> candidates_ = {{}};  ///< Chained from `slots_`. The first ends every chain.
  std::array<std::uint16_t, 1 << slot_bits> slots_{};
};

}  // namespace hccl_diag::collectives::logs
