#include "tests/replay/player.hpp"

#include <array>
#include <cstdio>
#include <cstring>

#include "tests/replay/device_side.hpp"
#include "tests/replay/host_side.hpp"
#include "tests/replay/libraries.hpp"
#include "tests/replay/recorder.hpp"
#include "tests/replay/step_threads.hpp"

namespace hccl_diag::replay {
namespace {

constexpr std::uint32_t host_module = 3;
constexpr std::uint32_t device_module = 36;
constexpr std::uint32_t start_command = 1;
constexpr std::uint32_t stop_command = 2;
constexpr std::uint32_t switch_control = 1;

/// Once it is loaded, the host library's dlopen finds it by its soname, and the device library's weak symbols bind to
/// it.
void load_backend(const Fields& header, Recorder& recorder) {
  const std::string backend = header.text("backend", "msprof");
  if (backend == "none") return;
  const std::filesystem::path path = library_folder() / "hccl-diag" / "replay" / backend / "libprofapi.so";
  if (backend.find_first_of("/.") != std::string::npos || !exists(path)) {
    header.refuse("unknown backend \"" + backend + "\": there is no " + path.string());
  }
  REPLAY_FIND(Library(path, RTLD_GLOBAL), hccl_diag_replay_attach)(&recorder);
}

Json call_back(const Recorder& recorder, const Fields& step, std::uint32_t command) {
  ProfilerCallback* callback = recorder.callback();
  if (callback == nullptr) {
    std::fputs("hccl-diag-replay: no callback is registered, so the command has no effect\n", stderr);
    return result_code(0);
  }
  // An MsprofCommandHandle: the switch mask is at offset 0 and the command at 280.
  alignas(8) std::array<char, 5424> handle{};
  const std::uint64_t mask = step.number("mask");
  std::memcpy(&handle[0], &mask, sizeof mask);
  std::memcpy(&handle[280], &command, sizeof command);
  void* data = step.flag("null") ? nullptr : handle.data();
  return result_code(callback(step.number<std::uint32_t>("ctrl", switch_control), data, handle.size()));
}

Json run_step(const Fields& step, Recorder& recorder, Side& side) {
  const std::string action = step.text("do");
  if (action == "start") return call_back(recorder, step, start_command);
  if (action == "stop") return call_back(recorder, step, stop_command);
  if (action == "callback") return call_back(recorder, step, step.number<std::uint32_t>("command"));
  if (action == "backend_fail") {
    recorder.set_failing(step.flag("on"));
    return result_code(0);
  }
  if (action == "dictionary") {
    recorder.set_started(step.flag("on"));
    return result_code(0);
  }
  if (action == "features") {
    recorder.set_features(step.number("mask"));
    return result_code(0);
  }
  if (std::optional<Json> result = side.run(action, step)) return *result;
  step.refuse("this side has no step \"" + action + "\"");
}

Json result_of(const Fields& step, Recorder& recorder, Side& side) {
  try {
    return run_step(step, recorder, side);
  } catch (const BadScenario&) {
    throw;
  } catch (...) {
    return {{"threw", true}};
  }
}

}  // namespace

void play(const Scenario& scenario, bool settle) {
  const std::string side_name = scenario.header.text("side");
  if (side_name != "host" && side_name != "device") scenario.header.refuse(R"("side" must be "host" or "device")");
  const bool on_host = side_name == "host";

  // Never destroyed: the library's threads and exit handler may still call it.
  static Recorder& recorder = *new Recorder(on_host ? host_module : device_module, scenario.header.flag("hex"));
  load_backend(scenario.header, recorder);
  const std::unique_ptr<Side> side = on_host ? make_host_side() : make_device_side([] { return recorder.now(); });

  StepThreads threads;
  std::uint64_t number = 0;
  for (const Fields& step : scenario.steps) {
    recorder.begin_step(++number);
    const auto thread = step.number<std::uint32_t>("tid", 1);
    Json result;
    threads.run(thread, [&] {
      recorder.name_this_thread(thread);
      result = result_of(step, recorder, *side);
    });
    if (settle) side->settle();
    recorder.print_result(result);
  }
  side->settle();
  recorder.close();
}

}  // namespace hccl_diag::replay
