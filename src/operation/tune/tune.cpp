#include "operation/tune/tune.hpp"

#include "base/formats/human.hpp"
#include "operation/tune/node_gpus.hpp"
#include "operation/tune/tuned_profile.hpp"

namespace joulepod {
namespace {

/// How often power is sampled on a GPU with no energy counter.
constexpr Duration power_sampling = 0.1 * units::s;

/// The settings, read and checked before anything is touched.
struct TunePlan {
  TuneGoal goal{{.max_slowdown = max_q_slowdown}};
  ProbeRules rules;
  std::optional<Knob> only_knob;
  std::vector<StepFormat> formats;
  std::string name;
};

Result<TunePlan> read_tune_plan(const TuneSettings& settings, const RunCommand& command,
                                const NodeConfig& config) {
  if (command.words.empty()) {
    return bad_input(
        "name a command after --, as in: joulepod tune --max-slowdown 3% -- python train.py");
  }
  if (settings.repeat && (settings.once || settings.steps.pattern)) {
    return bad_input("--repeat times whole runs; leave out {}",
                     settings.once ? "--once" : "--pattern");
  }
  TRY(check_some_gpu_is_named(settings.gpus));
  TunePlan plan;
  TRY(update(settings.max_slowdown, share_in(0.001, 0.9), plan.goal.max_slowdown));
  TRY(update(settings.probes, integer_in(3, 100), plan.goal.most_probes));
  TRY(update(settings.probe_time, duration_in(0.01 * units::s, units::day), plan.rules.least_time));
  TRY(update(settings.knob, one_of(knob_names), plan.only_knob));
  plan.formats = TRY(step_formats_of(settings.steps));
  plan.name = TRY(tuned_profile_name(settings.name, command, config.profiles));
  return plan;
}

/// Tunes the command, between `LocalRun::begin` and `LocalRun::end`.
class Tuning {
 public:
  Tuning(LocalRun& run, TunePlan plan, const TuneSettings& settings, const TuneListener& listener)
      : run_(run), gpus_(run), plan_(std::move(plan)), settings_(settings), listener_(listener) {}

  Result<TuneReport> run_command(const RunCommand& command) {
    Supervisor::Task task = run_.task_for(command);
    TRY(prepare(task));
    if (settings_.repeat) time_whole_runs();
    bool again = true;
    while (again) {
      TRY(run_once(task));
      again = !concluded_ && decide_to_repeat();
    }
    conclude();
    return report_;
  }

 private:
  Result<void> prepare(Supervisor::Task& task) {
    const NodeGpus::Survey survey = TRY(gpus_.survey());
    for (const KnobRange& range : survey.knobs) {
      if (plan_.only_knob.value_or(range.knob) == range.knob) plan_.goal.knobs.push_back(range);
    }
    if (plan_.goal.knobs.empty()) {
      return failure("the {} of {} cannot be lowered",
                     plan_.only_knob ? name_in(knob_names, *plan_.only_knob) : "cap and clock",
                     printable(survey.model));
    }
    if (survey.host_assumed) {
      listener_.warning(
          fmt::format("the host's power is unknown, and taken as {}; [meter] host_power sets it",
                      format(survey.host)));
    }
    report_ = {.gpu = printable(survey.model),
               .simulated = survey.simulated,
               .max_slowdown = plan_.goal.max_slowdown,
               .host_power = survey.host,
               .job_id = run_.job().id()};
    session_.emplace(plan_.goal, plan_.rules, gpus_);
    task.environment.emplace_back(unbuffered_python);
    if (!survey.has_counters) sample_power_during(task);
    return {};
  }

  void sample_power_during(Supervisor::Task& task) {
    task.meanwhile = [this, meter = task.meanwhile] {
      if (!concluded_) static_cast<void>(gpus_.read());
      return std::min(meter(), uptime() + power_sampling);
    };
  }

  void time_whole_runs() {
    whole_runs_ = true;
    report_.timed_by = "whole runs";
    session_.emplace(plan_.goal, ProbeRules::for_whole_runs(plan_.rules.least_time), gpus_);
  }

  Result<void> run_once(Supervisor::Task task) {
    StepReader reader(plan_.formats);
    bool stopping = false;
    if (!whole_runs_) {
      session_->warm_up();
      task.watch = [&](std::string_view lines) {
        if (!concluded_) read_steps(reader, lines);
        stopping = concluded_ && settings_.stop;
        return !stopping;
      };
    }
    const Duration start = stopwatch();
    const int status = TRY(run_.supervisor().run(task));
    const Duration took = stopwatch() - start;
    report_.command_status = stopping ? 0 : status;
    if (whole_runs_ && status == 0) record_steps({&took, 1});
    return {};
  }

  void read_steps(StepReader& reader, std::string_view lines) {
    const int starts = reader.fresh_starts();
    const std::vector<Duration> steps = reader.read(lines, Instant{stopwatch()});
    if (reader.fresh_starts() != starts) restart_search();
    report_.timed_by = reader.format();
    record_steps(steps);
  }

  /// Discards the probes so far, which timed other steps than those that are to be tuned.
  void restart_search() {
    session_.emplace(plan_.goal, plan_.rules, gpus_);
    stop_on_error(gpus_.apply(std::nullopt));
  }

  void record_steps(std::span<const Duration> steps) {
    if (concluded_) return;
    const std::size_t before = session_->probes().size();
    const Result<void> recorded = session_->take(steps, uptime());
    if (session_->probes().size() > before) listener_.probed(session_->probes());
    stop_on_error(recorded);
    if (session_->finished()) conclude();
  }

  /// An error ends the tuning but not the command, which continues at the baseline.
  void stop_on_error(const Result<void>& outcome) {
    if (outcome) return;
    report_.cut_short = outcome.error().message;
    listener_.warning("tuning has stopped: " + report_.cut_short);
    static_cast<void>(gpus_.apply(std::nullopt));
    conclude();
  }

  /// A command may have effects that must not happen twice, so only --repeat runs it again.
  bool decide_to_repeat() {
    if (run_.supervisor().interrupted() || report_.command_status != 0) {
      report_.cut_short =
          run_.supervisor().interrupted() ? "it was interrupted" : "the command failed";
    } else if (!whole_runs_ && report_.timed_by.empty() && settings_.steps.pattern) {
      report_.cut_short = "no line of the output matched --pattern";
    } else if (!whole_runs_) {
      report_.cut_short =
          report_.timed_by.empty()
              ? "the output showed no steps; describe them with --pattern, or add --repeat"
              : "the command ended first; give it more steps, or add --repeat";
    }
    return report_.cut_short.empty();
  }

  /// A search that was cut short still counts, if it has shown a setting to be within the slowdown
  /// limit.
  void conclude() {
    if (concluded_) return;
    concluded_ = true;
    report_.probes = session_->probes();
    report_.best = session_->best();
    report_.finished = session_->finished();
    if (!report_.finished && !report_.best.setting) return;
    const KnobRange& first = plan_.goal.knobs.front();
    const auto saved =
        save_tuned_profile(run_.local().config, plan_.name, report_,
                           report_.best.setting.value_or(TunedSetting{first.knob, first.top}));
    if (!saved) {
      listener_.warning("the profile is not saved: " + saved.error().message);
      return;
    }
    report_.profile = *saved;
    listener_.saved(report_);
  }

  LocalRun& run_;
  NodeGpus gpus_;
  TunePlan plan_;
  const TuneSettings& settings_;
  const TuneListener& listener_;
  std::optional<TuningSession> session_;
  bool whole_runs_ = false;
  bool concluded_ = false;
  TuneReport report_;
};

}  // namespace

Result<TuneReport> tune(NodeConfig config, const WasteConfig& waste, const TuneSettings& settings,
                        const RunCommand& command, const TuneListener& listener) {
  TunePlan plan = TRY(read_tune_plan(settings, command, config));
  LocalRun run(std::move(config), waste,
               {.profile = ProfileName(), .gpus = settings.gpus ? settings.gpus->text : ""},
               listener.warning);
  TRY(run.begin(command));
  Result<TuneReport> report = Tuning(run, std::move(plan), settings, listener).run_command(command);
  const bool restored = run.end();
  if (report) report->restored = restored;
  return report;
}

}  // namespace joulepod
