#include "serving/analysis/experts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "serving/analysis/statistics.hpp"

namespace hccl_diag::serving {
namespace {

/// This limits the number of layers times the number of experts. The largest models have about 30,000.
constexpr std::size_t most_expert_cells = 1'000'000;

/// What one rank recorded under one routing table.
struct RankPeriod {
  const Value* routing = nullptr;     ///< [layer][expert] is a slot, numbered across all ranks.
  std::vector<const Event*> samples;  ///< Their `expert_hot`[layer][slot on this rank] are running totals.
};

struct RankHistory {
  std::string_view host;
  std::size_t layers = 0;
  std::size_t slots = 0;
  std::vector<RankPeriod> periods{1};

  /// Samples from before the first table count towards the first period.
  void add(const Event& event) {
    if (const Value* routing = event.find("expert_routing")) {
      if (periods.back().routing != nullptr) periods.emplace_back();
      periods.back().routing = routing;
    }
    const Value* totals = event.find("expert_hot");
    if (totals == nullptr) return;
    if (slots == 0) {
      const LayerMatrix first = rows_of(*totals);
      layers = first.size();
      slots = first.empty() ? 0 : first.front().size();
    }
    if (slots != 0) periods.back().samples.push_back(&event);
  }

  const RankPeriod& period(std::size_t index) const {
    static const RankPeriod none;
    return index < periods.size() ? periods[index] : none;
  }
};

using RankHistories = std::map<std::int64_t, RankHistory>;

/// "server-d0-worker-0" is a host of the instance "server-d0". Empty if the name has no such form.
std::string_view instance_of(std::string_view host) {
  for (int field = 0; field < 2; ++field) {
    const std::size_t dash = host.rfind('-');
    host = host.substr(0, dash == std::string_view::npos ? 0 : dash);
  }
  return host;
}

std::map<std::string_view, RankHistories> histories_by_instance(const Recording& recording) {
  std::vector<const Event*> events;
  std::map<std::string_view, std::string_view> instance_of_host;
  for (const Event& event : recording.events) {
    if ((event.find("expert_hot") == nullptr && event.find("expert_routing") == nullptr) || !event.number("rank")) {
      continue;
    }
    events.push_back(&event);
    const std::string_view host = recording.processes[event.process].host;
    instance_of_host.try_emplace(host, instance_of(host));
  }
  const bool is_one_instance =
      std::ranges::any_of(instance_of_host, [](const auto& pair) { return pair.second.empty(); });

  std::map<std::string_view, RankHistories> instances;
  for (const Event* event : events) {
    const std::string_view host = recording.processes[event->process].host;
    const std::string_view instance = is_one_instance ? instance_of_host.begin()->first : instance_of_host[host];
    RankHistory& history = instances[instance][saturated_integer(event->number("rank").value_or(0))];
    history.host = host;
    history.add(*event);
  }
  return instances;
}

double cell_of(const LayerMatrix& matrix, std::size_t row, std::size_t column) {
  return row < matrix.size() && column < matrix[row].size() && !std::isnan(matrix[row][column]) ? matrix[row][column]
                                                                                                : 0;
}

double sum_of(const LayerMatrix& matrix) {
  double sum = 0;
  for (const std::vector<double>& row : matrix) sum = std::accumulate(row.begin(), row.end(), sum);
  return sum;
}

void scale_rows_to_shares(LayerMatrix& matrix) {
  for (std::vector<double>& row : matrix) {
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& cell : row) cell /= sum == 0 ? 1 : sum;
  }
}

/// Turns the periods of one instance's ranks into its `ExpertLoad`.
class InstanceLoad {
 public:
  InstanceLoad(std::string_view instance, const RankHistories& ranks) : ranks_(ranks) {
    load_.instance = instance;
    for (const auto& [rank, history] : ranks) {
      load_.ranks.push_back(rank);
      layers_ = std::max(layers_, history.layers);
      slots_ += history.slots;
      period_count_ = std::max(period_count_, history.periods.size());
    }
  }

  bool is_too_large() const { return layers_ * std::max(slots_, widest_routing_table()) > most_expert_cells; }

  ExpertLoad compute() && {
    double end_time = 0;
    for (std::size_t index = 0; index < period_count_; ++index) {
      const std::size_t passes = common_pass_count(index);
      if (passes == 0) continue;
      load_.marks.push_back({load_.imbalance.size(), time_of_pass(index, 0)});
      add_period(index, passes);
      end_time = time_of_pass(index, passes - 1);
    }
    load_.marks.push_back({load_.imbalance.size(), end_time});
    return std::move(load_);
  }

 private:
  std::size_t widest_routing_table() const {
    std::size_t widest = 0;
    for (const auto& [rank, history] : ranks_) {
      for (const RankPeriod& period : history.periods) {
        if (period.routing == nullptr) continue;
        for (const std::vector<double>& layer : rows_of(*period.routing)) widest = std::max(widest, layer.size());
      }
    }
    return widest;
  }

  /// Ranks are compared pass by pass, so each is cut to the shortest that has any.
  std::size_t common_pass_count(std::size_t index) const {
    std::size_t shortest = 0;
    for (const auto& [rank, history] : ranks_) {
      const std::size_t count = history.period(index).samples.size();
      if (count != 0 && (shortest == 0 || count < shortest)) shortest = count;
    }
    return shortest;
  }

  /// The hosts' clocks differ, so this is the mean over hosts of each one's mean, in whole seconds.
  double time_of_pass(std::size_t index, std::size_t pass) const {
    std::map<std::string_view, std::vector<double>> seconds_by_host;
    for (const auto& [rank, history] : ranks_) {
      const std::vector<const Event*>& samples = history.period(index).samples;
      if (!samples.empty()) seconds_by_host[history.host].push_back(samples[pass]->start / 1e6);
    }
    std::vector<double> means;
    means.reserve(seconds_by_host.size());
    for (const auto& [host, seconds] : seconds_by_host) means.push_back(std::nearbyint(describe(seconds).mean));
    return describe(std::move(means)).mean * 1e6;
  }

  void add_period(std::size_t index, std::size_t passes) {
    ExpertPeriod period{.index = index,
                        .by_slot = LayerMatrix(layers_, std::vector<double>(slots_)),
                        .by_rank = LayerMatrix(layers_, std::vector<double>(ranks_.size()))};
    std::vector<LayerMatrix> totals(ranks_.size());
    for (std::size_t pass = 0; pass < passes; ++pass) add_pass(pass, totals, period);
    period.by_model_expert = by_model_expert(index, period.by_slot);
    for (LayerMatrix* matrix : {&period.by_slot, &period.by_rank, &period.by_model_expert}) {
      scale_rows_to_shares(*matrix);
    }
    load_.periods.push_back(std::move(period));
  }

  /// `totals` holds each rank's counters after the pass before, and is advanced.
  void add_pass(std::size_t pass, std::vector<LayerMatrix>& totals, ExpertPeriod& period) {
    LayerMatrix loads(layers_, std::vector<double>(ranks_.size()));
    std::size_t column = 0;
    std::size_t first_slot = 0;
    for (const auto& [rank, history] : ranks_) {
      const std::vector<const Event*>& samples = history.period(period.index).samples;
      LayerMatrix after = samples.empty() ? LayerMatrix{} : rows_of(*samples[pass]->find("expert_hot"));
      LayerMatrix& before = totals[column];
      const bool was_reset = sum_of(after) < sum_of(before);
      for (std::size_t layer = 0; layer < layers_; ++layer) {
        for (std::size_t slot = 0; slot < history.slots; ++slot) {
          const double load = cell_of(after, layer, slot) - (was_reset ? 0 : cell_of(before, layer, slot));
          period.by_slot[layer][first_slot + slot] += load;
          loads[layer][column] += load;
        }
        period.by_rank[layer][column] += loads[layer][column];
      }
      before = std::move(after);
      ++column;
      first_slot += history.slots;
    }
    double deviations = 0;
    for (const std::vector<double>& of_layer : loads) deviations += population_deviation(of_layer);
    load_.imbalance.push_back(deviations / static_cast<double>(layers_));
  }

  /// An expert may have a slot on several ranks. Slots that no table names hold shared experts, which come last.
  LayerMatrix by_model_expert(std::size_t index, const LayerMatrix& by_slot) const {
    std::vector<std::vector<std::size_t>> expert_in_slot(layers_, std::vector<std::size_t>(slots_, SIZE_MAX));
    std::size_t experts = 0;
    for (const auto& [rank, history] : ranks_) {
      const Value* routing = history.period(index).routing;
      const LayerMatrix table = routing == nullptr ? LayerMatrix{} : rows_of(*routing);
      for (std::size_t layer = 0; layer < std::min(layers_, table.size()); ++layer) {
        experts = std::max(experts, table[layer].size());
        for (std::size_t expert = 0; expert < table[layer].size(); ++expert) {
          const double slot = table[layer][expert];
          if (slot >= 0 && slot < static_cast<double>(slots_)) {
            expert_in_slot[layer][static_cast<std::size_t>(slot)] = expert;
          }
        }
      }
    }
    if (experts == 0) return {};
    LayerMatrix result(layers_, std::vector<double>(experts));
    for (std::size_t layer = 0; layer < layers_; ++layer) {
      for (std::size_t slot = 0; slot < slots_; ++slot) {
        result[layer][std::min(expert_in_slot[layer][slot], experts - 1)] += by_slot[layer][slot];
      }
    }
    return result;
  }

  const RankHistories& ranks_;
  std::size_t layers_ = 0;
  std::size_t slots_ = 0;
  std::size_t period_count_ = 0;
  ExpertLoad load_;
};

}  // namespace

std::vector<ExpertLoad> find_expert_loads(const Recording& recording, const WarningSink& warn) {
  std::vector<ExpertLoad> loads;
  for (const auto& [instance, ranks] : histories_by_instance(recording)) {
    InstanceLoad instance_load(instance, ranks);
    if (instance_load.is_too_large()) {
      warn(fmt::format("{}: gets no expert pictures: its layers times its experts exceed the limit of {}", instance,
                       most_expert_cells));
      continue;
    }
    ExpertLoad load = std::move(instance_load).compute();
    if (!load.periods.empty()) loads.push_back(std::move(load));
  }
  return loads;
}

}  // namespace hccl_diag::serving
