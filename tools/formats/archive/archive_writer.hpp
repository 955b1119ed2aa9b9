#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "io/output/sink.hpp"

struct archive;

namespace hccl_diag::collectives {

/// Streams a gzipped tar archive. Failures throw `Error`.
class ArchiveWriter {
 public:
  /// `out` must outlive it.
  explicit ArchiveWriter(Sink& out);
  ArchiveWriter(const ArchiveWriter&) = delete;
  ArchiveWriter& operator=(const ArchiveWriter&) = delete;
  ~ArchiveWriter();

  void add(const std::string& name, std::string_view content);
  /// Without it the archive has no end, so that no reader takes it for whole.
  void finish();

 private:
  void check(bool has_worked) const;

  Sink& out_;
  std::exception_ptr sink_failure_;  ///< It cannot be thrown through libarchive.
  bool is_abandoned_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace hccl_diag::collectives
