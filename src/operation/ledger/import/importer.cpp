#include "operation/ledger/import/importer.hpp"

#include <filesystem>

#include "base/core/limits.hpp"
#include "inputs/site/provider_json.hpp"
#include "operation/ledger/node_names.hpp"

namespace joulepod {
namespace {

/// By the names that another ledger has for its nodes, the cluster that each is of.
Result<std::map<std::string, std::string>> clusters_of_nodes(LedgerStore& ledger) {
  std::map<std::string, std::string> found;
  TRY(ledger.read([&](LedgerSnapshot& snapshot) -> Result<void> {
    const std::vector<std::string> nodes = snapshot.node_names();
    const std::vector<std::vector<std::string>> clusters = snapshot.node_clusters();
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      if (!clusters[node].empty()) found[nodes[node]] = clusters[node].front();
    }
    return {};
  }));
  return found;
}

}  // namespace

Result<void> Importer::in_transaction(const std::function<Result<void>(ImportWriter&)>& work) {
  const std::vector<std::string> nodes = TRY(ledger_.add_imports(work)).named_twice;
  if (!nodes.empty()) {
    warnings_.push_back(
        fmt::format("sources name the GPUs of {}{} in different ways, as by index and by UUID; "
                    "where they overlap in time, only the one with most GPUs counts",
                    quote(nodes.front()), nodes.size() > 1 ? " and other nodes" : ""));
  }
  return {};
}

void Importer::add_job(const ImportedJob& job, ImportWriter& writer) {
  const Stored stored = writer.add_job(job);
  if (stored == Stored::added) ++counts_.jobs_added;
  if (stored == Stored::joined) ++counts_.jobs_joined;
  if (stored == Stored::updated) ++counts_.jobs_updated;
  if (stored == Stored::unchanged) ++counts_.jobs_unchanged;
}

void Importer::add_reading(Reading reading, ImportWriter& writer, double share_to_count) {
  reading.node = writer.name_in_cluster(options_.cluster_name, reading.node);
  count_reading(reading, writer.add_reading(reading), share_to_count);
}

void Importer::count_reading(const Reading& reading, Stored stored, double share_to_count) {
  if (stored == Stored::unchanged) {
    ++counts_.readings_unchanged;
  } else {
    ++counts_.readings_added;
  }
  counts_.readings_energy += share_to_count * from_mj(reading.gpu_mj);
}

Result<void> Importer::import_ledger(const std::string& path) {
  constexpr int rows_at_once = 50'000;
  const Ledger other = TRY(open_ledger_file(path, LedgerStore::Access::read));
  const std::map<std::string, std::string> clusters = TRY(clusters_of_nodes(*other));
  return in_transaction([&](ImportWriter& writer) -> Result<void> {
    const auto name_here = [&](const std::string& node) {
      const std::string& cluster =
          clusters.contains(node) ? clusters.at(node) : options_.cluster_name;
      return writer.name_in_cluster(cluster, without_cluster(cluster, node));
    };
    UsagePage page;
    do {
      page = TRY(other->usage_after(page.last, rows_at_once, LedgerStore::Nodes::all));
      for (UsageBatch& batch : page.batches) {
        TRY(check_usage(batch));
        batch.node = name_here(batch.node);
        counts_.metered_rows_added += writer.add_merged(batch);
      }
    } while (!page.batches.empty());

    return other->read([&](LedgerSnapshot& snapshot) -> Result<void> {
      snapshot.for_each_followed_attempt([&](Attempt attempt) {
        for (AttemptStay& stay : attempt.stays) stay.node = name_here(stay.node);
        writer.add_followed_attempt(attempt);
      });
      const std::vector<std::string> nodes = snapshot.node_names();
      const Period every_year{.end = from_civil({.year = limits::last_year}).value()};
      snapshot.scan_sleeps(every_year, [&](const StoredSleep& sleep) {
        writer.add_merged_sleep(name_here(nodes.at(sleep.node)), sleep);
      });
      snapshot.for_each_import([&](const ImportedJob& job) { add_job(job, writer); },
                               [&](Reading reading) {
                                 reading.node = name_here(reading.node);
                                 count_reading(reading, writer.add_reading(reading), 1);
                               });
      for (const StoredMeter& each : snapshot.meters()) {
        if (each.extent)
          add_meter_rows(path, each.meter, snapshot.meter_readings(each.meter, *each.extent, {}),
                         writer);
      }
      match_hosts(snapshot.gpu_hosts(), writer);
      if (const auto pruned = snapshot.pruned_until()) {
        warnings_.push_back(fmt::format(
            "{}: rows from before {} were pruned, and their sums cannot be merged; keep that file "
            "for what only it has of that time",
            printable(path), format_rfc3339(*pruned)));
      }
      return {};
    });
  });
}

Result<void> Importer::import_file(const std::string& path) {
  std::error_code ignored;
  const std::string inside = ledger_file_in(path);
  if (file_exists(inside)) return import_ledger(inside);
  // Closing a file that SQLite has open would drop SQLite's locks on it.
  if (std::filesystem::equivalent(path, ledger_.location(), ignored) || is_ledger_file(path))
    return import_ledger(path);

  const TextFile file =
      TRY(read_text_file(path == "-" ? "/dev/stdin" : path, limits::history_file_bytes));
  if (looks_like_sacct(file)) return import_sacct(file);
  if (looks_like_json(file)) {
    std::vector<GpuSeries> series = TRY(read_prometheus_answer(file));
    if (!series.empty()) return import_series(file.name, std::move(series));
    return bad_input(
        "{}: no series in it has the __name__ DCGM_FI_DEV_POWER_USAGE or "
        "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION; query those with no function round them, or for a "
        "meter's readings add --meter",
        file.name);
  }
  const std::string opening = fold(file.text.substr(0, 1 << 16));
  if (contains(opening, "powerdraw"))
    return import_series(file.name, TRY(read_smi_log(file, options_.time, warnings_)));
  if (looks_like_dmon_log(file))
    return import_series(file.name, TRY(read_dmon_log(file, options_.time, warnings_)));
  if (contains(opening, "dcgmfidev")) {
    return bad_input(
        "{}: one scrape has no time in it, and energy needs that; import from Prometheus by its "
        "URL",
        file.name);
  }
  return bad_input(
      "{}: not sacct's output with a header, an nvidia-smi log with power.draw or of dmon, an "
      "answer of Prometheus, or a ledger; for a meter's export, add --meter facility or --meter it",
      file.name);
}

}  // namespace joulepod
