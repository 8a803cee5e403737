#include "operation/node/journal_files.hpp"

#include <fcntl.h>

#include <cstdio>
#include <filesystem>

#include "base/core/limits.hpp"
#include "base/formats/record.hpp"
#include "base/os/folder.hpp"
#include "operation/node/journal_upgrade.hpp"
#include "operation/node/privacy.hpp"
#include "operation/node/requests.hpp"

namespace joulepod {
namespace {

constexpr const char* lock_name = "journal.lock";

Result<NodeState> state_in(JsonInput& json, double version) {
  if (version < journal_version) TRY(edit_record(json, upgrade_version_1_journal));
  return from_record<NodeState>(json);
}

Result<NodeState> parse_journal(const std::string& path, const std::string& text) {
  auto json = parse_json({path, text});
  const auto version = json ? json_number(member(*json, "version")) : std::nullopt;
  if (version > journal_version) {
    return failure("{} is of version {}, which a newer joulepod wrote; use that one", path,
                   *version);
  }
  auto state = version ? state_in(*json, *version) : bad_input("it is not a journal");
  if (state) return state;
  return damaged("{} is damaged ({}), so no GPU is touched; move it aside, and run joulepod doctor",
                 path, state.error().message);
}

Result<void> write_journal(const std::string& folder, const std::string& text,
                           const Folder::Writing& how) {
  return TRY(Folder::open(folder, Folder::Missing::create)).replace(JournalFiles::name, text, how);
}

void set_journal_aside(const std::string& path) {
  const std::string kept = std::string(JournalFiles::name) + ".damaged";
  if (const auto folder = Folder::open(path, Folder::Missing::fail))
    ::renameat(folder->fd(), JournalFiles::name, folder->fd(), kept.c_str());
}

std::string end_mark_of(const NodeJob& job) {
  return fmt::format("ended-{}-{}", job.id(), to_ms(job.stay.start));
}

}  // namespace

bool runtime_journal_is_later(const NodeState& runtime, const std::optional<NodeState>& on_disk,
                              const std::string& boot_id) {
  if (runtime.boot_id != boot_id) return false;
  if (!on_disk) return true;
  if (on_disk->revision == runtime.revision) return false;
  // The copy on disk is from another boot, so an image sync put it there.
  if (on_disk->boot_id != boot_id) return true;
  if (on_disk->revision != 0) return on_disk->revision < runtime.revision;
  // A release that numbers no revisions wrote it, and read the meter at each change.
  const auto metered_at = [](const NodeState& state) {
    return state.meter.read_at.value_or(Moment{}).uptime;
  };
  return metered_at(*on_disk) < metered_at(runtime);
}

bool may_change_node(const NodeConfig& config) {
  return can_write_folder(config.state_dir) || can_write_folder(config.runtime_dir());
}

Result<std::vector<Descriptor>> JournalFiles::lock() {
  std::vector<Descriptor> locks;
  Result<void> last_failure;
  for (const std::string& path : {config_.runtime_dir(), config_.state_dir}) {
    const auto folder = Folder::open(path, Folder::Missing::create);
    auto lock = folder.and_then(
        [&](const Folder& opened) { return opened.lock(lock_name, config_.timeout); });
    if (lock) {
      locks.push_back(std::move(*lock));
      continue;
    }
    const bool is_held = folder && folder->status_of(lock_name) && can_write_folder(path);
    if (is_held) return Failure(lock.error());
    last_failure = Failure(lock.error());
  }
  if (locks.empty()) return Failure(last_failure.error());
  return locks;
}

Result<JournalFiles::Copy> JournalFiles::read_copy(const std::string& folder) {
  std::error_code error;
  if (!std::filesystem::exists(folder, error) && !error) return Copy{};
  auto read = Folder::open(folder, Folder::Missing::fail).and_then([](const Folder& opened) {
    return opened.read(name, limits::data_file_bytes);
  });
  if (!read) return damaged("{}", read.error().message);
  if (!*read) return Copy{};
  NodeState state = TRY(parse_journal(folder + '/' + name, **read));
  const std::int64_t revision = state.revision;
  return Copy{.state = std::move(state), .revision = revision, .text = std::move(**read)};
}

Result<NodeState> JournalFiles::load() {
  const std::string boot_id = this_moment().boot_id;
  runtime_ = read_copy(config_.runtime_dir()).value_or(Copy{});
  const bool can_stand_in = runtime_.state && runtime_.state->boot_id == boot_id;
  auto on_disk = read_copy(config_.state_dir);
  replaces_damaged_ = !on_disk && on_disk.error().kind == Error::Kind::damaged && can_stand_in;
  on_disk_ = replaces_damaged_ ? Copy{} : TRY(std::move(on_disk));

  const bool from_runtime =
      runtime_.state && runtime_journal_is_later(*runtime_.state, on_disk_.state, boot_id);
  Copy& latest = from_runtime ? runtime_ : on_disk_;
  NodeState state = std::move(latest.state).value_or(NodeState{});
  // The runtime folder was lost, and with it the record of any clock lock that the governor set.
  if (!can_stand_in && can_write_folder(config_.runtime_dir())) {
    for (auto& [uuid, record] : state.gpus)
      record.clock_in_doubt = record.clock_in_doubt || record.is_steered;
  }
  end_marked_jobs(state);
  return state;
}

void JournalFiles::end_marked_jobs(NodeState& state) {
  marks_.clear();
  for (NodeJob& job : state.jobs) {
    for (const std::string& folder : {config_.runtime_dir(), config_.state_dir}) {
      const std::string mark = folder + '/' + end_mark_of(job);
      struct stat status {};
      if (::lstat(mark.c_str(), &status) != 0) continue;
      finish_job(state, job, Ending::estimated);
      job.ended_by = Instant{static_cast<double>(status.st_mtime + 1) * units::s};
      marks_.push_back(mark);
    }
  }
}

void JournalFiles::mark_ended(const NodeJob& job) const {
  for (const std::string& path : {config_.runtime_dir(), config_.state_dir}) {
    const auto folder = Folder::open(path, Folder::Missing::fail);
    if (folder &&
        (folder->status_of(end_mark_of(job)) || folder->replace(end_mark_of(job), "", {})))
      return;
  }
}

JournalFiles::Copy JournalFiles::copy_of(const NodeState& state, std::int64_t steered_since) const {
  Json json = to_record(state);
  json["steered_since"] = steered_since;
  const auto at_revision = [&](std::int64_t revision) {
    json["revision"] = revision;
    return Copy{.revision = revision, .text = compact(json) + '\n'};
  };
  Copy copy = at_revision(std::max(on_disk_.revision, runtime_.revision));
  if (copy.text == on_disk_.text || copy.text == runtime_.text) return copy;
  // The revision comes from the clock, so that a journal copied from another node is unlikely to
  // have the same one.
  return at_revision(std::max(copy.revision + 1, to_ms(wall_clock())));
}

Result<void> JournalFiles::write(const Copy& copy, Copy& to, const std::string& folder,
                                 bool durable) const {
  if (copy.text != to.text)
    TRY(write_journal(folder, copy.text, {.durable = durable, .mode = job_data_mode(config_)}));
  to = copy;
  return {};
}

Result<void> JournalFiles::save_steering(const NodeState& state) {
  if (write(copy_of(state, on_disk_.revision), runtime_, config_.runtime_dir(), /*durable=*/false))
    return {};
  // With no runtime folder, the state folder's is the only journal.
  return write(copy_of(state, 0), on_disk_, config_.state_dir, /*durable=*/false);
}

Result<void> JournalFiles::save(const NodeState& state, Warnings& problems) {
  const bool was_only_steered =
      state.steered_since != 0 && state.steered_since == on_disk_.revision;
  if (was_only_steered && copy_of(state, state.steered_since).text == runtime_.text) return {};
  const Copy copy = copy_of(state, 0);
  if (replaces_damaged_) {
    replaces_damaged_ = false;
    set_journal_aside(config_.state_dir);
  }
  // Without root there is no runtime folder, and no GPU is set.
  const bool in_runtime =
      write(copy, runtime_, config_.runtime_dir(), /*durable=*/false).has_value();
  Result<void> on_disk = write(copy, on_disk_, config_.state_dir, /*durable=*/true);
  if (!on_disk && !in_runtime) return on_disk;
  if (!on_disk)
    problems.push_back(on_disk.error().message + ", so the journal lasts only until a reboot");
  for (const std::string& mark : marks_) ::unlink(mark.c_str());
  marks_.clear();
  return {};
}

}  // namespace joulepod
