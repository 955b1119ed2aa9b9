#include "formats/ascend_logs/phrase_finder.hpp"

#include <cstring>
#include <stdexcept>

namespace hccl_diag::collectives::logs {
namespace {

constexpr std::size_t word_bytes = 4;

}  // namespace

std::size_t PhraseFinder::slot_of(const char* word) {
  std::uint32_t value = 0;
  std::memcpy(&value, word, word_bytes);
  return (value * 0x9E3779B1U) >> (32 - slot_bits);
}

void PhraseFinder::add(std::string_view phrase, unsigned group) {
  if (phrase.size() < shortest_phrase || group >= 64) throw std::logic_error("a phrase that cannot be searched for");
  for (std::size_t offset = 0; offset < word_bytes; ++offset) {
    std::uint16_t& first = slots_[slot_of(&phrase[offset])];
    candidates_.push_back({std::string(phrase), offset, group, first});
    first = static_cast<std::uint16_t>(candidates_.size() - 1);
  }
}

std::uint64_t PhraseFinder::find(std::string_view text) const {
  std::uint64_t groups = 0;
  for (std::size_t at = 0; at + word_bytes <= text.size(); at += word_bytes) {
    for (std::uint16_t link = slots_[slot_of(&text[at])]; link != 0; link = candidates_[link].next) {
      const Candidate& one = candidates_[link];
      if (at >= one.offset && text.substr(at - one.offset).starts_with(one.phrase)) groups |= 1ULL << one.group;
    }
  }
  return groups;
}

}  // namespace hccl_diag::collectives::logs
