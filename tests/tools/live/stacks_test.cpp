#include <catch2/catch.hpp>

#include "formats/capture/activity_log.hpp"
#include "live/stacks/py_spy.hpp"
#include "live/stacks/stuck_interpreters.hpp"

namespace hccl_diag::collectives::live {
namespace {

TEST_CASE("stacks: py-spy's thread with the GIL wins over the main one, and PyTorch's frames are folded") {
  const std::string main_thread = R"({"thread_name": "MainThread", "owns_gil": false, "frames": [
      {"name": "kernel", "filename": "/p/hccl_diag_pytorch/c10d.py", "line": 1},
      {"name": "run", "filename": "/e/site-packages/torch/autograd.py", "line": 2},
      {"name": "backward", "filename": "/e/site-packages/torch/_tensor.py", "line": 3},
      {"name": "_call_impl", "filename": "/e/site-packages/torch/module.py", "line": 4},
      {"name": "main", "filename": "/train.py", "line": 5}]})";
  const std::string loader = R"({"owns_gil": true, "frames": [{"name": "match", "filename": "/data.py", "line": 6}]})";
  CHECK(parse_py_spy_dump('[' + main_thread + ']') ==
        std::vector<StackFrame>{{.function = "backward", .file = "/e/site-packages/torch/_tensor.py", .line = 3},
                                {.function = "main", .file = "/train.py", .line = 5}});
  CHECK(parse_py_spy_dump('[' + main_thread + ',' + loader + ']').at(0).function == "match");
  CHECK(parse_py_spy_dump("[{}, 7]").empty());
}

TEST_CASE("stacks: a silent interpreter is read once it has been silent for a second, and then ever more seldom") {
  const auto is_due = [](Time silent_ms, Time dumped_ms, Redump redump = Redump::seldom) {
    const capture::StackDump dump{.taken = dumped_ms == 0 ? 0 : second + dumped_ms * millisecond};
    return needs_dump({.alive = true, .taken = second + silent_ms * millisecond, .interpreter = {{0, second, dump}}},
                      redump);
  };
  CHECK_FALSE(is_due(900, 0, Redump::always));
  CHECK(is_due(1100, 0));
  CHECK_FALSE(is_due(7000, 4000));
  CHECK(is_due(7000, 4000, Redump::always));
  CHECK(is_due(8000, 4000));
  CHECK(is_due(661'000, 600'000));
}

TEST_CASE("stacks: a sample from before the interpreter fell silent is never given as the last stack") {
  capture::Definitions definitions;
  definitions.stacks[StackId{1}] = {.function = "earlier"};
  ActivityLog log;
  log.add({.time = 10 * second, .stack = StackId{1}}, Period::always());
  const auto record_at = [&](Time last_sign) {
    RankRecord record{.life = {.last_sign = last_sign}};
    log.fill(record, definitions);
    return record;
  };
  CHECK(record_at(10 * second).last_stack.at(0).function == "earlier");
  CHECK(record_at(20 * second).last_stack_is == LastStack::unread);
  log.add({.taken = 9 * second, .frames = {{.function = "older still"}}});
  CHECK(record_at(20 * second).last_stack.empty());
  log.add({.taken = 12 * second, .problem = "no py-spy"});
  CHECK(record_at(20 * second).stack_problem == "no py-spy");
  log.add({.taken = 12 * second, .frames = {{.function = "stuck"}}});
  CHECK(record_at(20 * second).last_stack.at(0).function == "stuck");
}

}  // namespace
}  // namespace hccl_diag::collectives::live
