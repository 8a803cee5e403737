#include <filesystem>

#include "accounting/books.hpp"
#include "operation/ledger/store.hpp"
#include "support/governed_node.hpp"
#include "support/made_up_sweep.hpp"

namespace joulepod::test {
namespace {

const Instant noon = at("2024-07-01T12:00Z");

struct SavedJob {
  std::string id;
  std::string account = "lab";
  Lever lever = Lever::governor;
  SpeedBasis basis = SpeedBasis::counters;
  /// Of 100 kWh that it uses, and of its hours.
  double saved_kwh = 4;
  double lost_share = 0.02;
  Period period{noon, noon + 2 * units::h};
  std::string node = "node1";
};

/// Its usage from `from` on, and its saving up to its end.
UsageBatch batch_of(const SavedJob& job, std::optional<Instant> from = {}) {
  const Duration length = job.period.length();
  JobStay stay{.cluster = "pod",
               .job_id = job.id,
               .owner = {"ann", job.account, "gpu"},
               .start = job.period.begin,
               .end = job.period.end,
               .gpus = 8};
  stay.saving.parts.push_back(
      {.lever = job.lever,
       .basis = job.basis,
       .profile = job.lever == Lever::governor ? "max-q-auto" : "max-q-training",
       .time = length,
       .used = 100 * units::kWh,
       .saved = {.value = job.saved_kwh * units::kWh,
                 .noise = 0.3 / 1.645 * units::kWh,
                 .below = 0.4 * units::kWh},
       .lost = {.value = job.lost_share * length}});
  const UsageRow row{.kind = {.use = Use::job,
                              .profile = stay.saving.parts[0].profile,
                              .gpu_method = Method::counter,
                              .host_method = Method::bmc},
                     .stay = stay.key(),
                     .period = {from.value_or(job.period.begin), job.period.end},
                     .amounts = {.gpu_ms = to_ms(8 * length), .gpu_mj = to_mj(100 * units::kWh)},
                     .stream = std::stoi(job.id),
                     .sequence = to_ms(job.period.end) % 1'000'000'007};
  return {.node = job.node, .stays = {stay}, .rows = {row}};
}

class SavingsBooks : public Books {
 public:
  void add(const UsageBatch& batch) const { must(ledger()->add_usage({&batch, 1})); }
  [[nodiscard]] Ledger ledger() const {
    std::filesystem::create_directories(path("state"));
    return must(open_ledger_file(path("state/ledger.sqlite"), LedgerStore::Access::write));
  }
  [[nodiscard]] JsonInput savings(const Words& more = {}, const Words& site = flat_site) const {
    return run(Words{"savings", "--json"} + more + site).json();
  }

  void add_three_jobs() const {
    add(batch_of({.id = "1"}));
    add(batch_of(
        {.id = "2", .account = "=<b>vision", .saved_kwh = -2, .lost_share = 0.2, .node = "node2"}));
    add(batch_of({.id = "3",
                  .lever = Lever::profile,
                  .basis = SpeedBasis::model,
                  .saved_kwh = 1,
                  .lost_share = 0.01,
                  .node = "node3"}));
  }
};

}  // namespace

TEST(Savings, AReceiptLeadsWithItsSaving) {
  const SavingsBooks books;
  books.add_three_jobs();
  EXPECT_THAT(
      books.run(Words{"jobs", "1"} + flat_site).out,
      HasSubstr("\nSaved 4.00 kWh, 3.8% (3.4 to 4.1); 2.0% slower (2.0 to 2.0); by counters.\n"));
  EXPECT_THAT(books.run({"jobs", "2"}).out, HasSubstr("Saved -2.00 kWh, -2.0%"));
  EXPECT_THAT(books.run({"jobs", "3"}).out, HasSubstr("by the model, and not measured"));
  EXPECT_NEAR(books.receipt("1", flat_site)["saving"]["carbon_kg"], 4 * 1.2 * 0.1, 1e-9);
  EXPECT_EQ(books.receipt("1")["saving"]["carbon_kg"], nullptr);
  EXPECT_EQ(books.run({"jobs", "--sort", "slowdown", "--json"}).json()["jobs"].at(0)["job_id"],
            "2");
  EXPECT_EQ(csv_rows(books.run({"jobs", "1", "--csv"}).out).at(0).at("saving_basis"), "counters");
}

TEST(Savings, MeasuredAndModelledAreAddedUpApartAndALossIsShown) {
  const SavingsBooks books;
  books.add_three_jobs();
  const JsonInput savings = books.savings({"--by", "account"});
  const JsonInput& total = savings["total"];
  EXPECT_NEAR(total["it_energy_kwh"], 3, 1e-9);
  EXPECT_NEAR(total["measured"]["it_energy_kwh"], 2, 1e-9);
  EXPECT_NEAR(total["modelled"]["it_energy_kwh"], 1, 1e-9);
  EXPECT_NEAR(total["measured"]["it_energy_kwh_high"], 2 + std::hypot(0.3, 0.3), 1e-9)
      << "chance partly cancels";
  EXPECT_NEAR(total["measured"]["it_energy_kwh_low"], 2 - std::hypot(0.3, 0.3, 0.8), 1e-9)
      << "bias does not";
  EXPECT_NEAR(total["carbon_kg"], 3 * 1.2 * 0.1, 1e-9);
  EXPECT_EQ(total["jobs"], 3);
  EXPECT_NEAR(savings["groups"].at(1)["it_energy_kwh"], -2, 1e-9);
  EXPECT_EQ(savings["levers"].size(), 2);
  EXPECT_EQ(savings["slowed_jobs"].at(0)["job_id"], "2");
  EXPECT_NEAR(savings["slowed_jobs"].at(0)["slowdown"], 0.25, 1e-9);
  EXPECT_EQ(books.report()["saving"]["it_energy_kwh"], total["it_energy_kwh"]);
  EXPECT_EQ(books.savings({}, {})["total"]["carbon_kg"], nullptr);
}

TEST(Savings, FiltersAndPeriodsTakeTheirShare) {
  const SavingsBooks books;
  books.add_three_jobs();
  for (const auto& [filter, kwh] :
       {std::pair{Words{"--account", "lab"}, 5.0},
        {{"--profile", "max-q-auto"}, 2},
        {{"--nodes", "node3"}, 1},
        {{"--from", "2024-07-01T13:30Z", "--to", "2024-07-02T00:00Z"}, 0.75},
        {{"--period", "2023"}, 0}}) {
    EXPECT_NEAR(books.savings(filter)["total"]["it_energy_kwh"], kwh, 1e-9) << filter.front();
  }
  EXPECT_EQ(books.savings({"--limit", "1"})["slowed_jobs"].size(), 1);
  EXPECT_THAT(books.run({"savings", "--by", "acount"}).err, HasSubstr("account"));
}

TEST(Savings, AnExperimentThatWasTooShortCountsUnderItsOwnProfile) {
  const SavingsBooks books;
  UsageBatch batch = batch_of({.id = "1", .lever = Lever::profile});
  batch.stays[0].saving = {.is_too_short = true};
  books.add(batch);
  EXPECT_EQ(books.savings({"--profile", "max-q-training"})["too_short_jobs"], 1);
  EXPECT_EQ(books.savings({"--profile", "max-q-auto"})["too_short_jobs"], 0);
  EXPECT_EQ(books.savings({"--profile", "max-q-training", "--user", "bob"})["too_short_jobs"], 0);
  EXPECT_EQ(books.savings({"--user", "ann"})["too_short_jobs"], 1);
}

TEST(Savings, UsersTextStaysTextInEveryFormat) {
  const SavingsBooks books;
  books.add_three_jobs();
  const std::string page = books.path("savings.html");
  const Finished done = books.run(Words{"savings", "--html", page} + flat_site);
  EXPECT_THAT(done.out, AllOf(HasSubstr("3 jobs saved 3.00 kWh"), HasSubstr("-2.00 kWh"),
                              HasSubstr("slowed most")));
  for (const std::string_view line : split(done.out, '\n')) EXPECT_LE(line.size(), 100);
  EXPECT_THAT(contents_of(page), AllOf(HasSubstr("vision"), Not(HasSubstr("<b>vision"))));
  const auto rows = csv_rows(books.run({"savings", "--by", "account", "--csv"}).out);
  EXPECT_EQ(rows.at(1).at("name"), "'=<b>vision");
  EXPECT_EQ(std::stod(rows.at(1).at("measured_it_energy_kwh")), -2);
}

TEST(Savings, AClosedPeriodKeepsWhatARunningJobHadSaved) {
  const SavingsBooks books;
  const Words day{"--period", "2024-07-01"};
  books.add(batch_of({.id = "1", .period = {noon, noon + 12 * units::h}}));
  ASSERT_EQ(books.run(Words{"report", "--close", "--force"} + day + flat_site).status, 0);
  const JsonInput frozen = books.savings(day)["total"];
  books.add(batch_of({.id = "1", .saved_kwh = 20, .period = {noon, noon + 24 * units::h}},
                     noon + 12 * units::h));
  books.add(batch_of({.id = "2", .node = "node2"}));
  EXPECT_EQ(books.savings(day, {"--pue", "2", "--grid", "900g/kWh"})["total"], frozen);
  EXPECT_NEAR(books.report(day)["saving"]["it_energy_kwh"], 4, 1e-9);
  EXPECT_NEAR(books.savings({"--period", "2024-07-02"})["total"]["it_energy_kwh"], 10, 1e-9);
  EXPECT_EQ(books.savings()["slowed_jobs"].size(), 1);
  ASSERT_EQ(books.run(Words{"report", "--reopen"} + day).status, 0);
  EXPECT_NEAR(books.savings(day)["total"]["it_energy_kwh"], 14, 1e-9);
}

TEST(Savings, ADeferredJobHasTheCarbonOfItsEarliestStartAndClosingFreezesThat) {
  const SavingsBooks books;
  const auto grid = [&](int the_day_before) {
    std::string text = "time,carbon intensity (g/kWh)\n";
    for (int hour = -48; hour < 48; ++hour)
      text += fmt::format("{},{}\n", format_rfc3339(noon + hour * units::h),
                          hour < -12 ? the_day_before : 100);
    return Words{"--pue", "1", "--grid",
                 books.files.write(fmt::format("grid-{}.csv", the_day_before), text)};
  };
  UsageBatch batch = batch_of({.id = "1"});
  batch.stays[0].saving = {};
  batch.stays[0].estimate = JobEstimate{.start = noon - units::h,
                                        .duration = units::h,
                                        .it_energy = units::kWh,
                                        .earliest_start = noon - 25 * units::h};
  books.add(batch);
  const JsonInput saving = books.receipt("1", grid(400))["saving"];
  EXPECT_EQ(saving["deferred_s"], 24 * 3600);
  EXPECT_NEAR(saving["carbon_at_earliest_start_kg"], 40, 1e-6);
  EXPECT_THAT(books.run(Words{"jobs", "1"} + grid(50)).out, HasSubstr("cost 5.00 kg"));
  const Words day{"--period", "2024-07-01"};
  const JsonInput lever = books.savings(day, grid(400))["levers"].at(0);
  EXPECT_EQ(lever["name"], "clean-start");
  EXPECT_NEAR(lever["modelled"]["carbon_kg"], 30, 1e-6);
  ASSERT_EQ(books.run(Words{"report", "--close", "--force"} + day + grid(400)).status, 0);
  EXPECT_NEAR(books.savings(day, grid(900))["total"]["carbon_kg"], 30, 1e-6);
}

TEST(Savings, OneThatIsAheadOfItsUsageIsOverItsOwnTime) {
  const SavingsBooks books;
  UsageBatch batch = batch_of({.id = "1"});
  batch.stays[0].end = noon + units::s;
  books.add(batch);
  EXPECT_NEAR(books.savings()["slowed_jobs"].at(0)["slowdown"], 0.02 / 0.98, 1e-9);
}

TEST(Savings, AMergedLedgerBringsThemOnce) {
  const SavingsBooks books;
  books.add_three_jobs();
  const SavingsBooks other;
  for (int i = 0; i < 2; ++i) other.import_file(books.path("state/ledger.sqlite"));
  EXPECT_EQ(other.savings()["total"], books.savings()["total"]);
}

TEST(Savings, AGovernedJobRecordsItsOwn) {
  const CounterSweep sweep = made_up_sweep(550, 0.2);
  GovernedNode node(sweep, {.step = 0.5 * units::s});
  node.run_for(4 * GovernorConfig().period);
  EXPECT_GT(node.saving(), 0);
  EXPECT_TRUE(node.claimed().is_too_short);
}

}  // namespace joulepod::test
