// A chunk's definitions section: what its events refer to. Each definition is a kind byte, a varint length and a list
// of varints and strings. Readers skip kinds and trailing fields that they do not know, and take missing ones as 0.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "events/activity.hpp"
#include "events/comm.hpp"
#include "events/process.hpp"

namespace hccl_diag::capture {

/// Where a return address lay, in terms that outlive the process.
struct CallSite {
  std::string module;        ///< The path of the program or library; empty if the address was in none.
  std::string build_id;      ///< In hexadecimal; empty if the module has none.
  std::uint64_t offset = 0;  ///< The return address as the module's ELF file counts addresses.

  bool operator==(const CallSite&) const = default;
};

/// `segment` counts the process's segments from 0.
void define_process(std::string& section, const ProcessInfo& process, std::uint64_t segment);
void define_comm(std::string& section, const CommInfo& comm);
void define_name(std::string& section, NameId id, std::string_view name);
void define_call_site(std::string& section, std::uint64_t address, const CallSite& site);
void define_stack(std::string& section, StackId id, const StackFrame& frame);

/// All that the sections read so far have defined. Ids keep their meaning across the segments of one process.
struct Definitions {
  std::optional<ProcessInfo> process;
  std::uint64_t segment = 0;
  std::map<CommId, CommInfo> comms;
  std::unordered_map<NameId, std::string> names;
  std::unordered_map<std::uint64_t, CallSite> call_sites;  ///< Keyed by `Op::call_site`.
  std::unordered_map<StackId, StackFrame> stacks;

  void read(std::string_view section);

  /// Empty if unknown.
  std::string_view name(NameId id) const;
};

}  // namespace hccl_diag::capture
