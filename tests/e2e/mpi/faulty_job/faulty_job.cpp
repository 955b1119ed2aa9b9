// A small MPI job that can go wrong in one rank. Each step works for a while and then communicates.
//
//   --steps=200 --work-us=1000   The work of a step is a sleep, so that a job needs few cores,
//   --work=sleep|spin            or else CPU time.
//   --pattern=world              One AllReduce of all ranks.
//            |grid               An AllReduce in each row of two ranks, then one in each column.
//            |ring               A message to the next rank and one from the previous, then the AllReduce.
//            |polling            The same, but it polls for the message with MPI_Test.
//   --rank=1 --fault=none        Delays: sleep, spin, pages (touches fresh ones), compete (spins, while a busy process
//                                shares its CPU). Each adds --delay-ms=20 to one step in --every=10.
//                                Failures, at step --at=50: die (SIGKILL), crash (SIGSEGV), exit, freeze (SIGSTOP),
//                                stall (sleeps for ever), skip (omits the step's calls), count (passes another count),
//                                op (calls Barrier in place of AllReduce).
//
// The rank prints "fault: NAME" just before a failure, and "injected_ms: N" for the sum of its delays at the end.
#include <mpi.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

[[noreturn]] void refuse(const std::string& what) {
  std::fprintf(stderr, "faulty_job: unknown %s\n", what.c_str());
  std::exit(2);
}

class Options {
 public:
  Options(int argc, char** argv) {
    for (int index = 1; index < argc; ++index) {
      const std::string word = argv[index];
      const auto option = values_.find(word.substr(0, word.find('=')));
      if (option == values_.end()) refuse(word);
      option->second = word.substr(word.find('=') + 1);
    }
  }

  const std::string& text(const char* name) const { return values_.at(name); }
  int number(const char* name) const { return std::stoi(text(name)); }

 private:
  std::map<std::string, std::string> values_ = {{"--steps", "200"},     {"--work-us", "1000"}, {"--work", "sleep"},
                                                {"--pattern", "world"}, {"--rank", "1"},       {"--fault", "none"},
                                                {"--delay-ms", "20"},   {"--every", "10"},     {"--at", "50"}};
};

microseconds cpu_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return microseconds(now.tv_sec * 1'000'000 + now.tv_nsec / 1000);
}

void spin_for(microseconds length) {
  const microseconds end = cpu_time() + length;
  for (volatile int sink = 0; cpu_time() < end;) {
    for (int turn = 0; turn < 5000; ++turn) sink = sink + 1;
  }
}

void touch_fresh_pages_for(microseconds length) {
  constexpr std::size_t size = 1 << 20;
  for (const microseconds end = cpu_time() + length; cpu_time() < end;) {
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) std::abort();
    for (std::size_t offset = 0; offset < size; offset += 4096) static_cast<volatile char*>(pages)[offset] = 1;
    munmap(pages, size);
  }
}

/// A busy process takes this thread's CPU for about `length`, while the thread stays runnable.
void compete_for(microseconds length) {
  cpu_set_t allowed;
  cpu_set_t one;
  sched_getaffinity(0, sizeof allowed, &allowed);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  const pid_t rival = fork();
  if (rival == 0) {
    spin_for(length);
    _exit(0);
  }
  while (waitpid(rival, nullptr, WNOHANG) == 0) sched_yield();
  sched_setaffinity(0, sizeof allowed, &allowed);
}

const std::map<std::string, void (*)(microseconds)> delays = {
    {"sleep", [](microseconds length) { std::this_thread::sleep_for(length); }},
    {"spin", spin_for},
    {"pages", touch_fresh_pages_for},
    {"compete", compete_for}};

/// Returns for the failures that change the step's calls.
void fail_by(const std::string& fault) {
  std::printf("fault: %s\n", fault.c_str());
  std::fflush(stdout);
  prctl(PR_SET_DUMPABLE, 0);
  if (fault == "die") std::raise(SIGKILL);
  if (fault == "crash") std::raise(SIGSEGV);
  if (fault == "exit") std::exit(3);
  while (fault == "freeze") std::raise(SIGSTOP);
  while (fault == "stall") pause();
  if (fault != "skip" && fault != "count" && fault != "op") refuse(fault);
}

class Traffic {
 public:
  explicit Traffic(const std::string& pattern) : polls_(pattern == "polling"), ring_(pattern == "ring" || polls_) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    if (pattern == "grid") {
      MPI_Comm_split(MPI_COMM_WORLD, rank_ / 2, rank_, &first_);
      MPI_Comm_split(MPI_COMM_WORLD, rank_ % 2, rank_, &second_);
    } else if (pattern != "world" && !ring_) {
      refuse(pattern);
    }
  }

  int rank() const { return rank_; }

  void step(const std::string& failure) {
    if (failure == "skip") return;
    if (ring_) {
      MPI_Request receive = MPI_REQUEST_NULL;
      MPI_Irecv(out_, count, MPI_FLOAT, (rank_ + size_ - 1) % size_, 7, MPI_COMM_WORLD, &receive);
      MPI_Send(in_, count, MPI_FLOAT, (rank_ + 1) % size_, 7, MPI_COMM_WORLD);
      for (int done = 0; polls_ && done == 0;) MPI_Test(&receive, &done, MPI_STATUS_IGNORE);
      MPI_Wait(&receive, MPI_STATUS_IGNORE);
    }
    if (failure == "op") {
      MPI_Barrier(first_);
    } else {
      MPI_Allreduce(in_, out_, failure == "count" ? count / 2 : count, MPI_FLOAT, MPI_SUM, first_);
    }
    if (second_ != MPI_COMM_NULL) MPI_Allreduce(in_, out_, count, MPI_FLOAT, MPI_SUM, second_);
  }

 private:
  static constexpr int count = 256;

  bool polls_;
  bool ring_;
  int rank_ = 0;
  int size_ = 0;
  MPI_Comm first_ = MPI_COMM_WORLD;
  MPI_Comm second_ = MPI_COMM_NULL;
  float in_[count] = {};
  float out_[count] = {};
};

}  // namespace

int main(int argc, char** argv) {
  const Options options(argc, argv);
  MPI_Init(&argc, &argv);
  Traffic traffic(options.text("--pattern"));
  const std::string fault = traffic.rank() == options.number("--rank") ? options.text("--fault") : "none";
  const auto delay = delays.find(fault);
  Clock::duration injected{};

  MPI_Barrier(MPI_COMM_WORLD);
  for (int step = 1; step <= options.number("--steps"); ++step) {
    delays.at(options.text("--work"))(microseconds(options.number("--work-us")));
    if (delay != delays.end() && step % options.number("--every") == 0) {
      const Clock::time_point begin = Clock::now();
      delay->second(std::chrono::milliseconds(options.number("--delay-ms")));
      injected += Clock::now() - begin;
    }
    const bool fails = fault != "none" && delay == delays.end() && step == options.number("--at");
    if (fails) fail_by(fault);
    traffic.step(fails ? fault : "");
  }
  if (delay != delays.end()) std::printf("injected_ms: %.1f\n", std::chrono::duration<double>(injected).count() * 1e3);
  MPI_Finalize();
  return 0;
}
