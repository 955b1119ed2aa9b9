#pragma once

#include <string_view>

#include "serving/read/event_decoder.hpp"
#include "serving/read/load.hpp"

namespace hccl_diag::serving {

struct TestEvent {
  double start = 0;
  double end = 0;
  std::string_view name;
  std::string_view attributes = "{}";
  std::int64_t pid = 1;
};

/// The recording of one file on the host "node".
inline Recording recording_of(std::initializer_list<TestEvent> events) {
  std::vector<EventFile> files(1);
  files[0].source.host = "node";
  EventDecoder decoder(files[0]);
  for (const TestEvent& event : events) {
    decoder.add_slice({{event.start, event.end}, event.pid, event.pid}, event.name, "Test", event.attributes);
  }
  return merge_event_files(std::move(files));
}

}  // namespace hccl_diag::serving
