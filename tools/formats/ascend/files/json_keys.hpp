#pragma once

#include <array>
#include <string_view>

#include "formats/ascend/files/profile.hpp"

// The keys of communication.json and communication_matrix.json.

namespace hccl_diag::ascend::keys {

inline constexpr std::string_view times = "Communication Time Info";
inline constexpr std::string_view traffic = "Communication Bandwidth Info";
inline constexpr std::string_view megabytes = "Transit Size(MB)";
inline constexpr std::string_view ms = "Transit Time(ms)";
inline constexpr std::string_view bandwidth = "Bandwidth(GB/s)";
inline constexpr std::string_view large_packet_ratio = "Large Packet Ratio";
inline constexpr std::string_view packets = "Size Distribution";
inline constexpr std::string_view transport = "Transport Type";
inline constexpr std::string_view op_name = "Op Name";
inline constexpr std::string_view total = "Total Op Info";

struct TimeField {
  std::string_view key;
  double OpTimes::*member;
};

inline constexpr std::array<TimeField, 8> time_fields{{
    {"Start Timestamp(us)", &OpTimes::start_us},
    {"Elapse Time(ms)", &OpTimes::elapse_ms},
    {"Transit Time(ms)", &OpTimes::transit_ms},
    {"Wait Time(ms)", &OpTimes::wait_ms},
    {"Synchronization Time(ms)", &OpTimes::synchronization_ms},
    {"Idle Time(ms)", &OpTimes::idle_ms},
    {"Wait Time Ratio", &OpTimes::wait_ratio},
    {"Synchronization Time Ratio", &OpTimes::synchronization_ratio},
}};

}  // namespace hccl_diag::ascend::keys
