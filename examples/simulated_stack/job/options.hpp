#pragma once

#include <string>
#include <vector>

namespace simulated {

/// `simulated-job --help` explains each.
struct Options {
  int ranks = 4;
  int steps = 20;
  int ops = 8;
  double compute_ms = 4;
  double op_ms = 1;
  double host_ms = 2;
  bool overlap = false;
  std::vector<int> sync = {1};
  std::string sync_call = "stream";
  bool task_queue = false;
  bool graph = false;
  bool fused = false;
  int resume_step = -1;

  int stages = 1;
  int microbatches = 4;
  std::string schedule = "1f1b";
  std::string messages = "batch";

  std::string fault = "none";
  int fault_rank = 2;
  int fault_step = 3;
  int fault_op = 0;
  double factor = 1.5;
  double delay_ms = 20;
  int code = 507015;

  std::string launcher = "torchrun";
  bool pairs = false;
  std::string world_name = "group_name_0";
  bool reverse_cards = false;
  bool create_in_group = false;

  std::string runtime = "current";
  int queue = 4096;
  double jitter = 0.02;
  int seed = 1;
  int timeout = 120;

  /// Prints the help or a complaint and exits, unless the words describe a job.
  static Options parse(const std::vector<std::string>& words);
};

}  // namespace simulated
