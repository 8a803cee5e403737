#pragma once

#include <map>
#include <thread>

#include "operation/schedulers/kubernetes/api.hpp"

namespace joulepod {

/// Lists a collection and then watches it, on a thread of its own. After any fault it lists again.
class ResourceWatch {
 public:
  /// The watch's thread calls these.
  struct Handlers {
    /// The objects up to `end_list` replace all earlier ones.
    std::function<void()> begin_list;
    std::function<void(const std::string& uid, const JsonInput&)> put;
    std::function<void()> end_list;
    std::function<void(const std::string& uid)> erase;
    std::function<void(const std::string& problem)> fail;
  };

  ResourceWatch(const KubernetesConfig& config, Collection collection, Handlers handlers);
  ~ResourceWatch() { stop(); }

  /// The thread ends within a second, and destroying the watch waits for that.
  void stop();
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }

 private:
  void run(const std::stop_token& stop);
  Result<void> list_and_watch(const std::stop_token& stop);
  Result<void> take_event(std::string line);

  KubernetesApi api_;
  Collection collection_;
  Handlers handlers_;
  std::string version_;
  std::atomic<bool> has_stopped_ = false;
  std::jthread thread_;
};

/// What is known of a collection.
template <class T>
struct Listing {
  /// By UID. They stay as they were while the watch is broken.
  std::map<std::string, T> objects;
  bool was_listed = false;
  /// Why the watch is broken now.
  std::string problem;

  [[nodiscard]] bool was_tried() const { return was_listed || !problem.empty(); }
  [[nodiscard]] bool is_current() const { return was_listed && problem.empty(); }
};

/// Keeps what `parse` makes of each object of a collection. Any thread may read it.
template <class T>
class Watched {
 public:
  /// It gives nothing for an object that is of no interest.
  using Parse = std::function<std::optional<T>(const JsonInput&)>;

  /// `changed` is called on the watch's thread, whenever the listing has changed.
  Watched(const KubernetesConfig& config, Collection collection, Parse parse,
          std::function<void()> changed)
      : parse_(std::move(parse)),
        changed_(std::move(changed)),
        watch_(config, std::move(collection),
               {.begin_list = [this] { being_listed_.emplace(); },
                .put = [this](const std::string& uid,
                              const JsonInput& object) { put(uid, parse_(object)); },
                .end_list = [this] { end_list(); },
                .erase = [this](const std::string& uid) { put(uid, std::nullopt); },
                .fail = [this](const std::string& problem) { fail(problem); }}) {}

  /// Calls `reader` with the listing, which does not change meanwhile.
  auto read(const auto& reader) const {
    const std::lock_guard lock(mutex_);
    return reader(listing_);
  }
  [[nodiscard]] Listing<T> listing() const { return read(std::identity()); }
  void stop() { watch_.stop(); }
  [[nodiscard]] bool has_stopped() const { return watch_.has_stopped(); }

 private:
  void put(const std::string& uid, std::optional<T> object) {
    std::unique_lock lock(mutex_);
    std::map<std::string, T>& objects = being_listed_ ? *being_listed_ : listing_.objects;
    const auto known = objects.find(uid);
    if (known == objects.end() ? !object : object == known->second) return;
    if (object) {
      objects.insert_or_assign(uid, std::move(*object));
    } else {
      objects.erase(known);
    }
    lock.unlock();
    if (!being_listed_) changed_();
  }

  void end_list() {
    std::unique_lock lock(mutex_);
    listing_ = {.objects = std::move(being_listed_).value(), .was_listed = true};
    being_listed_.reset();
    lock.unlock();
    changed_();
  }

  void fail(const std::string& problem) {
    std::unique_lock lock(mutex_);
    listing_.problem = problem;
    lock.unlock();
    changed_();
  }

  Parse parse_;
  std::function<void()> changed_;
  std::optional<std::map<std::string, T>> being_listed_;
  mutable std::mutex mutex_;
  Listing<T> listing_;
  /// Last, since its thread uses the others.
  ResourceWatch watch_;
};

}  // namespace joulepod
