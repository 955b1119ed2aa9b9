#include "metrics/symbols/binary.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>

#include <cstdlib>

namespace hccl_diag::metrics {
namespace {

template <class T>
using Malloced = std::unique_ptr<T, decltype([](T* memory) { std::free(memory); })>;

constexpr Dwfl_Callbacks offline_callbacks{.find_debuginfo = dwfl_standard_find_debuginfo,
                                           .section_address = dwfl_offline_section_address};

std::string demangled(const char* symbol) {
  if (!std::string_view(symbol).starts_with("_Z")) return symbol;
  const Malloced<char> readable(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr));
  return readable ? readable.get() : symbol;
}

const char* text_attribute(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/// libdw's own search needs .debug_aranges, which clang leaves out.
Dwarf_Die* unit_holding(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) == 1) return unit;
  unit = dwfl_module_nextcu(module, nullptr, &bias);
  while (unit != nullptr && dwarf_haspc(unit, address - bias) != 1) unit = dwfl_module_nextcu(module, unit, &bias);
  return unit;
}

std::string innermost_function(Dwarf_Die* unit, Dwarf_Addr address) {
  Dwarf_Die* found = nullptr;
  const int count = dwarf_getscopes(unit, address, &found);
  const Malloced<Dwarf_Die> scopes(found);
  for (int level = 0; level < count; ++level) {
    Dwarf_Die* scope = scopes.get() + level;
    if (dwarf_tag(scope) != DW_TAG_subprogram && dwarf_tag(scope) != DW_TAG_inlined_subroutine) continue;
    for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_name}) {
      if (const char* name = text_attribute(scope, attribute)) return demangled(name);
    }
  }
  return {};
}

SourcePosition position_in_unit(Dwarf_Die* unit, Dwarf_Addr address) {
  SourcePosition position{.function = innermost_function(unit, address)};
  Dwarf_Line* row = dwarf_getsrc_die(unit, address);
  const char* file = row != nullptr ? dwarf_linesrc(row, nullptr, nullptr) : nullptr;
  int line = 0;
  if (file == nullptr || dwarf_lineno(row, &line) != 0) return position;
  const char* directory = text_attribute(unit, DW_AT_comp_dir);
  position.file = (std::filesystem::path(directory != nullptr ? directory : "") / file).lexically_normal().string();
  position.line = static_cast<std::uint32_t>(line);
  return position;
}

/// In a stripped file the nearest symbol may be another function's, so it must span the address.
std::string symbol_spanning(Dwfl_Module* module, Dwarf_Addr address) {
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  return name != nullptr && offset < symbol.st_size ? demangled(name) : "";
}

}  // namespace

Binary::Binary() : session_(dwfl_begin(&offline_callbacks), dwfl_end) {}

std::unique_ptr<Binary> Binary::open(const std::filesystem::path& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return nullptr;
  unsetenv("DEBUGINFOD_URLS");  // libdw would send the build ids of the user's programs there.
  std::unique_ptr<Binary> binary(new Binary);
  if (!binary->session_) return nullptr;
  // At base 0, libdw's addresses are the file's.
  binary->module_ = dwfl_report_elf(binary->session_.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(binary->session_.get(), nullptr, nullptr);
  return binary->module_ != nullptr ? std::move(binary) : nullptr;
}

std::string Binary::build_id() const {
  const unsigned char* bytes = nullptr;
  GElf_Addr address = 0;
  const int size = dwfl_module_build_id(module_, &bytes, &address);
  std::string text;
  for (int index = 0; index < size; ++index) text += fmt::format("{:02x}", bytes[index]);
  return text;
}

SourcePosition Binary::locate(std::uint64_t address) const {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = unit_holding(module_, address, bias);
  SourcePosition position = unit != nullptr ? position_in_unit(unit, address - bias) : SourcePosition();
  if (position.function.empty()) position.function = symbol_spanning(module_, address);
  return position;
}

}  // namespace hccl_diag::metrics
