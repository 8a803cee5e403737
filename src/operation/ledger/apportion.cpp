#include "operation/ledger/apportion.hpp"

#include "operation/ledger/reading_parts.hpp"

namespace joulepod {
namespace {

/// Assumed, as in a DGX: the GPUs' share of Slurm's reading, where their power is unknown.
constexpr double usual_gpu_share = 0.7;

std::int64_t rounded(double value) { return std::llround(value); }

struct OpenJob : ApportionedJob {
  /// Rows have been made for it up to here.
  std::int64_t reached_ms = 0;
  bool has_readings = false;

  [[nodiscard]] double gpus() const { return job->gpus * share; }
  [[nodiscard]] std::int64_t end_ms() const { return to_ms(job->period.end); }
};

/// Whether a row has its readings to itself, or a part of them.
enum class Sharing { whole, shared };

/// Several GPUs' readings in one bucket.
struct Pool {
  /// Any one of them, for the GPU's model and its idle and host power.
  const Reading* sample = nullptr;
  std::int64_t start_ms = INT64_MAX;
  std::int64_t end_ms = 0;
  std::int64_t gpu_ms = 0;
  std::int64_t gpu_mj = 0;
  /// Of the readings that it comes from.
  MethodParts methods;
  ActivityParts activities;

  /// A pool from the same readings, with nothing in it yet.
  [[nodiscard]] Pool part(std::int64_t from_ms, std::int64_t until_ms) const {
    return {.sample = sample,
            .start_ms = from_ms,
            .end_ms = until_ms,
            .methods = methods,
            .activities = activities};
  }

  void add(const Reading& reading) {
    methods[reading.method] +=
        {.gpu_ms = reading.end_ms - reading.start_ms, .gpu_mj = reading.gpu_mj};
    for (const auto& [name, activity] : activity_names) {
      const GpuAmount amount =
          activity == Activity::unknown ? reading.unclassified() : reading.activity[activity];
      if (amount.gpu_ms > 0) activities[activity] += amount;
    }
    sample = &reading;
    start_ms = std::min(start_ms, reading.start_ms);
    end_ms = std::max(end_ms, reading.end_ms);
    gpu_ms += reading.end_ms - reading.start_ms;
    gpu_mj += reading.gpu_mj;
  }
};

class Apportionment {
 public:
  Apportionment(std::vector<ApportionedJob> jobs, std::span<const Period> metered)
      : waiting_(std::move(jobs)), metered_(metered) {
    std::ranges::sort(waiting_, std::greater{},
                      [](const ApportionedJob& each) { return each.job->period.begin; });
  }

  std::vector<DerivedRow> derive(std::span<const Reading> readings) {
    while (!readings.empty()) {
      std::size_t size = 1;
      while (size < readings.size() && readings[size].bucket_ms == readings[0].bucket_ms) ++size;
      share_bucket(readings.first(size));
      readings = readings.subspan(size);
    }
    advance(INT64_MAX, INT64_MAX);
    return std::move(rows_);
  }

 private:
  /// Opens the jobs that begin before `end_ms`, and finishes those that have ended by `start_ms`.
  void advance(std::int64_t start_ms, std::int64_t end_ms) {
    while (!waiting_.empty()) {
      const std::int64_t begin_ms = to_ms(waiting_.back().job->period.begin);
      if (begin_ms >= end_ms) break;
      open_.push_back({std::move(waiting_.back()), begin_ms});
      waiting_.pop_back();
    }
    std::erase_if(open_, [&](OpenJob& each) {
      if (each.end_ms() > start_ms) return false;
      if (each.has_readings) {
        estimate_up_to(each, each.end_ms());
      } else {
        add_job_without_readings(each);
      }
      return true;
    });
  }

  static DerivedRow estimate(const OpenJob& each, std::int64_t start_ms, std::int64_t end_ms,
                             std::int64_t gpu_ms) {
    const ImportedJob& job = *each.job;
    const Method method = job.dated || end_ms > start_ms ? Method::estimated : Method::unknown;
    const bool gpu_unknown = job.gpus > 0 && job.gpu_power == Power{};
    const bool host_unknown = job.gpus > 0 && job.host_power == Power{};
    const UsageKind kind{.use = job.dated ? Use::job : Use::nested,
                         .profile = unknown_profile,
                         .gpu_model = job.gpu_model,
                         .gpu_method = gpu_unknown ? Method::unknown : method,
                         .host_method = host_unknown ? Method::unknown : method};
    return {.label = {.kind = kind, .owner = job.owner},
            .attempt = each.attempt,
            .start_ms = start_ms,
            .end_ms = std::max(end_ms, start_ms + 1),
            .amounts = {.gpu_ms = gpu_ms,
                        .gpu_mj = to_mj(job.gpu_power * from_ms(gpu_ms)),
                        .host_mj = to_mj(job.host_power * from_ms(gpu_ms))}};
  }

  /// The part that the node's own meter has counted stays on the receipt, and out of the totals.
  void add_estimate(DerivedRow row) {
    const auto cut_at = [&](std::int64_t edge_ms, Use use) {
      edge_ms = std::min(edge_ms, row.end_ms);
      if (edge_ms <= row.start_ms) return;
      DerivedRow& part = rows_.emplace_back(row);
      part.label.kind.use = use;
      part.end_ms = edge_ms;
      if (edge_ms < row.end_ms) {
        part.amounts = take_share(
            row.amounts, from_ms(edge_ms - row.start_ms) / from_ms(row.end_ms - row.start_ms));
      }
      row.start_ms = edge_ms;
    };
    for (const Period& span : metered_) {
      cut_at(to_ms(span.begin), row.label.kind.use);
      cut_at(to_ms(span.end), Use::nested);
    }
    cut_at(row.end_ms, row.label.kind.use);
  }

  void estimate_up_to(OpenJob& each, std::int64_t end_ms) {
    const std::int64_t length = end_ms - each.reached_ms;
    if (length > 0) {
      add_estimate(estimate(each, each.reached_ms, end_ms,
                            rounded(each.gpus() * static_cast<double>(length))));
    }
    each.reached_ms = std::max(each.reached_ms, end_ms);
  }

  void add_job_without_readings(const OpenJob& each) {
    const ImportedJob& job = *each.job;
    DerivedRow row =
        estimate(each, each.reached_ms, each.end_ms(), to_ms(each.gpus() * job.period.length()));
    if (job.energy_mj) {
      // Slurm has one figure for GPUs and host together; it is split as the estimates are.
      const double total = static_cast<double>(*job.energy_mj) * each.share;
      const bool has_estimates = job.gpu_power > Power{} && job.host_power > Power{};
      const double gpu_share =
          has_estimates ? job.gpu_power / (job.gpu_power + job.host_power) : usual_gpu_share;
      row.amounts.gpu_mj = job.gpus > 0 ? rounded(total * gpu_share) : 0;
      row.amounts.host_mj = rounded(total) - row.amounts.gpu_mj;
      row.amounts.host_measured_mj = row.amounts.host_mj;
      row.label.kind.gpu_method = Method::slurm;
      row.label.kind.host_method = Method::slurm;
    }
    add_estimate(std::move(row));
  }

  /// `each` is null for usage of no job.
  void add_pool(const Pool& pool, Use use, Sharing sharing, OpenJob* each) {
    const Reading& sample = *pool.sample;
    const UsageKind kind{.use = use,
                         .profile = unknown_profile,
                         .gpu_model = sample.gpu_model,
                         .gpu_method = sample.method,
                         .host_method = sample.host_power ? Method::estimated : Method::unknown};
    const Energy host = sample.host_power.value_or(Power{}) * from_ms(pool.gpu_ms);
    DerivedRow row{
        .label = {.kind = kind},
        .start_ms = pool.start_ms,
        .end_ms = pool.end_ms,
        .amounts = {.gpu_ms = pool.gpu_ms, .gpu_mj = pool.gpu_mj, .host_mj = to_mj(host)}};
    if (each != nullptr) {
      estimate_up_to(*each, pool.start_ms);
      // The readings may be of only some of its GPUs.
      const std::int64_t unread_ms =
          rounded(each->gpus() * static_cast<double>(pool.end_ms - pool.start_ms)) - pool.gpu_ms;
      if (unread_ms > pool.gpu_ms / 50)
        add_estimate(estimate(*each, pool.start_ms, pool.end_ms, unread_ms));
      each->reached_ms = pool.end_ms;
      each->has_readings = true;
      row.label.owner = each->job->owner;
      row.attempt = each->attempt;
    }
    for (DerivedRow& part : split_row(row, pool.methods)) {
      Method& method = part.label.kind.gpu_method;
      if (sharing == Sharing::shared && is_measured(method)) method = Method::share;
      std::ranges::move(split_row(part, pool.activities), std::back_inserter(rows_));
    }
  }

  /// A requeued job, or a pod that comes back under its name, can have two attempts in one bucket.
  std::vector<OpenJob>::iterator job_named_by(const Reading& reading) {
    auto found = open_.end();
    for (auto each = open_.begin(); each != open_.end(); ++each) {
      if (each->job->job_id != reading.job_id) continue;
      if (found == open_.end() || found->end_ms() <= reading.start_ms) found = each;
    }
    return found;
  }

  void share_bucket(std::span<const Reading> readings) {
    Pool all;
    for (const Reading& reading : readings) all.add(reading);
    const Period read{instant_at_ms(all.start_ms), instant_at_ms(all.end_ms)};
    if (std::ranges::any_of(metered_, [&](Period span) { return !span.clipped_to(read).empty(); }))
      return;
    advance(all.start_ms, all.end_ms);
    std::vector<Pool> named(open_.size());
    Pool rest;
    for (const Reading& reading : readings) {
      const auto owner = job_named_by(reading);
      Pool& pool = owner == open_.end() ? rest : named[owner - open_.begin()];
      pool.add(reading);
    }
    std::vector<OpenJob*> unnamed;
    for (std::size_t i = 0; i < open_.size(); ++i) {
      if (named[i].sample != nullptr) {
        add_pool(named[i], Use::job, Sharing::whole, &open_[i]);
      } else if (open_[i].gpus() > 0) {
        unnamed.push_back(&open_[i]);
      }
    }
    if (rest.sample != nullptr) share_pool(rest, unnamed);
  }

  /// GPU time that the jobs do not need is taken at idle power, and they share the other energy.
  void share_pool(Pool pool, const std::vector<OpenJob*>& jobs) {
    std::vector<Pool> parts;
    std::int64_t wanted_ms = 0;
    for (const OpenJob* each : jobs) {
      Pool& part = parts.emplace_back(pool.part(std::max(pool.start_ms, each->reached_ms),
                                                std::min(pool.end_ms, each->end_ms())));
      part.gpu_ms = std::max<std::int64_t>(
          0, rounded(each->gpus() * static_cast<double>(part.end_ms - part.start_ms)));
      wanted_ms += part.gpu_ms;
    }
    const Power idle =
        std::min(pool.sample->idle_power, from_mj(pool.gpu_mj) / from_ms(pool.gpu_ms));
    std::int64_t busy_ms = std::min(wanted_ms, pool.gpu_ms);
    std::int64_t busy_mj =
        wanted_ms == 0 ? 0 : pool.gpu_mj - to_mj(idle * from_ms(pool.gpu_ms - busy_ms));
    const bool has_one_user = wanted_ms == 0 || (jobs.size() == 1 && busy_ms == pool.gpu_ms);
    const Sharing sharing = has_one_user ? Sharing::whole : Sharing::shared;
    pool.gpu_ms -= busy_ms;
    pool.gpu_mj -= busy_mj;
    ActivityParts held = pool.activities;
    pool.activities = take_unheld(held, pool.gpu_ms);
    if (jobs.size() > 1) held = common_activity(held);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      Pool& part = parts[i];
      if (part.gpu_ms == 0) continue;
      const double share = static_cast<double>(part.gpu_ms) / static_cast<double>(wanted_ms);
      wanted_ms -= part.gpu_ms;
      part.gpu_ms = rounded(share * static_cast<double>(busy_ms));
      part.gpu_mj = rounded(share * static_cast<double>(busy_mj));
      busy_ms -= part.gpu_ms;
      busy_mj -= part.gpu_mj;
      part.activities = held;
      add_pool(part, Use::job, sharing, jobs[i]);
    }
    const DerivedRow unheld{.amounts = {.gpu_ms = pool.gpu_ms, .gpu_mj = pool.gpu_mj}};
    for (const DerivedRow& each : split_row(unheld, pool.activities)) {
      Pool part = pool.part(pool.start_ms, pool.end_ms);
      part.gpu_ms = each.amounts.gpu_ms;
      part.gpu_mj = each.amounts.gpu_mj;
      part.activities = {{each.label.kind.activity, {}}};
      add_unheld(part, sharing);
    }
  }

  void add_unheld(Pool pool, Sharing sharing) {
    const std::int64_t excess = above_idle(pool.gpu_mj, pool.sample->idle_power, pool.gpu_ms);
    pool.gpu_mj -= excess;
    if (pool.gpu_ms > 0) add_pool(pool, Use::idle, sharing, nullptr);
    if (excess == 0) return;
    Pool unexplained = pool.part(pool.start_ms, pool.end_ms);
    unexplained.gpu_mj = excess;
    add_pool(unexplained, Use::unattributed, sharing, nullptr);
  }

  /// Sorted so that the next to start is at the back.
  std::vector<ApportionedJob> waiting_;
  std::vector<OpenJob> open_;
  std::span<const Period> metered_;
  std::vector<DerivedRow> rows_;
};

}  // namespace

std::vector<DerivedRow> apportion(std::vector<ApportionedJob> jobs,
                                  std::span<const Reading> readings,
                                  std::span<const Period> metered) {
  return Apportionment(std::move(jobs), metered).derive(readings);
}

}  // namespace joulepod
