// What the agent and the server read from the API server, the kubelet and the container runtime.

#include "fuzz/parsers.hpp"
#include "operation/schedulers/kubernetes/devices.hpp"
#include "operation/schedulers/kubernetes/nri_protocol.hpp"
#include "operation/schedulers/kubernetes/pod.hpp"
#include "operation/schedulers/kubernetes/pod_resources.hpp"
#include "operation/schedulers/kubernetes/suspended_jobs.hpp"

namespace joulepod::test {
namespace {

void feed_kubernetes_object(std::string_view text) {
  const JsonInput object = parse_json({"", std::string(text)}).value_or(JsonInput{});
  ignore(parse_gpu_pod(object), parse_resource_slice(object), annotations_of_job(object),
         owner_with_id(text));
  const std::optional<JobObject> job = parse_job_object(object);
  if (!job) return;
  PartitionWaits waits;
  plan_job_starts({{"uid", *job}},
                  StepSeries({job->created, job->created + 30 * units::day}, {100}), {}, waits,
                  job->created);
}

void feed_nri(std::string_view bytes) {
  const auto take = [](const ContainerName& /*container*/) {};
  ignore(NriProtocol({.registered = [] {}, .creating = take, .stopped = take}).receive(bytes));
}

}  // namespace

Parsers kubernetes_parsers() {
  return {{"kubernetes-object", feed_kubernetes_object},
          {"pod-resources", [](std::string_view bytes) { ignore(parse_pod_resources(bytes)); }},
          {"nri", feed_nri}};
}

}  // namespace joulepod::test
