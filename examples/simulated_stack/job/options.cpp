#include "job/options.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "stack/cluster.hpp"

namespace simulated {
namespace {

struct Option {
  std::string name;
  std::string value;  ///< The default or the choices, for the help. Empty for a flag.
  std::string help;
  std::function<bool(const std::string&)> set;
};

template <class Number>
bool read_number(const std::string& text, Number& number) {
  std::istringstream stream(text);
  return stream >> number && stream.eof() && number >= 0 && number < 1e9;
}

template <class Number>
Option number(const char* name, Number& field, const char* help) {
  return {name, (std::ostringstream() << field).str(), help,
          [&field](const std::string& text) { return read_number(text, field); }};
}

Option flag(const char* name, bool& field, const char* help) {
  return {name, "", help, [&field](const std::string& text) { return field = text.empty(); }};
}

Option choice(const char* name, std::string& field, const std::string& choices, const char* help) {
  return {name, choices, help, [&field, choices](const std::string& text) {
            field = text;
            return text.find('|') == text.npos && ('|' + choices + '|').find('|' + text + '|') != text.npos;
          }};
}

Option list(const char* name, std::vector<int>& field, const char* help) {
  return {name, "1", help, [&field](const std::string& text) {
            field.clear();
            std::istringstream stream(text);
            for (std::string item; std::getline(stream, item, ',');) {
              if (!read_number(item, field.emplace_back())) return false;
            }
            return !field.empty();
          }};
}

std::vector<Option> options_of(Options& o) {
  return {
      number("ranks", o.ranks, "processes, each with a card"),
      number("steps", o.steps, "training steps"),
      number("ops", o.ops, "AllReduces in a step; without a pipeline, a kernel comes before each"),
      number("compute-ms", o.compute_ms, "a kernel's time; a pipeline's backward pass takes twice that"),
      number("op-ms", o.op_ms, "an op's time once all members have come"),
      number("host-ms", o.host_ms, "the host's own work at the start of a step"),
      flag("overlap", o.overlap, "kernels wait for the AllReduces only at the step's end"),
      list("sync", o.sync, "each rank waits for its card every so many steps, 0 for never; 1,4 is 1,4,4,..."),
      choice("sync-call", o.sync_call, "stream|event|device|memcpy|timeout", "how it waits"),
      flag("task-queue", o.task_queue, "a second thread makes the launches, as in torch_npu"),
      flag("graph", o.graph, "capture one step, and replay it"),
      flag("fused", o.fused, "a fused operator follows each kernel, on a communicator of its own"),
      number("resume-step", o.resume_step, "before this step, launch 0 to 3 ops that never run, abort and resume"),
      number("stages", o.stages, "pipeline stages; the ranks of one stage are neighbours, and data parallel"),
      number("microbatches", o.microbatches, "in a pipeline's step"),
      choice("schedule", o.schedule, "1f1b|gpipe", "the pipeline's order"),
      choice("messages", o.messages, "batch|group|plain", "how stages send and receive"),
      choice("fault", o.fault,
             "none|slow-card|slow-host|slow-link|stuck-card|failed-card|stuck-host|exit|missing-first|missing-later",
             "the last two never come to the creation of a communicator"),
      number("fault-rank", o.fault_rank, "who has the fault"),
      number("fault-step", o.fault_step, "the step in which it stops, from 0; a slow rank is slow throughout"),
      number("fault-op", o.fault_op, "the kernel of that step at which it stops, from 0"),
      number("factor", o.factor, "how many times as long a slow card or link takes"),
      number("delay-ms", o.delay_ms, "what a slow host adds to each step"),
      number("code", o.code, "a failed card's error"),
      choice("launcher", o.launcher, "torchrun|none|slurm-task|slurm-steps|mindcluster|msrun|msrun-hosts",
             "whose variables the ranks get"),
      flag("pairs", o.pairs, "neighbours make a communicator of two first, and use it in each step"),
      choice("world-name", o.world_name, "group_name_0|group_name_7|unnamed|absent", "the communicator of all ranks"),
      flag("reverse-cards", o.reverse_cards, "rank 0 has the last card"),
      flag("create-in-group", o.create_in_group, "make communicators between HcclGroupStart and HcclGroupEnd"),
      choice("runtime", o.runtime, "current|old|untimed|queryless", "each lacks more calls than the one before"),
      number("queue", o.queue, "the tasks that a stream holds"),
      number("jitter", o.jitter, "the share by which durations vary"),
      number("seed", o.seed, "of the jitter"),
      number("timeout", o.timeout, "seconds after which the job is killed, 0 for never"),
  };
}

void refuse_unless(bool condition, const std::string& complaint) {
  if (condition) return;
  std::cerr << "simulated-job: " << complaint << "; see --help\n";
  std::exit(2);
}

void check(const Options& o) {
  refuse_unless(o.ranks >= 1 && o.ranks <= static_cast<int>(Cluster::max_cards), "--ranks is from 1 to 64");
  refuse_unless(o.stages >= 1 && o.ranks % o.stages == 0, "--stages must divide --ranks");
  refuse_unless(o.queue >= 16 && o.queue < static_cast<int>(Cluster::max_depth), "--queue is from 16 to 65535");
  refuse_unless(o.jitter <= 1, "--jitter is at most 1");
  refuse_unless(o.fault == "none" || o.fault_rank < o.ranks, "--fault-rank must be below --ranks");
  refuse_unless(!o.pairs || o.ranks % 2 == 0, "--pairs needs an even number of ranks");
  refuse_unless(o.world_name != "absent" || o.stages > 1 || o.pairs, "--world-name=absent needs --stages or --pairs");
  refuse_unless(o.runtime == "current" || (!o.graph && o.sync_call != "timeout"),
                "--graph and --sync-call=timeout need --runtime=current");
}

}  // namespace

Options Options::parse(const std::vector<std::string>& words) {
  Options parsed;
  const std::vector<Option> options = options_of(parsed);
  if (std::ranges::count(words, "--help") != 0) {
    std::cout << "Usage: simulated-job [OPTION...]\nRuns a training job on simulated Ascend cards.\n\n" << std::left;
    for (const Option& option : options) {
      const std::string usage = "  --" + option.name + (option.value.empty() ? "" : "=" + option.value);
      std::cout << std::setw(26) << usage << (usage.size() < 26 ? "" : '\n' + std::string(26, ' ')) << option.help
                << '\n';
    }
    std::exit(0);
  }
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string name = word->substr(0, word->find('='));
    const auto option = std::ranges::find_if(options, [&](const Option& each) { return "--" + each.name == name; });
    refuse_unless(option != options.end(), "there is no option " + name);
    std::string value = word->substr(std::min(name.size() + 1, word->size()));
    if (name == *word && !option->value.empty() && word + 1 != words.end()) value = *++word;
    refuse_unless(option->set(value), std::string(name).append(" cannot be \"").append(value).append("\""));
  }
  check(parsed);
  return parsed;
}

}  // namespace simulated
