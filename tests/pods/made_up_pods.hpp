#pragma once

#include "operation/schedulers/kubernetes/pod.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

inline constexpr const char* train_uid = "3f2a9c1b-0000-4000-8000-000000000001";
inline constexpr const char* train_id = "research.train_job-3f2a9c1b";

/// A pod of the Job "train" with one GPU on node1, after the JSON merge patch `changes`.
inline JsonInput pod_object(const std::string& name, const std::string& changes = "{}") {
  JsonInput pod = JsonInput::parse(R"({
    "metadata": {"namespace": "research", "labels": {"batch.kubernetes.io/job-name": "train"}},
    "spec": {"nodeName": "node1", "restartPolicy": "Never",
             "containers": [{"name": "main", "resources": {"limits": {"nvidia.com/gpu": "1"}}}]},
    "status": {"phase": "Running"}})");
  pod["metadata"]["name"] = name;
  pod["metadata"]["uid"] = "uid-of-" + name;
  pod["metadata"]["labels"]["batch.kubernetes.io/controller-uid"] = train_uid;
  pod.merge_patch(JsonInput::parse(changes));
  return pod;
}

inline Pod pod_named(const std::string& name, const std::string& changes = "{}") {
  return parse_gpu_pod(pod_object(name, changes)).value();
}

}  // namespace joulepod::test
