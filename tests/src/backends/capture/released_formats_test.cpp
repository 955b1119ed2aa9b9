// The files under tests/data/capture were written by earlier releases. Never regenerate or change them.
#include <catch2/catch.hpp>

#include "tests/src/backends/capture/read_back/read_back.hpp"
#include "tests/support/files.hpp"

using namespace hccl_diag;

TEST_CASE("a capture of format version 1 opens whole") {
  test::ReadBack read(test::data_path("capture/v1"));
  constexpr Time start = 1'700'000'000'000'000'000;
  CHECK(read.problems.empty());
  CHECK(read.definitions.process ==
        ProcessInfo{0xfeed, 42, "node7", "train", 3, 8, "run-1", 2, "r", {1000, start, 50}});
  CHECK(read.definitions.comms.at(1) == CommInfo{1, "world", 1, 3, 3, 64, {7, 3, 0}, 1000, true, true});
  CHECK(read.definitions.name(NameId{11}) == "ring");
  CHECK(read.definitions.call_sites.at(5) == capture::CallSite{"/bin/app", "ab12", 2});

  const Op send{OpId::point_to_point(1),
                start + 100,
                3,
                4,
                5,
                6,
                7,
                8,
                9,
                10,
                NameId{11},
                OpKind::send,
                OpMode::graph,
                Engine::ccu,
                DataType::fp16,
                ReduceOp::max,
                true,
                true};
  CHECK(read.events[1] ==
        std::vector<Event>{
            send, OpDetail{send.id, NameId{11}, OpMode::graph, Engine::aiv},
            OpMark{send.id, start + 200, 3, Mark::waiting_any},
            OpEnd{send.id, start + 300, 3, 4, 5, 6, Outcome::cancelled},
            Task{send.id, start + 400, start + 500, 4, 5, 6, 7, 8, 9, 10, NameId{11}, TaskType::ub, Link::sio, true},
            CcuDetail{1, NameId{11}, 3, 4, 5, CcuKind::group, 6, 7, 8, 9, 10, 2, {11, 12}, {13, 14}},
            Mc2Group{start + 600, 2, 3, 2, {4, 5}}, Step{1, start + 700}});
  CHECK(read.progress[1] == CommProgress{0, 1, 6, true});
  CHECK(read.levels == std::vector{LevelChange{start + 800, CaptureLevel::ops}});
  CHECK(read.loss == Loss{1, 2, 3, 4, 5});
  CHECK(read.exit == Exit{start + 900, -3});

  const capture::RingSnapshot ring = read.ring.value();
  CHECK((ring.process == read.definitions.process && ring.loss == read.loss && !ring.alive));
  CHECK(ring.last_sign_of_life == start + 1000);
  const capture::RingOp last = ring.comms.at(0).ops.at(0);
  CHECK((ring.comms[0].info.name == "world" && ring.comms[0].info.device == 64));
  CHECK((last.op.id == send.id && last.op.begin == send.begin && last.op.kind == OpKind::send && last.op.peer == 4));
  CHECK((last.mark == Mark::waiting_any && last.outcome == Outcome::cancelled && last.changed == start + 300));
}

TEST_CASE("a capture with card times opens whole") {
  test::ReadBack read(test::data_path("capture/card_times"));
  constexpr Time start = 1'700'000'000'000'000'000;
  CHECK(read.problems.empty());
  CHECK(read.definitions.comms.at(1) ==
        CommInfo{1, "world", 1, 2, 3, 4, {}, 1000, true, false, CommRole::replays, 5, 6, {7, 0}});

  const Op op{
      .id = OpId::collective(1), .begin = start + 100, .kind = OpKind::graph_replay, .on_card = true, .stream = 2};
  const CardNote fault{start + 500, 507015, CardNoteKind::fault};
  const HostSpan wait{start + 600, start + 700, 9, HostActivity::card_wait, false};
  CHECK(read.events[1] ==
        std::vector<Event>{op, CardTime{op.id, start + 300, start + 200, 123'456'789, 3, 2, CardStage::arrived},
                           CardTime{op.id, start + 400, start + 400, 123'456'999, 3, 2, CardStage::ended}, fault,
                           wait});
  CHECK(read.cost == OwnCost{start + 800, 11, 12});

  const capture::RingComm comm = read.ring.value().comms.at(0);
  CHECK((comm.info.role == CommRole::replays && comm.info.identity == 5 && comm.ops.at(0).op == op));
  const capture::StreamPosition position = comm.streams.at(0);
  CHECK((position.stream == 2 && position.arrived.time == start + 300 && position.ended.time == start + 400));
  CHECK((position.ended.covers(op.id) && !position.arrived.covers(OpId::point_to_point(1))));
  CHECK((comm.notes == std::vector{fault} && comm.spans == std::vector{wait}));
}
