#include <poll.h>
#include <unistd.h>

#include <array>
#include <set>

#include "apps/cli/command.hpp"
#include "apps/cli/run_receipt.hpp"
#include "base/formats/record.hpp"
#include "base/os/signals.hpp"
#include "operation/schedulers/local/run.hpp"

namespace joulepod {
namespace {

struct MeasureArguments {
  NodeSettings node;
  SiteSettings site;
  OptionalSetting gpus, name;
};

/// The lines of stdin, for a caller that has other work while it waits.
class RequestLines {
 public:
  /// "end" once stdin has closed, or a signal has asked for that. `meanwhile` returns the uptime at
  /// which to call it again.
  std::string next(const std::function<Duration()>& meanwhile) {
    while (!contains(waiting_, "\n")) {
      std::array<pollfd, 2> watched{{{STDIN_FILENO, POLLIN, 0}, {stop_.fd(), POLLIN, 0}}};
      ::poll(watched.data(), watched.size(), poll_milliseconds(meanwhile() - uptime()));
      if (watched[1].revents != 0) return "end";
      if (watched[0].revents != 0) read_more();
    }
    const std::size_t end = waiting_.find('\n');
    std::string line = waiting_.substr(0, end);
    waiting_.erase(0, end + 1);
    return line;
  }

 private:
  void read_more() {
    // What is left of an overlong line is still too long to be taken for a request.
    if (waiting_.size() > 2 * longest_progress_bytes) waiting_.resize(2 * longest_progress_bytes);
    std::array<char, 4096> bytes{};
    const ssize_t got = ::read(STDIN_FILENO, bytes.data(), bytes.size());
    if (got > 0) {
      waiting_.append(bytes.data(), static_cast<std::size_t>(got));
    } else if (got == 0 || (errno != EINTR && errno != EAGAIN)) {
      waiting_ += waiting_.empty() ? "end\n" : "\nend\n";
    }
  }

  Signals stop_{SIGTERM, SIGHUP};
  std::string waiting_;
};

/// Cooling and carbon are shared among the GPUs as the IT energy is.
Json measured_gpus_json(const LocalRun& run, const Json& receipt) {
  const auto figure = [&](const char* key) {
    const bool is_known = receipt.contains(key) && receipt[key].is_number();
    return is_known ? receipt[key].get<double>() : NAN;
  };
  const auto known = [](double value) { return std::isfinite(value) ? Json(value) : Json(); };
  const auto joules = [](std::optional<Energy> energy) {
    return energy ? *energy / units::J : NAN;
  };
  const double all_it_j = figure("it_energy_kwh") * (units::kWh / units::J);
  Json gpus = Json::array();
  for (const Claim& claim : run.job().claims) {
    const ClaimEnergy used = run.energy_of(claim);
    const double it_j = joules(used.gpu) + used.host / units::J;
    const double share = it_j == 0 ? 0 : it_j / all_it_j;
    gpus.push_back({{"uuid", claim.slice.empty() ? claim.gpu : claim.slice},
                    {"index", claim.index < 0 ? Json() : Json(claim.index)},
                    {"gpu_energy_j", known(joules(used.gpu))},
                    {"it_energy_j", known(it_j)},
                    {"facility_energy_j",
                     known(share * figure("facility_energy_kwh") * (units::kWh / units::J))},
                    {"carbon_kg", known(share * figure("carbon_kg"))}});
  }
  return gpus;
}

class Measurement {
 public:
  Measurement(Config config, const MeasureArguments& arguments, JobRequest request)
      : config_(std::move(config)),
        site_(arguments.site),
        run_(config_, config_.waste, std::move(request),
             [this](const std::string& line) { warnings_.push_back(line); }) {}

  Result<void> serve() {
    RequestLines lines;
    TRY(run_.begin({.words = {"measure"}}));
    config_.state_dir = run_.local().config.state_dir;
    Result<void> printed = print_answer(Json(), {});
    while (printed && !finished_) printed = answer(lines.next([this] { return run_.watch(); }));
    if (!finished_) run_.end();
    return printed;
  }

 private:
  Result<void> answer(const std::string& line) {
    std::string_view counts = trim(line);
    finished_ = counts == "end" || counts.starts_with("end ");
    if (finished_) counts = trim(counts.substr(std::string_view("end").size()));
    Result<void> outcome = take_counts(counts);
    if (finished_) {
      run_.end();
    } else if (auto metered = run_.read_meter(); !metered) {
      outcome = std::move(metered);
    }
    const Result<std::string> receipt =
        receipt_of_run(run_.job().id(), config_, site_, Format::json, warnings_);
    if (!receipt) return print_answer(Json(), Failure(receipt.error()));
    return print_answer(Json::parse(*receipt).at("jobs").at(0), outcome);
  }

  Result<void> take_counts(std::string_view counts) {
    if (counts.empty()) return {};
    const auto mark =
        counts.size() > longest_progress_bytes ? std::nullopt : parse_progress(counts, {});
    if (mark) return run_.write_progress(mark->done);
    return bad_input("{} is no request; write an empty line, steps=N tokens=N, or end",
                     quote(counts));
  }

  Result<void> print_answer(const Json& receipt, const Result<void>& outcome) {
    Json json{{"finished", finished_},
              {"node", config_.node_name},
              {"job", receipt},
              {"gpus", measured_gpus_json(run_, receipt)},
              {"warnings", Json::array()}};
    for (const std::string& warning : std::exchange(warnings_, {})) {
      if (given_warnings_.insert(warning).second) json["warnings"].push_back(warning);
    }
    if (!outcome) json["error"] = outcome.error().message;
    return write_all(STDOUT_FILENO, compact(json) + '\n');
  }

  Config config_;
  const SiteSettings& site_;
  Warnings warnings_;
  std::set<std::string> given_warnings_;
  LocalRun run_;
  bool finished_ = false;
};

Result<Output> run_measure(const MeasureArguments& arguments, Context& context) {
  if (arguments.gpus) TRY(check_some_gpu_is_named(arguments.gpus));
  Config config =
      TRY(load_config(arguments.node, {.gpus = true, .accounting = true, .waste = true}));
  // A mistake in the site is better heard of before the work than after it.
  Warnings later;
  TRY(configured_site(config, arguments.site, {{}, context.now}, later));
  JobRequest request{.gpus = arguments.gpus ? arguments.gpus->text : "",
                     .name = arguments.name ? arguments.name->text : "",
                     .observe = true,
                     .without_gpus = !check_some_gpu_is_named(arguments.gpus)};
  TRY(Measurement(std::move(config), arguments, std::move(request)).serve());
  return Output{};
}

}  // namespace

void add_measure(const Command& root) {
  const auto arguments = std::make_shared<MeasureArguments>();
  const Command command =
      root.subcommand("measure", "Meter until stdin closes, and answer each line with JSON");
  command.option("--gpus", "LIST", "NVML indices or UUIDs; CUDA_VISIBLE_DEVICES or all by default",
                 arguments->gpus);
  command.option("--name", "TEXT", "For the receipt", arguments->name);
  command.options(node_keys, arguments->node);
  command.options(site_keys, arguments->site);
  command.action([arguments](Context& context) { return run_measure(*arguments, context); });
}

}  // namespace joulepod
