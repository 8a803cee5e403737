#include "apps/demo/simulated_node.hpp"

#include <unistd.h>

#include "operation/node/activity_sampler.hpp"
#include "operation/node/requests.hpp"
#include "operation/node/steering.hpp"

namespace joulepod {

SimulatedNode::SimulatedNode(NodeConfig config, const SystemSpec& system, const Catalog& catalog,
                             Instant booted)
    : config_(std::move(config)), booted_(booted), time_(booted) {
  const std::string model = "Simulated " + system.gpu.aliases.front();
  for (int i = 0; i < system.gpus_per_node; ++i) {
    SimulatedBoard& board = boards_.emplace_back(SimulatedBoard::of(system.gpu));
    gpus_.gpus.push_back(simulated_gpu(board, {i, i, fmt::format("GPU-{}-{}", name(), i), model},
                                       [this] { return time_ - booted_; }));
  }
  model_ = joulepod::model_of(catalog, model, gpus_.gpus.front()->abilities());
  change_boards([](SimulatedBoard& board, int /*index*/) { board.noise = 0.03; });
}

Result<void> SimulatedNode::save(const NodeState& state, Warnings& /*problems*/) {
  state_ = state;
  return {};
}

std::optional<Contact> SimulatedNode::contact() {
  const std::lock_guard guard(mutex_);
  return contact_;
}

Result<void> SimulatedNode::store_usage(const UsageBatch& batch) {
  const std::lock_guard guard(mutex_);
  usage_.push_back(batch);
  return {};
}

std::vector<UsageBatch> SimulatedNode::take_usage() {
  const std::lock_guard guard(mutex_);
  std::vector<UsageBatch> all(std::make_move_iterator(usage_.begin()),
                              std::make_move_iterator(usage_.end()));
  usage_.clear();
  return all;
}

NodeReport SimulatedNode::update(Instant time, const Pass& pass, const Node::Edit& edit) {
  time_ = std::max(time_, time);
  // The boards change only at a pass, so one sample stands for all the time since the last.
  log_samples(activity_,
              {.uptime = time_ - booted_,
               .reach = 2 * units::h,
               .gpus = sample_held_gpus(*this, gpus_, state_.jobs)},
              {});
  return node_.update(pass, edit).value();
}

void SimulatedNode::govern_until(Instant time) {
  if (!governor_) {
    // Long periods keep the demo's start quick.
    governor_.emplace(
        node_, static_cast<Hardware&>(*this), GovernorConfig{.period = 3 * units::min},
        NodeGovernor::Sources{.is_own = &NodeJob::relies_on_agent,
                              .progress = [](const NodeJob& /*job*/) { return std::nullopt; }});
  }
  governor_->follow(update(time_, {.all_gpus = true}, [](NodeView& view) {
    set_agent(view.state, identify_process(::getpid()));
    return Result<void>{};
  }));
  for (auto due = governor_->next_due(); due && booted_ + *due < time;
       due = governor_->next_due()) {
    time_ = std::max(time_, booted_ + *due) + 0.001 * units::s;
    governor_->act_if_due();
  }
}

void SimulatedNode::change_boards(const std::function<void(SimulatedBoard&, int index)>& change) {
  it_power_ = {};
  for (int i = 0; i < std::ssize(boards_); ++i) {
    boards_[i].advance(time_ - booted_);
    change(boards_[i], i);
    it_power_ += boards_[i].point().power + model_.host_power.value();
  }
}

void SimulatedNode::connect(const ServerConfig& server) {
  const auto usage_after = [this](const UsageCursor& after, int /*most*/) -> Result<UsagePage> {
    const std::lock_guard guard(mutex_);
    while (dropped_ < after.row && !usage_.empty()) {
      usage_.pop_front();
      ++dropped_;
    }
    if (usage_.empty()) return UsagePage{};
    return UsagePage{.after = after, .last = {.row = dropped_ + 1}, .batches = {usage_.front()}};
  };
  const auto keep_contact = [this](const Contact& contact) {
    const std::lock_guard guard(mutex_);
    contact_ = contact;
    return Result<void>{};
  };
  const auto now = [this] {
    const Instant wall = wall_clock();
    return Moment{wall, wall - booted_, "simulated"};
  };
  link_ = std::make_unique<ServerLink>(server, name(),
                                       ServerLink::Callbacks{.usage_after = usage_after,
                                                             .wake = [] {},
                                                             .log = [](const std::string&) {},
                                                             .keep_contact = keep_contact,
                                                             .now = now});
}

void SimulatedNode::reconcile(Instant time, bool meter) {
  const std::optional<NodePolicy> policy = link_ ? link_->new_policy() : std::nullopt;
  NodeReport report = update(time, {.all_gpus = true, .meter = meter}, [&](NodeView& view) {
    if (policy) adopt_policy(view, *policy);
    return Result<void>{};
  });
  if (link_) link_->set_report(agent_report(report));
}

void SimulatedNode::stop_link() {
  if (link_) link_->stop();
}

}  // namespace joulepod
