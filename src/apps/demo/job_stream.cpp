#include "apps/demo/job_stream.hpp"

#include <numbers>

#include "base/formats/host_list.hpp"
#include "operation/node/requests.hpp"
#include "operation/schedulers/slurm/hooks.hpp"

namespace joulepod {

void JobStream::show_each_flaw() {
  flaws_to_show_ = {Flaw::sleeps, Flaw::uses_half, Flaw::idles, Flaw::hangs, Flaw::overheats};
}

/// Small jobs are the careless ones, and any job can hang or fail.
JobStream::Flaw JobStream::pick_flaw(std::size_t nodes) {
  const double chance = std::uniform_real_distribution()(random_);
  if (chance < 0.1) return pick(std::array{Flaw::hangs, Flaw::fails, Flaw::overheats});
  return nodes == 1 && chance < 0.5 ? pick(std::array{Flaw::sleeps, Flaw::uses_half, Flaw::idles})
                                    : Flaw::none;
}

void JobStream::start_job(Instant now, bool training, std::vector<std::size_t> nodes, double pace) {
  using Payer = std::pair<const char*, const char*>;
  const auto [user, account] = pick(std::array<Payer, 8>{{{"amara", "language"},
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
  double duty = std::uniform_real_distribution(training ? 0.75 : 0.5, 0.98)(random_);
  const Duration length =
      std::clamp(std::lognormal_distribution(1.5, 0.9)(random_), 0.3, 40.0) * units::h / pace;
  Running job{.id = hook.job_id, .nodes = std::move(nodes), .end = now + length};
  if (training) job.flaw = pick_flaw(job.nodes.size());
  Duration work_time = 0.6 * length;
  if (training && !flaws_to_show_.empty()) {
    job.flaw = flaws_to_show_.back();
    flaws_to_show_.pop_back();
    job.end = now + 365 * units::day;
    work_time = units::h;
  }
  if (training && job.nodes.size() == 1 && job.flaw == Flaw::none && governed_jobs_left_ > 0) {
    --governed_jobs_left_;
    job.is_governed = true;
    nodes_[job.nodes.front()].govern_until(now);
    job.end = now + 6 * units::h;
    hook.profile = auto_profile_name;
    duty = 1;
  }
  if (job.flaw == Flaw::idles || job.flaw == Flaw::hangs) job.stalls_at = now + work_time;

  std::vector<std::string> names;
  names.reserve(job.nodes.size());
  for (const std::size_t index : job.nodes) names.push_back(nodes_[index].name());
  hook.nodes = compress_hosts(names);
  for (const std::size_t index : job.nodes) {
    nodes_[index].update(now, {}, [&](NodeView& view) {
      return admit_slurm_job(view, hook, {}).map([&] { view.state.jobs.back().stay.name = name; });
    });
    nodes_[index].change_boards([&](SimulatedBoard& board, int gpu) {
      if (job.flaw == Flaw::sleeps || (job.flaw == Flaw::uses_half && gpu >= 4)) return;
      board.set_load({.work = training ? Work::compute_bound : Work::memory_bound, .duty = duty});
      if (job.flaw == Flaw::overheats && index == job.nodes.back() && gpu == 2)
        board.hot_clock = 0.6 * board.curve.top_clock;
    });
    busy_[index] = true;
  }
  running_.push_back(std::move(job));
}

void JobStream::stall(Running& job, Instant now) {
  job.stalls_at.reset();
  for (const std::size_t index : job.nodes) {
    nodes_[index].update(now, {.meter = true});
    nodes_[index].change_boards([&](SimulatedBoard& board, int /*gpu*/) {
      board.set_load({.waiting = job.flaw == Flaw::hangs ? Waiting::spinning : Waiting::loaded});
    });
  }
}

void JobStream::end_job(const Running& job, Instant now) {
  if (job.flaw == Flaw::hangs) unsuccessful_[job.id] = JobState::timeout;
  if (job.flaw == Flaw::fails) unsuccessful_[job.id] = JobState::failed;
  for (const std::size_t index : job.nodes) {
    nodes_[index].update(now, {}, [&](NodeView& view) {
      finish_job(view.state, *view.state.live_job(job.id), Ending::reported);
      return Result<void>{};
    });
    nodes_[index].change_boards([](SimulatedBoard& board, int /*gpu*/) {
      board.set_load({});
      board.hot_clock.reset();
    });
    busy_[index] = false;
  }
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
    int wanted = training ? pick(std::array{1, 1, 2, 2, 4, 4, 8, 16}) : 1;
    if (training && !flaws_to_show_.empty())
      wanted =
          flaws_to_show_.back() == Flaw::hangs || flaws_to_show_.back() == Flaw::overheats ? 2 : 1;
    const auto size = std::min<std::ptrdiff_t>(std::ssize(idle), wanted);
    start_job(now, training, {idle.begin(), idle.begin() + size}, pace);
    idle.erase(idle.begin(), idle.begin() + size);
  }
}

void JobStream::step(Instant now, double pace) {
  for (Running& job : running_) {
    if (job.is_governed) nodes_[job.nodes.front()].govern_until(now);
    if (job.stalls_at && *job.stalls_at <= now) stall(job, now);
    if (job.end <= now) end_job(job, now);
  }
  std::erase_if(running_, [&](const Running& job) { return job.end <= now; });
  for (const bool training : {true, false}) fill_partition(now, training, pace);
}

}  // namespace joulepod
