#include "bench/core/program/options.hpp"

#include <getopt.h>

#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "support/text.hpp"

namespace hccl_diag::bench {

Options::Options(int argc, char** argv, std::initializer_list<const char*> known) {
  std::vector<option> table;
  for (const char* name : known) table.push_back({name, required_argument, nullptr, 0});
  table.push_back({});
  opterr = 0;
  for (int index = 0, found = 0; (found = getopt_long(argc, argv, "+", table.data(), &index)) != -1;) {
    if (found != 0) throw std::invalid_argument(text("{} is unknown or lacks its value", argv[optind - 1]));
    values_[table[static_cast<std::size_t>(index)].name] = optarg;
  }
  if (optind < argc) throw std::invalid_argument(text("{} is not an option", argv[optind]));
}

double Options::number(const std::string& name, double fallback) const {
  const std::string value = word(name);
  if (value.empty()) return fallback;
  char* end = nullptr;
  const double number = std::strtod(value.c_str(), &end);
  if (*end != '\0' || !(number >= 0 && number < 1e15)) {
    throw std::invalid_argument(text("--{} {} is not a number from 0 to 1e15", name, value));
  }
  return number;
}

std::string Options::word(const std::string& name) const { return values_.contains(name) ? values_.at(name) : ""; }

}  // namespace hccl_diag::bench
