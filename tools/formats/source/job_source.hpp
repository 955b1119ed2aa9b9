#pragma once

#include <functional>
#include <memory>

#include "formats/source/input_file.hpp"
#include "formats/source/selection.hpp"
#include "io/console.hpp"
#include "job/job.hpp"

namespace hccl_diag::collectives {

/// The files of one format among the inputs. It can be loaded from more than once.
class JobSource {
 public:
  JobSource() = default;
  JobSource(const JobSource&) = delete;
  JobSource& operator=(const JobSource&) = delete;
  virtual ~JobSource() = default;

  /// Warns of each file that cannot be read, and goes on. Throws `Error` if the selection cannot be met.
  virtual Job load(const Selection& selection) const = 0;

  /// Whether `Selection::with_compute` can add anything to a job.
  virtual bool may_have_compute() const { return false; }

  /// Into how many consecutive windows of time it cuts the selection, so that one of them needs little memory.
  virtual std::size_t window_count(const Selection& /*selection*/) const { return 1; }
};

/// The one function that a format provides. It returns null if none of the files is in that format. Any thread may call
/// `warn`.
using SourceOpener = std::unique_ptr<JobSource> (*)(const InputFiles& files, const WarningSink& warn);

}  // namespace hccl_diag::collectives
