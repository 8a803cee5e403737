#include "accounting/books.hpp"
#include "accounting/clockwork_node.hpp"
#include "operation/ledger/import/importer.hpp"

namespace joulepod::test {
namespace {

/// Two GPUs at 400 W and 70 W, from 00:00 to 02:00.
std::string two_gpu_log() {
  std::string text = "timestamp, index, name, power.draw [W]\n";
  for (int minute = 0; minute <= 120; ++minute) {
    for (const int gpu : {0, 1}) {
      text += fmt::format("2024/07/01 {:02}:{:02}:00.000, {}, NVIDIA H100 80GB HBM3, {}.00 W\n",
                          minute / 60, minute % 60, gpu, gpu == 0 ? 400 : 70);
    }
  }
  return text;
}

ImportCounts import_into(ClockworkNode& node, const std::string& lines) {
  Warnings warnings;
  Importer importer(*node.ledger,
                    {.catalog = the_catalog(), .time = {TimeZone(Duration{})}, .bucket = units::h},
                    warnings);
  must(importer.import_sacct({"sacct", sacct_header + lines}));
  return importer.counts();
}

}  // namespace

TEST(Import, ASuspendedJobsGpusAreIdleMeanwhile) {
  const auto gpu_joules = [](int elapsed_s) {
    const Books books;
    books.import_text(fmt::format(
        "JobID|User|State|Start|End|ElapsedRaw|NodeList|AllocTRES\n"
        "1|ann|COMPLETED|2024-07-01T00:00:00|2024-07-01T04:00:00|{}|node1|gres/gpu:h100=1\n",
        elapsed_s));
    return number_at(books.jobs().at(0), "gpu_energy_j");
  };
  const double idle_w = must(find_named(the_catalog().gpus, "h100", "GPU")).idle_power / units::W;
  EXPECT_NEAR(gpu_joules(3600), gpu_joules(4 * 3600) / 4 + 3 * 3600 * idle_w, 100);
}

TEST(Import, EveryPublishedFileGoesInOnce) {
  NEEDS_DATA();
  for (const auto& [name, jobs, readings] :
       {std::tuple{"slurm/sacct_fixed_width_gpu_energy.txt", 12, 0},
        {"slurm/sacct_parsable2_22.05.txt", 11, 0},
        {"slurm/sacct_parsable2_energy_rebuilt.txt", 1, 0},
        {"slurm/sacct_parsable2_typed_gres_mig.txt", 2, 0},
        {"telemetry/smi_query_allfields_h100.csv", 0, 1},
        {"telemetry/smi_query_allfields_h100_mig.csv", 0, 1},
        {"telemetry/smi_query_allfields_windows_rtx2080s.csv", 0, 1},
        {"telemetry/smi_query_nounits_a100.csv", 0, 2}}) {
    SCOPED_TRACE(name);
    const Books books;
    const JsonInput first = books.import_file(in_data(name));
    EXPECT_EQ(first["jobs_added"], jobs);
    EXPECT_EQ(first["readings_added"], readings);
    EXPECT_EQ(first["rows_refused"], 0);
    const auto before = std::pair{books.audit(), books.jobs()};
    const JsonInput second = books.import_file(in_data(name));
    EXPECT_EQ(second["jobs_unchanged"], jobs);
    EXPECT_EQ(second["readings_unchanged"], readings);
    EXPECT_EQ(std::pair(books.audit(), books.jobs()), before);
  }
}

TEST(Import, PublishedFilesGiveTheirOwnFigures) {
  NEEDS_DATA();
  const Books books;
  for (const char* name : {"fixed_width_gpu_energy", "parsable2_22.05", "parsable2_energy_rebuilt",
                           "parsable2_typed_gres_mig"}) {
    books.import_file(in_data(fmt::format("slurm/sacct_{}.txt", name)));
  }
  EXPECT_NEAR(books.receipt("38113")["it_energy_kwh"], 20543125 / 3.6e6, 1e-9);
  EXPECT_NEAR(books.receipt("60298211")["it_energy_kwh"], 6549047 / 3.6e6, 1e-9);
  // Slurm's reading is of the whole node, of which this job had a quarter.
  EXPECT_EQ(books.receipt("60336194")["evidence"], "estimated");
  EXPECT_NEAR(books.receipt("8117657")["gpus"], 3 / 7.0, 1e-9);
  EXPECT_TRUE(books.receipt("8117657").at("gpu_energy_j").is_null());
  EXPECT_EQ(books.receipt("3_3")["job_id"], "4");
  EXPECT_EQ(books.run({"jobs", "3", "--json"}).json()["jobs"].size(), 2);
  EXPECT_EQ(books.run({"jobs", "16", "--json"}).json()["jobs"].size(), 2);

  books.import_file(in_data("telemetry/smi_query_nounits_a100.csv"), {"--job", "900"});
  EXPECT_NEAR(books.receipt("900")["gpu_energy_j"], 55893.480, 0.002);
  EXPECT_EQ(books.receipt("900")["gpu_methods"], JsonInput({"integrated"}));
}

TEST(Import, TypedGpusAndStepsCountOnce) {
  const Books books;
  const std::string tail =
      "|2024-07-01T00:00:00|2024-07-01T01:00:00|gres/gpu=2,gres/gpu:a100=2,node=1\n";
  books.import_text("JobID|Start|End|AllocTRES\n7" + tail + "7.batch" + tail + "7.0" + tail);
  const JsonInput total = books.report()["total"];
  EXPECT_EQ(total["jobs"], 1);
  EXPECT_NEAR(total["gpu_hours"], 2, 1e-9);
  EXPECT_EQ(total["evidence"], "estimated");
  EXPECT_THAT(books.run({"jobs", "7"}).out, HasSubstr("estimated from the catalogue"));
}

TEST(Import, ABarOrANewlineInACommentIsReadOrRefusedByName) {
  const std::string tail = "|2024-07-01T00:00:00|2024-07-01T01:00:00|gres/gpu=2";
  for (const std::string comment : {"a|b", "a\nb", "a|b\nc", "a\nb|c", "|\n|"}) {
    for (const std::string& text :
         {fmt::format("JobID|Comment|Start|End|AllocTRES\n7|{1}{0}\n8|x{0}\n", tail, comment),
          fmt::format("JobID|Start|End|AllocTRES|Comment\n7{0}|{1}\n8{0}|x\n", tail, comment)}) {
      SCOPED_TRACE(text);
      const Books books;
      const JsonInput counts = books.import_text(text);
      if (counts["jobs_added"] == 1) {
        EXPECT_THAT(counts["warnings"].dump(), HasSubstr(R"(job \"7\" is left out)"));
      }
      EXPECT_NEAR(books.receipt("8")["gpu_hours"], 2, 1e-9);
      EXPECT_NEAR(books.report()["total"]["gpu_hours"], 2 * number_at(counts, "jobs_added"), 1e-9);
    }
  }
}

TEST(Import, CellsThatASpreadsheetQuotedAreRead) {
  const Books books;
  books.import_text(
      "\"JobID\"|\"Start\"|\"End\"|\"AllocTRES\"\n\"7\"|\"2024-07-01 00:00\"|\"2024-07-01 "
      "01:00\"|\"gres/gpu=2\"\n");
  EXPECT_EQ(books.receipt("7")["gpu_hours"], 2);
}

TEST(Import, SlurmsReadingOfASharedNodeIsNoOneJobs) {
  const Books books;
  const auto line = [](int job, int from, int to, const char* tres) {
    return fmt::format("{}|2024-07-01T0{}:00:00|2024-07-01T0{}:00:00|n1|{}|36000000\n", job, from,
                       to, tres);
  };
  const JsonInput counts = books.import_text(
      "JobID|Start|End|NodeList|AllocTRES|ConsumedEnergyRaw\n" + line(1, 0, 3, "gres/gpu=4") +
      line(2, 0, 1, "cpu=1") + line(3, 2, 3, "gres/gpu=4") + line(4, 3, 4, "cpu=128"));
  EXPECT_EQ(counts["jobs_without_gpus"], 1);
  EXPECT_EQ(books.receipt("1")["evidence"], "estimated");
  EXPECT_EQ(books.receipt("3")["evidence"], "estimated");
  EXPECT_EQ(books.receipt("4")["it_energy_kwh"], 10);
}

TEST(Import, ALogIsKnownAgainUnderOtherBuckets) {
  const Books books;
  for (const std::string bucket : {"15min", "5min", "1h"}) {
    books.configure("[meter]\nbucket = \"" + bucket + '"');
    books.import_text(two_gpu_log());
    EXPECT_NEAR(books.report()["total"]["gpu_energy_j"], 470 * 7200, 1e-3) << bucket;
  }
}

TEST(Import, JsonOfOldAndNewSlurm) {
  const Books books;
  const std::string tres =
      R"("tres": {"allocated": [{"type": "gres", "name": "gpu", "count": 2}]})";
  books.import_text(
      R"({"jobs": [{"job_id": 1, "user": "ada", "het": {"job_id": 1, "job_offset": 0},
      "nodes": "n1", "state": {"current": "COMPLETED"},
      "time": {"start": 1719792000, "end": 1719795600}, )" +
      tres + R"(},
      {"job_id": 2, "user": "bo", "nodes": "n2", "state": {"current": ["FAILED"]},
      "array": {"job_id": 9, "task_id": {"set": true, "infinite": false, "number": 0}},
      "time": {"start": 1719792000, "end": 1719799200}, )" +
      tres + "}]}");
  EXPECT_EQ(books.receipt("1")["gpu_hours"], 2);
  EXPECT_EQ(books.receipt("1+0")["job_id"], "1");
  EXPECT_EQ(books.receipt("9_0")["gpu_hours"], 4);
  EXPECT_EQ(books.receipt("2")["state"], "FAILED");
}

TEST(Import, AStateIsShownAsSlurmWroteItAndOnlyUnfinishedJobsAreLeftOut) {
  const Words finished{"CANCELLED by 123", "CANCELLED+", "OF_A_LATER_SLURM", "REQUEUED"};
  std::string text = sacct_header;
  int job = 0;
  for (const std::string& state : finished + Words{"PENDING", "RUNNING", "SUSPENDED+"}) {
    ++job;
    text += replace_all(sacct_line(job, "ada", "00:00", "01:00", 1), "COMPLETED", state);
  }
  const Books books;
  EXPECT_EQ(books.import_text(text)["jobs_unfinished"], 3);
  EXPECT_EQ(books.import_text(text)["jobs_unchanged"], finished.size());
  for (std::size_t i = 0; i < finished.size(); ++i)
    EXPECT_EQ(books.receipt(std::to_string(i + 1))["state"], finished[i]);
  EXPECT_EQ(parse_job_state("CANCELLED by 123").value, JobState::cancelled);
}

TEST(Import, JobsAndTelemetryMeetInEitherOrder) {
  const std::string jobs = sacct_header + sacct_line(1, "ada", "00:00", "01:00", 2) +
                           sacct_line(2, "bo", "01:30", "03:00", 1);
  const Books one;
  one.import_text(jobs);
  one.import_text(two_gpu_log());
  const Books other;
  other.import_text(two_gpu_log());
  other.import_text(jobs);
  EXPECT_EQ(one.audit(), other.audit());
  EXPECT_EQ(one.receipt("1")["gpu_energy_j"], 470 * 3600);
  EXPECT_EQ(one.receipt("2")["gpu_methods"], JsonInput({"share", "estimated"}));
  EXPECT_NEAR(one.receipt("2")["gpu_hours"], 1.5, 1e-9);
  EXPECT_NEAR(one.report({"--from", "2024-07-01T00:00Z", "--to",
                          "2024-07-01T02:00Z"})["total"]["gpu_energy_j"],
              470 * 7200, 1e-3);
}

TEST(Import, JoinsAMeteredRecordInEitherOrder) {
  for (const bool import_first : {false, true}) {
    ClockworkNode node(1);
    const std::string line = sacct_line(1, "user1", "00:00", "01:00", 1);
    if (import_first) import_into(node, line);
    node.wait(0.7 * units::s);
    node.start("1", {{ClockworkNode::uuid(0)}});
    node.wait(units::h, 300 * units::W);
    node.finish("1");
    EXPECT_EQ(import_into(node, line).jobs_joined, import_first ? 0 : 1);
    const Receipt receipt = node.receipt("1");
    EXPECT_TRUE(receipt.metered && receipt.imported);
    EXPECT_EQ(receipt.name, "train");
    EXPECT_EQ(node.report().total.jobs, 1);
    EXPECT_NEAR(node.report().total.tally[Tally::gpu_mj], 300 * 3600e3, 1e-3);

    // The id comes round again.
    EXPECT_EQ(import_into(node, sacct_line(1, "bo", "20:00", "21:00", 1)).jobs_added, 1);
  }
}

TEST(Import, AJobThatNoHookSawIsNotCountedOnTopOfTheMeter) {
  for (const bool import_first : {false, true}) {
    ClockworkNode node(1);
    const std::string lines =
        sacct_line(1, "ada", "00:00", "02:00", 1) + sacct_line(2, "bo", "02:00", "03:00", 1);
    if (import_first) import_into(node, lines);
    node.wait(units::h);
    for (int hour = 1; hour <= 4; ++hour) {
      node.sample();
      node.wait(units::h, 300 * units::W);
    }
    import_into(node, lines);
    const Instant metered = at("2024-07-01T01:00Z");
    EXPECT_NEAR(node.report({.from = metered}).total.tally[Tally::gpu_mj], 3 * 300 * 3600e3, 1e-3);
    EXPECT_NEAR(node.report({.to = metered}).total.tally[Tally::job_gpu_s], 3600, 1e-6);
    EXPECT_NEAR(node.receipt("1").tally[Tally::gpu_s], 7200, 1e-6);
  }
}

TEST(Import, NodesLedgersMergeIntoOneJobAnyNumberOfTimes) {
  const TempDir parent;
  const std::array<FakeNode, 2> nodes{FakeNode(parent, "a"), FakeNode(parent, "b")};
  for (const FakeNode& node : nodes) node.prolog("1", "0");
  nodes[0].use_joules(0, 1.001);
  nodes[1].use_joules(0, 2.002);
  for (const FakeNode& node : nodes) node.epilog("1");
  const Books books;
  for (int round = 0; round < 3; ++round) {
    for (const FakeNode& node : nodes) {
      EXPECT_EQ(books.import_file(node.path("state"))["metered_rows_added"] > 0, round == 0);
    }
  }
  EXPECT_EQ(books.import_file(books.path("state"))["metered_rows_added"], 0);
  ASSERT_EQ(books.jobs().size(), 1);
  EXPECT_EQ(books.jobs()[0]["gpu_energy_j"], 3.003);
  EXPECT_EQ(books.jobs()[0]["nodes"], "a,b");
}

TEST(Import, WhatHoldsNoEnergyIsRefusedWithTheReason) {
  const Books books;
  for (
      const auto& [text, reason] :
      {std::pair{"hello\n", "not sacct's output"},
       {"JobID|State\n1|COMPLETED\n", "AllocTRES"},
       {"index, power.draw\n0, 70\n", "timestamp"},
       {"timestamp, power.draw\n", "no rows"},
       {"timestamp, power.draw\n2024/07/01 00:00:00, 70\n", "two samples"},
       {"JobID,Start,AllocTRES\n", "no rows"},
       {"JobID,AllocTRES\n101.0,gres/gpu=1\n", "every row is a step"},
       {R"({"status":"success","data":{"resultType":"matrix","result":[{"metric":{"a":"jobs"}}]}})",
        "__name__"},
       {"JobID,Start,AllocTRES\n1,45474.5,gres/gpu=1\n", "day number"},
       {"JobID  AllocTRES\n----- ----------\n1     billing=1+\n", "cut short before any GPUs"},
       {"DCGM_FI_DEV_POWER_USAGE{gpu=\"0\"} 70\n", "one scrape"}}) {
    const Finished done = books.try_import(books.files.write("input", text));
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr(reason));
  }
}

TEST(Import, FillsTheTimeThatANodesMeterDidNotCount) {
  for (const bool import_first : {false, true}) {
    ClockworkNode node(1);
    const std::string line = sacct_line(1, "ada", "00:30", "03:30", 1);
    const auto meter_an_hour = [&] {
      node.sample();
      node.wait(units::h, 300 * units::W);
      node.sample();
    };
    if (import_first) import_into(node, line);
    meter_an_hour();
    node.wait(2 * units::h);
    node.moment = {node.moment.wall, units::h, "second boot"};
    meter_an_hour();
    import_into(node, line);
    EXPECT_NEAR(node.report().total.tally[Tally::job_gpu_s], 7200, 1e-6);
    EXPECT_NEAR(node.report().total.tally[Tally::gpu_s], 4 * 3600, 1e-6);
    EXPECT_NEAR(node.receipt("1").tally[Tally::gpu_s], 3 * 3600, 1e-6);
  }
}

TEST(Import, GpusNamedByIndexAndByUuidCountOnceAndAClosedTotalStays) {
  const std::string by_uuid =
      replace_all(replace_all(replace_all(two_gpu_log(), "index", "uuid"), ", 0, ", ", GPU-a, "),
                  ", 1, ", ", GPU-b, ");
  const Books books;
  books.import_text(by_uuid);
  const JsonInput closed =
      books.report(Words{"--close", "--force", "--period", "2024-07"} + flat_site);
  books.configure("[meter]\nbucket = \"5min\"");
  EXPECT_THAT(books.import_text(two_gpu_log())["warnings"].dump(),
              HasSubstr("by index and by UUID"));
  const JsonInput total = books.report({"--period", "2024-07"})["total"];
  EXPECT_EQ(total["gpu_energy_j"], closed["total"]["gpu_energy_j"]);
  EXPECT_NEAR(total["adjustment_it_energy_kwh"], 0, 1e-6);
}

TEST(Import, ALogOfSeveralNodesIsOneJobsButNotOneNodes) {
  const std::string log =
      "timestamp,hostname,index,power.draw\n2024/07/01 00:00:00,a,0,300\n2024/07/01 "
      "00:00:00,b,0,100\n"
      "2024/07/01 00:01:00,a,0,300\n2024/07/01 00:01:00,b,0,100\n";
  const Books books;
  EXPECT_THAT(books.try_import(books.files.write("log", log), {"--node", "a"}).err,
              HasSubstr("several nodes"));
  books.import_text(log, {"--job", "5"});
  EXPECT_EQ(books.receipt("5")["gpu_energy_j"], 400 * 60);
  EXPECT_EQ(books.report()["total"]["gpu_energy_j"], 400 * 60);
}

TEST(Import, SpreadsheetsNumbersAndDatesAreReadAndSlurmsEnergyCanBeTakenBack) {
  const std::string text =
      "JobID;Start;End;AllocTRES;ConsumedEnergyRaw\n"
      "1;01/07/2024 00:00;01/07/2024 01:00;gres/gpu=8;36.000.000\n"
      "2;14/07/2024 00:00;14/07/2024 01:00;gres/gpu=8;18,000,000\n"
      "3;14/07/2024 00:00;14/07/2024 01:00;gres/gpu=8;#VALUE!\n";
  const Books books;
  EXPECT_THAT(books.import_text(text)["warnings"].dump(), HasSubstr("is no energy"));
  EXPECT_EQ(books.receipt("1")["start"], "2024-07-01T00:00:00Z");
  EXPECT_NEAR(books.report()["total"]["it_energy_kwh"], 15, 1e-9);
  EXPECT_EQ(books.import_text(text, {"--ignore-slurm-energy"})["jobs_updated"], 2);
  EXPECT_EQ(books.report()["total"]["evidence"], "estimated");
}

TEST(Import, AClusterThatRecordsNoGpusIsToldHowTo) {
  EXPECT_THAT(Books().import_text("JobID|AllocTRES\n1|cpu=8\n")["warnings"].dump(),
              HasSubstr("AccountingStorageTRES"));
}

}  // namespace joulepod::test
