// Agents and servers of different releases. The samples are taken from real exchanges.

#include "base/formats/record.hpp"
#include "operation/wire/handshake.hpp"
#include "operation/wire/messages.hpp"
#include "support/test_server.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

std::string wire_sample(const std::string& name) {
  return contents_of(in_source("tests/stored/wire-" + name + ".json"));
}

/// Signs what it is given, as the agent of node1.
class HandSignedAgent {
 public:
  explicit HandSignedAgent(const TestServer& server) : server_(server) {
    const TokenKeys keys(server.token("node1", "agent"));
    AgentHello hello{.node = "node1",
                     .nonce = server.ask("GET", nonce_path)["nonce"],
                     .token = keys.id,
                     .own_nonce = "1"};
    hello.proof = xor_hex(keys.client_key, sign(digest(keys.client_key), hello.transcript()));
    session_ = server.ask("POST", agent_session_path, compact(to_record(hello)))["session"];
    key_ = token_session_key(keys.client_key, hello);
  }

  HttpAnswer send(const std::string& body) {
    ++count_;
    const std::string header = fmt::format("Authorization: Agent {} {} {}", session_, count_,
                                           message_signature(key_, "agent", count_, body));
    return server_.call("POST", sync_path, {header}, body);
  }

 private:
  const TestServer& server_;
  std::string session_;
  std::string key_;
  int count_ = 0;
};

TEST(Wire, AnAgentOfVersion1ReportsAndIsAnsweredInItsOwnWords) {
  const TestServer server("report_interval = \"1s\"");
  ASSERT_EQ(server.run({"group", "set", "rack-3", "--nodes", "node1"}).status, 0);
  server.ask("POST", "/api/v1/changes", R"({"group": "rack-3", "profile": "max-q-inference"})");
  const HttpAnswer answer = HandSignedAgent(server).send(wire_sample("1-request"));
  ASSERT_EQ(answer.status, 200) << answer.body;
  EXPECT_EQ(JsonInput::parse(answer.body)["policy"]["group"],
            JsonInput::parse(wire_sample("1-reply"))["policy"]["group"]);

  const JsonInput node = server.ask("GET", "/api/v1/nodes/node1");
  EXPECT_EQ(node["gpu_status"][0]["origin"], "job 4711 (--power-profile)");
  EXPECT_EQ(node["gpu_status"][7]["origin"], "group rack-3");
  EXPECT_EQ(node["jobs"][0]["job_id"], "4711");
}

TEST(Wire, Version1IsTypedOnArrival) {
  const SyncRequest request = must(decode_request(wire_sample("1-request")));
  EXPECT_EQ(request.version, 1);
  const AgentReport& report = request.report;
  EXPECT_FALSE(report.keeps_leases);
  EXPECT_EQ(report.gpus.at(0).origin, (Origin{.kind = OriginKind::job_option, .job_id = "4711"}));
  EXPECT_EQ(report.gpus.at(0).work, Work::compute_bound);
  EXPECT_EQ(report.gpus.at(7).work, Work::memory_bound);
  EXPECT_TRUE(report.gpus.at(7).follows_server());
  EXPECT_EQ(report.jobs.at(0).kind, JobKind::scheduled);
  EXPECT_EQ(report.jobs.at(1).kind, JobKind::onlooker);
  EXPECT_EQ(report.jobs.at(1).scheduler, SchedulerKind::local);
  EXPECT_EQ(report.policy.group, must(decode_reply(wire_sample("1-reply"), 1)).policy.group);
}

TEST(Wire, AServerOfVersion1GetsBackThePolicyThatItSent) {
  const JsonInput sent = JsonInput::parse(wire_sample("1-request"))["report"];
  const JsonInput again =
      JsonInput::parse(encode_request(must(decode_request(wire_sample("1-request")))))["report"];
  EXPECT_EQ(again["policy"]["group"], sent["policy"]["group"]);
  EXPECT_EQ(again["gpus"][0]["origin"], sent["gpus"][0]["origin"]);
  EXPECT_EQ(again["jobs"][1]["onlooker"], true);
}

TEST(Wire, AnAgentOfVersion2HasUnknownActivity) {
  const TestServer server;
  ASSERT_EQ(HandSignedAgent(server)
                .send(replace_all(wire_sample("2-request"), "\"wait\":true", "\"wait\":false"))
                .status,
            200);
  const JsonInput total = server.ask("GET", "/api/v1/waste?now=true")["total"];
  EXPECT_GT(total["held_gpus"], 0);
  EXPECT_TRUE(total["wasted_gpus"].is_null());
  EXPECT_THAT(must(decode_reply(wire_sample("2-reply"), 2)).wide_jobs, IsEmpty());
}

TEST(Wire, AnAgentOfVersion3OffersNoPlanAndHasNoSaving) {
  const AgentReport report = must(decode_request(wire_sample("3-request"))).report;
  EXPECT_THAT(report.plan_offers, IsEmpty());
  EXPECT_TRUE(report.jobs.at(0).stay.saving.empty());
  EXPECT_THAT(must(decode_reply(wire_sample("3-reply"), 3)).plans, IsEmpty());
}

/// So a change to any struct on the wire fails here until the version is raised.
TEST(Wire, ThePresentVersionHasExactlyTheKeysOfItsSample) {
  const std::string request = wire_sample(fmt::format("{}-request", wire_version));
  EXPECT_EQ(JsonInput::parse(encode_request(must(decode_request(request)))),
            JsonInput::parse(request));
  const std::string reply = wire_sample(fmt::format("{}-reply", wire_version));
  EXPECT_EQ(JsonInput::parse(encode_reply(must(decode_reply(reply, wire_version)), wire_version)),
            JsonInput::parse(reply));
}

TEST(Wire, AnUnknownVersionOrShapeIsRefused) {
  const TestServer server;
  HandSignedAgent agent(server);
  const HttpAnswer newer = agent.send(R"({"version": 99, "report": {"node": "node1"}})");
  EXPECT_EQ(newer.status, 400);
  EXPECT_THAT(newer.body, HasSubstr("version 99"));
  for (const char* body :
       {"[]", R"({"report": 1})", R"({"report": {"gpus": [1]}})",
        R"({"report": {"node": "node1", "jobs": [{"process": 1, "parent": 2}]}})"}) {
    EXPECT_EQ(agent.send(body).status, 400) << body;
  }
}

}  // namespace joulepod::test
