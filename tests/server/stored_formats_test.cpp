// Every released version of each stored format must open. Add a sample for each new version.

#include <csignal>
#include <filesystem>
#include <fstream>

#include "apps/server/store.hpp"
#include "base/formats/record.hpp"
#include "operation/activity/activity_log.hpp"
#include "operation/ledger/sqlite/database.hpp"
#include "operation/node/journal_files.hpp"
#include "support/test_server.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

void make_database(const std::string& path, const std::string& sample,
                   const std::string& more = "") {
  for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(path + suffix);
  must(Database::open(path, {}, Database::Access::write, units::s))
      .run_script(contents_of(in_source("tests/stored/" + sample)) + more);
}

TEST(StoredFormats, JournalVersion1) {
  const FakeNode node;
  node.run({"profile", "clear"});
  const std::string journal = node.path("state/journal.json");
  const std::string boot = JsonInput::parse(contents_of(journal))["boot_id"];
  std::filesystem::remove_all(node.runtime_folder());
  std::ofstream(journal) << replace_all(contents_of(in_source("tests/stored/journal-1.json")),
                                        "THIS-BOOT", boot);
  node.machine()->serial = 1;
  node.change(1, [](fake::Board& board) { board.limit = max_q_h100_watts * units::W; });
  node.change(2, [](fake::Board& board) { board.lock = {{}, 1800 * units::MHz}; });

  const JsonInput status = node.status();
  EXPECT_EQ(status["jobs"][0]["user"], "uma");
  EXPECT_EQ(status["gpus"][1]["baseline"]["power_limit_w"], 700);
  EXPECT_EQ(status["gpus"][2]["locked"], true);
  EXPECT_EQ(node.run({"profile", "restore"}).status, 0);
  EXPECT_EQ(node.limits()[1], 700);
  EXPECT_FALSE(node.board(2).lock);
}

TEST(StoredFormats, BothJournalsHaveTheSameJobsAndRequests) {
  for (const char* sample : {"journal-1-with-run.json", "journal-2.json"}) {
    SCOPED_TRACE(sample);
    const TempDir folder;
    folder.write("journal.json", contents_of(in_source("tests/stored/") + sample));
    const NodeState state = must(JournalFiles({.state_dir = folder.path()}).load());
    EXPECT_EQ(state.version, journal_version);
    EXPECT_EQ(state.policy.group.value().origin, (Origin{OriginKind::group, "rack-3"}));
    ASSERT_EQ(state.jobs.size(), 2U);
    EXPECT_EQ(state.jobs[0].kind, JobKind::scheduled);
    EXPECT_EQ(state.jobs[0].request.value().origin.kind, OriginKind::job_option);
    EXPECT_EQ(state.jobs[1].kind, JobKind::onlooker);
    EXPECT_EQ(state.jobs[1].handle.scheduler, SchedulerKind::local);
    EXPECT_TRUE(state.jobs[1].handle.process);
  }
}

TEST(StoredFormats, JournalVersion1KeepsWhatGaveWayAndHowToFindItsJobs) {
  JsonInput journal =
      JsonInput::parse(contents_of(in_source("tests/stored/journal-1-with-run.json")));
  journal["gpus"].front()["yielded"] = "max-q-training from job 4711 (its account's default)";
  journal["jobs"][0].update({{"slurm_conf", "/etc/slurm/slurm.conf"}, {"sluid", "s8FX"}});
  journal["jobs"][1].update({{"observes", false}, {"parent", "4711"}, {"through_agent", true}});
  const TempDir folder;
  folder.write("journal.json", journal.dump());

  const NodeState state = must(JournalFiles({.state_dir = folder.path()}).load());
  EXPECT_EQ(state.gpus.begin()->second.yielded,
            (ProfileRequest{ProfileName(Profile::max_q_training),
                            {.kind = OriginKind::account_default, .job_id = "4711"}}));
  EXPECT_FALSE(state.gpus.rbegin()->second.yielded);
  EXPECT_EQ(state.jobs[0].handle.config_file, "/etc/slurm/slurm.conf");
  EXPECT_EQ(state.jobs[0].handle.cgroup, "s8FX");
  EXPECT_EQ(state.jobs[1].kind, JobKind::nested_run);
  EXPECT_TRUE(state.jobs[1].ends_with_agent);
}

TEST(StoredFormats, LedgerVersion1) {
  const FakeNode node;
  make_database(node.path("state/ledger.sqlite"), "ledger-1.sql");
  EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 71.603);
  EXPECT_EQ(node.receipt("7")["user"], "ada");
  const JsonInput july = node.run({"report", "--period", "2024-07", "--json"}).json();
  EXPECT_EQ(july["closed"], true);
  EXPECT_NEAR(july["total"]["carbon_kg"], 4.57339584, 1e-9);
}

TEST(StoredFormats, ServerVersion1) {
  TestServer server;
  server.stop(SIGTERM);
  make_database(server.state_dir() + "/server.sqlite", "server-1.sql");
  server.start();
  EXPECT_EQ(server.administer({"token", "list", "--json"}).json()["tokens"][0]["name"], "ada");
  const std::string viewer = server.token("vic", "viewer");
  EXPECT_THAT(server.run({"group", "list"}, viewer).out,
              AllOf(HasSubstr("max-q-training, locked"), HasSubstr("node[1-2]")));
  EXPECT_THAT(server.call("GET", "/api/v1/audit", bearer(viewer)).body, HasSubstr("set profile"));
}

TEST(StoredFormats, LedgerVersion1TakesNewJobsOnceMigrated) {
  const FakeNode node;
  make_database(node.path("state/ledger.sqlite"), "ledger-1.sql");
  node.prolog("99", "0");
  node.use_joules(0, 5);
  node.epilog("99");
  EXPECT_EQ(node.receipt("99")["gpu_energy_j"], 5);
  EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 71.603);
}

TEST(StoredFormats, LedgerVersion2) {
  const FakeNode node;
  make_database(node.path("state/ledger.sqlite"), "ledger-2.sql");
  const JsonInput receipt = node.receipt("9");
  EXPECT_EQ(receipt["user"], "uma");
  EXPECT_EQ(receipt["predicted"]["it_energy_j"], 5000);
}

TEST(StoredFormats, LedgerVersion3) {
  const FakeNode node;
  make_database(node.path("state/ledger.sqlite"), "ledger-3.sql");
  EXPECT_EQ(node.receipt("9")["gpu_energy_j"], 137.7);
  EXPECT_EQ(node.receipt("9")["activity"]["unknown_share"], 1);
  const JsonInput july = node.run({"report", "--period", "2024-07", "--json"}).json();
  EXPECT_NEAR(july["total"]["it_energy_kwh"], 50.81344, 1e-9);
  EXPECT_EQ(july["closures"].size(), 1);
  EXPECT_NEAR(july["reopenings"].at(0)["filed"]["carbon_kg"], 6.0976128, 1e-9);
  EXPECT_NEAR(node.run({"report", "--period", "2026", "--json"}).json()["total"]["gpu_energy_j"],
              2270.859, 1e-9);
}

TEST(StoredFormats, LedgerVersion4) {
  const FakeNode node;
  make_database(node.path("state/ledger.sqlite"), "ledger-4.sql");
  EXPECT_NEAR(node.receipt("77")["activity"]["hung_energy_kwh"], 0.12875, 1e-9);
  EXPECT_THAT(node.receipt("run-node1-1")["advice"].dump(), HasSubstr("2 of 2 GPUs never had"));
}

TEST(StoredFormats, LedgerVersion5) {
  const FakeNode node;
  make_database(node.path("state/ledger.sqlite"), "ledger-5.sql");
  const JsonInput saving = node.receipt("run-node1-1")["saving"];
  EXPECT_EQ(saving["basis"], "progress");
  EXPECT_NEAR(saving["energy_share"], 0.0783, 1e-4);
  const JsonInput total = node.run({"savings", "--json"}).json()["total"];
  EXPECT_NEAR(total["measured"]["it_energy_kwh"], saving["it_energy_kwh"], 1e-9);
}

TEST(StoredFormats, LedgerVersion6) {
  const FakeNode node;
  make_database(node.path("state/ledger.sqlite"), "ledger-6.sql");
  const JsonInput sleep =
      node.run({"savings", "--period", "2026", "--json"}).json()["levers"].at(0);
  EXPECT_EQ(sleep["name"], "sleep");
  EXPECT_NEAR(sleep["it_energy_kwh"], 2.244 * 13.675 / 3600, 1e-9);
}

TEST(StoredFormats, LedgerVersion6LearnsItsNodesClustersAndTakesMeters) {
  const FakeNode node;
  make_database(node.path("state/ledger.sqlite"), "ledger-6.sql",
                "UPDATE runs SET cluster = 'pod'");
  const std::string readings = in_source("examples/meters/mains.csv");
  ASSERT_EQ(node.run({"import", readings, "--meter", "facility"}).status, 0);
  const JsonInput report = node.run({"report", "--by", "cluster", "--json"}).json();
  EXPECT_EQ(report["groups"].at(0)["name"], "pod");
  EXPECT_NEAR(report["meter"]["facility_energy_kwh"], 1198, 1);
}

TEST(StoredFormats, LedgerVersion7) {
  const FakeNode node;
  make_database(node.path("state/ledger.sqlite"), "ledger-7.sql");
  const JsonInput report =
      node.run({"report", "--period", "2024-07-01", "--by", "node", "--json"}).json();
  EXPECT_EQ(report["closed"], true);
  EXPECT_EQ(report["timezone"], "Europe/Berlin");
  EXPECT_EQ(report["groups"].at(1)["name"], "beta/dgx001");
  EXPECT_NEAR(report["meter"]["pue"], 1.35, 1e-9);
  EXPECT_NEAR(report["total"]["facility_energy_kwh"], 20, 1e-9);
  EXPECT_NEAR(report["total"]["adjustment_facility_energy_kwh"], 10, 1e-9);
  EXPECT_NEAR(report["demand_charges"].at(0)["cost"], 150, 1e-9);
}

TEST(StoredFormats, ActivityLogVersion1) {
  const auto log =
      must(parse_record<ActivityLog>("", contents_of(in_source("tests/stored/activity-1.json"))));
  const LoggedGpu& gpu = log.gpus.begin()->second;
  EXPECT_EQ(gpu.current(gpu.valid_until).activity, Activity::empty);
  EXPECT_EQ(gpu.use.empty, gpu.use.watched);
}

TEST(StoredFormats, ServerVersion2) {
  TestServer server;
  server.stop(SIGTERM);
  make_database(server.state_dir() + "/server.sqlite", "server-2.sql");
  server.start();
  const JsonInput limit =
      server.run({"budget", "--json"}, server.token("vic", "viewer")).json()["limits"][0];
  EXPECT_EQ(limit["limit_w"], 5000);
  EXPECT_EQ(limit["bound_w"], 5000) << "its silent node counts at the caps that it was sent";
}

TEST(StoredFormats, ServerVersion4) {
  const TempDir folder;
  make_database(store_file_in(folder.path()), "server-4.sql");
  const auto store = must(Store::open(folder.path()));
  EXPECT_EQ(must(store->minutes_added("4711/0")), 3);
  EXPECT_EQ(must(store->settings()).reserved.at("node9"), 2 * units::kW);
  const CapAccount account = must(store->cap_accounts()).at("node1");
  EXPECT_EQ(account.sent.fallback.lease, units::min);
  EXPECT_EQ(account.sent.fallback.shares.at(0).percent, 20);
  EXPECT_EQ(account.baselines.gpus.begin()->second.limit, 700 * units::W);
}

TEST(StoredFormats, ServerVersion5) {
  const TempDir folder;
  make_database(store_file_in(folder.path()), "server-5.sql");
  const auto store = must(Store::open(folder.path()));
  const Token token = must(store->tokens()).at(0);
  EXPECT_EQ(token.role, Role::budget);
  EXPECT_EQ(token.expires, at("2027-06-01T00:00Z"));
  const SleepRecord node = must(store->sleep_records(SleepMode::on)).at("node2");
  EXPECT_EQ(node.idle.value().power(), 2344 * units::W);
  EXPECT_EQ(node.recent_cycles.size(), 1U);
  EXPECT_EQ(must(store->suspensions()).at(0).stage, SuspensionStage::suspended);
  EXPECT_EQ(must(store->compliance("cluster@2026-12-31T15:02:32.654Z")).value().limit.power,
            9 * units::kW);
}

TEST(StoredFormats, ServerVersion6) {
  const TempDir folder;
  make_database(store_file_in(folder.path()), "server-6.sql");
  const auto store = must(Store::open(folder.path()));
  const Instant now = at("2027-01-02T12:00Z");
  PartitionWaits waits = must(store->queue_waits());
  EXPECT_EQ(waits.at("gpu").longest(now), 90 * units::min);
  waits["debug"].record(now, 5 * units::min);
  must(store->save_queue_waits(waits));
  EXPECT_EQ(must(must(Store::open(folder.path()))->queue_waits()), waits);
}

TEST(StoredFormats, ContactAndParkedUsageVersion1) {
  const auto contact =
      must(parse_record<Contact>("", contents_of(in_source("tests/stored/contact-1.json"))));
  EXPECT_NEAR((contact.leased_until - contact.replied_at) / units::s, 60, 2);

  const TempDir folder;
  const FakeNode node(folder, "node1");
  folder.write("node1/state/parked-usage/1-1.json",
               contents_of(in_source("tests/stored/parked-usage-1.json")));
  node.prolog("99", "0");
  node.epilog("99");
  EXPECT_EQ(node.receipt("7")["gpu_energy_j"], 1.563);
}

TEST(StoredFormats, ServerVersion3) {
  const TempDir folder;
  make_database(store_file_in(folder.path()), "server-3.sql");
  const auto store = must(Store::open(folder.path()));
  EXPECT_EQ(must(store->deferred_starts()), (KnownStarts{{"4711", at("2027-01-15T08:00Z")}}));
  const KnownStarts later{{"4712", at("2027-01-15T09:00Z")}};
  must(store->save_deferred_starts(later));
  EXPECT_EQ(must(must(Store::open(folder.path()))->deferred_starts()), later);
}

}  // namespace joulepod::test
