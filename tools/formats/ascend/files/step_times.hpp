#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::ascend {

/// A column of the step table, as the CSV file and the databases name it.
struct StepColumn {
  std::string_view heading;
  std::string_view sql_name;
};

inline constexpr std::array<StepColumn, 9> step_columns{{
    {"Computing", "computing"},
    {"Communication(Not Overlapped)", "communication_not_overlapped"},
    {"Overlapped", "overlapped"},
    {"Communication", "communication"},
    {"Free", "free"},
    {"Stage", "stage"},
    {"Bubble", "bubble"},
    {"Communication(Not Overlapped and Exclude Receive)", "communication_not_overlapped_and_exclude_receive"},
    {"Preparing", "preparing"},
}};

/// In microseconds.
struct Overlap {
  double computing = 0;
  double communication = 0;
  double not_overlapped = 0;  ///< Communication with no computing beside it.
  double free = 0;
};

struct Interval {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
};

Overlap overlap_of(std::vector<Interval> computing, const std::vector<TimedOp>& ops);

/// A table whose one row covers the whole profile. The time in receives is the bubble.
StepTable whole_run_table(const Overlap& overlap, const std::vector<TimedOp>& ops);

}  // namespace hccl_diag::ascend
