#include "pipeline/program/site.hpp"

namespace hccl_diag::pipeline {

std::string Site::text() const { return file + ':' + std::to_string(line); }

std::string Site::text_with_callers() const {
  std::string all = text();
  for (const Site* outer = caller; outer != nullptr; outer = outer->caller) all += ", called from " + outer->text();
  return all;
}

}  // namespace hccl_diag::pipeline
