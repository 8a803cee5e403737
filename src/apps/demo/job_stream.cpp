#include "apps/demo/job_stream.hpp"

#include <numbers>

#include "operation/node/requests.hpp"
#include "operation/schedulers/slurm/hooks.hpp"

namespace joulepod {

void JobStream::start_job(Instant now, bool training, std::vector<std::size_t> nodes, double pace) {
  using Owner = std::pair<const char*, const char*>;
  const auto [user, account] = pick(std::array<Owner, 8>{{{"amara", "language"},
                                                          {"bjorn", "language"},
                                                          {"chen", "language"},
                                                          {"dalia", "vision"},
                                                          {"emeka", "vision"},
                                                          {"freya", "biology"},
                                                          {"goran", "biology"},
                                                          {"hana", "serving"}}});
  ++last_id_;
  HookEnvironment hook{.job_id = std::to_string(last_id_),
                       .cluster = "demo",
                       .user = user,
                       .account = account,
                       .partition = training ? "training" : "inference",
                       .restart_count = "0",
                       .gpus = "0-7"};
  if (training)
    hook.profile =
        pick(std::array{"", "", "", "", "max-q-training", "max-q-training", "max-p-training"});
  const char* name = training ? pick(std::array{"pretrain", "fine-tune", "ablation", "distil"})
                              : pick(std::array{"serve", "evaluate"});
  const double duty = std::uniform_real_distribution(training ? 0.75 : 0.5, 0.98)(random_);
  for (const std::size_t index : nodes) {
    nodes_[index].update(now, {}, [&](NodeView& view) {
      return admit_slurm_job(view, hook, {}).map([&] { view.state.jobs.back().stay.name = name; });
    });
    nodes_[index].set_work(training ? Work::compute_bound : Work::memory_bound, duty);
    busy_[index] = true;
  }
  const Duration length =
      std::clamp(std::lognormal_distribution(1.5, 0.9)(random_), 0.3, 40.0) * units::h;
  running_.push_back({hook.job_id, std::move(nodes), now + length / pace});
}

void JobStream::fill_partition(Instant now, bool training, double pace) {
  const std::size_t first = training ? 0 : training_nodes_;
  const std::size_t last = training ? training_nodes_ : nodes_.size();
  std::vector<std::size_t> idle;
  for (std::size_t i = first; i < last; ++i) {
    if (!busy_[i]) idle.push_back(i);
  }
  const double daily = std::sin(2 * std::numbers::pi * (now.since_epoch / units::day - 0.65));
  const double spare =
      (training ? 0.2 - 0.12 * daily : 0.35 - 0.25 * daily) * static_cast<double>(last - first);
  while (static_cast<double>(idle.size()) > spare) {
    const auto size = std::min<std::ptrdiff_t>(
        std::ssize(idle), training ? pick(std::array{1, 1, 2, 2, 4, 4, 8, 16}) : 1);
    start_job(now, training, {idle.begin(), idle.begin() + size}, pace);
    idle.erase(idle.begin(), idle.begin() + size);
  }
}

void JobStream::step(Instant now, double pace) {
  std::erase_if(running_, [&](const Running& job) {
    if (job.end > now) return false;
    for (const std::size_t index : job.nodes) {
      nodes_[index].update(now, {}, [&](NodeView& view) {
        finish_job(view.state, *view.state.live_job(job.id), Ending::reported);
        return Result<void>{};
      });
      nodes_[index].set_work({}, 1);
      busy_[index] = false;
    }
    return true;
  });
  for (const bool training : {true, false}) fill_partition(now, training, pace);
}

}  // namespace joulepod
