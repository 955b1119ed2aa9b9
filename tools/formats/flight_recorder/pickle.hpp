// Reads a pickle as plain data. Nothing in it is imported or run: an opcode that would do so is an error.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace hccl_diag::collectives {

inline constexpr std::size_t max_pickle_values = 4'000'000;
inline constexpr std::size_t max_pickle_references = 32'000'000;
inline constexpr std::size_t max_pickle_depth = 32;
/// A pickle can refer to one value many times, so a small one may stand for a vast document.
inline constexpr std::size_t max_pickle_json_bytes = std::size_t{128} << 20;

/// Whether `bytes` begin as a pickle of protocol 2 to 5 does.
bool starts_like_pickle(std::string_view bytes);

/// The pickle's dicts, lists, tuples, strings, numbers, booleans and None as JSON. Of a list under the key
/// `shortened` it keeps the first item alone, except in the last dict of a list. A pickle of bytes that hold a pickle
/// or JSON stands for what they hold. Throws an `Error` that gives the cause, but no file name.
std::string pickle_to_json(std::string_view bytes, std::string_view shortened = {});

}  // namespace hccl_diag::collectives
