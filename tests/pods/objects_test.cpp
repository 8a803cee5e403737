#include "operation/schedulers/kubernetes/devices.hpp"
#include "operation/schedulers/kubernetes/gpu_holders.hpp"
#include "pods/made_up_pods.hpp"

namespace joulepod::test {

TEST(PodObjects, TheOutermostOwnerNamesTheJob) {
  const auto id_with = [](const std::string& metadata) {
    return pod_named("a", R"({"metadata": )" + metadata + '}').owner.job_id();
  };
  EXPECT_EQ(id_with("{}"), train_id);
  EXPECT_EQ(id_with(R"({"labels": null})"), "research.a_pod-uid-of-a");
  EXPECT_EQ(id_with(R"({"labels": {"jobset.sigs.k8s.io/jobset-name": "set",
                                   "jobset.sigs.k8s.io/jobset-uid": "12345678-9"}})"),
            "research.set_jobset-12345678");
  EXPECT_EQ(id_with(R"({"labels": {"training.kubeflow.org/job-name": "ddp"},
                        "ownerReferences": [{"kind": "PyTorchJob", "uid": "abcdef12-3"}]})"),
            "research.ddp_pytorchjob-abcdef12");
  EXPECT_EQ(id_with(R"({"labels": {"leaderworkerset.sigs.k8s.io/name": "vllm"}})"),
            "research.vllm_lws");
  EXPECT_EQ(id_with(R"({"labels": {"training.kubeflow.org/job-name": "ddp"},
                        "ownerReferences": [{"kind": "PyTorchJob", "uid": "/../../x"}]})"),
            "research.ddp_pytorchjob");
}

TEST(PodObjects, AJobsIdGivesItsOwnerBack) {
  const Owner owner{.kind = OwnerKind::job, .object = {"research", "v1.2_b"}, .uid = train_uid};
  EXPECT_EQ(owner_with_id(owner.job_id(), owner.attempt()), owner);
  for (const char* other : {"4711", "7_1", "run-node1.example-3", "a.b_c", "a_job.b"})
    EXPECT_FALSE(owner_with_id(other)) << other;
}

TEST(PodObjects, TheAnnotationThatWasWrittenLastWins) {
  const auto annotated = [](const std::string& profile, const std::string& time, bool with_spec) {
    JsonInput object = pod_object("a");
    JsonInput client{{"time", time}};
    client["fieldsV1"]["f:metadata"]["f:annotations"]["f:joulepod/power-profile"] = nullptr;
    if (with_spec) client["fieldsV1"]["f:spec"] = nullptr;
    object["metadata"]["annotations"]["joulepod/power-profile"] = profile;
    object["metadata"]["managedFields"] = JsonInput::array({client});
    return object;
  };
  PowerAnnotations asked = annotations_of_pod(annotated("template", "2026-01-01T12:00:00Z", true));
  asked.merge(annotations_of_job(annotated("job", "2026-01-01T10:00:00Z", true)).value());
  EXPECT_EQ(asked.profile->text, "job");
  asked.merge(annotations_of_pod(annotated("changed", "2026-01-01T11:00:00Z", false)));
  EXPECT_EQ(asked.profile->text, "changed");
  asked.merge(annotations_of_job(annotated("job again", "2026-01-01T11:00:01Z", false)).value());
  EXPECT_EQ(asked.profile->text, "job again");
}

TEST(PodObjects, OnlyPodsThatAskForGpusAreKept) {
  EXPECT_FALSE(parse_gpu_pod(pod_object("a", R"({"spec": {"containers": [{"name": "x"}]}})")));
  EXPECT_TRUE(parse_gpu_pod(
      pod_object("a", R"({"spec": {"containers": [], "resourceClaims": [{"name": "gpu"}]}})")));
}

TEST(PodObjects, APodHasFinishedOnceNoContainerWillRunAgain) {
  const auto has_finished = [](const char* policy, int exit_code) {
    JsonInput pod = pod_object("a");
    pod["spec"]["restartPolicy"] = policy;
    pod["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] = exit_code;
    return parse_gpu_pod(pod)->has_finished;
  };
  EXPECT_TRUE(has_finished("Never", 1) && has_finished("OnFailure", 0));
  EXPECT_FALSE(has_finished("OnFailure", 1) || has_finished("Always", 0));
}

TEST(PodObjects, DevicesNamesSayWhatIsShared) {
  EXPECT_TRUE(is_whole_board("GPU-1") && is_whole_board("nvidia3"));
  EXPECT_FALSE(is_whole_board("MIG-1") || is_whole_board("nvidia0/gi1"));
  EXPECT_TRUE(is_replica("GPU-1::0") && is_replica("nvidia0/vgpu1") && is_replica("MIG-1::2"));
  EXPECT_EQ(must(claim_of_device({}, "GPU-1::3")).gpu, "GPU-1");
  EXPECT_THAT(error_of(claim_of_device({}, "gpu.nvidia.com/node1/gpu-0")),
              HasSubstr("ResourceSlice"));
}

class PodsThatHoldGpus : public ::testing::Test {
 protected:
  void see(bool is_allocated, const std::optional<Pod>& pod, double seconds = 0) {
    update(is_allocated ? allocated : DevicesByPod{}, pod, seconds);
  }
  void update(const std::optional<DevicesByPod>& allocations, const std::optional<Pod>& pod,
              double seconds = 0) {
    std::map<std::string, Pod> pods;
    if (pod) pods[pod->itself.uid] = *pod;
    holders.update(allocations, pods, seconds * units::s);
  }
  [[nodiscard]] bool holds_gpu() const { return !holders.current().empty(); }

  const ContainerName main{{"research", "a"}, "main"};
  const DevicesByPod allocated{{main.pod, {.devices = {"GPU-0"}, .containers = {"main"}}}};
  GpuHolders holders;
};

TEST_F(PodsThatHoldGpus, AFinishedPodHoldsNoneThoughAnOldKubeletListsIt) {
  see(true, pod_named("a"));
  EXPECT_TRUE(holds_gpu());
  see(true, pod_named("a", R"({"status": {"phase": "Succeeded"}})"));
  EXPECT_FALSE(holds_gpu());
}

TEST_F(PodsThatHoldGpus, TheStopOfItsContainerEndsItUnlessThatIsRestarted) {
  see(true, pod_named("a"));
  holders.container_starts(main);
  holders.container_stopped({main.pod, "sidecar"});
  EXPECT_TRUE(holds_gpu());
  holders.container_stopped(main);
  EXPECT_FALSE(holds_gpu());
  see(true, pod_named("a", R"({"spec": {"restartPolicy": "Always"}})"));
  EXPECT_TRUE(holds_gpu());
}

TEST_F(PodsThatHoldGpus, AForceDeletedPodHoldsItsGpuWhileItsContainerRuns) {
  see(true, pod_named("a"));
  holders.container_starts(main);
  see(false, std::nullopt, 1);
  EXPECT_EQ(holders.current().at(0).pod->owner.job_id(), train_id);
  see(false, std::nullopt, 100);
  EXPECT_FALSE(holds_gpu());
}

TEST_F(PodsThatHoldGpus, WithNoKubeletTheApiServerDecides) {
  see(true, pod_named("a"));
  update(std::nullopt, pod_named("a"));
  EXPECT_TRUE(holds_gpu());
  update(std::nullopt, std::nullopt);
  EXPECT_FALSE(holds_gpu());
}

}  // namespace joulepod::test
