#include "tests/replay/recorder.hpp"

#include <unistd.h>

#include <cstdio>

namespace hccl_diag::replay {
namespace {

constexpr std::int32_t refused = 6;
constexpr std::size_t max_batch = 512;

void write_line(const Json& line) { std::puts(line.dump(-1, ' ', false, Json::error_handler_t::replace).c_str()); }

}  // namespace

void Recorder::print_types() {
  if (!types_.is_null() && !closed_) write_line(types_);
  types_ = nullptr;
}

void Recorder::print(const Json& line) {
  print_types();
  if (!closed_) write_line(line);
}

void Recorder::print_result(const Json& result) {
  Json line = new_line();
  line.update(result);
  const std::lock_guard lock(mutex_);
  print(line);
}

void Recorder::close() {
  const std::lock_guard lock(mutex_);
  print_types();
  closed_ = true;
}

void Recorder::name_this_thread(std::uint32_t alias) {
  const std::lock_guard lock(mutex_);
  decoder_.define_thread(static_cast<std::uint32_t>(gettid()), alias);
}

void Recorder::set_started(bool started) {
  const std::lock_guard lock(mutex_);
  if (!started) decoder_.forget_strings();
  started_ = started;
}

std::int32_t Recorder::register_callback(std::uint32_t module, ProfilerCallback* callback) {
  if (module != module_ || callback == nullptr) return refused;
  callback_ = callback;
  return 0;
}

std::int32_t Recorder::register_type(std::uint16_t level, std::uint32_t type, const char* name) {
  const std::lock_guard lock(mutex_);
  if (types_.is_null()) {
    types_ = new_line();
    types_["fn"] = "MsprofRegTypeInfo";
  }
  types_["types"].push_back(Json::array({level, type, name}));
  return 0;
}

std::int32_t Recorder::report(const char* function, Envelope envelope, std::uint32_t aging, std::string_view bytes) {
  if (failing_) return refused;
  const std::lock_guard lock(mutex_);
  Json line = new_line();
  line["fn"] = function;
  line["aging"] = aging;

  const std::size_t size = RecordDecoder::size_of(envelope);
  const std::size_t count = bytes.size() / size;
  if (bytes.size() % size != 0 || count == 0 || count > (envelope == Envelope::batch ? max_batch : 1)) {
    line["bad_length"] = bytes.size();
    print(line);
    return refused;
  }
  if (envelope != Envelope::batch) {
    decoder_.decode(envelope, std::string(bytes), line);
    print(line);
    return 0;
  }
  line["batch"] = count;
  print(line);
  for (std::size_t i = 0; i < count; ++i) {
    line = new_line();
    decoder_.decode(Envelope::additional, std::string(bytes.substr(i * size, size)), line);
    print(line);
  }
  return 0;
}

std::uint64_t Recorder::string_id(std::string_view text) {
  const std::lock_guard lock(mutex_);
  return started_ ? decoder_.define_string(text) : 0;
}

}  // namespace hccl_diag::replay
