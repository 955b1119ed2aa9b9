#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

namespace simdjson::dom {
class element;
}

namespace hccl_diag::ascend {

/// Streams a communication.json as a series of small documents of the same form, each with some of its ops. That needs
/// little memory, and stays in the processor's cache.
///
/// Returns false, perhaps after some visits, unless the file is strict JSON of at most `max_bytes`, laid out as the
/// profilers write it. The caller then reads it whole, which repairs it or names the fault.
bool for_each_op_batch(const std::filesystem::path& path, std::uint64_t max_bytes,
                       const std::function<void(simdjson::dom::element)>& visit);

}  // namespace hccl_diag::ascend
