#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace hccl_diag::metrics {

/// A stretch of a document that holds whole S elements and their M elements, and no other markup.
struct StatementRun {
  std::size_t begin;
  std::size_t end;
};

/// Nearly all of a large profile or structure is such runs. Each is at most about `max_bytes` long, and is well formed
/// on its own if the document is valid.
std::vector<StatementRun> find_statement_runs(std::string_view xml, std::size_t max_bytes);

}  // namespace hccl_diag::metrics
