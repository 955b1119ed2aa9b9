#pragma once

#include <cstddef>
#include <cstdint>

#include "actors/runtime/message_set.hpp"
#include "serving_recorder/service_db/service_database.hpp"

namespace hccl_diag::serving_recorder {

/// A row in a lane. Its payload is the name, the domain and the attributes, one after the other.
struct RowMessage {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t tid = 0;
  std::size_t name_size = 0;
  std::size_t domain_size = 0;
  service_db::RowKind kind = service_db::RowKind::slice;

  service_db::Row with_payload(std::string_view payload) const {
    return {kind,
            start,
            end,
            tid,
            payload.substr(0, name_size),
            payload.substr(name_size, domain_size),
            payload.substr(name_size + domain_size)};
  }
};

using RowMessages = runtime::MessageSet<RowMessage>;

}  // namespace hccl_diag::serving_recorder
