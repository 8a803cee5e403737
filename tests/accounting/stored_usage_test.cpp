// Roll-ups, pruning and upgrades give exactly what the rows give, and a row counts once.

#include <csignal>

#include "accounting/books.hpp"
#include "accounting/clockwork_node.hpp"
#include "operation/ledger/closing.hpp"
#include "operation/ledger/sqlite/tables.hpp"
#include "operation/ledger/views/receipt_views.hpp"

namespace joulepod::test {
namespace {

const Instant midsummer = at("2024-07-01T00:00Z");

/// Its intensity changes every seven minutes, so no bucket lines up with it.
Result<Factors> uneven_grid(Period period, const std::set<std::string>& /*models*/) {
  Factors factors{.sources = {.grid = "a test"}, .end = period.end, .named = true};
  const Duration step = 7 * units::min;
  for (Instant t = floor_to(period.begin, step); t < period.end; t = t + step) {
    const double wave = std::sin(t.since_epoch / step);
    factors.stretches.push_back({.begin = std::max(t, period.begin),
                                 .pue = 1.3 + wave / 10,
                                 .g_per_kwh = 400 + 300 * wave});
  }
  return factors;
}

JobStay stay_of(int job, Period period, const std::string& nodes = "") {
  return {.job_id = std::to_string(job),
          .owner = {.user = "user" + std::to_string(job % 3)},
          .start = period.begin,
          .end = period.end,
          .finished = true,
          .gpus = 1,
          .node_list = nodes};
}

/// One GPU at `watts`.
UsageRow row_at(Period period, double watts, std::int64_t stream, std::int64_t sequence) {
  return {.kind = {.gpu_method = Method::counter},
          .period = period,
          .amounts = {.gpu_ms = to_ms(period.length()),
                      .gpu_mj = to_mj(watts * units::W * period.length())},
          .stream = stream,
          .sequence = sequence};
}

UsageBatch job_on(const std::string& node, const JobStay& stay, UsageRow row) {
  row.kind.use = Use::job;
  row.stay = stay.key();
  return {.node = node, .stays = {stay}, .rows = {row}};
}

/// Five days of jobs on two nodes, in rows of any length.
std::vector<UsageBatch> any_history() {
  std::vector<UsageBatch> batches;
  int job = 0;
  std::int64_t sequence = 0;
  for (const int node : {1, 2}) {
    for (Instant t = midsummer; t < midsummer + 5 * units::day;) {
      UsageBatch& batch = batches.emplace_back(UsageBatch{.node = "n" + std::to_string(node)});
      JobStay& stay = batch.stays.emplace_back(stay_of(++job, {t, t}));
      for (int rows = any_int(1, 6); rows > 0; --rows) {
        const Duration length = from_ms(any_int(1, any_int(0, 2) == 0 ? 90'000'000 : 1'200'000));
        UsageRow& row =
            batch.rows.emplace_back(row_at({t, t + length}, any_number(60, 700), node, ++sequence));
        row.kind.use = Use::job;
        row.amounts.host_mj = any_int(0, 1'000'000);
        row.stay = stay.key();
        t = instant_at_ms(to_ms(t + length));
      }
      stay.end = t;
    }
  }
  return batches;
}

Report report_of(LedgerStore& ledger, const UsageFilter& filter = {}) {
  return must(make_report(ledger, {.filter = filter, .now = midsummer}, uneven_grid));
}

Tally audit_total(LedgerStore& ledger, const UsageFilter& filter) {
  Tally total;
  must(for_each_audit_line(ledger, {.filter = filter}, uneven_grid, [&](const AuditLine& line) {
    total.add(line.tally);
    return Result<void>{};
  }));
  return total;
}

void holds_same(const Tally& one, const Tally& other, const std::string& claim) {
  holds(
      one[Tally::gpu_mj] == other[Tally::gpu_mj] && one[Tally::host_mj] == other[Tally::host_mj] &&
          std::abs(one[Tally::gpu_s] - other[Tally::gpu_s]) < 1e-6 &&
          std::abs(one[Tally::carbon_kg] - other[Tally::carbon_kg]) <= 1e-9 * one[Tally::carbon_kg],
      claim);
}

void import_job(LedgerStore& ledger, const ImportedJob& job) {
  must(ledger.add_imports([&](ImportWriter& writer) {
    writer.add_job(job);
    return Result<void>{};
  }));
}

void merge(LedgerStore& ledger, const std::vector<UsageBatch>& batches) {
  must(ledger.add_imports([&](ImportWriter& writer) {
    for (const UsageBatch& batch : batches) writer.add_merged(batch);
    return Result<void>{};
  }));
}

double gpu_kwh(const Tally& tally) { return tally[Tally::gpu_mj] / 3.6e9; }
Period hours(double from, double to) {
  return {midsummer + from * units::h, midsummer + to * units::h};
}

}  // namespace

TEST(Rollups, GiveExactlyWhatTheRowsGive) {
  for_all(20, [] {
    const Ledger ledger = ledger_in_memory();
    const std::vector<UsageBatch> history = any_history();
    double metered_mj = 0;
    for (const UsageBatch& batch : history) {
      must(ledger->add_usage({&batch, 1}));
      for (const UsageRow& row : batch.rows) metered_mj += static_cast<double>(row.amounts.gpu_mj);
    }
    holds(report_of(*ledger).total.tally[Tally::gpu_mj] == metered_mj,
          "the whole is the rows' sum");

    ImportedJob job{.job_id = "9000",
                    .period = hours(10, 80),
                    .node_list = "n3",
                    .gpus = 2,
                    .gpu_power = 500 * units::W};
    import_job(*ledger, job);
    const Period closed = hours(any_int(0, 30), any_int(50, 100));
    must(close_period(*ledger, {.period = closed, .now = closed.end, .force = true}, uneven_grid));
    const Tally filed = report_of(*ledger, {closed.begin, closed.end}).total.tally;
    job.period = hours(10, any_int(20, 110));
    import_job(*ledger, job);
    holds(report_of(*ledger, {closed.begin, closed.end}).total.tally[Tally::carbon_kg] ==
              filed[Tally::carbon_kg],
          "a closed total keeps its every digit");

    const UsageFilter filter{midsummer + any_int(0, 100'000) * units::s,
                             midsummer + any_int(200'000, 500'000) * units::s};
    const Report report = report_of(*ledger, filter);
    holds_same(report.total.tally, audit_total(*ledger, filter), "any period has its rows' totals");
    Tally timeline;
    for (const auto& [step, tally] : report.timeline) timeline.add(tally);
    holds_same(report.total.tally, timeline, "the chart has the same total");
  });
}

TEST(Pruning, KeepsReceiptsTotalsAndClosedPeriodsAndStillKnowsItsRows) {
  for_all(20, [] {
    const Ledger ledger = ledger_in_memory();
    const std::vector<UsageBatch> history = any_history();
    must(ledger->add_usage(history));
    const Period closed = hours(30, 40);
    must(close_period(*ledger, {.period = closed, .now = closed.end, .force = true}, uneven_grid));
    const Report whole = report_of(*ledger);
    const Tally filed = audit_total(*ledger, {closed.begin, closed.end});
    const std::vector<Receipt> receipts = must(find_jobs(*ledger, {.limit = 1000}, uneven_grid));

    holds(must(ledger->prune(hours(0, 140).end + any_int(0, 50) * units::h, {})) > 0, "rows go");
    holds(must(ledger->add_usage(history)) == 0, "a pruned row is not taken again");
    holds_same(report_of(*ledger).total.tally, whole.total.tally, "the total stays");
    holds(report_of(*ledger).total.jobs == whole.total.jobs, "the jobs stay");
    holds_same(audit_total(*ledger, {}), whole.total.tally, "the audit still gives the total");
    const Tally still_filed = audit_total(*ledger, {closed.begin, closed.end});
    holds(still_filed[Tally::rows] == filed[Tally::rows], "a closed period keeps its rows");
    const std::vector<Receipt> later = must(find_jobs(*ledger, {.limit = 1000}, uneven_grid));
    for (std::size_t i = 0; i < receipts.size(); ++i)
      holds_same(later.at(i).tally, receipts[i].tally, "a receipt stays");
  });
}

TEST(OnceOnly, ACopyOfAnOpenRowAndTheWholeRowMakeOneInAnyOrder) {
  std::vector<UsageBatch> batches{{.node = "a", .rows = {row_at(hours(0, 1), 1000, 7, 1)}},
                                  {.node = "b", .rows = {row_at(hours(0, 1), 1000, 7, 1)}},
                                  {.node = "c", .rows = {row_at(hours(0, 3), 1000, 7, 1)}}};
  do {
    const Ledger ledger = ledger_in_memory();
    must(ledger->add_usage(batches));
    EXPECT_EQ(must(ledger->add_usage(batches)), 0);
    EXPECT_EQ(gpu_kwh(report_of(*ledger).total.tally), 3);
  } while (std::ranges::next_permutation(batches, {}, &UsageBatch::node).found);
}

TEST(OnceOnly, AnotherRowWithTheSameNumbersIsKept) {
  const Ledger ledger = ledger_in_memory();
  const std::vector<UsageBatch> batches{{.node = "a", .rows = {row_at(hours(0, 1), 1000, 7, 1)}},
                                        {.node = "a", .rows = {row_at(hours(5, 6), 1000, 7, 1)}}};
  EXPECT_EQ(must(ledger->add_usage(batches)), 2);
  EXPECT_EQ(must(ledger->add_usage(batches)), 0);
  EXPECT_EQ(gpu_kwh(report_of(*ledger).total.tally), 2);
}

TEST(WrongClocks, AJobAYearBehindHidesOnlyItsOwnMinuteOfImportedHistory) {
  ClockworkNode node(1);
  const Period history{node.moment.wall - 400 * units::day, node.moment.wall - units::day};
  import_job(*node.ledger, {.job_id = "1",
                            .period = history,
                            .node_list = "node1",
                            .gpus = 1,
                            .gpu_power = 500 * units::W});
  const auto imported_kwh = [&] {
    return node.report().gpu_methods[Method::estimated] / units::kWh;
  };
  const double before = imported_kwh();
  int job = 1;
  for (const Duration step : {Duration{}, -365 * units::day, 365 * units::day}) {
    node.wait(7 * units::day, 70 * units::W);
    node.moment.wall = node.moment.wall + step;
    const std::string id = std::to_string(++job);
    node.start(id, {{ClockworkNode::uuid(0)}});
    node.wait(units::min, 500 * units::W);
    node.finish(id);
  }
  EXPECT_NEAR(imported_kwh(), before - 0.5 / 60, 1e-6);
}

TEST(WrongClocks, AJobIsOneAttemptWhicheverNodesClockIsOff) {
  const ImportedJob slurms{.job_id = "1",
                           .owner = {.user = "user1"},
                           .state = reported_as(JobState::completed),
                           .period = hours(0, 1),
                           .node_list = "n[1-2]",
                           .gpus = 2,
                           .gpu_power = 300 * units::W};
  for (const double first_off : {0.0, 5.0}) {
    for (const bool import_first : {false, true}) {
      const Ledger ledger = ledger_in_memory();
      if (import_first) import_job(*ledger, slurms);
      std::vector<UsageBatch> batches;
      for (const auto& [node, off] : {std::pair{1, first_off}, {2, -8760.0}}) {
        const Period period = hours(off, off + 1);
        batches.push_back(job_on("n" + std::to_string(node), stay_of(1, period, "n[1-2]"),
                                 row_at(period, 500, node, 1)));
      }
      merge(*ledger, batches);
      EXPECT_EQ(gpu_kwh(report_of(*ledger).total.tally), 1);
      import_job(*ledger, slurms);
      const std::vector<Receipt> receipts = must(find_jobs(*ledger, {}, uneven_grid));
      ASSERT_EQ(receipts.size(), 1);
      EXPECT_EQ(gpu_kwh(receipts[0].tally), 1);
      EXPECT_TRUE(receipts[0].period == slurms.period);
      EXPECT_THAT(receipt_text(receipts[0]), HasSubstr("n2: its clock"));
    }
  }
}

TEST(WrongClocks, AWrappedJobIdOnOtherNodesIsAnotherJob) {
  struct Case {
    const char* metered_nodes;
    const char* imported_nodes;
    std::size_t jobs;
  };
  for (const Case& each : {Case{"n1", "n2", 2}, Case{"", "n2", 2}, Case{"n1", "n[1-2]", 2},
                           Case{"n1", "n1", 1}, Case{"", "n1", 1}, Case{"n1", "", 1}}) {
    for (const bool import_first : {false, true}) {
      SCOPED_TRACE(fmt::format("[{}] and [{}]", each.metered_nodes, each.imported_nodes));
      const ImportedJob months_later{.job_id = "1",
                                     .owner = {.user = "user1"},
                                     .state = reported_as(JobState::completed),
                                     .period = hours(2000, 2001),
                                     .node_list = each.imported_nodes,
                                     .gpus = 1,
                                     .gpu_power = 300 * units::W};
      const Ledger ledger = ledger_in_memory();
      if (import_first) import_job(*ledger, months_later);
      merge(*ledger, {job_on("n1", stay_of(1, hours(0, 1), each.metered_nodes),
                             row_at(hours(0, 1), 500, 1, 1))});
      import_job(*ledger, months_later);
      EXPECT_EQ(must(find_jobs(*ledger, {}, uneven_grid)).size(), each.jobs);
      EXPECT_NEAR(gpu_kwh(report_of(*ledger).total.tally), each.jobs == 2 ? 0.8 : 0.5, 1e-9);
    }
  }
}

TEST(OnceOnly, TimeThatAJournalFromACopyMetersAgainIsLeftOut) {
  const Ledger ledger = ledger_in_memory();
  UsageRow excess = row_at(hours(1, 4), 0, 7, 3);
  excess.kind.use = Use::unattributed;
  excess.amounts = {.gpu_mj = to_mj(0.9 * units::kWh)};
  const std::vector<UsageBatch> batches{
      {.node = "a", .rows = {row_at(hours(0, 1), 100, 7, 1)}},
      job_on("a", stay_of(1, hours(1, 2)), row_at(hours(1, 2), 1000, 7, 2)),
      {.node = "a", .rows = {row_at(hours(1, 4), 100, 7, 2), excess}}};
  must(ledger->add_usage(batches));
  EXPECT_EQ(must(ledger->add_usage(batches)), 0);
  EXPECT_EQ(report_of(*ledger).total.tally[Tally::gpu_s], 4 * 3600);
  EXPECT_NEAR(gpu_kwh(report_of(*ledger).total.tally), 1.3, 1e-9);
}

TEST(NodeNames, AnImportUnderSlurmsNameGivesWayOnceThatIsKnown) {
  const Ledger ledger = ledger_in_memory();
  import_job(*ledger, {.job_id = "9",
                       .period = hours(0, 1),
                       .node_list = "gpu01",
                       .gpus = 1,
                       .gpu_power = 500 * units::W});
  JobStay stay = stay_of(1, hours(1, 2));
  stay.node = "gpu01";
  const std::vector<UsageBatch> batches{{.node = "a", .rows = {row_at(hours(0, 1), 500, 7, 1)}},
                                        job_on("a", stay, row_at(hours(1, 2), 500, 7, 2))};
  must(ledger->add_usage(batches));
  EXPECT_EQ(gpu_kwh(report_of(*ledger).total.tally), 1);
}

TEST(Closing, OneLongJobDoesNotCoverOtherNodes) {
  const Period quarter = hours(0, 2160);
  const std::vector<Period> a_third{hours(0, 720)};
  EXPECT_EQ(covered_share({.imported = {{"a", {quarter}}, {"b", a_third}}}, quarter), 1);
  Coverage coverage{.imported = {{"a", {quarter}}}};
  for (int node = 0; node < 20; ++node) coverage.imported[std::to_string(node)] = a_third;
  EXPECT_LT(covered_share(coverage, quarter), 0.5);
  Coverage sparse;
  for (int day = 0; day < 90; ++day)
    sparse.imported[std::to_string(day)] = {hours(24 * day, 24 * day + 2)};
  EXPECT_GT(covered_share(sparse, quarter), 0.95);
  EXPECT_NEAR(covered_share({.metered = {{"b", a_third}}, .imported = {{"a", {quarter}}}}, quarter),
              1 / 3.0, 1e-9);
}

TEST(Unseen, ANodeThatSaidNothingAndOneThatBrokeOffAreFilledUntilTheirUsageComes) {
  const Ledger ledger = ledger_in_memory();
  JobStay broken_off = stay_of(1, hours(0, 1), "n[1-3]");
  broken_off.finished = false;
  const JobStay whole = stay_of(1, hours(0, 4), "n[1-3]");
  merge(*ledger, {job_on("n1", whole, row_at(hours(0, 4), 500, 1, 1)),
                  job_on("n2", broken_off, row_at(hours(0, 1), 500, 2, 1))});
  const auto receipt = [&] { return must(find_jobs(*ledger, {}, uneven_grid)).at(0); };
  EXPECT_EQ(receipt().state.text, "ENDED");
  EXPECT_EQ(receipt().gpus, 3);
  for (const Tally& tally : {receipt().tally, report_of(*ledger).total.tally}) {
    EXPECT_EQ(gpu_kwh(tally), 6);
    EXPECT_EQ(tally[Tally::unseen_gpu_s], 7 * 3600);
    EXPECT_NEAR(tally.share_of_it(Tally::measured_mj).value(), 5 / 12.0, 1e-9);
  }

  // The re-imaged node meters again, and does not know the job.
  merge(*ledger, {{.node = "n2", .rows = {row_at(hours(2, 4), 500, 20, 1)}}});
  EXPECT_EQ(gpu_kwh(receipt().tally), 6);
  EXPECT_EQ(gpu_kwh(report_of(*ledger).total.tally), 6);
  EXPECT_EQ(report_of(*ledger).unseen_but_counted, 2 * units::h);

  merge(*ledger, {job_on("n3", whole, row_at(hours(0, 4), 250, 3, 1))});
  EXPECT_EQ(receipt().tally[Tally::unseen_gpu_s], 3 * 3600);
}

TEST(Unseen, SacctEndsAJobThatItsOnlyNodeLost) {
  const Ledger ledger = ledger_in_memory();
  JobStay broken_off = stay_of(1, hours(0, 1));
  broken_off.finished = false;
  merge(*ledger, {job_on("n1", broken_off, row_at(hours(0, 1), 500, 1, 1))});
  import_job(*ledger, {.job_id = "1",
                       .state = reported_as(JobState::completed),
                       .period = hours(0, 4),
                       .node_list = "n1",
                       .gpus = 1,
                       .gpu_power = 300 * units::W});
  const Receipt receipt = must(find_jobs(*ledger, {}, uneven_grid)).at(0);
  EXPECT_EQ(receipt.state.text, "COMPLETED");
  EXPECT_EQ(gpu_kwh(receipt.tally), 2);
  EXPECT_EQ(receipt.tally[Tally::unseen_gpu_s], 3 * 3600);
}

TEST(Upgrade, ALargeLedgerShowsProgressAndGoesOnAfterAKill) {
  const Books books;
  const std::string path = books.files / "ledger.sqlite";
  Schema released = ledger_schema();
  released.migrations.resize(2);
  must(Database::open(path, released, Database::Access::write, units::s)).run_script(R"sql(
      INSERT INTO nodes (name) VALUES ('n1');
      INSERT INTO labels VALUES (1, 'idle', '', '', '', 'default', 'h100', 'counter', 'bmc', 0);
      UPDATE ledger SET longest_row_ms = 60000;
      WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 449999)
      INSERT INTO usage SELECT NULL, 1704067200000 + i * 60000, 1704067260000 + i * 60000, 1, 1, NULL,
        60000, 1000, 1000, 1000, 0, 1, NULL, NULL, 1 << 50, i FROM n)sql");
  const Words report = books.command({"report", "--json", "--ledger", path});
  {
    Process first(report);
    ASSERT_TRUE(eventually([&] { return contains(first.err(), "44%"); }, 120)) << first.err();
    first.stop(SIGKILL);
  }
  const Finished second = run(report);
  EXPECT_THAT(second.err, Not(HasSubstr("(0 of")));
  EXPECT_EQ(second.json()["total"]["gpu_energy_j"], 450'000);
  EXPECT_EQ(run(report).err, "");
}

TEST(Upgrade, BringsBackHistoryThatAWrongClockHid) {
  const Books books;
  const std::string path = books.files / "ledger.sqlite";
  Schema released = ledger_schema();
  released.migrations.resize(2);
  must(Database::open(path, released, Database::Access::write, units::s)).run_script(R"sql(
      INSERT INTO nodes (name) VALUES ('n1');
      INSERT INTO labels VALUES (1, 'idle', '', '', '', 'default', 'h100', 'counter', 'bmc', 0),
                                (2, 'nested', 'ada', '', '', 'unknown', 'h100', 'estimated', 'estimated', 0);
      INSERT INTO runs VALUES (1, '1', '', NULL, 1719792000000, 1719795600000, 'ada', '', '', '');
      INSERT INTO imports VALUES (1, NULL, 'COMPLETED', 1, 1719792000000, 1719795600000, NULL, NULL, 'n1', 1, 'h100', 500, 500, NULL);
      INSERT INTO usage VALUES
        (1, 1719792000000, 1719795600000, 2, 1, 1, 3600000, 1800000000, 1800000000, 0, NULL, 1, NULL, NULL, NULL, NULL),
        (2, 1735000000000, 1735000001000, 1, 1, NULL, 1000, 0, 0, 0, NULL, 1, NULL, NULL, 9, 1),
        (3, 1703464000000, 1703464001000, 1, 1, NULL, 1000, 0, 0, 0, NULL, 1, NULL, NULL, 9, 2))sql");
  EXPECT_EQ(books.report({"--ledger", path})["total"]["it_energy_kwh"], 1);
}

}  // namespace joulepod::test
