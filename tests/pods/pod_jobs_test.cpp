#include "operation/schedulers/kubernetes/pod_jobs.hpp"

#include "accounting/clockwork_node.hpp"
#include "operation/schedulers/kubernetes/kubernetes_scheduler.hpp"
#include "pods/made_up_pods.hpp"

namespace joulepod::test {

class PodJobsOnANode : public ::testing::Test {
 protected:
  PodJobsOnANode() {
    config.enabled = true;
    node.sample();
  }

  static PodOnNode holder(const std::string& name, std::set<std::string> devices,
                          const std::string& profile = "", const std::string& changes = "{}") {
    const Pod pod = pod_named(name, changes);
    PodOnNode each{.name = pod.itself.object, .pod = pod, .devices = std::move(devices)};
    if (!profile.empty()) each.annotations.profile = {.text = profile};
    return each;
  }

  std::vector<KubernetesEvent> follow(const NodePods& pods) {
    std::vector<KubernetesEvent> events;
    node.update({.all_gpus = true}, [&](NodeView& view) { events = jobs->follow(view, pods); });
    return events;
  }
  std::vector<KubernetesEvent> see(std::vector<PodOnNode> holders) {
    return follow({.holders = std::move(holders),
                   .scheduled_jobs = std::set<std::string>{},
                   .kubelet_answers = true,
                   .has_nri = true});
  }
  void restart_agent() { jobs.emplace(config, scheduler); }
  [[nodiscard]] bool is_capped(int gpu) const { return node.boards[gpu].limit < 700 * units::W; }
  double gpu_joules(const std::string& id) {
    return node.receipt(id).tally.energy(Tally::gpu_mj).value() / units::J;
  }

  ClockworkNode node{4};
  KubernetesConfig config;
  KubernetesScheduler scheduler{{.enabled = true}};
  std::optional<PodJobs> jobs{std::in_place, config, scheduler};
};

TEST_F(PodJobsOnANode, PodsAtOnceAndInTurnHaveOneReceipt) {
  const PodOnNode first = holder("a", {"GPU-0"}, "max-q-training");
  const PodOnNode second = holder("b", {"GPU-1"}, "max-q-training");
  see({first});
  EXPECT_TRUE(is_capped(0));
  EXPECT_FALSE(is_capped(1));
  node.wait(10 * units::s, 400 * units::W);
  see({first, second});
  EXPECT_TRUE(is_capped(1));
  node.wait(10 * units::s, 400 * units::W);
  see({});
  EXPECT_FALSE(is_capped(0) || is_capped(1));
  node.wait(2 * units::h, 70 * units::W);
  see({holder("c", {"GPU-2"})});
  node.wait(10 * units::s, 400 * units::W);
  see({});

  const auto receipts = must(find_jobs(*node.ledger, {.ids = {"research.train"}}, node.factors()));
  ASSERT_EQ(receipts.size(), 1U);
  EXPECT_EQ(receipts[0].job_id, train_id);
  EXPECT_EQ(receipts[0].owner.account, "research");
  EXPECT_EQ(receipts[0].gpus, 2);
  EXPECT_EQ(receipts[0].period->length(), 2 * units::h + 30 * units::s);
  EXPECT_THAT(receipts[0].clock_errors, IsEmpty());
  EXPECT_NEAR(gpu_joules(train_id), 40 * 400, 1e-3);
}

TEST_F(PodJobsOnANode, ForgedLabelsJoinNoJobOfAnotherNamespace) {
  see({holder("a", {"GPU-0"}),
       holder("b", {"GPU-1"}, "max-q-training", R"({"metadata": {"namespace": "other"}})")});
  ASSERT_EQ(node.journal.jobs.size(), 2U);
  EXPECT_FALSE(is_capped(0));
  EXPECT_TRUE(is_capped(1));
  EXPECT_EQ(node.journal.live_job("other.train_job-3f2a9c1b")->stay.owner.account, "other");
}

TEST_F(PodJobsOnANode, AReplicaCannotSlowItsNeighbourAndTheBoardCountsOnce) {
  const char* bare = R"({"metadata": {"labels": null}})";
  see({holder("a", {"GPU-0::0", "GPU-0::1"}, "max-q-training"),
       holder("b", {"GPU-0::2"}, "", bare)});
  EXPECT_FALSE(is_capped(0));
  node.wait(10 * units::s, 400 * units::W);
  see({});
  EXPECT_NEAR(gpu_joules(train_id), 2000, 1e-3);
  EXPECT_NEAR(gpu_joules("research.b"), 2000, 1e-3);
}

TEST_F(PodJobsOnANode, ABadAnnotationGetsOneEventAndTheNamespacesDefault) {
  config.namespace_defaults["research"] = must(node.config.profiles.canonical("max-q-training"));
  const std::vector<KubernetesEvent> events = see({holder("a", {"GPU-0"}, "max-q-trainign")});
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0].about.uid, "uid-of-a");
  EXPECT_THAT(events[0].message, HasSubstr("max-q-training"));
  EXPECT_TRUE(is_capped(0));
  EXPECT_THAT(see({holder("a", {"GPU-0"}, "max-q-trainign")}), IsEmpty());

  PodOnNode impatient = holder("a", {"GPU-0"}, "default");
  impatient.annotations.max_slowdown = {.text = "lots"};
  EXPECT_THAT(see({impatient}).at(0).message, HasSubstr("joulepod/max-slowdown"));
  EXPECT_FALSE(is_capped(0));
}

TEST_F(PodJobsOnANode, OnlyListedNamespacesMayAskWhateverSlurmAllows) {
  node.config.jobs.allowed_users = {"alice"};
  see({holder("a", {"GPU-0"}, "max-q-training")});
  EXPECT_TRUE(is_capped(0));
  config.allowed_namespaces = {"serving"};
  restart_agent();
  EXPECT_THAT(see({holder("a", {"GPU-0"}, "max-q-training")}).at(0).message,
              HasSubstr("allowed_namespaces"));
  EXPECT_FALSE(is_capped(0));
}

TEST_F(PodJobsOnANode, SlurmsJobInsideAPodIsChargedInItsPlace) {
  const PodOnNode slurmd = holder("a", {"GPU-0", "GPU-1"});
  see({slurmd});
  node.wait(10 * units::s, 400 * units::W);
  node.start("7", {{"GPU-1"}});
  node.ask("7", "max-q-training");
  see({slurmd});
  EXPECT_TRUE(is_capped(1));
  node.wait(10 * units::s, 400 * units::W);
  node.finish("7");
  see({slurmd});
  node.wait(10 * units::s, 400 * units::W);
  see({});
  EXPECT_NEAR(gpu_joules("7"), 4000, 1);
  EXPECT_NEAR(gpu_joules(train_id), 20000, 1);
  EXPECT_THAT(node.receipt(train_id).notes, Contains(HasSubstr("Slurm's jobs are charged")));
}

TEST_F(PodJobsOnANode, WithNoApiServerARestartedAgentKeepsTheJobAndSeesItsEnd) {
  const std::string by_dra = "gpu.nvidia.com/node1/gpu-0";
  PodOnNode pod = holder("a", {by_dra}, "max-q-training");
  pod.uuids[by_dra] = "GPU-0";
  see({pod});
  node.wait(10 * units::s, 400 * units::W);
  restart_agent();
  const PodOnNode known{.name = {"research", "a"}, .devices = {by_dra}};
  const PodOnNode stranger{.name = {"serving", "b"}, .devices = {"GPU-1"}};
  follow({.holders = std::vector{known, stranger}, .kubelet_answers = true});
  EXPECT_TRUE(is_capped(0));
  node.wait(10 * units::s, 400 * units::W);
  follow({.holders = std::vector<PodOnNode>{}, .kubelet_answers = true});
  EXPECT_FALSE(is_capped(0));
  EXPECT_NEAR(gpu_joules(train_id), 8000, 1e-3);
  EXPECT_EQ(node.receipt("serving.b").owner.account, "serving");
}

TEST_F(PodJobsOnANode, ADraDeviceIsStillKnownOnceItsResourceSliceIsGone) {
  const std::string by_dra = "gpu.nvidia.com/node1/gpu-0";
  PodOnNode pod = holder("a", {by_dra});
  pod.uuids[by_dra] = "GPU-0";
  see({pod});
  node.wait(units::s);
  see({});
  node.wait(units::s);
  see({holder("a", {by_dra})});
  EXPECT_EQ(node.journal.jobs.at(0).claims.at(0).gpu, "GPU-0");
}

TEST_F(PodJobsOnANode, WithNoKubeletARestartedAgentGoesByTheApiServer) {
  see({holder("a", {"GPU-0"}, "max-q-training")});
  restart_agent();
  follow({});
  EXPECT_TRUE(is_capped(0));
  follow({.scheduled_jobs = std::set<std::string>{train_id}});
  EXPECT_TRUE(is_capped(0));
  node.wait(10 * units::s, 400 * units::W);
  follow({.scheduled_jobs = std::set<std::string>{}});
  EXPECT_FALSE(is_capped(0));
  EXPECT_TRUE(node.receipt(train_id).end_estimated);
}

TEST_F(PodJobsOnANode, TheFirstOfAJobsNodesLeadsIt) {
  PodOnNode pod = holder("a", {"GPU-0"});
  pod.nodes = {"node1", "node2"};
  see({pod});
  EXPECT_EQ(node.journal.jobs.at(0).stay.node_list, "node1,node2");
  EXPECT_TRUE(node.journal.jobs.at(0).is_first_node);
  node.wait(units::s);
  pod.nodes = {"node0", "node1"};
  see({pod});
  EXPECT_FALSE(node.journal.jobs.at(0).is_first_node);
  node.wait(units::s);
  see({});
  EXPECT_THAT(node.receipt(train_id).missing_nodes, IsEmpty());
}

TEST_F(PodJobsOnANode, AStoppingAgentDropsProfilesAndARemovedOneAlsoTheServers) {
  node.update({}, [&](NodeView& view) {
    adopt_policy(view, {.node = ProfileRequest{
                            .profile = must(node.config.profiles.canonical("max-q-training"))}});
  });
  see({holder("a", {"GPU-0"}, "default")});
  EXPECT_FALSE(is_capped(0));
  node.update({}, drop_pods_profiles);
  EXPECT_TRUE(is_capped(0));
  EXPECT_EQ(node.journal.jobs.size(), 1U);
  node.wait(units::s);
  node.update({}, leave_node);
  EXPECT_FALSE(is_capped(0) || is_capped(3));
  EXPECT_THAT(node.journal.jobs, IsEmpty());
}

TEST_F(PodJobsOnANode, ImportsFindANodeWhoseNameHasADomain) {
  node.config.node_name = "ip-10-0-0-1.ec2.internal";
  see({holder("a", {"GPU-0"})});
  node.wait(units::s);
  see({});
  must(node.ledger->read([](LedgerSnapshot& ledger) {
    EXPECT_EQ(ledger.nodes_named({"ip-10-0-0-1"}),
              ledger.nodes_named({"ip-10-0-0-1.ec2.internal"}));
    EXPECT_EQ(ledger.nodes_named({"ip-10-0-0-1"}).size(), 1U);
    return Result<void>{};
  }));
}

TEST_F(PodJobsOnANode, NoJouleIsLostWhateverPodsComeAndGo) {
  std::mt19937 random(23);
  double seconds = 0;
  for (int step = 0; step < 200; ++step) {
    std::vector<PodOnNode> holders;
    for (int gpu = 0; gpu < 4; ++gpu) {
      const char* labels = random() % 2 == 0 ? "{}" : R"({"metadata": {"labels": null}})";
      if (random() % 3 > 0)
        holders.push_back(
            holder(fmt::format("p{}", gpu), {ClockworkNode::uuid(gpu)}, "max-q-training", labels));
    }
    if (random() % 10 == 0) restart_agent();
    see(holders);
    const double span = 1 + static_cast<double>(random() % 100);
    node.wait(span * units::s, 300 * units::W);
    seconds += span;
  }
  see({holder("last", {"GPU-0", "GPU-1", "GPU-2", "GPU-3"})});
  see({});
  EXPECT_NEAR(node.report().total.tally.energy(Tally::gpu_mj).value() / units::J, 4 * 300 * seconds,
              1);
  EXPECT_FALSE(is_capped(0) || is_capped(1) || is_capped(2) || is_capped(3));
}

}  // namespace joulepod::test
