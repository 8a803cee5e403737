#pragma once

#include "accounting/clockwork_node.hpp"
#include "operation/node/activity_sampler.hpp"

namespace joulepod::test {

inline const SimulatedLoad working_load{.work = Work::compute_bound};
inline const SimulatedLoad idle_load{.waiting = Waiting::loaded};
inline const SimulatedLoad hung_load{.waiting = Waiting::spinning};
inline const SimulatedLoad no_load;

/// A node in simulated time that is sampled and metered as an agent does it by default.
class WatchedNode {
 public:
  explicit WatchedNode(int gpus) : node(gpus) { node.sample(); }

  void start(const std::string& id, const std::vector<int>& gpus) {
    std::vector<Claim> claims;
    claims.reserve(gpus.size());
    for (const int gpu : gpus) claims.push_back({ClockworkNode::uuid(gpu)});
    node.start(id, claims);
  }
  void set_loads(const SimulatedLoad& load) {
    for (SimulatedBoard& board : node.boards) board.set_load(load);
  }
  void run_for(Duration span) {
    for (Duration done; done < span; done += step) {
      node.wait(step);
      for (SimulatedBoard& board : node.boards)
        board.energy_mj += static_cast<double>(to_mj(board.point().power * step));
      if (is_sampled) {
        log_samples(node.activity_log,
                    {.uptime = node.moment.uptime,
                     .reach = 3 * step,
                     .gpus = sample_held_gpus(node, *must(node.gpus()), node.journal.jobs)},
                    {});
      }
      after_each_sample();
      if (floor_to(node.moment.wall, node.config.meter.interval) == node.moment.wall) node.sample();
    }
  }
  void run_for(Duration span, const SimulatedLoad& load) {
    set_loads(load);
    run_for(span);
  }

  static constexpr Duration step = 5 * units::s;
  ClockworkNode node;
  bool is_sampled = true;
  std::function<void()> after_each_sample = [] {};
};

}  // namespace joulepod::test
