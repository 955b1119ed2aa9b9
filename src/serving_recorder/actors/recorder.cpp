#include "serving_recorder/actors/recorder.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <memory_resource>

#include "actors/runtime/lifecycle_thread.hpp"
#include "actors/runtime/loops.hpp"
#include "serving_recorder/actors/controller.hpp"
#include "serving_recorder/actors/row_message.hpp"
#include "serving_recorder/actors/writer.hpp"

namespace hccl_diag::serving_recorder {
namespace {

/// 4 MiB. An event that lists a large batch takes hundreds of slots.
constexpr std::size_t default_serving_lane_capacity = 65'536;
constexpr std::size_t most_pending_reviews = 1024;

runtime::IntakeOptions serving_intake_options(const Environment& environment) {
  runtime::IntakeOptions options = runtime::IntakeOptions::from(environment);
  if (environment.string("HCCL_DIAG_LANE_CAPACITY").empty()) options.lane_capacity = default_serving_lane_capacity;
  return options;
}

service_db::ProcessIdentity identity_of_this_process() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  return {host.data(), getpid(), getppid()};
}

}  // namespace

/// The collector has one destination, whose mailbox has room for every batch and a barrier from each sweep.
struct ToWriter {
  void on(WriterMessage message) { writer.try_send(std::move(message)); }

  runtime::Sender<WriterMessage> writer;
};

struct Recorder::Pipeline {
  explicit Pipeline(const Environment& environment) : intake(serving_intake_options(environment)) {}

  runtime::Intake intake;
  runtime::Lane lane;
  runtime::BatchPool<runtime::LaneBatch> batches;
  runtime::Mailbox<WriterMessage> writer_inbox{8 * runtime::batches_per_pool};
  runtime::Mailbox<ControllerMessage> controller_inbox{most_pending_reviews};
  runtime::ThreadPool writer_thread{"serving-writer", 1};
  runtime::ThreadPool control_thread{"serving-control", 1};
  runtime::LifecycleThread lifecycle_thread{writer_thread.size() + control_thread.size(), &intake.progress()};
};

Recorder::Recorder(SharedState& state, std::string config_path, const Environment& environment)
    : state_(state), pipeline_(*new Pipeline(environment)) {
  const Log log = Log::from(environment);
  Pipeline& parts = pipeline_;
  runtime::spawn(parts.writer_thread.context(),
                 runtime::run_actor(Writer(state.meta, identity_of_this_process(), parts.intake.progress(), log),
                                    parts.writer_inbox));
  runtime::spawn(parts.writer_thread.context(),
                 runtime::run_collector(runtime::Sweeper(parts.intake, 0), parts.batches,
                                        ToWriter{runtime::Sender<WriterMessage>(parts.writer_inbox)}));
  runtime::spawn(parts.control_thread.context(),
                 runtime::run_actor(Controller(state, parts.intake, parts.lane, std::move(config_path), log),
                                    parts.controller_inbox));
}

void Recorder::post(const service_db::Row& row) {
  std::array<std::byte, 2048> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  std::pmr::string payload(&memory);
  payload.reserve(row.name.size() + row.domain.size() + row.attributes.size());
  payload.append(row.name).append(row.domain).append(row.attributes);

  runtime::Lane::Hold hold = pipeline_.lane.hold(RowMessages::slots_for(payload.size()));
  if (hold.has_room()) {
    RowMessages::post(hold, RowMessage{row.start, row.end, row.tid, row.name.size(), row.domain.size(), row.kind},
                      payload);
  } else if (state_.is_recording()) {
    pipeline_.lane.count_drop();
  }
}

void Recorder::review() {
  const auto done = std::make_shared<std::atomic<bool>>(false);
  if (!runtime::Sender<ControllerMessage>(pipeline_.controller_inbox).try_send(Review{done})) return;
  const runtime::TimePoint deadline = runtime::Clock::now() + runtime::stall_limit;
  pipeline_.intake.await([&] { return *done || runtime::Clock::now() >= deadline; });
}

void Recorder::wake() {
  pipeline_.controller_inbox.doorbell().ring();
  pipeline_.writer_inbox.doorbell().ring();
}

void Recorder::flush() { pipeline_.intake.flush(); }

void Recorder::finish() {
  state_.exiting = true;
  state_.level = SharedState::off;
  pipeline_.lifecycle_thread.run([this] {
    pipeline_.lane.close();
    pipeline_.intake.flush();
  });
}

}  // namespace hccl_diag::serving_recorder
