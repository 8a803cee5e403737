// What the hooks add to a job on 8 fake GPUs, and what the agent costs a node.

#include <sys/resource.h>

#include <thread>

#include "base/core/statistics.hpp"
#include "base/core/text.hpp"
#include "measure.hpp"
#include "support/fake_node.hpp"

namespace joulepod::test {
namespace {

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
  busy.machine()->frozen = false;
  const std::array agents{idle.start_agent(), busy.start_agent()};
  // The agent looks for a job's step among the node's processes.
  const Process step({"bash", "-c", "exec -a 'slurmstepd: [1.batch]' sleep 100"});
  busy.prolog("1", "0,1,2,3,4,5,6,7", "max-q-training");
  const std::array before{cpu_seconds_of(*agents[0]), cpu_seconds_of(*agents[1])};
  std::this_thread::sleep_for(std::chrono::seconds(seconds));
  if (busy.limits()[0] != max_q_h100_watts) throw std::runtime_error("the job did not last");
  for (const std::size_t i : {0, 1}) {
    const std::string what = i == 0 ? "agent: idle, " : "agent: with a job, ";
    print_figure(what + "CPU", 100 * (cpu_seconds_of(*agents.at(i)) - before.at(i)) / seconds, "%",
                 "0.1");
    print_figure(what + "peak memory", peak_mb_of(*agents.at(i)), "MB", "25");
  }
}

void hook() {
  hooks();
  agents();
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::hook); }
