#include "accounting/clockwork_node.hpp"
#include "operation/ledger/import/telemetry.hpp"

namespace joulepod::test {
namespace {

constexpr int history_gpus = 4;

/// Random life on a node whose storage fails, with a count of its own of what each job used.
class RandomHistory {
 public:
  RandomHistory() {
    node.sample();
    node.before_saving = [this] { count(); };
    node.next_mishap = [] {
      return static_cast<ClockworkNode::Mishap>(std::max(0, any_int(-8, 3)));
    };
    for (int steps = any_int(1, 40); steps > 0; --steps) step();
    node.next_mishap = [] { return ClockworkNode::Mishap::none; };
    while (!node.journal.jobs.empty()) node.finish(std::string(node.journal.jobs[0].id()));
    node.wait(units::h);
    node.sample();
  }

  [[nodiscard]] double counted_mj() const {
    double total = 0;
    for (const SimulatedBoard& board : node.boards) total += board.energy_mj;
    return total;
  }

  ClockworkNode node{history_gpus};
  /// Of jobs that had a whole board and reported their end.
  std::map<std::string, double> job_mj;

 private:
  /// A job has its board from one journal that names it to the next.
  void count() {
    for (int gpu = 0; gpu < history_gpus; ++gpu) {
      const double used =
          node.boards[gpu].energy_mj - std::exchange(marks_.at(gpu), node.boards[gpu].energy_mj);
      for (const NodeJob& job : node.journal.jobs) {
        if (job.id().starts_with("whole") && job.has(ClockworkNode::uuid(gpu)))
          job_mj[job.id()] += used;
      }
    }
  }

  void start_somewhere() {
    const std::string gpu = ClockworkNode::uuid(any_int(0, history_gpus - 1));
    double taken = 0;
    for (const NodeJob& job : node.journal.jobs) taken += job.has(gpu) ? job.stay.gpus : 0;
    if (taken >= 1) return;
    const bool whole = taken == 0 && any_int(0, 1) == 0;
    // Shares may add up to more than the board, as with shards.
    node.start((whole ? "whole" : "part") + std::to_string(++jobs_),
               {{gpu, "", whole ? 1 : any_int(1, 6) / 7.0}});
  }

  void step() {
    node.wait(from_ms(any_int(0, 1) == 0 ? any_int(0, 60'000) : any_int(0, 7'200'000)));
    for (SimulatedBoard& board : node.boards) board.energy_mj += any_int(0, 100'000'000);
    const std::vector<NodeJob>& jobs = node.journal.jobs;
    const std::string id =
        jobs.empty() ? "" : jobs[any_int(0, static_cast<int>(jobs.size()) - 1)].id();
    const int choice = any_int(0, 9);
    if (choice <= 2) start_somewhere();
    if (choice == 3 || choice == 4) node.finish(id);
    if (choice == 5 && id.starts_with("part")) node.finish(id, Ending::estimated);
    if (choice == 6 && !id.empty()) node.ask(id, any_int(0, 1) == 0 ? "max-q-training" : "default");
    if (choice == 7) node.moment.wall = node.moment.wall + any_int(-7200, 7200) * units::s;
    if (choice >= 8) node.sample();
  }

  std::array<double, history_gpus> marks_{};
  int jobs_ = 0;
};

double it_mj_of(const Tally& tally) { return tally[Tally::gpu_mj] + tally[Tally::host_mj]; }

void holds_within_rounding(double a, double b, const std::string& claim) {
  holds(std::abs(a - b) < 0.5, fmt::format("{} ({} mJ and {} mJ)", claim, a, b));
}

}  // namespace

TEST(Conservation, JobsIdleAndUnattributedAddUpToTheCountersUnderCrashes) {
  int crashes = 0;
  for_all(100, [&] {
    RandomHistory history;
    ClockworkNode& node = history.node;
    crashes += node.crashes;
    const Report whole = node.report();
    holds_within_rounding(whole.total.tally[Tally::gpu_mj], history.counted_mj(),
                          "the ledger has what the counters have");
    for (const auto& [id, mj] : history.job_mj) {
      holds_within_rounding(node.receipt(id).tally[Tally::gpu_mj], mj,
                            id + " is charged its board");
    }

    const Instant cut =
        floor_to(whole.period.begin + any_number(0.01, 0.99) * whole.period.length(), units::s);
    double parts_mj = 0;
    for (const UsageFilter& filter : {UsageFilter{.to = cut}, UsageFilter{.from = cut}}) {
      const Tally part = node.report(filter).total.tally;
      holds_within_rounding(
          part[Tally::job_mj] + part[Tally::idle_mj] + part[Tally::unattributed_mj], it_mj_of(part),
          "the uses add up in any period");
      parts_mj += it_mj_of(part);
    }
    holds_within_rounding(parts_mj, it_mj_of(whole.total.tally), "periods add up");
    const double uptime_s = (node.moment.uptime - units::h) / units::s;
    holds(std::abs(whole.total.tally[Tally::gpu_s] - history_gpus * uptime_s) < 1e-3,
          "all GPU time is counted once");
  });
  EXPECT_GT(crashes, 100);
}

TEST(Conservation, MergingInAnyOrderAndAnyNumberOfTimesHasOneEffect) {
  for_all(40, [] {
    RandomHistory history;
    ClockworkNode& node = history.node;
    const ReportRow original = node.report().total;
    node.ledger = ledger_in_memory();
    std::vector<UsageBatch> batches = node.delivered;
    batches.insert(batches.end(), node.delivered.begin(), node.delivered.end());
    std::ranges::shuffle(batches, std::mt19937(any_int(0, 1000)));
    must(node.ledger->add_usage(batches));
    holds(must(node.ledger->add_usage(batches)) == 0, "nothing is new the next time");
    const ReportRow merged = node.report().total;
    holds(merged.jobs == original.jobs, "the jobs are the same");
    for (const Tally::Sum sum : {Tally::job_mj, Tally::idle_mj, Tally::unattributed_mj}) {
      holds_within_rounding(merged.tally[sum], original.tally[sum], "the energy is the same");
    }
    for (const Receipt& receipt : must(find_jobs(*node.ledger, {}, node.factors()))) {
      holds(receipt.state.value == JobState::ended, "old news does not bring a job back");
    }
  });
}

TEST(Conservation, ImportedReadingsAreSharedOutWholeInAnyOrder) {
  for_all(100, [] {
    const Instant start = at("2024-07-01T00:00Z");
    std::vector<std::function<void(ImportWriter&)>> arrivals;
    std::map<std::string, double> gpu_seconds;
    for (int id = any_int(1, 5); id > 0; --id) {
      const Instant begin = start + any_int(-600, 7200) * units::s;
      const ImportedJob job{.job_id = std::to_string(id),
                            .period = {begin, begin + any_int(0, 4000) * units::s},
                            .node_list = any_int(0, 3) == 0 ? "n[1-2]" : "n1",
                            .gpus = 1.0 * any_int(1, 4),
                            .gpu_power = 500 * units::W};
      arrivals.emplace_back([job](ImportWriter& writer) { writer.add_job(job); });
      gpu_seconds[job.job_id] = job.gpus * (job.period.length() / units::s);
    }
    double read_mj = 0;
    for (int gpu = any_int(1, 3); gpu > 0; --gpu) {
      GpuSeries series{"n1", std::to_string(gpu)};
      const std::string job_id = any_int(0, 2) == 0 ? "1" : "";
      for (Instant t = start + any_int(0, 900) * units::s; t < start + 2 * units::h;
           t = t + any_int(1, 1500) * units::s) {
        series.power.push_back({t, any_number(20, 700), job_id});
      }
      std::vector<Reading> readings =
          readings_of(series, {}, 15 * units::min, {start, start + units::day}).readings;
      for (Reading& reading : readings) {
        reading.idle_power = 70 * units::W;
        read_mj += static_cast<double>(reading.gpu_mj);
      }
      arrivals.emplace_back([readings](ImportWriter& writer) {
        for (const Reading& reading : readings) writer.add_reading(reading);
      });
    }
    std::optional<Tally> first;
    for (int order = 0; order < 2; ++order) {
      std::ranges::shuffle(arrivals, std::mt19937(any_int(0, 1000)));
      ClockworkNode node(0);
      for (const auto& arrive : arrivals) {
        must(node.ledger->add_imports([&](ImportWriter& writer) {
          arrive(writer);
          return Result<void>{};
        }));
      }
      Report report = node.report();
      const Energy shared =
          report.gpu_methods[Method::integrated] + report.gpu_methods[Method::share];
      holds_within_rounding(shared / units::J * 1000, read_mj, "every reading is in the ledger");
      must(for_each_audit_line(*node.ledger, {}, node.factors(), [](const AuditLine& line) {
        holds(
            line.tally[Tally::gpu_s] >= 0 && line.tally[Tally::gpu_mj] >= 0 && !line.period.empty(),
            "no row is negative");
        return Result<void>{};
      }));
      for (const auto& [id, seconds] : gpu_seconds)
        holds(node.receipt(id).tally[Tally::gpu_s] >= 0.97 * seconds, "no job lacks GPU time");
      if (!first) first = report.total.tally;
      holds(std::abs(report.total.tally[Tally::job_mj] - (*first)[Tally::job_mj]) < 100,
            "the order makes no difference");
    }
  });
}

}  // namespace joulepod::test
