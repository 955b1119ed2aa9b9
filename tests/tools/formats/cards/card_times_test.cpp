// Captures with card times, as the job model has them.
#include <catch2/catch.hpp>

#include "tests/tools/support/scripted_job.hpp"

namespace hccl_diag::test::cards {
namespace {

using namespace collectives;

const std::string& world = ScriptedJob::world;
const Selection newest{.depth = Depth::newest};

Op followed(Op op = all_reduce()) {
  op.on_card = true;
  op.stream = 1;
  return non_blocking(op);
}

/// The card's clock started an hour before the script. It is seen `delay` after it happened.
void card_reaches(ScriptedRank& rank, std::uint64_t number, CardStage stage, Time delay = 0, std::uint32_t clock = 1) {
  const std::uint64_t card_ns = rank.now() - delay - script_epoch + 3600 * second;
  rank.note(world, CardTime{OpId::collective(number), rank.now(), rank.now(), card_ns, clock, 1, stage});
}

/// The host launches `launched` ops at once. Its card then ends `ended` of them, one a millisecond.
void run_ahead(ScriptedRank& rank, std::uint64_t launched, std::uint64_t ended) {
  for (std::uint64_t number = 1; number <= launched; ++number) {
    rank.pass(1000).begin(world, followed());
    if (number % 500 == 0) rank.commit();
  }
  for (std::uint64_t number = 1; number <= ended; ++number) {
    card_reaches(rank, number, CardStage::arrived);
    card_reaches(rank.pass(millisecond), number, CardStage::ended);
    if (number % 80 == 0) rank.commit();
  }
}

const Call& call_of(const Job& job, std::uint64_t number) {
  const Call* const call = job.ranks.at(0).memberships.at(0).find(OpId::collective(number));
  REQUIRE(call != nullptr);
  return *call;
}

std::vector<std::string> names_of_communicators(const Job& job) {
  std::vector<std::string> names(job.communicators.size());
  std::ranges::transform(job.communicators, names.begin(), &Communicator::name);
  return names;
}

TEST_CASE("a followed call has the card's arrival and end on the host's clock") {
  ScriptedJob job(1);
  job[0].begin(world, followed());
  job[0].begin(world, followed());
  job[0].begin(world, followed());
  card_reaches(job[0], 1, CardStage::arrived);
  card_reaches(job[0].pass(5 * millisecond), 1, CardStage::ended, 2 * millisecond);
  card_reaches(job[0], 2, CardStage::arrived, millisecond);
  job.exit();

  const Job model = job.load();
  const Call& ended = call_of(model, 1);
  CHECK((ended.state == CallState::completed && ended.taken_at == TakenAt::card && model.timing == Timing::device));
  CHECK((ended.arrival == script_epoch && ended.end == script_epoch + 3 * millisecond));
  CHECK(model.ranks[0].shape_of(ended).stream == 1);
  const Call& running = call_of(model, 2);
  CHECK((running.state == CallState::open && running.arrival == script_epoch + 4 * millisecond && !running.is_queued));
  const Call& queued = call_of(model, 3);
  CHECK((queued.state == CallState::open && queued.taken_at == TakenAt::card && queued.is_queued));
}

TEST_CASE("without the card's times a call is seen complete, and the job says what was missing") {
  ScriptedJob job(1);
  job[0].begin(world, followed());
  job[0].note(world, CardNote{.time = job[0].now(), .kind = CardNoteKind::no_timestamps});
  card_reaches(job[0].pass(5 * millisecond), 1, CardStage::arrived, 0, 0);
  card_reaches(job[0].pass(5 * millisecond), 1, CardStage::ended, 0, 0);
  job.exit();

  const Job model = job.load();
  CHECK((call_of(model, 1).state == CallState::seen_complete && call_of(model, 1).duration() == 5 * millisecond));
  CHECK(model.timing == Timing::completion);
  CHECK_THAT(model.notes.at(0), Catch::StartsWith("On rank 0, the runtime gave no timestamps"));
}

TEST_CASE("the call at which a card stands is read, however far ahead its host is") {
  const std::uint64_t ended = GENERATE(0U, 249U, 4000U);
  const bool has_arrived = GENERATE(false, true);
  ScriptedJob job(1);
  run_ahead(job[0], 9000, ended);
  if (has_arrived) card_reaches(job[0], ended + 1, CardStage::arrived);
  job.pass(60 * second);

  const Job model = job.load(newest);
  const Call& call = call_of(model, ended + 1);
  CHECK((call.state == CallState::open && call.is_queued != has_arrived && (call.arrival != 0) == has_arrived));
  CHECK((ended == 0 || call_of(model, ended).is_complete()));
  CHECK(call_of(model, 9000).is_queued);
}

TEST_CASE("after a kill the ring tells where the card stood, its fault, and the host's wait") {
  ScriptedJob job(1);
  run_ahead(job[0], 1000, 249);
  for (int unwritten = 0; unwritten < 30; ++unwritten) job[0].begin(world, followed());
  card_reaches(job[0], 250, CardStage::arrived);
  job[0].note(world, HostSpan{job[0].now(), job[0].now(), 7, HostActivity::card_wait, true});
  job[0].note(world, CardNote{job[0].now(), 507015, CardNoteKind::fault});
  job[0].leave_ring(false);

  const Job model = job.load(newest);
  CHECK(call_of(model, 249).is_complete());
  CHECK((call_of(model, 250).state == CallState::open && call_of(model, 250).arrival != 0));
  CHECK((call_of(model, 251).is_queued && call_of(model, 1030).is_queued));
  const RankRecord& rank = model.ranks[0];
  CHECK(rank.card_fault.value().code == 507015);
  CHECK((rank.tracks.at(0).id == 7 && rank.tracks[0].spans.at(0).kind == SpanKind::card_wait));
  CHECK(rank.tracks[0].spans[0].end == 0);
}

TEST_CASE("a window's calls get ends that come long after it") {
  ScriptedJob job(1);
  job[0].begin(world, followed());
  card_reaches(job[0].pass(20 * second), 1, CardStage::arrived);
  card_reaches(job[0].pass(second), 1, CardStage::ended);
  job.exit();
  Selection first_second;
  first_second.until = Moment::at(script_epoch + second);
  CHECK(call_of(job.load(first_second), 1).duration() == second);
}

TEST_CASE("a wait that both the segments and the ring have counts once") {
  ScriptedJob job(1);
  for (int turn = 0; turn < 3; ++turn) {
    const Time begin = job[0].pass(millisecond).now();
    job[0].note(world, HostSpan{begin, begin, 7, HostActivity::card_wait, true});
    job[0].note(world, HostSpan{begin, job[0].pass(millisecond).now(), 7, HostActivity::card_wait, false});
  }
  job[0].commit();
  job[0].leave_ring(true);
  const Job model = job.load();
  const std::vector<Span>& waits = model.ranks[0].tracks.at(0).spans;
  CHECK((waits.size() == 3 && waits.back().end == script_epoch + 6 * millisecond));
}

TEST_CASE("a fault is still known when its segment has been deleted") {
  ScriptedJob job(1, {.max_bytes = capture::least_max_bytes});
  job[0].note(world, CardNote{job[0].now(), 507054, CardNoteKind::fault});
  job.pass(7200 * second);
  CHECK(job.load(newest).ranks[0].card_fault.value().code == 507054);
}

TEST_CASE("a recovery ends the fault and the old ops, and the communicator starts anew") {
  ScriptedJob job(2);
  job[0].begin(world, followed());
  job[0].note(world, CardNote{job[0].now(), 107022, CardNoteKind::fault});
  for (ScriptedRank& rank : job) {
    rank.pass(second).note(world, CardNote{.time = rank.now(), .kind = CardNoteKind::resumed});
    rank.leave(world);
    rank.join(world, {0, 1});
  }
  job.all_call(world, all_reduce());
  job.exit();

  const Job whole = job.load();
  CHECK(names_of_communicators(whole) == std::vector<std::string>{"world", "world#2"});
  CHECK((call_of(whole, 1).state == CallState::end_unknown && !whole.ranks[0].card_fault));
  const Job standing = job.load(newest);
  CHECK((standing.communicators.size() == 1 && call_of(standing, 1).is_complete()));
}

TEST_CASE("a creation is in the job until it has ended, with the members that its parent tells") {
  ScriptedJob job(4);
  for (ScriptedRank& rank : job) rank.join("parent", {3, 2, 1, 0}, false, {.identity = 5});
  const CommInfo creation{.role = CommRole::creation, .identity = 6, .parent_identity = 5, .parent_ranks = {0, 2}};
  job[3].join("sub", {3, 1}, false, creation);
  const OpId making = job[3].begin("sub", collective(OpKind::comm_init));
  job.pass(second);

  const Job waiting = job.load(newest);
  REQUIRE(names_of_communicators(waiting) == std::vector<std::string>{"parent", "sub", "world"});
  CHECK((waiting.communicators[1].role == CommRole::creation &&
         waiting.communicators[1].members == std::vector<Rank>{3, 1}));

  job[3].end("sub", making);
  job.exit();
  const Job made = job.load();
  CHECK(names_of_communicators(made) == std::vector<std::string>{"parent", "world"});
  CHECK(made.ranks[3].tracks.at(0).spans.at(0).kind == SpanKind::unseen_wait);
}

TEST_CASE("communicators of one name are told apart by their identity") {
  ScriptedJob job(4);
  for (const Rank rank : {0U, 2U}) job[rank].join("pair", {0, 2}, false, {.identity = 1});
  for (const Rank rank : {1U, 3U}) job[rank].join("pair", {1, 3}, false, {.identity = 2});
  job.exit();
  const Job model = job.load();
  CHECK((model.communicators.at(0).members == std::vector<Rank>{0, 2} &&
         model.communicators.at(1).members == std::vector<Rank>{1, 3}));
}

TEST_CASE("a communicator whose name was asked for may have fused ops, unless it has others") {
  ScriptedJob job(1);
  job.add_comm("experts", {0});
  for (const char* comm : {"experts", "world"}) job[0].note(comm, CardNote{job[0].now(), 0, CardNoteKind::name_asked});
  job.all_call(world, all_reduce());
  job.exit();
  const Job model = job.load();
  CHECK((model.ranks[0].memberships.at(0).may_have_fused_ops && !model.ranks[0].memberships.at(1).may_have_fused_ops));
}

}  // namespace
}  // namespace hccl_diag::test::cards
