#pragma once

#include <map>
#include <random>

#include "apps/demo/simulated_node.hpp"
#include "inputs/sacct/job_state.hpp"

namespace joulepod {

/// Made-up jobs that come and go on simulated nodes, through the same edits as Slurm's hooks.
class JobStream {
 public:
  /// The first `training_nodes` are the training partition, and the rest serve inference.
  JobStream(std::deque<SimulatedNode>& nodes, std::size_t training_nodes)
      : nodes_(nodes), training_nodes_(training_nodes), busy_(nodes.size()) {}

  /// Ends the jobs that are due, and starts others towards the demand of that hour. `pace` shortens
  /// the new ones, so that a viewer sees them turn over.
  void step(Instant now, double pace);
  /// The next jobs have one kind of waste each, and do not end.
  void show_each_flaw();
  /// By id, those that have failed or timed out.
  [[nodiscard]] const std::map<std::string, JobState>& unsuccessful() const {
    return unsuccessful_;
  }

 private:
  enum class Flaw { none, sleeps, uses_half, idles, hangs, overheats, fails };

  struct Running {
    std::string id;
    std::vector<std::size_t> nodes;
    Instant end;
    Flaw flaw = Flaw::none;
    bool is_governed = false;
    /// When its work gives way to idling or to a hang.
    std::optional<Instant> stalls_at;
  };

  void start_job(Instant now, bool training, std::vector<std::size_t> nodes, double pace);
  Flaw pick_flaw(std::size_t nodes);
  void stall(Running& job, Instant now);
  void end_job(const Running& job, Instant now);
  void fill_partition(Instant now, bool training, double pace);
  template <class Choices>
  auto pick(const Choices& choices) {
    return choices[random_() % choices.size()];
  }

  std::deque<SimulatedNode>& nodes_;
  std::size_t training_nodes_;
  std::vector<bool> busy_;
  std::vector<Running> running_;
  std::vector<Flaw> flaws_to_show_;
  std::map<std::string, JobState> unsuccessful_;
  int last_id_ = 41'000;
  /// The first few jobs of one node have max-q-auto. They are over long before the demo goes live.
  int governed_jobs_left_ = 3;
  std::mt19937 random_{7};
};

}  // namespace joulepod
