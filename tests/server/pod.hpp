#pragma once

#include <deque>

#include "support/test_server.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

/// Three nodes whose agents close a row every second.
class Pod : public ::testing::Test {
 protected:
  Pod() {
    for (const char* name : {"node1", "node2", "node3"}) {
      server.enrol(nodes.emplace_back(folder, name), name,
                   "[agent]\ninterval = \"100ms\"\ngrace = \"1h\"\n[meter]\nbucket = "
                   "\"1s\"\ninterval = \"200ms\"");
      agents.push_back(nodes.back().start_agent());
    }
    EXPECT_TRUE(
        eventually([&] { return server.ask("GET", "/api/v1/overview")["nodes"]["applied"] == 3; }));
  }

  [[nodiscard]] Words states_after(const Words& command) const {
    Words states;
    const JsonInput answer = server.run(command + Words{"--json"}).json();
    for (const JsonInput& node : answer["nodes"]) states.push_back(node["state"]);
    return states;
  }
  [[nodiscard]] std::vector<int> first_limits() const {
    return {nodes[0].limits()[0], nodes[1].limits()[0], nodes[2].limits()[0]};
  }
  [[nodiscard]] bool ledger_comes_to(double joules) const {
    return eventually(
        [&] {
          return std::abs(json_number(server.ask("GET", "/api/v1/report")["total"]["gpu_energy_j"])
                              .value_or(0) -
                          joules) < 1e-6;
        },
        60);
  }
  void run_job(std::size_t node, int id, double joules) const {
    nodes[node].prolog(std::to_string(id), "0,1");
    nodes[node].use_joules(1, joules);
    nodes[node].epilog(std::to_string(id));
  }

  TempDir folder;
  TestServer server{"report_interval = \"200ms\"\n[allowances.lab]\nenergy = \"5MWh\""};
  std::deque<FakeNode> nodes;
  std::vector<std::unique_ptr<Process>> agents;
};

}  // namespace joulepod::test
