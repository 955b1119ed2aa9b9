#pragma once

#include <ctime>
#include <string>

#include "support/descriptor.hpp"

namespace hccl_diag::serving_recorder {

/// Lets the processes that share a settings file agree on one directory name, that of the first to start recording.
///
/// Each holds a read lock on the byte of that file whose offset is the recording's minute since 1970, and a later
/// process asks the system for a lock at a lower offset. So there is nothing to clean up after a process that was
/// killed.
class SharedMinute {
 public:
  /// Without the file, or without locks on its file system, the minute is that of `now`.
  SharedMinute(const std::string& config_path, std::time_t now);

  std::time_t time() const { return minute_ * 60; }

  /// "MMDD-HHMM" in local time.
  std::string directory_name() const;

  /// The lock lasts as long as any copy of this descriptor, so a forked child must close it.
  int descriptor() const { return file_.number(); }

 private:
  Descriptor file_;
  std::time_t minute_;
};

}  // namespace hccl_diag::serving_recorder
