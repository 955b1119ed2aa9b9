#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <string>

#include "io/output/sink.hpp"

// Numbers for files that programs read. They are spelt as Python spells them, because the tools that
// we exchange files with are mostly written in Python.

namespace hccl_diag {

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && !std::same_as<T, char>;

template <Integer T>
void write_number(Sink& out, T number) {
  char* begin = out.claim();
  out.release(std::to_chars(begin, begin + Sink::max_claim, number).ptr);
}

/// The shortest text that reads back as `number`: "2.0", "0.1", "1e-05", "1e+16", "nan", "inf".
void write_number(Sink& out, double number);
std::string number_text(double number);

/// Writes `thousandths` / 1000 with three decimals. It is exact even where a double could not hold the value.
void write_thousandths(Sink& out, std::int64_t thousandths);

/// Python's `round(number, decimals)`, for 0 to 15 decimals.
double round_to(double number, int decimals);

}  // namespace hccl_diag
