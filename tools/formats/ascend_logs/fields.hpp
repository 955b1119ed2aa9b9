// The values within a message. A value that a cut line has left unfinished counts as absent.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace hccl_diag::collectives::logs {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);

/// Returns what follows the first `mark`, or nothing if there is none.
std::string_view after(std::string_view text, std::string_view mark);
/// Returns what precedes the first `mark`, or all of `text` if there is none.
std::string_view before(std::string_view text, std::string_view mark);

/// The value of `key[value]`, `key:[value]`, `key: value,` or `key=value,`, for the first of `keys` that has one.
std::string_view field(std::string_view text, std::initializer_list<std::string_view> keys);

/// The number that `text` begins with, after any spaces.
std::optional<std::uint64_t> leading_number(std::string_view text);
/// The same for a rank, a size or a card. What no job can have, such as HCCL's 4294967295, is absent.
std::optional<std::uint32_t> leading_id(std::string_view text);
/// Every such number in `text`.
std::vector<std::uint32_t> all_ids(std::string_view text);

}  // namespace hccl_diag::collectives::logs
