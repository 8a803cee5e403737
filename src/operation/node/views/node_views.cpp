#include "operation/node/views/node_views.hpp"

#include "base/formats/human.hpp"
#include "base/formats/record.hpp"
#include "base/formats/sheet.hpp"

namespace joulepod {
namespace {

Json setting_json(const GpuSetting& setting) {
  return {{"power_limit_w", or_null(setting.limit, units::W)},
          {"native_profiles", to_record(setting.profiles)},
          {"clock_floor_mhz", setting.clock ? Json(setting.clock->low / units::MHz) : Json()},
          {"clock_ceiling_mhz", setting.clock ? Json(setting.clock->high / units::MHz) : Json()},
          {"text", describe(setting)}};
}

/// "0-3,6"
std::string index_ranges(const std::vector<int>& indices) {
  std::vector<std::string> ranges;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const int first = indices[i];
    while (i + 1 < indices.size() && indices[i + 1] == indices[i] + 1) ++i;
    ranges.push_back(first == indices[i] ? std::to_string(first)
                                         : fmt::format("{}-{}", first, indices[i]));
  }
  return join(ranges, ",");
}

/// Prints each remark once, with all the GPUs that it applies to.
std::string grouped_remarks(
    const NodeReport& report,
    const std::function<std::vector<std::string>(const GpuStatus&)>& remarks) {
  std::vector<std::pair<std::string, std::vector<int>>> groups;
  for (const GpuStatus& gpu : report.gpus) {
    for (const std::string& remark : remarks(gpu)) {
      auto same = std::ranges::find(groups, remark, &decltype(groups)::value_type::first);
      if (same == groups.end()) same = groups.insert(same, {remark, {}});
      same->second.push_back(gpu.identity.index);
    }
  }
  std::string text;
  for (const auto& [remark, indices] : groups)
    text += wrapped(fmt::format("GPU {}: {}", index_ranges(indices), printable(remark)), "", "  ");
  return text;
}

std::vector<std::string> remarks_on(const ReportedGpu& gpu) {
  std::vector<std::string> remarks = gpu.reasons;
  remarks.insert(remarks.end(), gpu.drift.begin(), gpu.drift.end());
  if (gpu.capped_for) {
    remarks.push_back(fmt::format("its budget cap is {}, in place of {}, to keep {}",
                                  format(gpu.wanted.limit), format(gpu.demand), *gpu.capped_for));
  }
  if (gpu.enforced_limit && gpu.enforced_limit < gpu.applied.limit) {
    remarks.push_back(fmt::format(
        "{} is requested, but {} enforces {}", format(gpu.applied.limit),
        gpu.is_held_from_outside() ? "the BMC or the board" : "its Max-Q workload profile",
        format(gpu.enforced_limit)));
  }
  if (gpu.has_low_baseline()) {
    remarks.push_back(
        fmt::format("its baseline of {} is under its default of {}; if the site did not set that, "
                    "run joulepod profile restore --to-default",
                    format(gpu.baseline.limit), format(gpu.range->factory)));
  }
  if (gpu.enforced_profiles != gpu.applied.profiles && gpu.enforced_profiles) {
    remarks.push_back("the GPU enforces " + (gpu.enforced_profiles->empty()
                                                 ? "no profile"
                                                 : native_names(*gpu.enforced_profiles)));
  }
  return remarks;
}

std::vector<std::string> remarks_on_change(const GpuStatus& gpu, bool written) {
  if (gpu.error) return {"failed"};
  std::string what = "has " + describe(gpu.wanted);
  if (gpu.before != gpu.wanted) {
    what = written ? fmt::format("now {}, and had {}", what, describe(gpu.before))
                   : fmt::format("would have {}, in place of {}", describe(gpu.wanted),
                                 describe(gpu.before));
  }
  std::vector<std::string> remarks = remarks_on(gpu);
  remarks.insert(remarks.begin(),
                 fmt::format("{} ({}): {}", gpu.profile.text(), name_of(gpu.method), what));
  return remarks;
}

std::string describe_throttling(const std::vector<ThrottleReason>& reasons) {
  std::vector<std::string> names;
  names.reserve(reasons.size());
  for (const ThrottleReason reason : reasons)
    names.emplace_back(name_in(throttle_reason_names, reason));
  return join(names, ", ");
}

std::string node_notices(const NodeReport& report) {
  return std::string(report.simulated ? "These GPUs are simulated.\n" : "") +
         (report.budget_lifted ? "It takes no budget caps until profile clear.\n" : "") +
         (report.lease == LeaseState::leased ? ""
                                             : "It has no lease from the server, so it keeps its "
                                               "even share of each power limit.\n") +
         (report.observing ? "Observing only: no GPU is written to.\n" : "");
}

}  // namespace

Json gpu_json(const ReportedGpu& gpu) {
  return {{"index", gpu.identity.index},
          {"minor", or_null(gpu.identity.minor)},
          {"uuid", gpu.identity.uuid},
          {"name", gpu.identity.name},
          {"profile", gpu.was_read() ? Json(gpu.profile.text()) : Json()},
          {"origin", gpu.was_read() ? describe(gpu.origin) : ""},
          {"method", name_of(gpu.method)},
          {"locked", gpu.locked},
          {"in_sync", gpu.in_sync()},
          {"budget_cap_w", gpu.capped_for ? or_null(gpu.wanted.limit, units::W) : Json()},
          {"power_w", or_null(gpu.power, units::W)},
          {"power_limit_w", or_null(gpu.applied.limit, units::W)},
          {"enforced_power_limit_w", or_null(gpu.enforced_limit, units::W)},
          {"enforced_native_profiles", to_record(gpu.enforced_profiles)},
          {"default_power_limit_w", gpu.range ? Json(gpu.range->factory / units::W) : Json()},
          {"baseline", setting_json(gpu.baseline)},
          {"wanted", setting_json(gpu.wanted)},
          {"applied", setting_json(gpu.applied)},
          {"throttle_reasons", to_record(gpu.throttle_reasons)},
          {"jobs", gpu.jobs},
          {"notes", remarks_on(gpu)},
          {"error", or_null(gpu.error)}};
}

Json node_job_json(const ReportedJob& job) {
  Json gpus = Json::array();
  for (const HeldGpu& claim : job.claims)
    gpus.push_back(claim.slice.starts_with("MIG") ? claim.slice : claim.gpu);
  return {{"job_id", job.id()},
          {"user", job.stay.owner.user},
          {"start", format_rfc3339(job.stay.start)},
          {"gpus", gpus},
          {"asked", job.asked.empty() ? Json() : Json(job.asked)},
          {"profile", job.applied},
          {"notes", job.reasons}};
}

Json node_json(const NodeReport& report) {
  Json json{{"node", report.node},           {"simulated", report.simulated},
            {"observing", report.observing}, {"dry_run", report.dry_run},
            {"gpus", Json::array()},         {"jobs", Json::array()},
            {"failures", report.failures}};
  for (const GpuStatus& gpu : report.gpus) json["gpus"].push_back(gpu_json(gpu));
  for (const NodeJob& job : report.jobs)
    json["jobs"].push_back(node_job_json(reported_job(job, report)));
  return json;
}

std::string node_status_text(const NodeReport& report) {
  Sheet gpus{{"GPU", "Profile", "Method", "Has", "Enforced", "Baseline", "Draws", "From"},
             "rlllrrrl"};
  for (const GpuStatus& gpu : report.gpus) {
    const std::string index = std::to_string(gpu.identity.index);
    if (!gpu.was_read()) {
      gpus.rows.push_back({index, "unknown", "", "", "", "", "", ""});
      continue;
    }
    gpus.rows.push_back({index, printable(gpu.profile.text()), name_of(gpu.method),
                         describe(gpu.applied), format(gpu.enforced_limit),
                         format(gpu.baseline.limit), format(gpu.power),
                         printable(describe(gpu.origin)) + (gpu.locked ? ", locked" : "")});
  }
  std::string text = report.gpus.empty()
                         ? ""
                         : fmt::format("{}: {}\n{}", report.node, report.gpus.front().identity.name,
                                       to_text(gpus));
  text += grouped_remarks(report, [](const GpuStatus& gpu) {
    std::vector<std::string> remarks = remarks_on(gpu);
    if (!gpu.error && gpu.applied != gpu.wanted)
      remarks.push_back("it should have " + describe(gpu.wanted) + ", which is not applied yet");
    if (!gpu.throttle_reasons.empty())
      remarks.push_back("held back now by " + describe_throttling(gpu.throttle_reasons));
    return remarks;
  });
  Sheet jobs{{"Job", "User", "GPUs", "Asked for", "Has", "Why"}, "llrlll"};
  for (const NodeJob& job : report.jobs) {
    jobs.rows.push_back({job.id(), printable(job.stay.owner.user), format_number(job.stay.gpus, 2),
                         job.asked.empty() ? "nothing" : job.asked, job.applied,
                         printable(join(job.reasons, "; "))});
  }
  return text + (jobs.rows.empty() ? "" : '\n' + to_text(jobs)) + node_notices(report);
}

std::string node_change_text(const NodeReport& report) {
  const bool written = !report.dry_run && !report.observing;
  return grouped_remarks(report,
                         [&](const GpuStatus& gpu) { return remarks_on_change(gpu, written); }) +
         node_notices(report);
}

Json profiles_json(const std::vector<ListedProfile>& profiles) {
  Json list = Json::array();
  for (const ListedProfile& profile : profiles) {
    Json gpus = Json::array();
    for (const auto& [model, made] : profile.made) {
      gpus.push_back({{"name", model},
                      {"method", name_of(made.method)},
                      {"setting", setting_json(made.setting)},
                      {"notes", made.reasons}});
    }
    list.push_back({{"name", profile.name}, {"description", profile.description}, {"gpus", gpus}});
  }
  return {{"profiles", list}};
}

std::string profiles_text(const std::vector<ListedProfile>& profiles) {
  // Only the last column wraps, so all text of any length goes there.
  Sheet sheet{{"Profile", "On this node", "For"}, "lll"};
  for (const ListedProfile& profile : profiles) {
    const std::size_t first = sheet.rows.size();
    std::set<std::string> notes;
    for (const auto& [model, made] : profile.made) {
      sheet.rows.push_back({"", name_of(made.method) + ": " + describe(made.setting), ""});
      if (profile.made.size() > 1) sheet.rows.push_back({"", "  on " + model, ""});
      notes.insert(made.reasons.begin(), made.reasons.end());
    }
    if (profile.made.empty()) sheet.rows.push_back({"", "no GPU here", ""});
    sheet.rows[first].front() = profile.name;
    sheet.rows[first].back() = profile.description;
    for (const std::string& note : notes) sheet.rows.push_back({"", "", "Note: " + note});
  }
  return to_text(sheet);
}

}  // namespace joulepod
