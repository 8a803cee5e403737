#include "operation/schedulers/kubernetes/owner.hpp"

#include "base/core/utf8.hpp"
#include "base/os/clock.hpp"

namespace joulepod {
namespace {

struct KindOfOwner {
  OwnerKind value;
  std::string_view word_in_ids;
  std::string_view kind;
  std::string_view api_version;
  /// Labels on its pods. With them, nobody needs the right to read each kind of owner.
  std::string_view name_label;
  std::string_view uid_label;
};

/// The outermost first, since a JobSet's pods also have the labels of their Jobs.
constexpr std::array<KindOfOwner, 5> kinds_of_owner{
    {{OwnerKind::job_set, "jobset", "JobSet", "jobset.x-k8s.io/v1alpha2",
      "jobset.sigs.k8s.io/jobset-name", "jobset.sigs.k8s.io/jobset-uid"},
     {OwnerKind::leader_worker_set, "lws", "LeaderWorkerSet", "leaderworkerset.x-k8s.io/v1",
      "leaderworkerset.sigs.k8s.io/name"},
     {OwnerKind::pytorch_job, "pytorchjob", "PyTorchJob", "kubeflow.org/v1",
      "training.kubeflow.org/job-name"},
     {OwnerKind::job, "job", "Job", "batch/v1", "batch.kubernetes.io/job-name",
      "batch.kubernetes.io/controller-uid"},
     {OwnerKind::pod, "pod", "Pod", "v1"}}};

constexpr std::size_t uid_bytes_in_an_id = 8;
/// A job's id names its folder, and so may have 255 bytes.
constexpr std::size_t name_bytes_in_an_id = 160;
/// All that Kubernetes keeps of an Event's message.
constexpr std::size_t event_message_bytes = 1024;

const KindOfOwner& kind_of_owner(OwnerKind kind) {
  return *std::ranges::find(kinds_of_owner, kind, &KindOfOwner::value);
}

/// Users write labels and owner references, and a job's id goes into paths.
std::string if_uid(const std::string& text) {
  const auto is_allowed = [](char c) { return is_digit(c) || is_letter(c) || c == '-'; };
  return text.size() <= 64 && std::ranges::all_of(text, is_allowed) ? text : "";
}

std::string uid_of_owner(const JsonInput& pod, const KindOfOwner& kind) {
  std::string uid = text_at(pod, {"metadata", "labels", kind.uid_label});
  for (const JsonInput& reference : value_at(pod, {"metadata", "ownerReferences"})) {
    if (uid.empty() && text_at(reference, {"kind"}) == kind.kind) uid = text_at(reference, {"uid"});
  }
  return if_uid(uid);
}

}  // namespace

std::string Owner::job_id() const {
  return fmt::format("{}.{}_{}{}{}", object.name_space, cut_text(object.name, name_bytes_in_an_id),
                     kind_of_owner(kind).word_in_ids, uid.empty() ? "" : "-",
                     cut_text(uid, uid_bytes_in_an_id));
}

std::string Owner::attempt() const { return "uid:" + uid; }

Collection Owner::pods() const {
  const std::string selector =
      kind == OwnerKind::pod
          ? field_selector("metadata.name", object.name)
          : "labelSelector=" +
                url_escape(fmt::format("{}={}", kind_of_owner(kind).name_label, object.name));
  return {.path = fmt::format("/api/v1/namespaces/{}/pods", url_escape(object.name_space)),
          .selector = selector};
}

std::string Owner::job_path() const {
  return fmt::format("/apis/batch/v1/namespaces/{}/jobs/{}", url_escape(object.name_space),
                     url_escape(object.name));
}

Owner owner_named_by(OwnerKind kind, const JsonInput& object) {
  return {.kind = kind,
          .object = {.name_space = text_at(object, {"metadata", "namespace"}),
                     .name = text_at(object, {"metadata", "name"})},
          .uid = text_at(object, {"metadata", "uid"})};
}

Owner owner_of_pod(const JsonInput& pod) {
  Owner owner = owner_named_by(OwnerKind::pod, pod);
  for (const KindOfOwner& kind : kinds_of_owner) {
    const std::string name = text_at(pod, {"metadata", "labels", kind.name_label});
    if (name.empty()) continue;
    owner.kind = kind.value;
    owner.object.name = name;
    owner.uid = uid_of_owner(pod, kind);
    break;
  }
  return owner;
}

std::optional<Owner> owner_with_id(std::string_view job_id, std::string_view attempt) {
  const std::size_t dot = job_id.find('.');
  const std::size_t underscore = job_id.rfind('_');
  if (underscore == std::string::npos || dot >= underscore) return std::nullopt;
  const std::string_view tail = job_id.substr(underscore + 1);
  const std::string_view word = tail.substr(0, tail.find('-'));
  const auto* kind = std::ranges::find(kinds_of_owner, word, &KindOfOwner::word_in_ids);
  if (kind == kinds_of_owner.end()) return std::nullopt;
  const std::string_view uid = attempt.empty() ? tail.substr(std::min(word.size() + 1, tail.size()))
                                               : attempt.substr(attempt.find(':') + 1);
  return Owner{.kind = kind->value,
               .object = {.name_space = std::string(job_id.substr(0, dot)),
                          .name = std::string(job_id.substr(dot + 1, underscore - dot - 1))},
               .uid = std::string(uid)};
}

std::string job_uid_of_pod(const JsonInput& pod) {
  return uid_of_owner(pod, kind_of_owner(OwnerKind::job));
}

Result<void> post_event(KubernetesApi& api, const KubernetesEvent& event) {
  const KindOfOwner& kind = kind_of_owner(event.about.kind);
  const ObjectName& object = event.about.object;
  const std::string now = format_rfc3339(wall_clock());
  TRY(api.create(fmt::format("/api/v1/namespaces/{}/events", url_escape(object.name_space)),
                 {{"metadata", {{"generateName", "joulepod-"}}},
                  {"involvedObject",
                   {{"apiVersion", kind.api_version},
                    {"kind", kind.kind},
                    {"namespace", object.name_space},
                    {"name", object.name},
                    {"uid", event.about.uid}}},
                  {"type", event.is_warning ? "Warning" : "Normal"},
                  {"reason", event.reason},
                  {"message", cut_text(event.message, event_message_bytes)},
                  {"source", {{"component", "joulepod"}}},
                  {"firstTimestamp", now},
                  {"lastTimestamp", now},
                  {"count", 1}}));
  return {};
}

}  // namespace joulepod
