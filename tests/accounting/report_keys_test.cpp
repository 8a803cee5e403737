#include "accounting/books.hpp"

#include "operation/ledger/store.hpp"

namespace joulepod::test {
namespace {

const std::string read_header =
    "JobID|Cluster|User|Account|Start|End|NodeList|AllocTRES|ConsumedEnergyRaw\n";
/// 5 kW from Sunday 30 June, 20:00 UTC, to Monday 04:00.
const std::string overnight_job =
    read_header +
    "1|alpha|ada|lab|2024-06-30T20:00:00|2024-07-01T04:00:00|dgx001|gres/gpu=8|144000000\n";
const std::string in_berlin =
    "[site]\ntimezone = \"Europe/Berlin\"\npue = 1.2\ngrid = \"100g/kWh\"\n";

/// Each row as "name: kWh".
std::vector<std::string> rows_by(const Books& books, const std::string& keys,
                                 const Words& more = {}) {
  const JsonInput report = books.report(Words{"--by", keys} + more);
  std::vector<std::string> rows;
  for (const JsonInput& row : report["groups"])
    rows.push_back(
        fmt::format("{}: {:.4g}", row["name"].get<std::string>(), number_at(row, "it_energy_kwh")));
  return rows;
}

}  // namespace

TEST(ReportKeys, AJobIsCutAtTheSitesMidnightAndCountedOnce) {
  const Books books;
  books.import_text(overnight_job);
  EXPECT_THAT(rows_by(books, "month"), ElementsAre("2024-06: 20", "2024-07: 20"));
  books.configure(in_berlin);
  EXPECT_THAT(rows_by(books, "account,month"),
              ElementsAre("lab / 2024-06: 10", "lab / 2024-07: 30"));
  EXPECT_THAT(rows_by(books, "week"), ElementsAre("2024-W26: 10", "2024-W27: 30"));
  EXPECT_THAT(rows_by(books, "day", {"--timezone", "-03:00"}),
              ElementsAre("2024-06-30: 35", "2024-07-01: 5"));
  const JsonInput report = books.report({"--by", "month,user"});
  EXPECT_EQ(report["total"]["jobs"], 1);
  EXPECT_EQ(report["groups"][1]["keys"], JsonInput({{"month", "2024-07"}, {"user", "ada"}}));
  EXPECT_EQ(csv_rows(books.run({"report", "--by", "month,user", "--csv"}).out).at(0).at("month"),
            "2024-06");
  EXPECT_THAT(books.run({"report", "--by", "month,week"}).err, HasSubstr("only one of"));
  EXPECT_THAT(books.run({"report", "--by", "user,user"}).err, HasSubstr("twice"));
}

TEST(ReportKeys, PeriodsAndTimesAreTheSites) {
  const Books books;
  books.import_text(overnight_job);
  books.configure(in_berlin);
  const JsonInput october = books.report({"--period", "2024-10"});
  EXPECT_EQ(october["from"], "2024-09-30T22:00:00Z");
  EXPECT_EQ(october["to"], "2024-10-31T23:00:00Z");
  EXPECT_EQ(books.report({"--from", "2024-07-01 02:00"})["from"], "2024-07-01T00:00:00Z");
  EXPECT_THAT(books.run({"report", "--period", "2024-07"}).out,
              HasSubstr("2024-07-01 00:00 to 2024-08-01 00:00 Europe/Berlin"));
}

TEST(ReportKeys, AClosedPeriodKeepsItsZoneAndTheNextStartsAtItsEnd) {
  const Books books;
  books.import_text(overnight_job);
  const JsonInput filed =
      books.report(flat_site + Words{"--period", "2024-06", "--close", "--force"});
  books.configure(in_berlin);
  EXPECT_EQ(books.report({"--period", "2024-06"})["total"]["carbon_kg"],
            filed["total"]["carbon_kg"]);
  const JsonInput july = books.report({"--period", "2024-07", "--close", "--force"});
  EXPECT_EQ(july["from"], filed["to"]);
  EXPECT_EQ(july["to"], "2024-07-31T22:00:00Z");
  books.configure("");
  EXPECT_EQ(books.report({"--period", "2024-07"})["closed"], true);
}

TEST(ReportKeys, TwoClustersNodesOfOneNameStayApart) {
  const Books books;
  const std::string other =
      "1|beta|bo|lab|2024-06-30T20:00:00|2024-06-30T22:00:00|dgx001|gres/gpu=8|36000000\n";
  for (int i = 0; i < 2; ++i) books.import_text(overnight_job + other);
  EXPECT_THAT(rows_by(books, "node"), ElementsAre("alpha/dgx001: 40", "beta/dgx001: 10"));
  EXPECT_THAT(rows_by(books, "cluster"), ElementsAre("alpha: 40", "beta: 10"));
  EXPECT_THAT(rows_by(books, "user", {"--nodes", "beta/dgx001"}), ElementsAre("bo: 10"));
  EXPECT_THAT(rows_by(books, "user", {"--nodes", "alpha/dgx001"}), ElementsAre("ada: 40"));
  EXPECT_EQ(rows_by(books, "user", {"--nodes", "dgx001"}).size(), 2);
  const Books merged;
  merged.import_text(read_header + other);
  merged.import_file(books.path("state"));
  EXPECT_THAT(rows_by(merged, "node"), ElementsAre("alpha/dgx001: 40", "beta/dgx001: 10"));
}

TEST(ReportKeys, MergedMetersOfTwoClustersKeepTheirIdlingAndProgress) {
  const Books books;
  for (const auto& [cluster, stream] : {std::pair{"alpha", 1}, {"beta", 2}}) {
    const Period hour{at("2024-07-01T00:00Z"), at("2024-07-01T01:00Z")};
    const JobStay stay{.cluster = cluster,
                       .job_id = "7",
                       .start = hour.begin,
                       .end = hour.end,
                       .finished = true,
                       .gpus = 1,
                       .node = "dgx001",
                       .progress = {.tokens = 1000 * stream}};
    UsageRow job{.kind = {.use = Use::job, .gpu_method = Method::counter},
                 .stay = stay.key(),
                 .period = hour,
                 .amounts = {.gpu_ms = 3'600'000, .gpu_mj = stream * to_mj(units::kWh)},
                 .stream = stream,
                 .sequence = 1};
    UsageRow idle = job;
    idle.kind.use = Use::idle;
    idle.stay = "";
    idle.sequence = 2;
    const UsageBatch batch{.node = "dgx001", .stays = {stay}, .rows = {job, idle}};
    must(must(open_ledger_file(books.files / cluster, LedgerStore::Access::write))
             ->add_usage({&batch, 1}));
    for (int i = 0; i < 2; ++i) books.import_file(books.files / cluster);
  }
  // The meter of alpha's dgx001 must not hide a job on gamma's.
  books.import_text(
      read_header +
      "8|gamma|cy|lab|2024-07-01T00:00:00|2024-07-01T01:00:00|dgx001|gres/gpu=8|18000000\n");
  EXPECT_THAT(
      rows_by(books, "cluster,node"),
      ElementsAre("gamma / gamma/dgx001: 5", "beta / beta/dgx001: 4", "alpha / alpha/dgx001: 2"));

  std::multiset<double> tokens;
  must(must(open_ledger_file(books.path("state/ledger.sqlite"), LedgerStore::Access::read))
           ->read([&](LedgerSnapshot& ledger) {
             for (const ListedAttempt& each : ledger.find_attempts({.ids = {"7"}}))
               tokens.insert(ledger.attempt(each.id).stays.at(0).stay.progress.tokens.value());
             return Result<void>{};
           }));
  EXPECT_THAT(tokens, ElementsAre(1000, 2000));
}

}  // namespace joulepod::test
