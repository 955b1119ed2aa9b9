#include "backends/capture/writer/module_map.hpp"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <span>

#include "support/text.hpp"

namespace hccl_diag::capture {
namespace {

std::string build_id_in(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t size) { return (size + alignment - 1) / alignment * alignment; };
  for (ElfW(Nhdr) note; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t content = aligned(sizeof note + note.n_namesz);
    if (content + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
      std::string digits;
      for (const char byte : notes.substr(content, note.n_descsz)) digits += text("{:02x}", byte & 0xff);
      return digits;
    }
    notes.remove_prefix(std::min(aligned(content + note.n_descsz), notes.size()));
  }
  return "";
}

/// The loader gives no name for the program itself, and a relative one for a library that was opened so.
std::string absolute_module_path(const std::string& loader_name) {
  std::error_code error;
  const auto path = std::filesystem::canonical(loader_name.empty() ? "/proc/self/exe" : loader_name, error);
  return error ? loader_name : path.string();
}

}  // namespace

CallSite ModuleMap::locate(std::uint64_t address) {
  if (find(address) == nullptr) reload();
  const Module* module = find(address);
  if (module == nullptr) return {.offset = address};
  return {absolute_module_path(module->path), module->build_id, address - module->load_bias};
}

const ModuleMap::Module* ModuleMap::find(std::uint64_t address) const {
  const auto found = std::find_if(modules_.begin(), modules_.end(),
                                  [&](const Module& m) { return m.begin <= address && address < m.end; });
  return found == modules_.end() ? nullptr : &*found;
}

void ModuleMap::reload() {
  modules_.clear();
  const auto add = [](dl_phdr_info* loaded, std::size_t, void* modules) {
    Module module{.begin = UINT64_MAX, .load_bias = loaded->dlpi_addr, .path = loaded->dlpi_name};
    for (const auto& segment : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
      const std::uint64_t begin = loaded->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_LOAD) {
        module.begin = std::min(module.begin, begin);
        module.end = std::max(module.end, begin + segment.p_memsz);
      } else if (segment.p_type == PT_NOTE && module.build_id.empty()) {
        module.build_id = build_id_in({reinterpret_cast<const char*>(begin), segment.p_memsz},
                                      std::max<std::size_t>(segment.p_align, 4));
      }
    }
    static_cast<std::vector<Module>*>(modules)->push_back(std::move(module));
    return 0;
  };
  ::dl_iterate_phdr(add, &modules_);
}

}  // namespace hccl_diag::capture
