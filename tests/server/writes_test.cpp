// A write says what it really did, counts once, and overwrites nobody's unseen.

#include <csignal>
#include <string>

#include "apps/server/audit_sentence.hpp"
#include "server/budgeted_pod.hpp"
#include "server/pod.hpp"

namespace joulepod::test {

class Writes : public ::testing::Test {
 protected:
  Writes() { server.ask("PUT", "/api/v1/groups/rack", R"({"nodes": "node[1-2]"})"); }

  [[nodiscard]] int status_of(const std::string& method, const std::string& target,
                              const std::string& header,
                              const std::optional<std::string>& body = {}) const {
    return server.call(method, target, other + Words{header}, body).status;
  }
  [[nodiscard]] JsonInput limits() const { return server.ask("GET", "/api/v1/budget")["limits"]; }
  [[nodiscard]] JsonInput group() const { return server.ask("GET", "/api/v1/groups")["groups"][0]; }
  [[nodiscard]] JsonInput audit(const std::string& query) const {
    return server.ask("GET", "/api/v1/audit?" + query);
  }
  static std::string if_match(const JsonInput& record) {
    return "If-Match: " + record["version"].dump();
  }

  TestServer server;
  Words other = bearer(server.token("bob", "administrator"));
  std::string limit = "/api/v1/budget/limits/feed";
};

TEST_F(Writes, AnEditOfALimitThatWasLoweredOrRemovedIsAConflict) {
  server.ask("PUT", limit, R"({"limit_w": 900000})");
  const std::string stale = if_match(limits()[0]);
  server.ask("PUT", limit, R"({"limit_w": 500000})");
  EXPECT_EQ(status_of("PUT", limit, stale, R"({"limit_w": 800000})"), 412);
  EXPECT_EQ(status_of("DELETE", limit, stale), 412);
  EXPECT_EQ(status_of("PUT", limit, "If-None-Match: *", R"({"limit_w": 800000})"), 412);
  EXPECT_EQ(limits()[0]["limit_w"], 500000);

  const std::string fresh = if_match(limits()[0]);
  EXPECT_EQ(status_of("PUT", limit, fresh, R"({"limit_w": 800000})"), 200);
  EXPECT_EQ(status_of("PUT", limit, fresh, R"({"limit_w": 800000})"), 200) << "a repeat";
  EXPECT_EQ(audit("search=bob+limit")["entries"].size(), 1);
  server.ask("DELETE", limit);
  EXPECT_EQ(status_of("PUT", limit, fresh, R"({"limit_w": 700000})"), 412);
  EXPECT_TRUE(limits().empty());
}

TEST_F(Writes, AnEditOfAGroupThatWasChangedIsAConflict) {
  const std::string url = "/api/v1/groups/rack";
  const std::string stale = if_match(group());
  server.ask("PUT", url, R"({"nodes": "node[1-3]"})");
  EXPECT_EQ(status_of("PUT", url, stale, R"({"nodes": "node1"})"), 412);
  EXPECT_EQ(status_of("DELETE", url, stale), 412);
  EXPECT_EQ(group()["nodes"], "node[1-3]");
  EXPECT_EQ(status_of("DELETE", url, if_match(group())), 200);
}

TEST_F(Writes, ARepeatedChangeIsOneChangeAlsoAcrossARestart) {
  const std::string body = R"({"group": "rack", "profile": "max-q-training"})";
  const JsonInput first = server.ask("POST", "/api/v1/changes", body);
  server.stop(SIGKILL);
  server.start();
  const JsonInput again = server.ask("POST", "/api/v1/changes", body);
  EXPECT_EQ(again["id"], first["id"]);
  EXPECT_EQ(again["changed"], true);
  const HttpAnswer others = server.call("POST", "/api/v1/changes", other, body);
  EXPECT_EQ(JsonInput::parse(others.body)["changed"], false);

  const std::string undo = "/api/v1/changes/" + again["id"].dump() + "/undo";
  const JsonInput undone = server.ask("POST", undo, "{}");
  EXPECT_EQ(server.ask("POST", undo, "{}")["id"], undone["id"]);
  EXPECT_EQ(group()["profile"], nullptr);
  EXPECT_NE(server.ask("POST", "/api/v1/changes", body)["id"], first["id"]);
}

TEST_F(Writes, TheAuditLogIsSearchedByItsSentencesAndInPages) {
  for (const char* name : {"a", "b", "c"})
    server.ask("PUT", std::string("/api/v1/budget/limits/") + name, R"({"limit_w": 900000})");
  const JsonInput page = audit("search=900+KW&limit=2");
  ASSERT_EQ(page["entries"].size(), 2);
  EXPECT_THAT(page["entries"][0]["sentence"].get<std::string>(),
              HasSubstr("set the limit c to 900 kW of IT power on the cluster."));
  const JsonInput rest = audit("search=900+KW&limit=2&before=" + page["next_before"].dump());
  ASSERT_EQ(rest["entries"].size(), 1);
  EXPECT_EQ(rest["entries"][0]["target"], "a");
  EXPECT_EQ(rest["more"], false);
  EXPECT_TRUE(audit("search=%25")["entries"].empty());
  EXPECT_EQ(audit("search=node2")["entries"].size(), 1) << "the rack's list has it";
  EXPECT_TRUE(audit("search=node3")["entries"].empty());
}

TEST_F(Writes, ANameWithASlashIsRefusedAsAName) {
  EXPECT_THAT(server.run({"group", "set", "row/1", "--nodes", "node1"}).err,
              HasSubstr("is no name"));
  EXPECT_THAT(server.run({"budget", "set", "1MW", "--name", "feed A/B"}).err,
              HasSubstr("is no name"));
}

TEST_F(Writes, TheCommandSaysThatALockGoes) {
  const Words set{"profile", "set", "max-q-training", "--group", "rack", "--wait", "0"};
  EXPECT_THAT(server.run(set + Words{"--lock"}).out, Not(HasSubstr("removes the lock")));
  EXPECT_THAT(server.run(set + Words{"--dry-run"}).out,
              HasSubstr("removes the lock of group rack"));
  EXPECT_THAT(server.run(set).out, HasSubstr("removes the lock of group rack"));
}

TEST(AuditSentence, EveryActionHasOneWhateverItsValuesLack) {
  for (const auto& [name, action] : audit_action_names) {
    for (const Json& value : {Json(), Json("text"), Json::object()}) {
      EXPECT_THAT(sentence_of({"the server", action, "x", value, value}),
                  AllOf(::testing::StartsWith("The server "), ::testing::EndsWith(".")))
          << name;
    }
  }
  const Json trial{{"user", "eve"}, {"message", "It is hung"}, {"dry_run", true}};
  EXPECT_EQ(sentence_of({"the agent of n1", AuditAction::cancel_job, "job 7", nullptr, trial}),
            "The agent of n1 did not, in a dry run, cancel job 7 of eve: It is hung.");
}

TEST_F(Pod, AProfileThatOthersOverrideSaysByWhat) {
  server.run({"group", "set", "all", "--nodes", "node[1-3]"});
  server.run({"profile", "set", "max-p-training", "--nodes", "node1"});
  nodes[1].prolog("1", "0", "max-p-training");
  EXPECT_TRUE(eventually([&] { return server.ask("GET", "/api/v1/overview")["busy_gpus"] == 1; }));
  const Words set{"profile", "set", "max-q-training", "--group", "all"};
  const JsonInput overrides = server.run(set + Words{"--dry-run", "--json"}).json()["overrides"];
  EXPECT_EQ(overrides, JsonInput::parse(R"([
      {"by": "max-p-training, set on the node", "by_jobs": false, "nodes": "node1", "gpus": 8},
      {"by": "the profiles that jobs asked for", "by_jobs": true, "nodes": "node2", "gpus": 1}])"));
  EXPECT_THAT(server.run(set).out,
              AllOf(HasSubstr("overridden  node1"), HasSubstr("applied     node3")));
  EXPECT_EQ(server.ask("GET", "/api/v1/groups")["groups"][0]["overrides"], overrides);
  EXPECT_THAT(server.run({"group", "list"}).out,
              AllOf(HasSubstr("2 of 3"), HasSubstr("the profile of all is overridden by max-p")));
  nodes[0].prolog("2", "0", "max-q-training");
  EXPECT_TRUE(eventually([&] { return server.ask("GET", "/api/v1/overview")["busy_gpus"] == 2; }));
  EXPECT_EQ(server.ask("GET", "/api/v1/groups")["groups"][0]["overrides"], overrides)
      << "the node's own profile outlasts the job";

  EXPECT_TRUE(server.run(set + Words{"--lock", "--json"}).json()["overrides"].empty());
  EXPECT_THAT(server.run({"profile", "set", "default", "--nodes", "node3"}).out,
              HasSubstr("overridden by max-q-training, locked on group all"));
}

TEST_F(BudgetedPod, APreviewCountsTheLimitsCapsAndSpeaksOfJobsToComeOnIdleNodes) {
  const auto preview = [&]() -> JsonInput {
    return server.ask(
        "POST", "/api/v1/changes",
        R"({"nodes": "node[1-2]", "profile": "max-q-training", "dry_run": true})")["preview"];
  };
  EXPECT_GT(preview()["full_load"]["slowdown"], 0.005);
  EXPECT_THAT(server.run({"profile", "set", "max-q-training", "--nodes", "node1", "--dry-run"}).out,
              AllOf(HasSubstr("no running job"), Not(HasSubstr("0.0"))));

  for (const FakeNode& node : nodes) node.prolog("1", all_eight);
  ASSERT_TRUE(has_busy_gpus(16));
  const JsonInput unlimited = preview();
  EXPECT_LT(unlimited["gpu_power_after_w"], unlimited["gpu_power_now_w"]);

  ASSERT_EQ(set({"8.4kW"}).status, 0);
  const JsonInput limited = preview();
  EXPECT_NEAR(limited["gpu_power_after_w"].get<double>(), limited["gpu_power_now_w"].get<double>(),
              1);
  EXPECT_NEAR(limited["slowdown"].get<double>(), 0, 1e-4);
  EXPECT_THAT(limited["notes"].dump(), HasSubstr("a power limit holds back 16 GPUs"));
  EXPECT_THAT(set({"1MW", "--name", "loose", "--dry-run"}).out, HasSubstr("would slow no job"))
      << "the other limit's slowdown is not this one's";
}

TEST_F(Pod, ALimitsDrawCountsTheNodesThatReportAndSaysHowManyDoNot) {
  server.run({"budget", "set", "1MW", "--shadow"});
  agents[2]->stop(SIGKILL);
  const auto limit = [&]() -> JsonInput {
    return server.ask("GET", "/api/v1/budget")["limits"][0];
  };
  ASSERT_TRUE(eventually([&] { return limit()["unknown_nodes"] == 1; }));
  EXPECT_EQ(limit()["it_power_w"], nullptr);
  EXPECT_GT(limit()["known_power_w"], 0);
  EXPECT_THAT(server.run({"budget"}).out, HasSubstr("kW, 1 node unknown"));
}

}  // namespace joulepod::test
