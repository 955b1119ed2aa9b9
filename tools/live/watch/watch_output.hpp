#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "live/watch/status.hpp"

namespace hccl_diag::collectives::watch {

/// No more culprits than this get a series of their own.
inline constexpr std::size_t max_culprit_series = 16;

// `now` is in nanoseconds since 1970.

/// One line of JSON, with its newline.
std::string json_line(const Status& status, Time now);

/// Prometheus's text format. Every series has the label `capture`, so that one host can watch several jobs.
std::string prometheus_text(const Status& status, std::string_view capture, Time now);

/// The verdict and a table of ranks, the most alarming first, in at most `rows` lines of at most `columns`.
std::string screen_text(const Status& status, Time now, std::size_t columns, std::size_t rows);

}  // namespace hccl_diag::collectives::watch
