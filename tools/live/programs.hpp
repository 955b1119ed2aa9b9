// Finds and runs other programs, such as py-spy, whose output the tool reads.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace hccl_diag {

/// The folders of a list such as PATH.
std::vector<std::filesystem::path> search_path(std::string_view list);

/// The first executable of that name, or an empty path. Relative folders are passed over.
std::filesystem::path find_program(std::string_view name, const std::vector<std::filesystem::path>& folders);

/// Returns the words in the form that `exec` takes. The pointers are valid while `words` is unchanged.
std::vector<char*> null_terminated(std::vector<std::string>& words);

struct ProgramOutput {
  std::string text;  ///< Its standard output and error.
  bool succeeded = false;
};

/// Runs `command` with exactly these NAME=VALUE variables, and kills it if it is silent for ten seconds. Throws an
/// `Error` if it cannot start.
ProgramOutput output_of(std::vector<std::string> command, std::vector<std::string> variables);

}  // namespace hccl_diag
