#include "host/recorder.hpp"

#include <algorithm>
#include <cerrno>
#include <thread>

#include "actors/disk/disk_thread.hpp"
#include "backends/capture/format/file_names.hpp"
#include "backends/capture/writer/module_map.hpp"
#include "backends/profapi/profapi_backend.hpp"
#include "host/clock.hpp"
#include "host/names.hpp"
#include "host/setup/launcher.hpp"
#include "host/stack_table.hpp"
#include "support/text.hpp"

namespace hccl_diag::api {
namespace {

constexpr std::uint32_t hccl_module = 3;

/// A report that had passed the gate as it closed gets this long to reach the library.
void let_last_report_through() { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }

}  // namespace

void Recorder::start() {
  if (settings_) return;
  const Environment environment;
  settings_ = Settings::from(environment);
  now();
  process_ = describe_this_process(environment, settings_->output.empty() ? Anchor() : take_anchor());
  if (!settings_->output.empty()) start_capture();
}

void Recorder::start_capture() {
  depends_on_profiler_ = !is_clock_our_own();
  ring_ = capture::CrashRing::create(capture::shared_memory_directory, process_, settings_->output);
  if (ring_) {
    loss_ = &ring_->loss();
  } else {
    warn(text("{}: cannot create the crash ring: {}; a crash will lose the last ops", capture::shared_memory_directory,
              error_text(errno)));
  }
  actors::Pipeline* const pipeline = start_pipeline();
  if (pipeline == nullptr) {
    if (ring_) ring_->remove_file();
    return;
  }
  if (settings_->counters.enabled) {
    lifecycle_thread_->run([this, pipeline] { pipeline->start_sampling({settings_->counters, names(), now}); });
  }
  capturing_ = true;
}

std::unique_ptr<Backend> Recorder::start_disk_thread(actors::Pipeline& pipeline) {
  const capture::CaptureWriter::Options options{
      .directory = settings_->output,
      .max_bytes = settings_->max_bytes,
      .process = process_,
      .now = take_anchor,
      .dictionaries = {.name = [](NameId name) { return names().text(name); },
                       .call_site = [modules = capture::ModuleMap()](
                                        std::uint64_t address) mutable { return modules.locate(address); },
                       .stack = [](StackId stack) { return stack_table.find(stack); }},
      .warn = warn,
      .cost = [this] { return cost(); }};
  const auto set_level = [&pipeline](CaptureLevel level) { pipeline.switches().set_capture_level(level); };
  set_level(settings_->level);
  auto disk = std::make_unique<actors::DiskThread>(
      options, settings_->level,
      actors::DiskThread::Links{loss(), ring_.get(), pipeline.intake().progress(), set_level});
  disk_ = disk.get();
  return disk;
}

void Recorder::attach(std::unique_ptr<Backend> backend) {
  lifecycle_thread_->run([this, owned = backend.release()] { pipeline()->attach(std::unique_ptr<Backend>(owned)); });
}

bool Recorder::connect_profiler(profapi::CommandCallback* callback) {
  if (profiler_connected_) return *profiler_connected_;
  profiler_connected_ = false;
  std::string problem;
  const std::optional<profapi::Library> library = profapi::Library::load(problem);
  if (!library) {
    warn(text("msprof will get no HCCL records: {}", problem));
    return false;
  }
  actors::Pipeline* const pipeline = start_pipeline();
  if (pipeline == nullptr) return false;
  depends_on_profiler_ = true;

  const profapi::ProfapiBackend::Links links{
      .names = names(), .gate = gate_, .loss = loss(), .progress = pipeline->intake().progress(), .pause = [] {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }};
  attach(std::make_unique<profapi::ProfapiBackend>(*library, links, settings_->graph_cache_bytes));
  // If profiling is running already, START may arrive on another thread before this returns.
  if (const std::int32_t refusal = library->register_callback(hccl_module, callback); refusal != 0) {
    warn(text("msprof will get no HCCL records: {} refused our callback with {}", profapi::library_name, refusal));
    return false;
  }
  return *(profiler_connected_ = true);
}

actors::Pipeline* Recorder::start_pipeline() {
  if (pipeline_ != nullptr || pipeline_failed_) return pipeline_;
  try {
    actors::Pipeline& started = actors::Pipeline::start(settings_->pipeline, loss());
    std::unique_ptr<Backend> disk = settings_->output.empty() ? nullptr : start_disk_thread(started);
    lifecycle_thread_.emplace(started.thread_count() + (disk ? 1 : 0), &started.intake().progress());
    pipeline_ = &started;
    if (disk) attach(std::move(disk));
  } catch (const std::exception& error) {
    pipeline_failed_ = true;
    warn(text("nothing will be recorded: cannot start our threads: {}", error.what()));
  }
  return pipeline_;
}

OwnCost Recorder::cost() const {
  return {now(), call_ns_, adapter_thread_ns_ + static_cast<std::uint64_t>(pipeline()->cpu_time().count())};
}

bool Recorder::flush() const { return pipeline() == nullptr || pipeline()->flush(); }

bool Recorder::flush_to_disk() const {
  return pipeline() == nullptr || (pipeline()->flush() && (disk_ == nullptr || disk_->has_flushed()));
}

void Recorder::on_profiler_command(const profapi::Command& command) {
  if (pipeline() == nullptr) return;
  using Outcome = runtime::LifecycleThread::Outcome;
  // libprofapi may call back from inside a report. The request needs the reporter, so that thread must not wait for it.
  const auto send = [this](runtime::LifecycleThread::Request request) {
    return runtime::Intake::is_actor_thread() ? lifecycle_thread_->post(std::move(request))
                                              : lifecycle_thread_->run(std::move(request));
  };
  const auto cut_off_through = [this](std::uint32_t epoch) {
    gate_.close_through(epoch);
    let_last_report_through();
  };

  if (command.type == profapi::Command::start) {
    if (send([this, mask = command.mask] { pipeline()->start_profiling(mask); }) != Outcome::refused) ++last_epoch_;
  } else if (command.type == profapi::Command::stop) {
    const Outcome outcome = send([this, cut_off_through] {
      if (!pipeline()->stop_profiling()) cut_off_through(pipeline()->switches().read().epoch);
    });
    if (outcome != Outcome::done) cut_off_through(std::max(last_epoch_.load(), pipeline()->switches().read().epoch));
  }
}

void Recorder::on_exit(int status) {
  if (pipeline() == nullptr) return;
  exit_status_ = status;
  if (depends_on_profiler_) exit_stages_left_ = 1;
  if (--exit_stages_left_ == 0) return finish();
  // A later handler may end the process at once, so what has been recorded is written now.
  lifecycle_thread_->run([this] { flush(); });
}

void Recorder::on_finaliser() {
  if (pipeline() == nullptr) return;
  if (--exit_stages_left_ == 0) finish();
}

void Recorder::before_immediate_exit(int status) {
  if (pipeline() == nullptr || exit_stages_left_ <= 0) return;
  // A process that fails, or that a watchdog ends inside an op, keeps its crash ring with the interpreter's stack.
  if (status != 0 || (ring_ && ring_->has_open_blocking_op())) {
    lifecycle_thread_->run([this] {
      if (!flush_to_disk() && disk_ != nullptr) disk_->give_up();
    });
  } else if (exit_stages_left_.exchange(0) > 0) {
    exit_status_ = 0;
    finish();
  }
}

void Recorder::finish() {
  lifecycle_thread_->run([this] { end_pipeline(); });
  gate_.close_for_ever();  // The request closes it too, unless it has timed out.
}

void Recorder::end_pipeline() {
  const bool finished = pipeline()->finish({now(), exit_status_});
  gate_.close_for_ever();
  if (finished) return;
  let_last_report_through();
  warn(text("gave up on a backend that made no progress for 2 s; {} messages were not recorded",
            loss().abandoned_messages.load()));
}

}  // namespace hccl_diag::api
