// 2 048 agents of 8 GPUs report to a real server every 10 s over loopback. Each is the agent's real
// link with a made-up report, and sends a row of usage at once when the measuring starts.

#include <sys/resource.h>

#include <deque>

#include "apps/server/store.hpp"
#include "base/core/statistics.hpp"
#include "measure.hpp"
#include "operation/agent/server_link.hpp"
#include "support/test_server.hpp"

namespace joulepod::test {
namespace {

constexpr int agent_count = 2048;

class StandInAgent {
 public:
  StandInAgent(const std::string& name, const ServerConfig& config)
      : report_{.node = name, .keeps_leases = true} {
    const GpuSetting setting{700 * units::W};
    for (int i = 0; i < 8; ++i) {
      report_.gpus.push_back(
          {.identity = {i, i, fmt::format("GPU-{:036}", i), "NVIDIA H100 80GB HBM3"},
           .method = ProfileMethod::baseline,
           .range = PowerRange{200 * units::W, 700 * units::W, 700 * units::W},
           .demand = setting.limit,
           .baseline = setting,
           .wanted = setting,
           .applied = setting,
           .enforced_limit = setting.limit,
           .power = 612.5 * units::W,
           .throttle_reasons = {ThrottleReason::power_cap},
           .jobs = {"4711"}});
    }
    const HeldGpu held{.gpu = report_.gpus[0].identity.uuid,
                       .activity = {.activity = Activity::working,
                                    .lasted = 3600.123456 * units::s,
                                    .power = 612.3456789 * units::W,
                                    .clock = {.busy = 5 * units::min,
                                              .clock_share = 0.9123456789,
                                              .limit_share = 0.9876543211}}};
    report_.jobs.push_back({.stay = {"pod", "4711"}, .claims = std::vector(8, held)});
    const auto usage = [this](const UsageCursor& after, int /*most*/) -> Result<UsagePage> {
      if (after.row >= rows) return UsagePage{};
      const UsageRow row{
          .period = {wall_clock() - units::min, wall_clock()},
          .amounts = {.gpu_ms = 1, .gpu_mj = 1},
          .stream = static_cast<std::int64_t>(std::hash<std::string>()(report_.node) >> 12),
          .sequence = after.row + 1};
      return UsagePage{
          .after = after, .last = {.row = after.row + 1}, .batches = {{.rows = {row}}}};
    };
    link.emplace(config, name,
                 ServerLink::Callbacks{usage, [this] { take_policy(); }, [](const std::string&) {},
                                       [](const Contact&) { return Result<void>{}; }});
    link->set_report(report_);
  }

  std::atomic<int> rows = 0;
  std::optional<ServerLink> link;

 private:
  void take_policy() {
    report_.policy = link->new_policy().value_or(report_.policy);
    report_.uptime = uptime();
    for (ReportedGpu& gpu : report_.gpus) {
      if (report_.policy.budget_caps.in_force())
        gpu.applied.limit = gpu.wanted.limit =
            report_.policy.budget_caps.gpus.at(gpu.identity.uuid);
    }
    link->set_report(report_);
  }

  AgentReport report_;
};

double cpu_seconds_of(pid_t pid) {
  const std::string status = contents_of(fmt::format("/proc/{}/stat", pid));
  const auto fields = split(status, ' ');
  return (std::stod(std::string(fields[13])) + std::stod(std::string(fields[14]))) /
         static_cast<double>(::sysconf(_SC_CLK_TCK));
}

double seconds_for(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void serve_a_large_cluster() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);

  const TestServer server("");
  const auto store = Store::open(server.state_dir()).value();
  server.ask("PUT", "/api/v1/groups/all",
             fmt::format(R"({{"nodes": "dgx[0001-{}]"}})", agent_count));
  std::deque<StandInAgent> agents;
  for (int i = 1; i <= agent_count; ++i) {
    const std::string name = fmt::format("dgx{:04}", i);
    agents.emplace_back(
        name, ServerConfig{.url = server.url(),
                           .token = store->create_token(name, Role::agent, "bench").value()});
  }
  const auto wait_for_all = [&] {
    const auto done = [&] {
      pause_for(0.1 * units::s);
      return server.ask("GET", "/api/v1/groups")["groups"][0]["states"]["applied"] == agent_count;
    };
    if (!eventually(done, 60)) throw std::runtime_error("not every agent reported");
  };
  wait_for_all();

  for (StandInAgent& agent : agents) ++agent.rows;
  const auto print_load = [&](std::string_view what) {
    const double cpu_before = cpu_seconds_of(server.pid());
    const double period = seconds_for([] { pause_for(30 * units::s); });
    print_figure(what, (cpu_seconds_of(server.pid()) - cpu_before) / period, "cores", "0.25");
  };
  print_load("server: CPU with 2 048 agents");

  print_figure("server: a group's change, until all confirm it", seconds_for([&] {
                 server.ask("POST", "/api/v1/changes",
                            R"({"group": "all", "profile": "max-q-training"})");
                 wait_for_all();
               }),
               "s", "3");

  HttpClient http;
  const Words viewer = bearer(server.token("vic", "viewer"));
  for (const char* path : {"/api/v1/overview", "/api/v1/nodes", "/api/v1/nodes/dgx0007",
                           "/api/v1/groups", "/api/v1/jobs", "/metrics"}) {
    std::vector<double> seconds;
    for (int i = 0; i < 200; ++i) {
      pause_for(0.025 * units::s);
      seconds.push_back(seconds_for([&] {
        if (http.call({server.url() + path, viewer}).value().status != 200)
          throw std::runtime_error(path);
      }));
    }
    print_figure(fmt::format("server: p99 of GET {}", path), 1000 * quantile(seconds, 0.99), "ms",
                 "50");
  }
  print_figure("server: a power limit, until all have met it", seconds_for([&] {
                 if (server.run({"budget", "set", "10MW", "--wait", "1min"}).status != 0)
                   throw std::runtime_error("the limit was not met");
               }),
               "s", "5");
  print_load("server: CPU under that limit");
  const std::string status = contents_of(fmt::format("/proc/{}/status", server.pid()));
  print_figure("server: peak memory",
               std::stod(status.substr(status.find("VmHWM:") + 6)) * 1024 / 1e6, "MB", "300");
  for (StandInAgent& agent : agents) agent.link->stop();
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::serve_a_large_cluster); }
