#include <fmt/format.h>

#include <memory>

#include "cli/command.hpp"
#include "io/console.hpp"
#include "io/output/json_writer.hpp"
#include "live/doctor/checks.hpp"

namespace hccl_diag::cli {
namespace {

void print_diagnosis(const doctor::Diagnosis& diagnosis) {
  if (diagnosis.recordable.empty()) {
    fmt::print("`record` would find nothing to record here.\n\n");
  } else {
    fmt::print("`record` would record these here: {}.\n\n", fmt::join(diagnosis.recordable, ", "));
  }
  for (const doctor::Check& check : diagnosis.checks) {
    fmt::print("  {:<7} {:<13} {}\n", check.ok() ? "ok" : "lacking", check.name, printable(check.found));
    if (!check.ok()) fmt::print("{:24}{}\n", "", check.advice);
  }
}

void write_diagnosis(Sink& out, const doctor::Diagnosis& diagnosis) {
  JsonWriter json(out, JsonStyle::indented);
  json.begin_object().member("recordable", diagnosis.recordable).begin_array("checks");
  for (const doctor::Check& check : diagnosis.checks) {
    json.begin_object().member("name", check.name).member("ok", check.ok()).member("found", check.found);
    json.member("advice", check.ok() ? std::nullopt : std::optional(check.advice)).end_object();
  }
  json.end_array().end_object();
}

Action declare_doctor_options(CLI::App& app) {
  const auto as_json = std::make_shared<bool>();
  app.add_flag("--json", *as_json, "Print the result as JSON");
  return [as_json] {
    const doctor::Diagnosis diagnosis = doctor::diagnose(doctor::probe_host());
    if (*as_json) {
      StandardOutput out;
      write_diagnosis(out, diagnosis);
    } else {
      print_diagnosis(diagnosis);
    }
    return diagnosis.recordable.empty() ? finding : success;
  };
}

}  // namespace

extern const Command doctor_command{
    .name = "doctor",
    .purpose = "Say what record would find here, and what to do about each lack",
    .example = "hccl-diag doctor",
    .declare_options = declare_doctor_options,
};

}  // namespace hccl_diag::cli
