// From the files of a recording to one `Recording`: each file is read, copies are dropped, and the rest are merged.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "io/console.hpp"
#include "serving/model/recording.hpp"
#include "serving/read/inputs.hpp"

namespace hccl_diag::serving {

/// The events of one source as it recorded them, before they are merged with the others.
struct EventFile {
  Source source;
  std::vector<Event> events;          ///< In file order. Their entries index `ids`.
  std::vector<std::string_view> ids;  ///< The request ids that this file uses.
  std::uint64_t unreadable_messages = 0;
  Arena arena;
};

/// Normalises a request id: an integer becomes plain decimal, and any other text stays as it is.
std::string_view plain_id(std::string_view id);

/// Reads an ms_service_*.db of either table format. Throws, naming the file, if it is damaged.
EventFile read_service_file(const std::filesystem::path& path);

/// Reads the service events that msprof collected, the oldest format. The directory must have `events`.
/// Throws, naming the file, if one is damaged or missing.
EventFile read_prof_events(const ProfDirectory& directory);

/// Reads an ascend_service_profiler_*.db. Throws, naming the file, if it is damaged.
OperatorFile read_operator_file(const std::filesystem::path& path);

/// Inside the engine a request has other ids: a number that a link event maps to it, or its own id with a suffix.
/// This drops the link events and makes every entry an index into the result, which holds the ids that clients used.
std::vector<RequestName> resolve_request_ids(std::vector<EventFile>& files);

/// Sets the role of each process and the batch type of each event.
void derive_batch_types(Recording& recording);

/// Makes one recording of all files, and hides the differences between frameworks' ways to name requests and states.
Recording merge_event_files(std::vector<EventFile> files);

// Hosts that record to a shared directory each have every file, and people copy a running recording more than once.
// Among files with the same name and host, these drop any whose records are a prefix of another's, with a warning.

void drop_copies(std::vector<EventFile>& files, const WarningSink& warn);
void drop_copies(std::vector<OperatorFile>& files, const WarningSink& warn);

// Both read their files on all cores, and skip those that are damaged or copies of others.

Recording load_recording(const Inputs& inputs, const InputWarnings& warnings);
std::vector<OperatorFile> load_operator_files(const Inputs& inputs, const InputWarnings& warnings);

}  // namespace hccl_diag::serving
