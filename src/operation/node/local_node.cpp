#include "operation/node/local_node.hpp"

#include <syslog.h>

#include "base/core/limits.hpp"
#include "inputs/hardware/catalog_file.hpp"
#include "operation/gpu/nvml_gpu.hpp"
#include "operation/node/host_sensors.hpp"
#include "operation/node/job_folders.hpp"
#include "operation/node/job_progress.hpp"
#include "operation/node/privacy.hpp"
#include "operation/node/user_query.hpp"

namespace joulepod {
namespace {

constexpr off_t log_bytes = 4 << 20;

}  // namespace

Result<GpuSet*> LocalHardware::gpus() {
  if (!gpus_) gpus_ = TRY(open_nvml_gpus(config_.nvml_library));
  if (expects_every_gpu_ && gpus_->partial) {
    gpus_->partial = false;
    gpus_->unreachable.emplace_back(
        "NVML hides some of the node's GPUs; see that nvidia-smi lists them all");
  }
  return &*gpus_;
}

bool LocalHardware::has_gpus_installed() { return has_nvidia_gpu(config_.meter); }

HostReading LocalHardware::host() {
  HostReading reading = read_host_sensors(config_.meter);
  if (bmc_power_) {
    reading.node_power = bmc_power_;
    bmc_power_.reset();
    reading.method = Method::bmc;
  }
  return reading;
}

void LocalHardware::ask_bmc() { bmc_power_ = read_bmc(config_.meter); }

GpuModel LocalHardware::model_of(Gpu& gpu) {
  const std::string& name = gpu.identity().name;
  if (!models_.contains(name)) {
    // `doctor` reports a site's catalogue that cannot be read.
    auto catalog = load_catalog(config_.catalogs);
    if (!catalog) catalog = load_catalog();
    models_[name] = joulepod::model_of(catalog.value(), name, gpu.abilities());
  }
  return models_[name];
}

Result<Folder> LocalStorage::runtime_folder() const {
  auto runtime = Folder::open(config_.runtime_dir(), Folder::Missing::create);
  return runtime && can_write_folder(runtime->path()) ? std::move(runtime) : folder();
}

Result<NodeState> LocalStorage::load() {
  return sees_only_own_jobs(config_) ? journal_from_agent(config_) : journal_.load();
}

std::optional<std::string> LocalStorage::read_runtime_file(const char* name) const {
  for (const std::string& path : {config_.runtime_dir(), config_.state_dir}) {
    const auto folder = Folder::open(path, Folder::Missing::fail);
    if (!folder) continue;
    if (auto text = folder->read(name, limits::settings_file_bytes).value_or(std::nullopt))
      return text;
  }
  return std::nullopt;
}

std::optional<Contact> LocalStorage::contact() {
  const std::optional<std::string> text = read_runtime_file(contact_name);
  if (!text) return std::nullopt;
  const auto contact = parse_record<Contact>(contact_name, *text);
  return contact ? std::optional(*contact) : std::nullopt;
}

ActivityLog LocalStorage::activity() {
  const std::optional<std::string> text = read_runtime_file(activity_name);
  if (!text) return {};
  if (*text == activity_text_) return activity_;
  const auto log = parse_record<ActivityLog>(activity_name, *text);
  return log && log->version == activity_log_version ? *log : ActivityLog{};
}

Result<void> LocalStorage::edit_activity(const std::function<void(ActivityLog&)>& edit) {
  const Folder runtime = TRY(runtime_folder());
  const Descriptor lock = TRY(runtime.lock("activity.lock", 0.1 * units::s));
  activity_ = activity();
  edit(activity_);
  activity_text_ = compact(to_record(activity_));
  return runtime.replace(activity_name, activity_text_, {});
}

Result<void> LocalStorage::save_contact(const Contact& contact) const {
  return TRY(runtime_folder()).replace(contact_name, compact(to_record(contact)), {});
}

std::optional<JobProgress> LocalStorage::progress(const NodeJob& job) {
  // A reading is dropped if the job wrote meanwhile, and then the next most likely holds.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (const std::optional<ProgressMark> mark = read_progress(config_, job)) return mark->done;
  }
  return std::nullopt;
}

Result<void> LocalStorage::store_usage(const UsageBatch& batch) {
  Warnings remarks;
  Result<void> stored = store_node_usage(config_, batch, remarks);
  for (const std::string& remark : remarks) log(remark);
  return stored;
}

Result<void> LocalStorage::publish(const NodeJob& job) {
  const auto& mappings = config_.jobs.dcgm_mapping_directory;
  if (mappings && !job.is_nested()) TRY(publish_job_mapping(*mappings, job));
  if (!job.is_scheduled()) return publish_run_folder(config_, job);
  return publish_job_folder(config_.jobs.directory, job, jobs_are_private(config_));
}

void LocalStorage::log(const std::string& line) {
  const std::string text = printable(line);
  const auto state = folder();
  if (state && state->append(log_name, fmt::format("{} {}\n", format_rfc3339(wall_clock()), text),
                             log_bytes)) {
    return;
  }
  ::syslog(LOG_DAEMON | LOG_WARNING, "%s", text.c_str());
}

bool has_budget_caps(const NodeConfig& config) {
  return JournalFiles(config).load().value_or(NodeState{}).policy.budget_caps.binds();
}

}  // namespace joulepod
