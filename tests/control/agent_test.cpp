#include <csignal>
#include <fstream>

#include "base/os/http_client.hpp"
#include "base/os/local_socket.hpp"
#include "support/slurm_cluster.hpp"

namespace joulepod::test {

using ::testing::Each;

const Words wait_for_a_signal{"--", "sh", "-c",
                              "trap 'exit 9' TERM; echo started; while sleep 0.02; do :; done"};

bool has_started(const Process& process) {
  return eventually([&] { return contains(process.out(), "started"); });
}

TEST(Run, AppliesPassesOnTheStatusAndRestores) {
  const FakeNode node("h100", 2);
  const Words inside = node.command({"profile", "status", "--json"});
  const Finished done = node.run(
      Words{"run", "--profile", "max-q-training", "--", "sh", "-c", "\"$@\"; exit 3", "[a,b]"} +
          inside,
      {"CUDA_VISIBLE_DEVICES=1"});
  EXPECT_EQ(done.status, 3);
  EXPECT_EQ(done.json()["gpus"][0]["power_limit_w"], 700);
  EXPECT_EQ(done.json()["gpus"][1]["power_limit_w"], max_q_h100_watts);
  EXPECT_THAT(done.err, AllOf(HasSubstr("Job run-node1-1"), HasSubstr("simulated")));
  EXPECT_EQ(node.run({"run", "--profile", "max-q-training", "--", "/no/such/program"}).status, 127);
  EXPECT_THAT(node.limits(), Each(700));
}

TEST(Run, PassesOnSignals) {
  const FakeNode node("h100", 1);
  Process running(node.command(Words{"run", "--profile", "max-q-training"} + wait_for_a_signal));
  ASSERT_TRUE(has_started(running));
  EXPECT_EQ(running.stop(SIGTERM).status, 9);
  EXPECT_EQ(node.limits()[0], 700);
}

TEST(Run, ObservingWritesNothingEvenWithADefaultWaiting) {
  const FakeNode node;
  node.configure("[node]\ndefault_profile = \"max-q-training\"");
  node.machine()->frozen = false;
  const JsonInput receipt =
      node.run({"run", "--observe", "--json", "--", "sh", "-c", "echo noise; sleep 0.2"})
          .json()["jobs"][0];
  EXPECT_GT(receipt["gpu_energy_j"], 8 * 68 * 0.2);
  EXPECT_EQ(node.writes(), 0);
}

TEST(Run, UnderSudoTheCommandIsTheCallers) {
  NEEDS_ROOT();
  const FakeNode node("h100", 1);
  EXPECT_EQ(node.run({"run", "--profile", "max-q-training", "--", "sh", "-c", "id -u; id -G"},
                     {"SUDO_UID=65534", "SUDO_GID=65534"})
                .out,
            "65534\n65534\n");
}

TEST(Run, WithoutRootGoesThroughTheAgentWhereTheConfigAllows) {
  NEEDS_ROOT();
  const FakeNode node("h100", 2);
  const auto try_run = [&](const std::string& gpus) {
    return run(node.command_as_nobody(
                   {"run", "--profile", "max-q-training", "--gpus", gpus, "--", "true"}))
        .err;
  };
  EXPECT_THAT(try_run("0"), HasSubstr("needs the agent"));
  auto agent = node.start_agent();
  EXPECT_THAT(try_run("0"), HasSubstr("run_users"));
  node.configure("[agent]\nrun_users = [\"nobody\"]");
  ::kill(agent->pid(), SIGHUP);
  node.prolog("1", "1", "", {"SLURM_JOB_UID=1", "SLURM_JOB_USER=daemon"});
  EXPECT_TRUE(eventually([&] { return contains(try_run("1"), "job 1 has some of those GPUs"); }));
  EXPECT_EQ(node.writes(), 0);
  EXPECT_THAT(try_run("0"), HasSubstr("Job run-node1-"));

  Process running(node.command_as_nobody(
      Words{"run", "--profile", "max-q-training", "--gpus", "0"} + wait_for_a_signal));
  ASSERT_TRUE(has_started(running));
  EXPECT_THAT(node.limits(), ElementsAre(max_q_h100_watts, 700));
  EXPECT_EQ(agent->stop(SIGTERM).status, 0);
  EXPECT_THAT(node.limits(), Each(700));
  running.stop(SIGTERM);
}

TEST(Run, InsideAJobTakesOverItsProfileAndIsNotCountedTwice) {
  const FakeNode node("h100", 2);
  node.prolog("5", "1", "max-p-training");
  Process running(node.command(Words{"run", "--profile", "max-q-training"} + wait_for_a_signal),
                  {"SLURM_JOB_ID=5", "CUDA_VISIBLE_DEVICES=0"});
  ASSERT_TRUE(has_started(running));
  EXPECT_THAT(node.limits(), ElementsAre(700, max_q_h100_watts));
  node.use_joules(1, 40);
  running.stop(SIGTERM);
  node.epilog("5");
  EXPECT_EQ(node.receipt("run-node1-1")["gpu_energy_j"], 40);
  EXPECT_EQ(node.receipt("5")["gpu_energy_j"], 40);
  EXPECT_EQ(node.run({"report", "--json"}).json()["total"]["gpu_energy_j"], 40);
}

TEST(Run, GivesWayToAJobThatSlurmPutsOnItsGpus) {
  const FakeNode node("h100", 1);
  Process running(node.command(Words{"run", "--profile", "max-p-training"} + wait_for_a_signal));
  ASSERT_TRUE(has_started(running));
  node.prolog("1", "0", "max-q-training");
  EXPECT_EQ(node.limits()[0], max_q_h100_watts);
  node.use_joules(0, 30);
  node.epilog("1");
  running.stop(SIGTERM);
  EXPECT_EQ(node.receipt("1")["gpu_energy_j"], 30);
}

TEST(Run, ANestedOneGivesWayTooAlsoIfItStartsLater) {
  const FakeNode node("h100", 1);
  const Words inner = node.command(Words{"run", "--profile", "350W"} + wait_for_a_signal);
  Process outer(node.command(Words{"run", "--profile", "default", "--"}) + inner);
  ASSERT_TRUE(has_started(outer));
  EXPECT_EQ(node.limits()[0], 350);
  node.prolog("1", "0", "max-q-training");
  Process later(inner, {"JOULEPOD_JOB=run-node1-1"});
  ASSERT_TRUE(has_started(later));
  node.run({"profile", "clear", "--job", "1"});
  EXPECT_EQ(node.limits()[0], 700);
  later.stop(SIGTERM);
  outer.stop(SIGTERM);
}

TEST(Agent, ClosesDeadJobsAndRunsAlsoAfterItWasKilled) {
  const FakeNode node("h100", 2);
  node.configure("[agent]\ninterval = \"50ms\"\ngrace = \"1s\"");
  auto agent = node.start_agent();
  EXPECT_THAT(node.run({"agent"}).err, HasSubstr("another joulepod process"));
  node.prolog("900021", "0", "max-q-training");
  Process running(node.command({"run", "--profile", "max-q-training", "--gpus", "1", "--", "sh",
                                "-c", "echo started; sleep 1"}));
  ASSERT_TRUE(has_started(running));
  agent->stop(SIGKILL);
  running.stop(SIGKILL);
  agent = node.start_agent();
  EXPECT_TRUE(eventually([&] { return node.limits() == std::vector{700, 700}; }));
  EXPECT_EQ(node.receipt("900021")["end_estimated"], true);
}

TEST(Agent, AsksSlurmAboutAJobWithoutItsCallersOwnFilters) {
  const FakeNode node("h100", 1);
  node.configure("[agent]\ninterval = \"50ms\"\ngrace = \"50ms\"");
  const TempDir etc;
  etc.write("squeue",
            "#!/bin/sh\necho \"${SQUEUE_USERS-anyone}\" >> $0.asked\necho 900051 node1\n");
  node.prolog("900051", "0", "", {"SLURM_CONF=" + etc.write("slurm.conf", "")});
  const auto agent = node.start_agent({"env", "SQUEUE_USERS=root", "PATH=" + etc.path()});
  ASSERT_TRUE(eventually([&] { return !contents_of(etc / "squeue.asked").empty(); }));
  EXPECT_THAT(contents_of(etc / "squeue.asked"), ::testing::StartsWith("anyone"));
}

TEST(Agent, KeepsAJobWithNoStepWhereItCannotAskSlurm) {
  const FakeNode node("h100", 2);
  node.configure("[agent]\ninterval = \"50ms\"\ngrace = \"50ms\"");
  const TempDir etc;
  node.prolog("900051", "0", "max-q-training", {"SLURM_CONF=" + etc.write("slurm.conf", "")});
  node.prolog("900052", "1", "max-q-training");
  const auto agent = node.start_agent({"env", "PATH=" + etc.path()});
  ASSERT_TRUE(eventually([&] { return node.limits()[1] == 700; })) << "no Slurm started that one";
  EXPECT_LT(node.limits()[0], 700);
  node.epilog("900051");
  EXPECT_EQ(node.receipt("900051")["end_estimated"], false);
}

TEST(Agent, PutsBackAClockLockThatWasLifted) {
  const FakeNode node("h100", 1);
  node.configure("[agent]\ninterval = \"50ms\"");
  node.run({"profile", "set", "max-q-inference"});
  const auto agent = node.start_agent();
  node.change(0, [](fake::Board& board) {
    board.lock.reset();
    board.work = Work::memory_bound;
  });
  EXPECT_TRUE(eventually([&] { return node.board(0).lock.has_value(); }));
}

TEST(Agent, LetsGoOfTheDriverOnAnIdleNode) {
  const FakeNode node;
  node.configure("[node]\ndefault_profile = \"max-q-training\"");
  const auto agent = node.start_agent();
  EXPECT_EQ(node.limits()[0], max_q_h100_watts);
  EXPECT_TRUE(eventually([&] { return node.machine()->clients == 0; }));
  Process running(node.command(Words{"run", "--observe"} + wait_for_a_signal));
  ASSERT_TRUE(has_started(running));
  EXPECT_TRUE(eventually([&] { return node.machine()->clients == 2; }));
  running.stop(SIGTERM);
  EXPECT_TRUE(eventually([&] { return node.machine()->clients == 0; }));
}

TEST(Agent, KeepsItsListenerWhenAReloadNamesABusyPort) {
  const FakeNode node("h100", 1);
  const FakeNode other("h100", 1);
  const auto metrics_of = [](const Process& agent) {
    const std::string said = agent.err();
    const std::size_t url = said.find("http://");
    return said.substr(url, said.find('\n', url) - url);
  };
  for (const FakeNode* each : {&node, &other}) each->configure("[agent]\nlisten = \"127.0.0.1:0\"");
  const auto agent = node.start_agent();
  const auto squatter = other.start_agent();
  node.configure(fmt::format("[agent]\nlisten = \"{}\"", metrics_of(*squatter).substr(7)));
  ::kill(agent->pid(), SIGHUP);
  EXPECT_TRUE(eventually([&] { return contains(agent->err(), "the old listener stays"); }));
  EXPECT_EQ(must(HttpClient().call({.url = metrics_of(*agent) + "/healthz"})).status, 200);
  EXPECT_EQ(agent->stop(SIGTERM).status, 0);
}

TEST(Agent, LetsAnOwnerChangeTheirOwnJobAndNoOther) {
  NEEDS_ROOT();
  const FakeNode node("h100", 2);
  node.prolog("1", "0");
  node.prolog("2", "1", "", {"SLURM_JOB_UID=1", "SLURM_JOB_USER=daemon"});
  const auto agent = node.start_agent();
  for (const Words& more : std::vector<Words>{{"--job", "2"}, {"--gpus", "1"}, {"--lock"}}) {
    EXPECT_EQ(run(node.command_as_nobody(Words{"profile", "set", "max-q-training"} + more)).status,
              1);
  }
  EXPECT_EQ(run(node.command_as_nobody(
                    {"run", "--profile", "max-q-training", "--gpus", "1", "--", "true"}),
                {"SLURM_JOB_ID=1"})
                .status,
            1);
  EXPECT_EQ(run(node.command_as_nobody({"profile", "restore"})).status, 1);
  EXPECT_EQ(node.writes(), 0);

  EXPECT_EQ(run(node.command_as_nobody({"profile", "set", "max-q-training"})).status, 0);
  EXPECT_THAT(node.limits(), ElementsAre(max_q_h100_watts, 700));
  EXPECT_THAT(run(node.command_as_nobody({"profile", "status"})).out,
              HasSubstr("job 1 (profile set)"));
}

TEST(Agent, FollowsWppsProfilesFile) {
  const FakeNode node("h100", 1);
  node.prolog("1", "0");
  const auto agent = node.start_agent();
  std::ofstream(node.path("jobs/1/profiles")) << "max_q\r\nLLM_TRAINING\n";
  EXPECT_TRUE(eventually([&] { return node.limits()[0] == max_q_h100_watts; }));
  std::ofstream(node.path("jobs/1/profiles")) << "turbo\n";
  EXPECT_TRUE(eventually(
      [&] { return contains(contents_of(node.path("jobs/1/status")), "unknown profile"); }));
  EXPECT_EQ(node.limits()[0], max_q_h100_watts);
}

TEST(Agent, OutlivesBadRequests) {
  const FakeNode node("h100", 1);
  const auto agent = node.start_agent();
  const Folder state = must(Folder::open(node.path("state"), Folder::Missing::fail));
  const auto ask = [&](const std::string& line) {
    return ask_local_server(state, "agent.sock", line, 10 * units::s).value_or("");
  };
  EXPECT_EQ(ask(std::string(100'000, 'x')), "");
  EXPECT_THAT(ask(std::string(1000, '[')), HasSubstr("limit"));
  EXPECT_THAT(ask(R"({"action": 5})"), HasSubstr("error"));
  EXPECT_THAT(ask(R"({"action": "begin_run", "gpus": "0-99999999"})"), HasSubstr("limit"));
  EXPECT_EQ(agent->stop(SIGTERM).status, 0);
}

}  // namespace joulepod::test
