// A metered year of 1024 nodes, written as ledger version 2: its upgrade with a kill half-way, its
// reports, and its downloads from a server. It takes 6 GB in the temporary folder.
// Usage: bench-year [DAYS]

#include <csignal>
#include <filesystem>
#include <random>

#include "base/core/statistics.hpp"
#include "base/os/clock.hpp"
#include "measure.hpp"
#include "operation/ledger/sqlite/tables.hpp"
#include "support/test_server.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

constexpr int node_count = 1024;
constexpr int user_count = 500;
constexpr std::int64_t first_ms = 1704067200000;  // 2024-01-01
constexpr std::int64_t bucket_ms = 900'000;

/// Jobs of 15 min to 8 h take blocks of 1, 4 or 16 nodes, and a block is idle for a fifth of the
/// time.
class MeteredYear {
 public:
  explicit MeteredYear(Database& db) : db_(db) {
    for (int first = 0; first < node_count; first += blocks_.back().size)
      blocks_.push_back({.first = first, .size = first < 256 ? 1 : first < 512 ? 4 : 16});
    for (int node = 1; node <= node_count; ++node)
      db_.execute("INSERT INTO nodes (name) VALUES (?)", fmt::format("dgx{:04}", node));
    for (int user = 0; user <= user_count; ++user) {
      const bool idle = user == 0;
      db_.insert_row("labels", {{"use", idle ? "idle" : "job"},
                                {"user", idle ? "" : user_name(user)},
                                {"account", idle ? "" : account_of(user)},
                                {"partition", idle ? "" : "gpu"},
                                {"profile", "default"},
                                {"gpu_model", "NVIDIA H100 80GB HBM3"},
                                {"gpu_method", "counter"},
                                {"host_method", "bmc"},
                                {"simulated", false}});
    }
    db_.execute("UPDATE ledger SET longest_row_ms = ?", bucket_ms + 50);
  }

  void write_bucket(std::int64_t bucket) {
    for (Block& block : blocks_) {
      if (bucket == block.until) begin_job(block, bucket);
      for (int i = 0; i < block.size; ++i) write_row(block, i, bucket);
    }
  }

  std::int64_t gpu_mj = 0;

 private:
  struct Block {
    int first = 0;
    int size = 0;
    std::int64_t until = 0;
    int user = 0;
    std::optional<std::int64_t> attempt;
    std::int64_t first_stay = 0;
  };

  static std::string user_name(int user) { return fmt::format("user{}", user); }
  static std::string account_of(int user) { return fmt::format("lab{}", user % 40); }
  /// An agent reads its meter a few milliseconds into a bucket.
  static std::int64_t edge_ms(std::int64_t node, std::int64_t bucket) {
    return first_ms + bucket * bucket_ms + 5 + (node * 7 + bucket * 13) % 40;
  }

  void begin_job(Block& block, std::int64_t bucket) {
    block.until = bucket + 1 + static_cast<std::int64_t>(random_() % 32);
    block.user = random_() % 5 == 0 ? 0 : 1 + static_cast<int>(random_() % user_count);
    block.attempt.reset();
    if (block.user == 0) return;
    const std::int64_t start_ms = first_ms + bucket * bucket_ms;
    const std::int64_t end_ms = first_ms + block.until * bucket_ms + 50;
    ++jobs_;
    block.attempt = db_.insert_row("runs", {{"job_id", std::to_string(jobs_)},
                                            {"cluster", "pod"},
                                            {"attempt", "0"},
                                            {"start_ms", start_ms},
                                            {"end_ms", end_ms},
                                            {"user", user_name(block.user)},
                                            {"account", account_of(block.user)},
                                            {"partition", "gpu"},
                                            {"name", "train"}});
    for (int i = 0; i < block.size; ++i) {
      const std::int64_t stay = db_.insert_row("stays", {{"run", block.attempt},
                                                         {"node", block.first + i + 1},
                                                         {"start_ms", start_ms},
                                                         {"end_ms", end_ms},
                                                         {"finished", true},
                                                         {"end_estimated", false},
                                                         {"gpus", 8},
                                                         {"notes", "[]"}});
      if (i == 0) block.first_stay = stay;
    }
  }

  void write_row(const Block& block, int place, std::int64_t bucket) {
    const int node = block.first + place + 1;
    const std::int64_t length_ms = edge_ms(node, bucket + 1) - edge_ms(node, bucket);
    const auto noise_mj = static_cast<std::int64_t>(random_() % 100'000'000);
    const std::int64_t used_mj = (block.attempt ? 4800 : 560) * length_ms + noise_mj;
    const std::int64_t host_mj = 1800 * length_ms + noise_mj / 3;
    gpu_mj += used_mj;
    const auto stay = block.attempt ? std::optional(block.first_stay + place) : std::nullopt;
    db_.insert_row("usage", {{"start_ms", edge_ms(node, bucket)},
                             {"end_ms", edge_ms(node, bucket + 1)},
                             {"label", block.user + 1},
                             {"node", node},
                             {"run", block.attempt},
                             {"gpu_ms", 8 * length_ms},
                             {"gpu_mj", used_mj},
                             {"host_mj", host_mj},
                             {"host_measured_mj", host_mj},
                             {"throttled_ms", 0},
                             {"added", 1},
                             {"stay", stay},
                             {"stream", (std::int64_t{1} << 50) + node},
                             {"sequence", bucket + 1}});
  }

  Database& db_;
  std::minstd_rand random_{1};
  std::vector<Block> blocks_;
  std::int64_t jobs_ = 0;
};

/// Returns the GPUs' joules.
double write_released_ledger(const std::string& path, int days) {
  Schema released = ledger_schema();
  released.migrations.resize(2);
  Database db = must(Database::open(path, released, Database::Access::write, units::s));
  db.run_script("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  double joules = 0;
  must(db.write([&]() -> Result<void> {
    MeteredYear year(db);
    for (int bucket = 0; bucket < 96 * days; ++bucket) year.write_bucket(bucket);
    joules = static_cast<double>(year.gpu_mj) / 1000;
    return {};
  }));
  db.run_script("PRAGMA journal_mode = WAL");
  return joules;
}

double gibibytes_of(const std::string& path) {
  return static_cast<double>(std::filesystem::file_size(path)) / (1 << 30);
}

void measure_upgrade(const Words& report, double joules) {
  const Duration start = uptime();
  {
    Process first(Words{joulepod_path()} + report);
    if (!eventually([&] { return contains(first.err(), ": 5") && contains(first.err(), ": 4"); },
                    3600))
      throw std::runtime_error("no progress: " + first.err());
    first.stop(SIGKILL);
  }
  const Finished second = joulepod(report + Words{"--json"});
  print_figure("year: the upgrade, killed half-way and run again", (uptime() - start) / units::s,
               "s");
  print_figure("year: its peak memory", second.peak_mb, "MB");
  const double reported = second.json()["total"]["gpu_energy_j"];
  print_figure("year: the report's GPU energy over the rows', less 1", reported / joules - 1, "",
               "0");
}

/// The released ledger knows no activity. A tenth of the users are taken to waste all their time.
void add_activity(const std::string& path) {
  Database db = must(Database::open(path, ledger_schema(), Database::Access::write, units::s));
  db.run_script(
      "UPDATE labels SET activity = iif(id % 10 = 0, 'idle', 'working') WHERE use = 'job'");
}

/// Nor does it know savings. Every stay is given one, as under a default profile.
void add_savings(const std::string& path) {
  Database db = must(Database::open(path, ledger_schema(), Database::Access::write, units::s));
  db.run_script(R"sql(
      INSERT INTO savings (stay, start_ms, end_ms, lever, basis, profile, simulated, used_j, saved_j, saved_noise_j,
                           saved_below_j, saved_above_j, lost_s, lost_noise_s, lost_below_s, lost_above_s, added)
      SELECT id, start_ms, end_ms, 'profile', 'model', 'default', 0, 6.6 * (end_ms - start_ms),
        0.2 * (end_ms - start_ms), 0, 1e5, 1e5, (end_ms - start_ms) * (id % 30) / 1e6, 0, 10, 10, 1
      FROM stays ORDER BY end_ms;
      UPDATE ledger SET longest_saving_ms = (SELECT max(end_ms - start_ms) FROM savings))sql");
}

void measure_reports(const std::string& path, const Words& place) {
  const auto measure = [&](std::string_view what, const Words& command, std::string_view target) {
    std::vector<double> seconds;
    Cost cost;
    for (int i = 0; i < 5; ++i) {
      cost = cost_of(command + place + Words{"--json"});
      seconds.push_back(cost.seconds);
    }
    print_figure(fmt::format("year: {} ({:.0f} MB), median", what, cost.peak_mb),
                 quantile(seconds, 0.5), "s", target);
  };
  measure("an hour's report",
          {"report", "--from", "2024-01-20T12:00Z", "--to", "2024-01-20T13:00Z"}, "0.05");
  measure("a month's", {"report", "--period", "2024-01"}, "");
  measure("a quarter's", {"report", "--period", "2024-Q1"}, "0.5");
  measure("a quarter's, from an hour past midnight",
          {"report", "--from", "2024-01-01T01:00Z", "--to", "2024-04-01T01:00Z"}, "0.5");
  measure("the year's", {"report", "--period", "2024"}, "2");
  measure("the year's, by node", {"report", "--period", "2024", "--by", "node"}, "2");
  measure("a quarter's waste", {"waste", "--period", "2024-Q1"}, "");
  measure("a week's jobs, sorted",
          {"jobs", "--from", "2024-01-08T00:00Z", "--to", "2024-01-15T00:00Z", "--sort", "waste",
           "--limit", "50"},
          "");
  measure("one receipt", {"jobs", "4242"}, "");
  add_savings(path);
  measure("with savings, an hour's report",
          {"report", "--from", "2024-01-20T12:00Z", "--to", "2024-01-20T13:00Z"}, "0.05");
  measure("with savings, a quarter's", {"report", "--period", "2024-Q1"}, "0.5");
  measure("with savings, the year's", {"report", "--period", "2024"}, "2");
  measure("a month's savings", {"savings", "--period", "2024-01"}, "");
  measure("the year's savings", {"savings", "--period", "2024"}, "");
}

double peak_mb_of(pid_t pid) {
  const std::string status = run({"cat", fmt::format("/proc/{}/status", pid)}).out;
  return std::stod(status.substr(status.find("VmHWM:") + 6)) / 1024;
}

void measure_downloads(TestServer& server) {
  const Words headers = bearer(server.token("vic", "viewer"));
  for (const char* target :
       {"report?period=2024-01&format=audit", "jobs?limit=100000", "jobs?limit=100000&format=text",
        "report?period=2024&by=node&format=csv"}) {
    server.start();
    double bytes = 0;
    const auto count = [&](std::string_view piece) -> Result<void> {
      bytes += static_cast<double>(piece.size());
      return {};
    };
    const Duration start = uptime();
    must(HttpClient().call(
        {.url = server.url() + "/api/v1/" + target, .headers = headers, .sink = count}));
    print_figure(fmt::format("year: {}: {:.0f} MB in {:.1f} s; the server's peak", target,
                             bytes / 1e6, (uptime() - start) / units::s),
                 peak_mb_of(server.pid()), "MB", "60");
    server.stop(SIGTERM);
  }
}

void year(int days) {
  TestServer server;
  server.stop(SIGTERM);
  const std::string path = server.state_dir() + "/ledger.sqlite";
  for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(path + suffix);
  const double joules = write_released_ledger(path, days);
  print_figure("year: the ledger as released", gibibytes_of(path), "GiB");

  const TempDir folder;
  const Words place{"--config", folder.write("config.toml", ""), "--ledger", path, "--site",
                    "germany"};
  measure_upgrade(Words{"report"} + place, joules);
  print_figure("year: the ledger with its roll-ups", gibibytes_of(path), "GiB");
  add_activity(path);
  measure_reports(path, place);
  measure_downloads(server);
}

}  // namespace
}  // namespace joulepod::test

int main(int argc, char** argv) {
  return joulepod::test::run_benchmark(
      [&] { joulepod::test::year(argc > 1 ? std::stoi(argv[1]) : 366); });
}
