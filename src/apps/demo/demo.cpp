#include "apps/demo/demo.hpp"

#include <poll.h>

#include <filesystem>

#include "apps/demo/job_stream.hpp"
#include "apps/demo/simulated_fabric.hpp"
#include "apps/server/server.hpp"
#include "base/os/folder.hpp"
#include "base/os/signals.hpp"
#include "operation/node/requests.hpp"

namespace joulepod {
namespace {

constexpr int demo_nodes = 127;
constexpr int training_nodes = 96;
constexpr int nodes_in_a_rack = 4;
constexpr Duration demo_history = 7 * units::day;
constexpr Duration history_step = 5 * units::min;
constexpr Duration live_step = 2 * units::s;
constexpr double live_pace = 60;
/// Two faults for the console to show: the last node's agent is down, and a BMC caps one GPU.
constexpr int silent_node = demo_nodes - 1;
constexpr int capped_node = 57;

constexpr std::string_view demo_config = R"(
[site]
site = "california"
[accounting]
cluster = "dgx-h100:127"
[meter]
bucket = "1h"
[server]
name = "Simulated pod"
munge = false
report_interval = "2s"
)";

class Demo {
 public:
  Demo() : folder_(std::filesystem::temp_directory_path() / "joulepod-demo-XXXXXX") {}
  Demo(const Demo&) = delete;
  Demo& operator=(const Demo&) = delete;

  ~Demo() {
    for (SimulatedNode& node : nodes_) node.stop_link();
    server_.reset();
    nodes_.clear();
    std::error_code ignored;
    if (made_folder_) std::filesystem::remove_all(folder_, ignored);
  }

  Result<DemoAccess> start(const ListenAddress& listen) {
    made_folder_ = ::mkdtemp(folder_.data()) != nullptr;
    if (!made_folder_) return system_failure("make a temporary folder");
    TRY(write_text_file(folder_ + "/config.toml", demo_config));
    Config config = TRY(load_config({.config = Setting{folder_ + "/config.toml"}}, whole_config));
    config.server.state_dir = folder_;
    config.server.listen = listen;
    server_ = TRY(Server::start(TRY(ClusterService::open(config, /*simulated=*/true))));
    ClusterService& service = server_->service();
    TRY(make_groups(service));
    const SystemSpec system = TRY(find_named(service.catalog.systems, "dgx-h100", "system"));
    TRY(play_history(service, system));
    TRY(dump_fabric(system));

    config.server.url = server_->url();
    for (int i = 0; i < demo_nodes; ++i) {
      service.fleet.expect(nodes_[i].name());
      if (i == silent_node) continue;
      config.server.token = TRY(service.store->create_token(nodes_[i].name(), Role::agent, "demo"));
      nodes_[i].connect(config.server);
    }
    step();
    const auto reporting = [&] {
      return std::ranges::count_if(service.fleet.nodes(), &SeenNode::reporting);
    };
    for (int tries = 0; tries < 200 && reporting() < demo_nodes - 1; ++tries)
      pause_for(0.05 * units::s);

    const std::string token_file = folder_ + "/token";
    TRY(write_text_file(token_file,
                        TRY(service.store->create_token("demo", Role::administrator, "demo"))));
    return DemoAccess{server_->url(),
                      [this] {
                        return server_->url() + "/login?code=" +
                               server_->service().gate.issue_login({"demo", Role::administrator},
                                                                   12 * units::h);
                      },
                      token_file};
  }

  /// Call it often: it hands on new policies at once, and moves the jobs on when that is due.
  void step() {
    const Instant now = wall_clock();
    const bool due = now - stepped_ >= live_step;
    const bool meter = due && floor_to(now, units::min) != floor_to(stepped_, units::min);
    if (due) {
      jobs_.value().step(now, live_pace);
      stepped_ = now;
    }
    for (SimulatedNode& node : nodes_) {
      if (due || node.has_update()) node.reconcile(now, meter);
    }
  }

 private:
  static std::string node_range(int first, int last) {
    return fmt::format("dgx[{:03}-{:03}]", first, last);
  }

  static Result<void> make_groups(ClusterService& service) {
    TRY(service.change([](ClusterSettings& settings) -> Result<AuditEntry> {
      for (int first = 1; first <= demo_nodes; first += nodes_in_a_rack) {
        settings.groups[fmt::format("rack-{:02}", first / nodes_in_a_rack + 1)] = {
            GroupKind::rack, node_range(first, std::min(demo_nodes, first + nodes_in_a_rack - 1))};
      }
      settings.groups["training"] = {GroupKind::partition, node_range(1, training_nodes)};
      settings.groups["inference"] = {
          .kind = GroupKind::partition,
          .nodes = node_range(training_nodes + 1, demo_nodes),
          .assignment = Assignment{ProfileName(Profile::max_q_inference)}};
      const Instant tomorrow = floor_to(wall_clock(), units::h) + units::day;
      settings.limits["demand-response"] = {.power = 700 * units::kW,
                                            .on = Metered::facility,
                                            .from = tomorrow,
                                            .until = tomorrow + 3 * units::h};
      settings.limits["smaller-feed"] = {
          .power = 560 * units::kW, .group = "training", .shadow = true};
      return AuditEntry{.who = "demo",
                        .action = AuditAction::set_group,
                        .target = "the pod",
                        .after = {{"groups", settings.groups.size()}}};
    }));
    return {};
  }

  Result<void> dump_fabric(const SystemSpec& system) const {
    std::vector<std::string> hosts;
    hosts.reserve(nodes_.size());
    for (const SimulatedNode& node : nodes_) hosts.push_back(node.name());
    TRY(make_private_folder(fabric_folder_in(folder_)));
    return write_text_file(fabric_folder_in(folder_) + "/simulated.txt",
                           TRY(simulated_fabric_dump(system, hosts)));
  }

  /// What Slurm would say of the jobs that did not complete.
  Result<void> record_states(LedgerStore& ledger) const {
    std::vector<AttemptUpdate> updates;
    TRY(ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
      for (const auto& [id, state] : jobs_.value().unsuccessful()) {
        for (const ListedAttempt& each : snapshot.find_attempts({.ids = {id}}))
          updates.push_back(
              {.attempt = each.id, .state = reported_as(state), .confirmed_end = each.period.end});
      }
      return {};
    }));
    return ledger.update_attempts(updates);
  }

  Result<void> play_history(ClusterService& service, const SystemSpec& system) {
    const Instant end = floor_to(wall_clock(), units::min);
    const Instant begin = floor_to(end - demo_history, units::h);
    for (int i = 0; i < demo_nodes; ++i) {
      NodeConfig config = service.config;
      config.node_name = fmt::format("dgx{:03}", i + 1);
      SimulatedNode& node = nodes_.emplace_back(std::move(config), system, service.catalog, begin);
      if (i == capped_node) node.boards()[5].outside_limit = 500 * units::W;
      node.update(begin, {.meter = true}, [&](NodeView& view) {
        adopt_policy(view, service.fleet.node(node.name()).value().place->policy);
        return Result<void>{};
      });
    }
    jobs_.emplace(nodes_, training_nodes);

    std::vector<std::pair<Instant, Power>> power;
    for (Instant t = begin; t < end; t = t + units::min) {
      const bool on_the_hour = t == floor_to(t, units::h);
      if (t == floor_to(end - 8 * units::h, units::h)) jobs_->show_each_flaw();
      // Towards the present, jobs get as short as the live ones.
      if (t == floor_to(t, history_step)) jobs_->step(t, end - t < 2 * units::h ? 4 : 1);
      Power total;
      for (int i = 0; i < demo_nodes; ++i) {
        if (on_the_hour) nodes_[i].update(t, {.meter = true});
        if (i != silent_node) total += nodes_[i].it_power();
      }
      power.emplace_back(t, total);
    }
    std::vector<UsageBatch> usage;
    for (SimulatedNode& node : nodes_)
      std::ranges::move(node.take_usage(), std::back_inserter(usage));
    const Ledger ledger = TRY(open_ledger_file(service.ledger_file(), LedgerStore::Access::write));
    TRY(ledger->add_usage(usage));
    TRY(record_states(*ledger));
    return service.store->add_power(power);
  }

  std::string folder_;
  bool made_folder_ = false;
  std::unique_ptr<Server> server_;
  std::deque<SimulatedNode> nodes_;
  std::optional<JobStream> jobs_;
  Instant stepped_;
};

}  // namespace

Result<void> run_demo(const ListenAddress& listen,
                      const std::function<void(const DemoAccess&)>& ready) {
  const Signals signals{SIGINT, SIGTERM, SIGHUP};
  Demo demo;
  ready(TRY(demo.start(listen)));
  pollfd stop{.fd = signals.fd(), .events = POLLIN};
  while (::poll(&stop, 1, 100) <= 0) demo.step();
  return {};
}

}  // namespace joulepod
