#include "operation/schedulers/kubernetes/resource_watch.hpp"

#include <random>

#include "base/core/limits.hpp"
#include "base/os/clock.hpp"
#include "base/os/threads.hpp"

namespace joulepod {
namespace {

constexpr Duration shortest_watch_pause = 0.5 * units::s;
constexpr Duration longest_watch_pause = 10 * units::s;

std::string uid_of(const JsonInput& object) { return text_at(object, {"metadata", "uid"}); }

}  // namespace

ResourceWatch::ResourceWatch(const KubernetesConfig& config, Collection collection,
                             Handlers handlers)
    : api_(config),
      collection_(std::move(collection)),
      handlers_(std::move(handlers)),
      thread_([this](const std::stop_token& token) { run(token); }) {}

void ResourceWatch::stop() {
  thread_.request_stop();
  api_.cancel();
}

Result<void> ResourceWatch::take_event(std::string line) {
  const auto event = parse_json({"an event of the watch", std::move(line)});
  // One object that cannot be read must not hide the others.
  if (!event) return {};
  const std::string type = text_at(*event, {"type"});
  const JsonInput& object = member(*event, "object");
  if (type == "ERROR") return failure("the watch broke: {}", quote(text_at(object, {"message"})));
  version_ = text_at(object, {"metadata", "resourceVersion"});
  if (type == "ADDED" || type == "MODIFIED") handlers_.put(uid_of(object), object);
  if (type == "DELETED") handlers_.erase(uid_of(object));
  return {};
}

Result<void> ResourceWatch::list_and_watch(const std::stop_token& stop) {
  handlers_.begin_list();
  version_ = TRY(api_.list(
      collection_, [&](const JsonInput& object) { handlers_.put(uid_of(object), object); }));
  handlers_.end_list();
  while (!stop.stop_requested()) {
    const Duration began = uptime();
    std::string unread;
    TRY(api_.watch(collection_, version_, [&](std::string_view piece) -> Result<void> {
      for (auto end = piece.find('\n'); end != std::string::npos; end = piece.find('\n')) {
        unread += piece.substr(0, end);
        piece.remove_prefix(end + 1);
        TRY(take_event(std::exchange(unread, "")));
      }
      unread += piece;
      if (unread.size() <= limits::kubernetes_message_bytes) return {};
      return failure("an event of the watch is past the limit on size");
    }));
    // A proxy may end every watch at once.
    rest_for(stop, std::max(began + shortest_watch_pause - uptime(), Duration{}));
  }
  return {};
}

void ResourceWatch::run(const std::stop_token& stop) {
  std::minstd_rand random(std::random_device{}());
  // Spread out, so that the nodes do not come back at a restarted API server all at once.
  for (Duration pause; rest_for(stop, pause * std::uniform_real_distribution(0.5, 1.0)(random));) {
    const Duration began = uptime();
    const Result<void> watched = list_and_watch(stop);
    if (!watched && !stop.stop_requested()) handlers_.fail(watched.error().message);
    if (uptime() - began > longest_watch_pause) pause = {};
    pause = std::clamp(2 * pause, shortest_watch_pause, longest_watch_pause);
  }
  has_stopped_ = true;
}

}  // namespace joulepod
