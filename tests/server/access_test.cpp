#include <csignal>

#include "apps/server/routes.hpp"
#include "operation/agent/server_link.hpp"
#include "support/test_server.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

JsonInput api_description(const TestServer& server) {
  return JsonInput::parse(server.call("GET", "/api/v1/openapi.json", {}).body);
}

/// The headers that a browser sends once it has followed a login link.
Words browser_session(const TestServer& server, const std::string& token) {
  const std::string link(trim(server.run({"login"}, token).out));
  const std::string cookie =
      server.call("GET", link.substr(server.url().size()), {}).header("set-cookie");
  EXPECT_THAT(cookie, AllOf(HasSubstr("HttpOnly"), HasSubstr("SameSite=Strict")));
  EXPECT_EQ(server.call("GET", link.substr(server.url().size()), {}).header("set-cookie"), "")
      << "a link works once";
  return {"Cookie: " + cookie.substr(0, cookie.find(';'))};
}

TEST(Api, TheDocumentHasEveryRouteAndNoOther) {
  const JsonInput paths = api_description(TestServer())["paths"];
  std::set<std::string> described;
  std::set<std::string> served;
  for (auto path = paths.begin(); path != paths.end(); ++path) {
    for (auto each = path->begin(); each != path->end(); ++each) {
      if (each.key() != "parameters")
        described.insert(each.key() + ' ' + path.key() + ' ' + each->value("x-role", "?"));
    }
  }
  for (const Route& route : all_routes()) {
    served.insert(fmt::format("{} {} {}", lower(route.method), route.path,
                              route.role ? name_in(role_names, *route.role) : "none"));
  }
  EXPECT_EQ(described, served);
}

TEST(Api, AnswersHaveTheKeysThatTheDocumentRequires) {
  const TestServer server;
  const JsonInput document = api_description(server);
  int checked = 0;
  for (const Route& route : all_routes()) {
    const std::string path(route.path);
    if (route.method != "GET" || !route.role || contains(path, "{")) continue;
    JsonInput schema =
        document["paths"][path]["get"]["responses"]["200"]["content"]["application/json"]["schema"];
    if (schema.contains("$ref"))
      schema = document[JsonInput::json_pointer(schema["$ref"].get<std::string>().substr(1))];
    const JsonInput answer = server.ask("GET", path);
    for (const std::string key : schema.at("required")) {
      EXPECT_TRUE(answer.contains(key)) << path << ' ' << key;
      ++checked;
    }
  }
  EXPECT_GT(checked, 20);
}

TEST(Roles, EachRouteAdmitsExactlyThoseThatMayUseIt) {
  const TestServer server;
  const std::vector<std::pair<std::string, Words>> callers{
      {"none", {}},
      {"agent", bearer(server.token("node1", "agent"))},
      {"user", bearer(server.token("uma", "user"))},
      {"viewer", bearer(server.token("vic", "viewer"))},
      {"administrator", bearer(server.token("adam", "administrator"))}};
  const JsonInput paths = api_description(server)["paths"];
  for (const Route& route : all_routes()) {
    const std::string method(route.method);
    const std::string least = paths[std::string(route.path)][lower(method)]["x-role"];
    const std::string path = replace_all(replace_all(route.path, "{id}", "1"), "{name}", "a");
    bool admitted = false;
    for (const auto& [role, headers] : callers) {
      // No bearer token serves for an agent's sync, not even an agent's.
      admitted = (admitted || role == least) && least != "agent";
      const int status =
          server.call(method, path, headers, method == "GET" ? std::nullopt : std::optional("{}"))
              .status;
      const int refusal = role == "none" || least == "agent" ? 401 : 403;
      if (path == agent_session_path || !admitted) {
        EXPECT_EQ(status, path == agent_session_path ? 401 : refusal)
            << method << ' ' << path << " as " << role;
      } else {
        EXPECT_THAT(status, ::testing::AnyOf(200, 303, 400, 404))
            << method << ' ' << path << " as " << role;
      }
    }
  }
}

TEST(Roles, AUserSeesOnlyTheirOwnJobsAndMetricsNameNobody) {
  const TestServer server;
  const FakeNode node;
  server.enrol(node, "node1");
  for (const auto& [job, user] : {std::pair{"1", "uma"}, {"2", "other"}}) {
    node.prolog(job, "0", "", {std::string("SLURM_JOB_USER=") + user});
    node.use_joules(0, 10);
    node.epilog(job);
  }
  node.prolog("3", "0", "", {"SLURM_JOB_USER=uma"});
  const auto agent = node.start_agent();
  ASSERT_TRUE(
      eventually([&] { return server.ask("GET", "/api/v1/jobs?user=other")["jobs"].size() == 1; }));
  const std::string uma = server.token("uma", "user");
  EXPECT_THAT(server.run({"jobs", "--csv"}, uma).out,
              AllOf(HasSubstr("uma"), Not(HasSubstr("other"))));
  EXPECT_EQ(server.run({"jobs", "2"}, uma).status, 1);
  EXPECT_EQ(server.call("GET", "/api/v1/jobs/2", bearer(uma)).status, 404);
  EXPECT_EQ(server.run({"jobs", "--user", "other"}, uma).status, 1);
  EXPECT_EQ(server.run({"report", "--by", "node", "--json"}, uma).json()["total"]["gpu_energy_j"],
            10);
  EXPECT_THAT(server.call("GET", "/metrics", {}).body,
              AllOf(HasSubstr("node1"), Not(HasSubstr("uma"))));
}

TEST(Browser, WritesNeedTheCsrfTokenAndARevokedTokenEndsItsSessions) {
  const TestServer server;
  const std::string token = server.token("adam", "administrator");
  const Words cookie = browser_session(server, token);
  const HttpAnswer session = server.call("GET", "/api/v1/session", cookie);
  EXPECT_THAT(session.header("content-security-policy"), HasSubstr("default-src 'none'"));
  const std::string csrf = JsonInput::parse(session.body)["csrf_token"];
  const auto put = [&](const Words& more) {
    return server.call("PUT", "/api/v1/groups/a", cookie + more, R"({"nodes": "n1"})").status;
  };
  EXPECT_EQ(put({}), 403);
  EXPECT_EQ(put({"X-CSRF-Token: wrong"}), 403);
  EXPECT_EQ(put({"X-CSRF-Token: " + csrf}), 200);

  for (const char* file : {"/server.sqlite", "/server.sqlite-wal"}) {
    EXPECT_FALSE(contains(contents_of(server.state_dir() + file), token.substr(token.rfind('_'))));
  }
  server.administer({"token", "revoke", "adam"});
  EXPECT_EQ(server.call("GET", "/api/v1/session", cookie).status, 401);
  EXPECT_EQ(server.call("GET", "/api/v1/session", bearer(token)).status, 401);
}

TEST(Limits, OnBodiesAndRatesHold) {
  const TestServer server;
  const Words viewer = bearer(server.token("vic", "viewer"));
  EXPECT_EQ(
      server.call("POST", "/api/v1/plan", viewer + Words{"Content-Length: 99999999"}, "").status,
      413);
  EXPECT_EQ(server.call("POST", "/api/v1/plan", viewer, std::string(5000, '[')).status, 400);
  HttpClient http;
  int status = 200;
  for (int i = 0; i < 5000 && status == 200; ++i)
    status = must(http.call({server.url() + "/api/v1/session", viewer})).status;
  EXPECT_EQ(status, 429);
  EXPECT_EQ(server.ask("GET", "/api/v1/session")["user"], "ada");
}

TEST(Tls, IsNeededOffLoopbackAndIsVerified) {
  NEEDS_PROGRAM("openssl");
  const TempDir folder;
  const Finished refused = joulepod({"server", "--state-dir", folder / "state", "--config",
                                     folder.write("empty.toml", ""), "--listen", "0.0.0.0:0"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("needs TLS"));

  run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
       "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", folder / "key.pem",
       "-out", folder / "certificate.pem"});
  const TestServer server(fmt::format(
      "tls_certificate = \"{0}/certificate.pem\"\ntls_key = \"{0}/key.pem\"", folder.path()));
  EXPECT_THAT(
      server.run({"login"}).err,
      AllOf(HasSubstr("cannot reach"), HasSubstr("signed certificate"), HasSubstr("ca_file")));
  const FakeNode node;
  server.enrol(node, "node1", fmt::format("ca_file = \"{}/certificate.pem\"", folder.path()));
  const auto agent = node.start_agent();
  EXPECT_TRUE(eventually([&] {
    return contains(must(HttpClient().call({.url = server.url() + "/metrics",
                                            .ca_file = folder / "certificate.pem"}))
                        .body,
                    "node_up{node=\"node1\"} 1");
  }));
}

TEST(AgentIdentity, IsBoundToItsNode) {
  const TestServer server;
  const ServerConfig config{.url = server.url(), .token = server.token("node1", "agent")};
  EXPECT_THAT(error_of(AgentSession(config, "node2").sync({{.node = "node2"}})),
              HasSubstr("not that of node2"));
  AgentSession session(config, "node1");
  EXPECT_THAT(error_of(session.sync({{.node = "node2"}})), HasSubstr("only for its own node"));
  EXPECT_THAT(error_of(session.sync({{.node = "node1"}, UsageDelivery{.batch = {"node2"}}})),
              HasSubstr("only for its own node"));
  EXPECT_TRUE(session.sync({{.node = "node1"}}));
  server.administer({"token", "revoke", "node1"});
  EXPECT_THAT(error_of(session.sync({{.node = "node1"}})), HasSubstr("revoked"));
}

TEST(AgentIdentity, AHelloOrAMessageCountsOnce) {
  const TestServer server;
  const TokenKeys keys(server.token("node1", "agent"));
  AgentHello hello{.node = "node1",
                   .nonce = server.ask("GET", nonce_path)["nonce"],
                   .token = keys.id,
                   .own_nonce = "1"};
  hello.proof = xor_hex(keys.client_key, sign(digest(keys.client_key), hello.transcript()));
  const std::string session =
      server.ask("POST", agent_session_path, compact(to_record(hello)))["session"];
  EXPECT_EQ(server.call("POST", agent_session_path, {}, compact(to_record(hello))).status, 401);

  const std::string body = R"({"report": {"node": "node1"}})";
  const Words signature{
      fmt::format("Authorization: Agent {} 1 {}", session,
                  message_signature(token_session_key(keys.client_key, hello), "agent", 1, body))};
  EXPECT_EQ(server.call("POST", sync_path, signature, body + ' ').status, 401);
  EXPECT_EQ(server.call("POST", sync_path, signature, body).status, 200);
  EXPECT_EQ(server.call("POST", sync_path, signature, body).status, 401);
}

TEST(AgentIdentity, TakesNoPolicyFromAServerThatDoesNotKnowItsKey) {
  const auto stranger = must(HttpServer::start(
      {.listen = {"127.0.0.1", 0},
       .body_limit = [](const HttpRequest&) { return 1 << 20; },
       .handle =
           [](const HttpRequest&, const HttpServer::Respond& respond) {
             respond(
                 {200,
                  R"({"nonce": "1", "session": "2", "policy": {"node": {"profile": "max-q-training"}}})"});
           }}));
  const FakeNode node;
  node.configure(fmt::format("[server]\nurl = \"{}\"", stranger->url()));
  const auto agent = node.start_agent({"env", "JOULEPOD_TOKEN=jp_a_b"});
  EXPECT_TRUE(eventually([&] { return contains(agent->err(), "not signed by the true server"); }));
  EXPECT_EQ(node.writes(), 0);
}

}  // namespace joulepod::test
