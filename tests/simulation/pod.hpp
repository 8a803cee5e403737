#pragma once

#include <array>
#include <deque>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "apps/server/job_suspender.hpp"
#include "simulation/server.hpp"

namespace joulepod::test::simulation {

/// Keeps jobs' states and run times as Slurm does. It knows nothing else.
class JobTable final : public Scheduler {
 public:
  [[nodiscard]] bool shows_on_node(const JobOnNode& /*job*/) const override { return true; }
  [[nodiscard]] std::optional<bool> holds_node(const JobOnNode& /*job*/) const override {
    return true;
  }
  Result<void> notify_user(const JobOnNode& /*job*/, const std::string& /*text*/) const override {
    return {};
  }
  Result<void> leave_receipt(const JobOnNode& /*job*/,
                             const ShortReceipt& /*receipt*/) const override {
    return {};
  }
  Result<void> cancel(const JobOnNode& /*job*/) const override { return {}; }
  [[nodiscard]] bool can_be_asked() const override { return true; }
  [[nodiscard]] bool could_have_job(const std::string& /*job_id*/) const override { return true; }
  Result<std::vector<JobFacts>> job_facts(const std::vector<std::string>& /*ids*/) const override {
    return {};
  }
  Result<void> extend_time_limit(const std::string& /*job_id*/, int /*minutes*/) const override {
    return {};
  }
  Result<std::vector<QueuedJob>> queue() const override { return {}; }
  Result<void> move_start(const std::string& /*job_id*/, Instant /*start*/) const override {
    return {};
  }

  Result<std::map<std::string, JobInProgress>> jobs_in_progress() const override {
    if (is_down) return failure("the controller is down");
    return jobs;
  }
  Result<void> suspend(const std::string& job_id) const override {
    if (job_id == refused_job) return failure("access is denied");
    jobs.at(job_id).is_suspended = true;
    is_down = goes_down_after_suspending;
    return {};
  }
  Result<void> resume(const std::string& job_id) const override {
    jobs.at(job_id).is_suspended = false;
    return {};
  }

  mutable std::map<std::string, JobInProgress> jobs;
  mutable bool is_down = false;
  bool goes_down_after_suspending = false;
  std::string refused_job;
};

/// Three nodes of eight H100 and their server, second by second, with the default settings.
class Pod : public ::testing::Test {
 protected:
  explicit Pod(const Config& config = {}) : head(time, config) {
    for (int i = 1; i <= 3; ++i) {
      Machine& node = nodes.emplace_back(fmt::format("n{}", i), 8, time);
      node.has_bmc = false;
      node.boot();
    }
    start_suspender();
    run(3);
  }

  struct Job {
    std::size_t node = 0;
    int first_gpu = 0;
    int gpus = 8;
    std::optional<Work> work = Work::compute_bound;
    std::string profile;
    std::string partition = "gpu";
  };

  void start(const std::string& id, const Job& job) {
    HookEnvironment hook{.job_id = id, .user = "user" + id, .partition = job.partition};
    if (!job.profile.empty()) hook.profile = job.profile;
    for (int i = 0; i < job.gpus; ++i) hook.gpus += nodes[job.node].uuid(job.first_gpu + i) + ',';
    nodes[job.node].prolog(hook);
    jobs[id] = job;
    slurm.jobs[id] = {};
    set_loads();
  }
  void end(const std::string& id) {
    jobs.at(id).work.reset();
    set_loads();
    nodes[jobs.at(id).node].epilog(id);
    jobs.erase(id);
    slurm.jobs.erase(id);
  }

  void set(const PowerLimit& limit, const std::string& name = "cluster") {
    ClusterSettings next = head.settings();
    next.limits[name] = limit;
    ASSERT_TRUE(head.change(next, limit.force));
  }
  void remove_limits() { ASSERT_TRUE(head.change({})); }
  void kill_server() {
    suspender.reset();
    head.kill();
  }
  void start_server() {
    head.start();
    start_suspender();
  }

  void run(int seconds) {
    for (int second = 0; second < seconds; ++second) step();
  }

  [[nodiscard]] double cap(std::size_t node, int gpu = 0) const {
    return nodes[node].boards[gpu].limit / units::W;
  }
  [[nodiscard]] double slowdown(std::size_t node) const {
    return 1 / nodes[node].boards[0].point().speed - 1;
  }
  [[nodiscard]] double sum_of_caps() const {
    return total([](const SimulatedBoard& board) { return board.limit; });
  }
  [[nodiscard]] double draw() const {
    return total([](const SimulatedBoard& board) { return board.point().power; });
  }
  /// Of the true draw, over every such span that began at second `first` or later.
  [[nodiscard]] double highest_mean(std::ptrdiff_t first, int seconds) const {
    double highest = 0;
    for (auto from = draws.begin() + first; draws.end() - from >= seconds; ++from)
      highest = std::max(highest, std::accumulate(from, from + seconds, 0.0) / seconds);
    return highest;
  }
  [[nodiscard]] LimitStatus limit() const { return head.status().limits.at(0); }

  Instant time = at("2027-07-07T00:00Z");
  std::deque<Machine> nodes;
  std::array<Wire, 3> wires;
  Head head;
  JobTable slurm;
  std::optional<JobSuspender> suspender;
  std::map<std::string, Job> jobs;
  /// In watts, for each second so far.
  std::vector<double> draws;

 private:
  /// In watts, with the hosts.
  [[nodiscard]] double total(Power (*of_board)(const SimulatedBoard&)) const {
    Power sum;
    for (const Machine& node : nodes) {
      sum += node.host_power();
      for (const SimulatedBoard& board : node.boards) sum += of_board(board);
    }
    return sum / units::W;
  }

  void start_suspender() {
    suspender.emplace(head.config().budget, head.fleet(), head.store(), slurm);
    must(suspender->load());
    head.keeper().set_suspended(suspender->suspended());
  }

  void set_loads() {
    for (const auto& [id, job] : jobs) {
      const std::optional<Work> work = slurm.jobs.at(id).is_suspended ? std::nullopt : job.work;
      for (int i = 0; i < job.gpus; ++i) nodes[job.node].set_work(job.first_gpu + i, work);
    }
  }

  void step() {
    set_loads();
    draws.push_back(draw());
    time = time + units::s;
    for (auto& [id, job] : slurm.jobs) job.run_time += job.is_suspended ? Duration{} : units::s;
    for (Machine& node : nodes) node.tick();
    // A lowering, its confirmation and a raise all fit in a second.
    for (int round = 0; round < 3; ++round) {
      if (head.is_up()) head.tick();
      for (std::size_t i = 0; i < nodes.size(); ++i) wires.at(i).carry(nodes[i], head, time);
    }
    if (!head.is_up()) return;
    if (const auto limits = head.keeper().unreachable_limits()) suspender->follow(*limits);
    head.keeper().set_suspended(suspender->suspended());
  }
};

}  // namespace joulepod::test::simulation
