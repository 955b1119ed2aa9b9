#include <fmt/format.h>

#include <memory>
#include <string>
#include <vector>

#include "io/console.hpp"
#include "pipeline/costs/fitted_rates.hpp"
#include "pipeline/costs/rate_table.hpp"
#include "pipeline/results/result_files.hpp"
#include "pipeline/results/summary.hpp"
#include "pipeline/results/tables.hpp"
#include "python/arguments.hpp"
#include "python/bindings.hpp"
#include "python/recording.hpp"

// Paths arrive as bytes, so that names in any encoding pass through.

namespace hccl_diag::pipeline {
namespace {

void open_chip(const std::shared_ptr<Rates>& table, bool mskpp_rates, double hit_ratio, py::object frame) {
  Recorder recorder(CostModel(table ? table : fitted_rates(), mskpp_rates));
  recorder.set_cache_hit_ratio(hit_ratio);
  Recording::open(std::move(recorder), std::move(frame));
}

std::unique_ptr<Simulation> simulate_chip(std::string chip, const MeasuredRuns* measured) {
  Recording& recording = Recording::current();
  Setup setup{std::move(chip), recording.recorder.costs(), measured != nullptr ? *measured : MeasuredRuns()};
  auto simulation = std::make_unique<Simulation>(std::move(recording.recorder).finish(), std::move(setup),
                                                 recording.warnings_about_uncalled());
  print_warnings(*simulation, print_warning);
  return simulation;
}

py::bytes write_and_summarise(const py::list& chips, const std::string& directory, bool json) {
  std::vector<const Simulation*> simulations;
  for (const py::handle chip : chips) simulations.push_back(chip.cast<const Simulation*>());
  write_results(simulations, directory, {});
  return json ? json_summary(simulations, directory) : text_summary(simulations, directory);
}

}  // namespace

void bind_chip(py::module_& module) {
  py::class_<Rates, std::shared_ptr<Rates>>(module, "RateTable").def(py::init([](const std::string& path) {
    return std::make_shared<Rates>(read_rate_table(path));
  }));
  py::class_<MeasuredRuns>(module, "MeasuredRuns").def(py::init([](const std::string& path) {
    return read_measured_runs(path);
  }));
  py::class_<Simulation>(module, "Simulation")
      .def_property_readonly("total_cycles", [](const Simulation& self) { return self.schedule.total_cycles; })
      .def("write", [](const Simulation& self, const std::string& directory, bool timeline, bool statistics) {
        write_results({&self}, directory, {timeline, statistics});
        print_warning(fmt::format("{}, written to {}. {}.", total_time_text(self), directory, self.costs_note()));
      });

  module.def("check_chip_name", [](py::handle name) { check_chip_name(to_text(name, "the chip's name")); });
  module.def("open_chip", &open_chip);
  module.def("simulate_chip", &simulate_chip);
  module.def("close_chip", &Recording::close);
  module.def("set_cache_hit_ratio", [](double ratio) { Recording::current().recorder.set_cache_hit_ratio(ratio); });
  module.def("declare_core", [](py::handle name) {
    const std::string_view text = to_text(name, "a core's name");
    if (Recording* recording = Recording::if_open()) recording->recorder.declare_core(text);
  });
  module.def("enter_core", [](std::string_view name) { Recording::current().recorder.enter_core(name); });
  module.def("leave_core", [] { Recording::current().recorder.leave_core(); });
  module.def("write_and_summarise", &write_and_summarise);
  module.def("print_warning", &print_warning);
}

}  // namespace hccl_diag::pipeline
