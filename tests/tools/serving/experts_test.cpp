#include "serving/analysis/experts.hpp"

#include <catch2/catch.hpp>

#include "io/input/file.hpp"
#include "io/input/json.hpp"
#include "serving/model/time_zone.hpp"
#include "serving/read/load.hpp"
#include "tests/support/files.hpp"
#include "tests/tools/serving/recording_builder.hpp"

namespace hccl_diag::serving {
namespace {

void fail_on_warning(std::string_view warning) { FAIL(warning); }

/// A recording in tests/data, and the numbers that ms_service_profiler.parse plotted for it.
class PlottedCase {
 public:
  explicit PlottedCase(const std::string& name) {
    const std::filesystem::path directory = test::data_path("serving") / name;
    const WarningSink unexpected = [](std::string_view message) { FAIL(message); };
    const InputWarnings warnings{unexpected, unexpected};
    recording = load_recording(find_inputs(directory / "input", warnings), warnings);
    load = find_expert_loads(recording, fail_on_warning).at(0);
    plots_ = reader_.read(directory / "expected" / "plots.json", mebibyte);
  }

  void check_matrix(const std::string& picture, const LayerMatrix& ours) const {
    const std::string text = simdjson::minify(plots_["server-d0_eplb_" + picture + ".png"]["matrix"]);
    const LayerMatrix theirs = rows_of({.text = text});
    REQUIRE(ours.size() == theirs.size());
    for (std::size_t layer = 0; layer < ours.size(); ++layer) CHECK_THAT(ours[layer], Catch::Approx(theirs[layer]));
  }

  std::vector<double> imbalance() const {
    return numbers_of({.text = simdjson::minify(plots_["server-d0_balance_ratio.png"]["y"])});
  }

  std::string marks() const {
    std::string text;
    for (const PeriodMark& mark : load.marks) {
      text += std::to_string(mark.sample) + "@" + std::string(TimeZone().at(mark.time).time_of_day()) + " ";
    }
    return text;
  }

  Recording recording;
  ExpertLoad load;

 private:
  JsonReader reader_;
  simdjson::dom::element plots_;
};

TEST_CASE("expert load without routing equals the reference's") {
  const PlottedCase plotted("eplb_no_routing");
  REQUIRE(plotted.load.periods.size() == 1);
  plotted.check_matrix("0_summed_hot_map_by_expert", plotted.load.periods[0].by_slot);
  plotted.check_matrix("0_summed_hot_map_by_rank", plotted.load.periods[0].by_rank);
  CHECK(plotted.load.periods[0].by_model_expert.empty());
  CHECK_THAT(plotted.load.imbalance, Catch::Approx(plotted.imbalance()));
  CHECK(plotted.marks() == "0@10:00:03 6@10:00:05 ");
}

TEST_CASE("expert load with routing equals the reference's, and keeps the two samples that it loses") {
  const PlottedCase plotted("eplb_dynamic");
  REQUIRE(plotted.load.periods.size() == 2);
  plotted.check_matrix("0_summed_hot_map_by_expert", plotted.load.periods[0].by_slot);
  plotted.check_matrix("0_summed_hot_map_by_rank", plotted.load.periods[0].by_rank);
  plotted.check_matrix("0_summed_hot_map_by_model_expert", plotted.load.periods[0].by_model_expert);
  const std::vector<double>& imbalance = plotted.load.imbalance;
  REQUIRE(imbalance.size() == 16);
  CHECK_THAT(std::vector(imbalance.begin(), imbalance.end() - 2), Catch::Approx(plotted.imbalance()));
  CHECK(plotted.marks() == "0@10:00:03 8@10:00:07 16@10:00:10 ");

  // The totals run on, so the last sample of each of the four ranks holds the whole last period.
  std::vector<double> first_layer(16);
  double sum = 0;
  for (const Event& event : std::span(plotted.recording.events).last(4)) {
    auto slot = static_cast<std::size_t>(4 * event.find("rank")->number);
    const LayerMatrix totals = rows_of(*event.find("expert_hot"));
    for (const double total : totals[0]) sum += first_layer.at(slot++) = total;
  }
  for (double& total : first_layer) total /= sum;
  CHECK_THAT(plotted.load.periods[1].by_slot[0], Catch::Approx(first_layer));
}

TEST_CASE("samples from before the first table count, though the counters then start again") {
  const Recording recording = recording_of({{0, 0, "", R"({"rank": 0, "expert_hot": [[6, 0]]})"},
                                            {1, 1, "", R"({"rank": 0, "expert_routing": [[0, 1]]})"},
                                            {2, 2, "", R"({"rank": 0, "expert_hot": [[0, 2]]})"}});
  CHECK(find_expert_loads(recording, fail_on_warning).at(0).periods.at(0).by_slot == LayerMatrix{{0.75, 0.25}});
}

TEST_CASE("copies of an expert add up, and slots that no table names go last") {
  const Recording recording = recording_of({{0, 0, "", R"({"rank": 0, "expert_routing": [[0, 1]]})"},
                                            {0, 0, "", R"({"rank": 1, "expert_routing": [[2, 1]]})"},
                                            {1, 1, "", R"({"rank": 0, "expert_hot": [[1, 2]]})"},
                                            {1, 1, "", R"({"rank": 1, "expert_hot": [[3, 4]]})"},
                                            {2, 2, "", R"({"rank": 1, "expert_hot": [[90, 90]]})"}});
  const ExpertLoad load = find_expert_loads(recording, fail_on_warning).at(0);
  CHECK(load.instance == "node");
  CHECK(load.periods.at(0).by_model_expert == LayerMatrix{{0.4, 0.6}});
  CHECK(load.imbalance == std::vector{2.0});
}

}  // namespace
}  // namespace hccl_diag::serving
