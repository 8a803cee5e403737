#include "operation/schedulers/kubernetes/job_pods.hpp"
#include "operation/schedulers/kubernetes/nri_protocol.hpp"
#include "operation/schedulers/kubernetes/pod_resources.hpp"
#include "operation/schedulers/kubernetes/protobuf.hpp"
#include "pods/made_up_pods.hpp"
#include "support/scripted_server.hpp"

namespace joulepod::test {
namespace {

std::string four_bytes(std::size_t number) {
  return {0, static_cast<char>(number >> 16U), static_cast<char>(number >> 8U),
          static_cast<char>(number)};
}

/// In two frames, as the runtime sends a large one.
std::string nri_request(const std::string& method, const std::string& payload) {
  const std::string call = protobuf_field(2, method) + protobuf_field(3, payload);
  const std::string header = four_bytes(call.size()) + four_bytes(7) + std::string{1, 0};
  return four_bytes(1) + four_bytes(header.size()) + header + four_bytes(1) +
         four_bytes(call.size()) + call;
}

std::string list_of(const std::vector<JsonInput>& objects, const std::string& rest = "") {
  return JsonInput{{"metadata", {{"resourceVersion", "5"}, {"continue", rest}}}, {"items", objects}}
      .dump();
}

std::string event_of(const char* type, const JsonInput& object) {
  return JsonInput{{"type", type}, {"object", object}}.dump() + '\n';
}

KubernetesConfig config_for(const ScriptedServer& server, const TempDir& folder) {
  folder.write("token", "secret\n");
  return {.enabled = true, .url = server.url(), .token_file = folder / "token"};
}

}  // namespace

TEST(PodResources, GpusOfPluginsAndOfDraAreFoundAndNetworkCardsAreNot) {
  const auto devices = [](const char* resource, const char* id) {
    return protobuf_field(2, protobuf_field(1, resource) + protobuf_field(2, id));
  };
  const auto pod = [](const char* name, const std::string& container) {
    return protobuf_field(1, protobuf_field(1, name) + protobuf_field(2, "research") +
                                 protobuf_field(3, protobuf_field(1, "main") + container));
  };
  const std::string dra = protobuf_field(
      5, protobuf_field(4, protobuf_field(2, "gpu.nvidia.com") + protobuf_field(3, "node1") +
                               protobuf_field(4, "gpu-0")));
  const std::string reply =
      pod("a", devices("nvidia.com/gpu", "GPU-1") + devices("nvidia.com/mig-1g.5gb", "MIG-2")) +
      pod("b", devices("nvidia.com/hostdev", "0000:3b:00.1")) + pod("c", dra);
  const DevicesByPod found = must(parse_pod_resources(reply));
  EXPECT_EQ(found.size(), 2U);
  EXPECT_THAT(found.at({"research", "a"}).devices, ElementsAre("GPU-1", "MIG-2"));
  EXPECT_THAT(found.at({"research", "c"}).dra_devices, ElementsAre("gpu.nvidia.com/node1/gpu-0"));
  EXPECT_THAT(error_of(parse_pod_resources(reply.substr(0, 20))), HasSubstr("not valid protobuf"));
}

TEST(NriPlugins, RequestsAreAnsweredHoweverTheBytesAreSplit) {
  Words calls;
  NriProtocol protocol(
      {.registered = [&] { calls.emplace_back("registered"); },
       .creating =
           [&](const ContainerName& each) { calls.push_back(each.pod.name + '+' + each.name); },
       .stopped = [&](const ContainerName& each) { calls.push_back(each.pod.name_space + '-'); }});
  const std::string container =
      protobuf_field(1, protobuf_field(2, "a") + protobuf_field(4, "research")) +
      protobuf_field(2, protobuf_field(3, "main"));
  const std::string bytes = nri_request("Synchronize", protobuf_number(3, 1)) +
                            nri_request("Synchronize", "") +
                            nri_request("CreateContainer", container) +
                            nri_request("StopContainer", container) + nri_request("Shutdown", "");
  int answers = 0;
  for (const char byte : bytes) answers += must(protocol.receive({&byte, 1})).empty() ? 0 : 1;
  EXPECT_EQ(answers, 5);
  EXPECT_THAT(calls, ElementsAre("registered", "a+main", "research-"));
  EXPECT_THAT(error_of(protocol.receive(four_bytes(1) + "\x7f\xff\xff\xff")), HasSubstr("limit"));
}

TEST(ResourceWatches, ABrokenWatchListsAgainAndForgetsWhatWasDeletedMeanwhile) {
  std::atomic<int> watches = 0;
  const ScriptedServer server(
      [&](const ScriptedServer::Request& request) -> ScriptedServer::Answer {
        if (!request.parameter("watch").empty()) {
          if (++watches > 1) return {event_of("ADDED", pod_object("d"))};
          return {event_of("ADDED", pod_object("c")) + "not json\n" +
                  event_of("ERROR", {{"message", "too old"}})};
        }
        if (watches > 0) return {list_of({pod_object("b")})};
        return {request.parameter("continue").empty() ? list_of({pod_object("a")}, "page 2")
                                                      : list_of({pod_object("b")})};
      });
  const TempDir folder;
  std::mutex mutex;
  Words seen;
  std::optional<Watched<Pod>> pods;
  std::unique_lock until_it_exists(mutex);
  pods.emplace(config_for(server, folder), Collection{.path = "/api/v1/pods"}, parse_gpu_pod, [&] {
    const std::lock_guard lock(mutex);
    const Listing<Pod> listing = pods->listing();
    std::string names = listing.problem.empty() ? "" : "!";
    for (const auto& [uid, pod] : listing.objects) names += pod.itself.object.name;
    seen.push_back(names);
  });
  until_it_exists.unlock();
  ASSERT_TRUE(eventually([&] { return pods->listing().objects.contains("uid-of-d"); }));
  ASSERT_TRUE(eventually([&] {
    const std::lock_guard lock(mutex);
    return seen.size() >= 5;
  }));
  pods.reset();
  EXPECT_THAT(seen, ElementsAre("ab", "abc", "!abc", "b", "bd"));
  EXPECT_THAT(server.requests().front().headers, HasSubstr("Authorization: Bearer secret\r\n"));
}

TEST(ResourceWatches, AJobsPodsOnOtherNodesGiveItsNodesAndItsOneSetting) {
  const ScriptedServer server([&](const ScriptedServer::Request& request)
                                  -> ScriptedServer::Answer {
    if (!request.parameter("watch").empty()) return {""};
    if (request.parameter("labelSelector") != "batch.kubernetes.io/job-name=train")
      return {list_of({})};
    return {list_of(
        {pod_object("a"), pod_object("waiting", R"({"spec": {"nodeName": null}})"),
         pod_object("done", R"({"spec": {"nodeName": "node3"}, "status": {"phase": "Failed"}})"),
         pod_object("b", R"({"spec": {"nodeName": "node2"},
                             "metadata": {"annotations": {"joulepod/power-profile": "max-q"}}})")})};
  });
  const TempDir folder;
  const KubernetesConfig config = config_for(server, folder);
  JobPods job_pods(config, [] {});
  std::vector<PodOnNode> holders{{.pod = pod_named("a"), .devices = {"GPU-0"}}};
  ASSERT_TRUE(eventually([&] {
    job_pods.complete(holders);
    return !holders[0].nodes.empty();
  }));
  EXPECT_THAT(holders[0].nodes, ElementsAre("node1", "node2"));
  EXPECT_EQ(holders[0].annotations.profile.value().text, "max-q");
}

}  // namespace joulepod::test
