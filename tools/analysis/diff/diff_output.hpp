#pragma once

#include <string>

#include "analysis/diff/diff.hpp"
#include "io/output/sink.hpp"

namespace hccl_diag::collectives {

std::string diff_text(const Diff& diff, const RunProfile& before, const RunProfile& after);
void write_diff_json(Sink& out, const Diff& diff, const RunProfile& before, const RunProfile& after);

}  // namespace hccl_diag::collectives
