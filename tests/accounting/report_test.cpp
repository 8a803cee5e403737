#include <sqlite3.h>
#include <filesystem>
#include <fstream>
#include <thread>

#include "accounting/books.hpp"
#include "base/os/clock.hpp"
#include "operation/ledger/sqlite/database.hpp"
#include "operation/ledger/store.hpp"

namespace joulepod::test {
namespace {

/// By Slurm's readings, ada used 10 kWh from 00:00 to 02:00, and bo 5 kWh from 01:00 to 02:00.
const std::string two_read_jobs =
    "JobID|User|Account|Partition|Start|End|NodeList|AllocTRES|ConsumedEnergyRaw\n"
    "1|ada|lab|long|2024-07-01T00:00:00|2024-07-01T02:00:00|n1|gres/gpu=8|36000000\n"
    "2|bo|lab|short|2024-07-01T01:00:00|2024-07-01T02:00:00|n2|gres/gpu=8|18000000\n";
const Words first_of_july{"--period", "2024-07-01"};

}  // namespace

class Reports : public ::testing::Test {
 protected:
  Reports() { books.import_text(two_read_jobs); }

  Books books;
  Words hourly_site{
      "--pue",
      "1.2",
      "--basis",
      "direct",
      "--grid",
      books.files.write("grid.csv", "time,g/kWh\n2024-07-01T00:00Z,100\n2024-07-01T01:00Z,400\n")};
};

TEST_F(Reports, EnergyPueAndCarbonAgreeInEveryRow) {
  const JsonInput report = books.report(hourly_site);
  EXPECT_NEAR(report["scope2_location_kg"], 1.2 * (5 * 0.1 + 10 * 0.4), 1e-9);
  EXPECT_NEAR(report["cue_kg_per_kwh"], 5.4 / 15, 1e-9);
  EXPECT_TRUE(report.at("scope2_market_kg").is_null());
  const auto rows = csv_rows(books.run(Words{"report", "--csv"} + hourly_site).out);
  ASSERT_EQ(rows.size(), 2);
  for (const auto& [row, kwh, kg_per_kwh] : {std::tuple{rows[0], 10, 0.25}, {rows[1], 5, 0.4}}) {
    EXPECT_NEAR(std::stod(row.at("it_energy_kwh")), kwh, 1e-9);
    EXPECT_NEAR(std::stod(row.at("facility_energy_kwh")), 1.2 * kwh, 1e-9);
    EXPECT_NEAR(std::stod(row.at("carbon_kg")), 1.2 * kwh * kg_per_kwh, 1e-9);
    EXPECT_EQ(row.at("basis"), "direct");
  }
}

TEST_F(Reports, EveryGroupingHasTheSameTotal) {
  for (const auto& [by, groups] :
       {std::pair{"user", 2}, {"account", 1}, {"partition", 2}, {"profile", 1}, {"node", 2}}) {
    const JsonInput report = books.report(Words{"--by", by} + hourly_site);
    EXPECT_EQ(report["groups"].size(), groups) << by;
    EXPECT_EQ(report["total"]["jobs"], 2) << by;
    EXPECT_NEAR(report["total"]["carbon_kg"], 5.4, 1e-9) << by;
  }
}

TEST_F(Reports, IdleEnergyThatNothingWatchedIsUnknownAndNotNone) {
  EXPECT_TRUE(books.report()["total"].at("idle_energy_kwh").is_null());
  books.import_text(
      "timestamp, name, power.draw\n2024/07/02 00:00:00, H100, 60\n2024/07/02 00:01:00, H100, "
      "60\n");
  EXPECT_GT(books.report()["total"]["idle_energy_kwh"], 0.001);
}

TEST_F(Reports, FiltersCutJobsAndLists) {
  EXPECT_NEAR(books.report({"--to", "2024-07-01T01:30Z"})["total"]["it_energy_kwh"], 10, 1e-9);
  for (const Words& filter :
       {Words{"--user", "bo"}, {"--partition", "short"}, {"--nodes", "n[2-3]"}}) {
    EXPECT_NEAR(books.report(filter)["total"]["it_energy_kwh"], 5, 1e-9);
    const auto rows = csv_rows(books.run(Words{"jobs", "--csv"} + filter).out);
    ASSERT_EQ(rows.size(), 1);
    EXPECT_EQ(rows[0].at("job_id"), "2");
  }
  EXPECT_THAT(books.run({"report", "--period", "2023"}).out, HasSubstr("No usage"));
  EXPECT_THAT(books.run({"jobs", "3"}).err, HasSubstr("no job \"3\""));
}

TEST_F(Reports, UseThePlannersFootprint) {
  const JsonInput planned =
      joulepod({"when", "--duration", "2h", "--power", "5kW", "--site", "texas", "--earliest",
                "2024-07-01T00:00Z", "--deadline", "2024-07-01T02:00Z", "--json"})
          .json()["baseline"];
  const JsonInput receipt = books.receipt("1", {"--site", "texas"});
  for (const char* key : {"facility_energy_kwh", "carbon_kg", "water_l", "cost"}) {
    EXPECT_NEAR(number_at(receipt, key) / number_at(planned, key), 1, 1e-5) << key;
  }
  const JsonInput report = books.report({"--site", "texas", "--user", "ada"});
  EXPECT_NEAR(report["wue_l_per_kwh"], number_at(receipt, "water_l") / 10, 1e-9);
}

TEST_F(Reports, TheAuditRowsGiveTheTotalAgain) {
  const Words site{"--site", "germany", "--from", "2024-07-01T00:20Z"};
  double kg = 0;
  for (const auto& row : csv_rows(books.run(Words{"report", "--audit"} + site).out)) {
    const double kwh =
        (std::stod(row.at("gpu_energy_j")) + std::stod(row.at("host_energy_j"))) / 3.6e6;
    kg += kwh * std::stod(row.at("pue")) * std::stod(row.at("carbon_g_per_kwh")) / 1000;
  }
  EXPECT_NEAR(books.report(site)["total"]["carbon_kg"], kg, 1e-9);
}

TEST_F(Reports, ContractsChangeTheMarketFigureAndNotSci) {
  books.configure(
      "[accounting]\ncontracted_share = 0.25\nresidual_intensity = \"500g/kWh\"\n"
      "embodied_per_gpu = \"240kg\"\nlifetime = \"1000d\"");
  const JsonInput report = books.report(hourly_site);
  EXPECT_NEAR(report["scope2_market_kg"], 18 * 0.75 * 0.5, 1e-9);
  EXPECT_NEAR(report["scope2_location_kg"], 5.4, 1e-9);
  EXPECT_NEAR(report["total"]["embodied_carbon_kg"], 24 * 0.01, 1e-9);
  EXPECT_NEAR(report["sci_g_per_gpu_hour"], (5400 + 240) / 24.0, 1e-6);
}

TEST_F(Reports, AMarginalRateIsConvertedNamedAndKeptOutOfScope2) {
  const Words site{"--pue", "1", "--grid", "1000lb/MWh", "--basis", "marginal"};
  const JsonInput report = books.report(site);
  EXPECT_NEAR(report["total"]["carbon_kg"], 15 * 0.45359237, 1e-9);
  EXPECT_TRUE(report.at("scope2_location_kg").is_null());
  for (const Words& command : {Words{"report"},
                               {"report", "--csv"},
                               {"report", "--json"},
                               {"report", "--audit"},
                               {"jobs"},
                               {"jobs", "1"},
                               {"jobs", "--csv"},
                               {"jobs", "--json"},
                               {"jobs", "--hugging-face"}}) {
    EXPECT_THAT(books.run(command + site).out, HasSubstr("marginal")) << join(command, " ");
  }
}

TEST_F(Reports, AClosedPeriodKeepsItsTotalAndShowsAdjustments) {
  const JsonInput closed = books.report(Words{"--close", "--force"} + first_of_july + flat_site);
  EXPECT_EQ(closed["closed"], true);
  books.import_text(two_read_jobs);
  EXPECT_EQ(books.report(first_of_july + flat_site), closed);

  // One job is corrected by 1 kWh, and one of 2 kWh comes late.
  books.import_text(
      replace_all(two_read_jobs, "18000000", "21600000") +
      "3|cy|lab|long|2024-07-01T05:00:00|2024-07-01T06:00:00|n1|gres/gpu=8|7200000\n");
  const JsonInput later = books.report(first_of_july + Words{"--pue", "1.5", "--grid", "200g/kWh"});
  for (const char* key : {"jobs", "it_energy_kwh", "facility_energy_kwh", "carbon_kg"}) {
    EXPECT_EQ(later["total"].at(key), closed["total"].at(key)) << key;
  }
  EXPECT_EQ(later["adjusted"], true);
  EXPECT_NEAR(later["total"]["adjustment_it_energy_kwh"], 3, 1e-9);
  EXPECT_NEAR(later["total"]["adjustment_carbon_kg"], 18 * 1.5 * 0.2 - 1.8, 1e-9);
  EXPECT_THAT(books.run(Words{"report"} + first_of_july).out, HasSubstr("+3.60 kWh"));
}

TEST_F(Reports, ClosingRefusesWhatCouldNotBeMended) {
  EXPECT_THAT(books.run(Words{"report", "--close"} + first_of_july).err, HasSubstr("no grid"));
  EXPECT_THAT(books.run(Words{"report", "--close", "--period", "2190"} + flat_site).err,
              HasSubstr("not over"));
  for (const Words& mistake : {Words{"--by", "colour"}, {"--ledger", books.files / "typo"}}) {
    EXPECT_EQ(books.run(Words{"report", "--close"} + first_of_july + flat_site + mistake).status,
              2);
    EXPECT_EQ(books.report(first_of_july)["closed"], false);
  }
  EXPECT_EQ(books.run(Words{"report", "--close", "--force"} + first_of_july + flat_site).status, 0);
  EXPECT_THAT(books.run(Words{"report", "--close", "--period", "2024-07"} + flat_site).err,
              HasSubstr("closed already"));
}

TEST_F(Reports, APoorPeriodIsClosedOnlyByForce) {
  const auto close = [&](const Words& period) {
    return books.run(Words{"report", "--close"} + period + flat_site);
  };
  EXPECT_THAT(close({"--period", "2024-06"}).err, HasSubstr("no usage"));
  const Words half{"--from", "2024-07-01T00:00Z", "--to", "2024-07-01T04:00Z"};
  const Finished refused = close(half);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("only 50"), HasSubstr("2 jobs"), HasSubstr("18.0 kWh"),
                                 HasSubstr("--force")));
  EXPECT_EQ(books.report(half)["closed"], false);

  const Finished whole = close({"--from", "2024-07-01T00:00Z", "--to", "2024-07-01T02:00Z"});
  EXPECT_EQ(whole.status, 0);
  EXPECT_THAT(whole.err, HasSubstr("frozen with 2 jobs"));
}

TEST_F(Reports, AReopenedPeriodTakesLateDataAndKeepsWhatWasFiled) {
  const Words reopen = Words{"report", "--reopen", "--reason", "late jobs"} + flat_site;
  EXPECT_THAT(books.run(reopen + first_of_july).err, HasSubstr("is not closed"));
  static_cast<void>(books.report(Words{"--close", "--force"} + first_of_july + flat_site));
  books.import_text(replace_all(two_read_jobs, "18000000", "21600000"));
  EXPECT_THAT(books.run(reopen + Words{"--period", "2024-07"}).err, HasSubstr("name exactly that"));
  EXPECT_THAT(books.run(reopen + first_of_july).out, HasSubstr("late jobs"));

  for (const Words& more : {Words{}, Words{"--close", "--force"}}) {
    const JsonInput report = books.report(more + first_of_july + flat_site);
    EXPECT_EQ(report["closed"], !more.empty());
    EXPECT_NEAR(report["total"]["it_energy_kwh"], 16, 1e-9);
    const JsonInput& record = report["reopenings"].at(0);
    EXPECT_NEAR(record["filed"]["carbon_kg"], 1.8, 1e-9);
    EXPECT_NEAR(record["filed_by_account"]["lab"]["it_energy_kwh"], 15, 1e-9);
  }
  EXPECT_THAT(books.report(first_of_july + Words{"--user", "bo"})["reopenings"], IsEmpty());
}

TEST_F(Reports, AJobDatedDecadesOffIsLeftOutAndNamed) {
  for (const char* year : {"1971", "2090"})
    books.import_text(sacct_header +
                      replace_all(sacct_line(3, "cy", "03:00", "04:00", 1), "2024", year));
  const JsonInput report = books.report();
  EXPECT_NEAR(report["total"]["it_energy_kwh"], 15, 1e-9);
  EXPECT_THAT(report["notes"].dump(), AllOf(HasSubstr("1971-07-01"), HasSubstr("2090-07-01")));
  EXPECT_EQ(books.report({"--from", "2024-01-01T00:00Z"})["total"]["jobs"], 2);
  EXPECT_EQ(books.report({"--period", "1971"})["total"]["jobs"], 1);
  EXPECT_EQ(books.jobs().size(), 4);
}

TEST_F(Reports, AnArraysOrAHeterogeneousJobsIdBringsAllItsParts) {
  std::string rows = "JobID|JobIDRaw|User|Start|End|NodeList|AllocTRES\n";
  for (const char* ids : {"7_1|8", "7_2|9", "7_3|7", "11+0|11", "11+1|12", "70|70"})
    rows += fmt::format("{}|ada|2024-07-02T00:00:00|2024-07-02T01:00:00|n1|gres/gpu=1\n", ids);
  books.import_text(rows);
  for (const auto& [id, parts] : {std::pair{"7", 3}, {"7_1", 1}, {"11", 2}, {"11+1", 1}})
    EXPECT_EQ(books.run({"jobs", id, "--json"}).json()["jobs"].size(), parts) << id;
  EXPECT_THAT(books.run({"jobs", "7"}).out, HasSubstr("All 3 together"));
}

TEST_F(Reports, PeriodsOnDifferentBasesAreNotAddedUp) {
  static_cast<void>(books.report({"--close", "--from", "2024-07-01T00:00Z", "--to",
                                  "2024-07-01T01:00Z", "--site", "germany"}));
  const JsonInput report = books.report({"--site", "germany", "--basis", "lifecycle"});
  EXPECT_TRUE(report["total"].at("carbon_kg").is_null());
  EXPECT_THAT(report["notes"].dump(), HasSubstr("different bases"));
}

TEST_F(Reports, AHuggingFaceBlockIsInGrams) {
  const std::string block =
      books
          .run(Words{"jobs", "1", "2", "--hugging-face", "--training-type", "fine-tuning"} +
               hourly_site)
          .out;
  EXPECT_THAT(
      block,
      AllOf(::testing::StartsWith("co2_eq_emissions:\n  emissions: 5400.000\n  source: \"joulepod"),
            HasSubstr("training_type: \"fine-tuning\""), HasSubstr("hardware_used: \"8 x h100")));
  EXPECT_THAT(books.run({"jobs", "1", "--hugging-face"}).err, HasSubstr("unknown"));
}

TEST_F(Reports, TextFitsTheTerminal) {
  for (const Words& command : {Words{"report"}, {"jobs"}, {"jobs", "1"}}) {
    const std::string text = books.run(command + Words{"--site", "germany"}).out;
    EXPECT_THAT(text, HasSubstr("direct emissions"));
    for (const std::string_view line : split(text, '\n')) EXPECT_LE(line.size(), 100) << line;
  }
}

TEST_F(Reports, NamesStayTextInCsv) {
  books.import_text(sacct_header + sacct_line(3, "@SUM(A1)", "03:00", "04:00", 1, "n1", "=cmd()"));
  EXPECT_EQ(csv_rows(books.run({"jobs", "3", "--csv"}).out).at(0).at("name"), "'=cmd()");
  for (const char* format : {"--csv", "--audit"}) {
    EXPECT_THAT(books.run({"report", format}).out, HasSubstr("'@SUM(A1)"));
  }
}

TEST_F(Reports, ThePageDrawsInChromiumAndKeepsNamesAsText) {
  NEEDS_PROGRAM("chromium");
  const std::string name = "<script>document.body.remove()</script>";
  books.import_text(sacct_header + sacct_line(3, name, "03:00", "04:00", 1, "n1", name));
  const std::string page = books.files / "report.html";
  ASSERT_EQ(books.run({"report", "--site", "germany", "--html", page}).status, 0);
  EXPECT_THAT(contents_of(page), AllOf(Not(HasSubstr("src=")), Not(HasSubstr("<link"))));
  EXPECT_THAT(rendered_by_chromium(page),
              AllOf(HasSubstr("<svg"), HasSubstr("&lt;script&gt;document.body"),
                    Not(HasSubstr("<script")), Not(HasSubstr("nan"))));
}

TEST_F(Reports, AFullDiskHarmsNoStoredRecord) {
  const auto before = books.audit();
  std::string many = sacct_header;
  for (int job = 10; job < 20'000; ++job) many += sacct_line(job, "ada", "03:00", "04:00", 1);
  const Words import =
      books.command({"import", books.files.write("many", many), "--timezone", "UTC"});
  const Finished done =
      run(Words{"sh", "-c", "trap '' XFSZ; ulimit -f 400; exec \"$@\"", "sh"} + import);
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, AllOf(HasSubstr("ledger.sqlite"), HasSubstr("disk is full")));
  EXPECT_EQ(books.audit(), before);
  EXPECT_EQ(run(import).status, 0);
}

TEST_F(Reports, ADamagedLedgerIsLeftAloneUntilANodeNeedsANewOne) {
  const std::string path = books.path("state/ledger.sqlite");
  const std::string sound = contents_of(path);
  for (const std::string& damaged :
       {std::string(8192, 'x'), sound.substr(0, 8192) + std::string(sound.size() - 8192, 'x')}) {
    std::ofstream(path) << damaged;
    for (const Words& command : {Words{"report"}, {"jobs"}, {"import", books.files / "input"}}) {
      const Finished done = books.run(command);
      EXPECT_EQ(done.status, 1);
      EXPECT_THAT(done.err, AllOf(HasSubstr(path), HasSubstr("damaged")));
    }
    EXPECT_TRUE(contents_of(path) == damaged);
  }
  books.prolog("9", "0");
  books.use_joules(0, 12);
  EXPECT_EQ(books.epilog("9").status, 0);
  EXPECT_EQ(books.receipt("9")["gpu_energy_j"], 12);
}

TEST(Migrations, UpgradeAnOldFileAndRefuseANewerOne) {
  const TempDir folder;
  const Schema first{"test", 1, {"CREATE TABLE a (x); INSERT INTO a VALUES (7)"}};
  Schema second = first;
  second.migrations.push_back("ALTER TABLE a ADD y DEFAULT 1");
  const auto open = [&](const Schema& schema, Database::Access access) {
    return Database::open(folder / "db", schema, access, units::s);
  };
  must(open(first, Database::Access::write));
  EXPECT_EQ(must(open(second, Database::Access::read)).integer("SELECT x + y FROM a"), 8);
  EXPECT_TRUE(open(first, Database::Access::read)) << "reading changes no file";
  EXPECT_EQ(must(open(second, Database::Access::write)).integer("SELECT x + y FROM a"), 8);
  EXPECT_THAT(error_of(open(first, Database::Access::write)), HasSubstr("newer joulepod"));
  EXPECT_THAT(error_of(open_ledger_file(folder / "db", LedgerStore::Access::write)),
              HasSubstr("no joulepod ledger"));
}

TEST(Migrations, ANewFileWaitsForWhoeverIsMakingIt) {
  const TempDir folder;
  sqlite3* other = nullptr;
  sqlite3_open((folder / "db").c_str(), &other);
  ASSERT_EQ(sqlite3_exec(other, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr), SQLITE_OK);
  const std::jthread maker([other] {
    pause_for(0.1 * units::s);
    sqlite3_close(other);
  });
  EXPECT_TRUE(open_ledger_file(folder / "db", LedgerStore::Access::write));
}

TEST(Receipts, ARunningJobHasOneAtOnceAndItsModelCardSaysSo) {
  const Books node;
  node.prolog("1", "0,1", "", {"SLURM_JOB_NODELIST=node[1-2]"});
  const JsonInput receipt = node.receipt("1");
  EXPECT_EQ(receipt["state"], "RUNNING");
  EXPECT_EQ(receipt["gpus"], 2);
  EXPECT_EQ(receipt["measured_share"], 0);
  EXPECT_THAT(receipt["notes"].dump(), HasSubstr("also ran on node2"));
  EXPECT_THAT(node.run(Words{"jobs", "1", "--hugging-face"} + flat_site).out,
              HasSubstr("unfinished"));
  EXPECT_THAT(node.run({"jobs", "--user", "ada", "--json"}).json()["jobs"], IsEmpty());

  node.use_joules(0, 12);
  node.prolog("2", "2");
  EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 12);
  EXPECT_EQ(node.jobs().size(), 2);
  node.epilog("1");
  EXPECT_THAT(node.run(Words{"jobs", "1", "--hugging-face"} + flat_site).out,
              AllOf(HasSubstr("emissions"), Not(HasSubstr("unfinished"))));
}

TEST(Receipts, RunsInsideAJobAreCountedOnceAndStillExport) {
  const Books node;
  node.prolog("1", "0");
  Words runs;
  for (int i = 0; i < 2; ++i) {
    const Finished done = node.run({"run", "--observe", "--gpus", "0", "--json", "--", "true"});
    runs.push_back(done.json()["jobs"].at(0)["job_id"]);
  }
  node.use_joules(0, 36'000);
  node.epilog("1");
  EXPECT_EQ(node.report()["total"]["jobs"], 1);
  const auto exported = [&](const Words& ids) {
    return node.run(Words{"jobs", "--hugging-face"} + ids + flat_site);
  };
  EXPECT_EQ(exported(runs).status, 0);
  EXPECT_EQ(exported(runs + Words{"1"}).out, exported({"1"}).out);
}

}  // namespace joulepod::test
