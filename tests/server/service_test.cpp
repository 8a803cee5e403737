#include <filesystem>
#include <fstream>
#include <future>

#include "apps/server/store.hpp"
#include "base/os/signals.hpp"
#include "base/os/threads.hpp"
#include "operation/agent/server_link.hpp"
#include "support/test_server.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

TEST(SlowWorkers, OneOwnerTakesOneThreadAndOnlyItsOwnPlacesInLine) {
  std::promise<void> go_on;
  std::atomic<int> begun = 0;
  std::atomic<bool> other_served = false;
  Workers workers(2, 3);
  const auto slow = [&, wait = go_on.get_future().share()] {
    ++begun;
    wait.wait();
  };
  EXPECT_TRUE(workers.submit(slow, "uma"));
  EXPECT_TRUE(eventually([&] { return begun == 1; }));
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(workers.submit(slow, "uma"));
  EXPECT_FALSE(workers.submit(slow, "uma"));

  EXPECT_TRUE(workers.submit([&] { other_served = true; }, "vic"));
  EXPECT_TRUE(eventually([&] { return other_served.load(); }));
  EXPECT_EQ(begun, 1);
  go_on.set_value();
  EXPECT_TRUE(eventually([&] { return begun == 4; }));
}

TEST(Children, InheritNeitherThePortNorHeldSignals) {
  const auto inherited = [] {
    return must(capture({{"sh", "-c", "ls -l /proc/self/fd | grep -c socket:"}})).out;
  };
  const std::string before = inherited();
  const auto server = must(HttpServer::start({.listen = {"127.0.0.1", 0}}));
  EXPECT_EQ(inherited(), before);

  const Signals held{SIGUSR1};
  EXPECT_THAT(must(capture({{"grep", "SigBlk", "/proc/self/status"}})).out,
              HasSubstr("0000000000000000"));
  held.release();
}

TEST(UsageIntake, AFalseRowIsDroppedAndAuditedAndHoldsUpNothing) {
  const TestServer server;
  AgentSession session({.url = server.url(), .token = server.token("node1", "agent")}, "node1");
  const auto row = [](std::int64_t sequence, std::int64_t millijoules) {
    UsageRow made{.period = {at("2024-07-07T00:00Z"), at("2024-07-07T01:00Z")},
                  .stream = 1,
                  .sequence = sequence};
    made.amounts.gpu_mj = millijoules;
    return made;
  };
  const UsageDelivery delivery{
      {9, 0}, 3, 1, {"node1", {}, {row(1, 2000), row(2, -1), row(3, 5000)}}};
  EXPECT_EQ(must(session.sync({{.node = "node1"}, delivery})).usage.row, 3);
  EXPECT_EQ(server.ask("GET", "/api/v1/report?period=2024-07")["total"]["gpu_energy_j"], 7);
  const JsonInput entry = server.ask("GET", "/api/v1/audit")["entries"][0];
  EXPECT_EQ(entry["action"], "drop usage");
  EXPECT_EQ(entry["before"]["rows"], 1);
}

TEST(Restore, ReplacesADamagedLedgerOnceTheServerIsStopped) {
  TestServer server;
  const TempDir folder;
  ASSERT_EQ(server.administer({"backup", folder / "backup"}).status, 0);
  server.stop(SIGTERM);
  const std::string ledger = ledger_file_in(server.state_dir());
  std::ofstream(ledger) << std::string(8192, 'x');
  {
    const Descriptor as_a_server = must(lock_state_folder(server.state_dir()));
    EXPECT_THAT(server.administer({"restore", folder / "backup"}).err,
                HasSubstr("stop the server"));
  }
  EXPECT_THAT(server.administer({"restore", folder / "backup"}).err,
              HasSubstr("warning: usage that only the replaced ledger had is not restored"));
  server.start();
  EXPECT_THAT(server.ask("GET", "/api/v1/jobs")["jobs"], IsEmpty());
  EXPECT_EQ(contents_of(server.ask("GET", "/api/v1/audit")["entries"][0]["before"]),
            std::string(8192, 'x'));
}

TEST(Client, SaysFirstThatNoServerIsNamed) {
  std::string url;
  {
    TestServer ended;
    url = ended.url();
    ended.stop(SIGTERM);
  }
  const TempDir folder;
  const std::string config = fmt::format("[server]\nuser = \"no-such-user\"\nlisten = \"{}\"",
                                         url.substr(url.rfind('/') + 1));
  EXPECT_THAT(joulepod({"login", "--config", folder.write("config.toml", config)}).err,
              HasSubstr("error: no server is named"));
}

}  // namespace joulepod::test
