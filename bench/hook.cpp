// What the hooks add to a job on 8 fake GPUs, and what the agent costs a node.

#include <sys/resource.h>

#include <thread>

#include "base/core/statistics.hpp"
#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "measure.hpp"
#include "support/fake_node.hpp"

namespace joulepod::test {
namespace {

constexpr const char* lowering_config = R"(
[waste]
idle_after = "1s"
[waste.lower_clock]
partitions = ["*"]
after = "1s"
)";

double children_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

void hooks() {
  constexpr int jobs = 500;
  const FakeNode node;
  node.machine()->frozen = false;
  struct Times {
    std::string hook;
    std::vector<double> wall, cpu;
  };
  std::array<Times, 2> all{{{"prolog"}, {"epilog"}}};
  for (int job = 1; job <= jobs; ++job) {
    const Words variables =
        hook_variables(std::to_string(job), "0,1,2,3,4,5,6,7", "max-q-training") +
        Words{"SLURM_CONF=" + node.path("slurm.conf")};
    for (Times& times : all) {
      const double before = children_cpu_seconds();
      times.wall.push_back(1000 *
                           cost_of(Words{"slurm", times.hook} + node.flags(), variables).seconds);
      times.cpu.push_back(1000 * (children_cpu_seconds() - before));
    }
  }
  // Hooks succeed whatever happens, so their work is checked.
  if (node.writes() != 2 * 8 * jobs || node.receipt("1")["gpus"] != 8)
    throw std::runtime_error("the hooks did not do their work");
  for (const Times& times : all) {
    print_figure("hook: " + times.hook + ", median", quantile(times.wall, 0.5), "ms");
    print_figure("hook: " + times.hook + ", p99", quantile(times.wall, 0.99), "ms", "25");
    print_figure("hook: " + times.hook + ", median CPU time", quantile(times.cpu, 0.5), "ms");
  }
}

double cpu_seconds_of(const Process& process) {
  return std::stod(contents_of(fmt::format("/proc/{}/schedstat", process.pid()))) / 1e9;
}

double peak_mb_of(const Process& process) {
  const std::string status = contents_of(fmt::format("/proc/{}/status", process.pid()));
  return std::stod(status.substr(status.find("VmHWM:") + 6)) * 1024 / 1e6;
}

void agents() {
  constexpr int seconds = 65;
  const FakeNode idle;
  const FakeNode busy;
  const FakeNode lowered;
  const FakeNode governed;
  governed.change_all([](fake::Board& board) { board.work = Work::memory_bound; });
  governed.machine()->frozen = false;
  busy.change_all([](fake::Board& board) { board.work = Work::compute_bound; });
  lowered.change_all([](fake::Board& board) { board.waiting = Waiting::loaded; });
  lowered.configure(lowering_config);
  // The agent looks for a job's step among the node's processes.
  const Process step({"bash", "-c", "exec -a 'slurmstepd: [1.batch]' sleep 200"});
  const std::array agents{idle.start_agent(), busy.start_agent(), lowered.start_agent(),
                          governed.start_agent()};
  governed.prolog("1", all_eight, "max-q-auto");
  for (const FakeNode* node : {&busy, &lowered}) {
    node->machine()->frozen = false;
    node->prolog("1", all_eight, "max-q-training");
  }
  // A job's first half minute is sampled more often.
  std::this_thread::sleep_for(std::chrono::seconds(30));
  const std::array before{cpu_seconds_of(*agents[0]), cpu_seconds_of(*agents[1]),
                          cpu_seconds_of(*agents[2]), cpu_seconds_of(*agents[3])};
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  if (busy.receipt("1")["activity"]["working_share"] < 0.99 || !lowered.board(0).lock)
    throw std::runtime_error("the jobs were not followed");
  const std::array<std::pair<std::string, const char*>, 4> cases{
      {{"idle", "0.1"},
       {"8 busy GPUs", "0.2"},
       {"8 lowered clocks", ""},
       {"8 governed GPUs, searching", ""}}};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto& [what, target] = cases.at(i);
    print_figure("agent: " + what + ", CPU",
                 100 * (cpu_seconds_of(*agents.at(i)) - before.at(i)) / seconds, "%", target);
    print_figure("agent: " + what + ", peak memory", peak_mb_of(*agents.at(i)), "MB", "25");
  }
}

void lifting_clocks() {
  const FakeNode node;
  node.configure(std::string(lowering_config) + "[agent]\ninterval = \"1s\"\ngrace = \"1h\"");
  const auto agent = node.start_agent();
  node.prolog("1", all_eight);
  Duration slowest;
  for (int round = 0; round < 10; ++round) {
    node.change_all([](fake::Board& board) { board.set_load({.waiting = Waiting::loaded}); });
    if (!eventually([&] { return node.board(7).lock.has_value(); }))
      throw std::runtime_error("no clock was lowered");
    // So that work returns at any point between two samples.
    pause_for(0.023 * round * units::s);
    const Duration start = uptime();
    node.change_all([](fake::Board& board) { board.work = Work::compute_bound; });
    if (!eventually([&] { return !node.board(7).lock; }))
      throw std::runtime_error("no clock was lifted");
    slowest = std::max(slowest, uptime() - start);
  }
  print_figure("agent: from work to 8 lifted clocks, slowest of 10", slowest / units::s, "s", "1");
}

void hook() {
  hooks();
  agents();
  lifting_clocks();
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::hook); }
