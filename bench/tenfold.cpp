// Each main input at its usual size and at ten times that, and input past the limits. Every figure
// is of one whole process of the real command, with 1 GB of address space.

#include <malloc.h>

#include <filesystem>
#include <utility>

#include "base/core/limits.hpp"
#include "base/core/time.hpp"
#include "measure.hpp"
#include "support/made_up_fabric.hpp"

namespace joulepod::test {
namespace {

void measure(const std::string& what, const Words& arguments, int status = 0) {
  ::malloc_trim(0);  // a child's peak starts at this process's size
  const Finished done =
      run(Words{"sh", "-c", R"(ulimit -v 1000000; exec "$0" "$@")", joulepod_path()} + arguments);
  if (done.status != status) throw std::runtime_error(what + ": " + done.err);
  fmt::print("tenfold: {:<48}{:>8.2f} s of CPU{:>8.0f} MB\n", what, done.cpu_seconds, done.peak_mb);
}

template <class Row>
std::string rows_under(std::string text, int rows, const Row& row) {
  for (int i = 0; i < rows; ++i) text += row(i) + '\n';
  return text;
}

/// So many seconds into 2024, with no zone.
std::string clock_at(double seconds) {
  return format_rfc3339({(1704067200 + seconds) * units::s}).substr(0, 19);
}

std::string hourly_series(const std::string& header, int hours) {
  return rows_under(header, hours, [](int i) {
    return fmt::format("{}Z,{}.5,{}", clock_at(3600.0 * i), 10 + i % 24, 40 + i % 31);
  });
}

std::string runs_table(int runs) {
  return rows_under(
      "id,gpu,gpus,layers,hidden,ffn,heads,vocab,seq_len,global_batch,tp,pp\n", runs, [](int i) {
        return fmt::format("r{},H100,{},32,4096,14336,32,128256,4096,1024,2,2", i, 32 << i % 4);
      });
}

std::string sacct_file(int jobs) {
  return rows_under("JobID|User|Account|State|Start|End|NodeList|AllocTRES\n", jobs, [](int i) {
    return fmt::format("{}|user{}|lab|COMPLETED|{}|{}|dgx{}|gres/gpu=8,node=1", i + 1, i % 100,
                       clock_at(60.0 * i), clock_at(60.0 * i + 7000), i % 128);
  });
}

/// Eight GPUs, every 10 s.
std::string smi_log(int rows) {
  return rows_under("timestamp, index, name, power.draw [W]\n", rows, [](int i) {
    return fmt::format("{}, {}, NVIDIA H100, {}.25 W", clock_at(1.25 * (i - i % 8)), i % 8,
                       300 + i % 301);
  });
}

std::string job_trace(int jobs) {
  return rows_under("submit_s,duration_s,gpus\n", jobs, [](int i) {
    return fmt::format("{},{},{}", 60 * i, 600 + i % 97 * 120, 1 << i % 6);
  });
}

std::string fabric_dump(int gpus) {
  return MadeUpFabric({.units = gpus / 256,
                       .hosts_per_unit = 32,
                       .spines = 8,
                       .cables_per_spine = 4,
                       .units_per_group = 4})
      .ibnetdiscover();
}

Words when_with(const std::string& flag, const std::string& path) {
  return {"when", "--duration", "6h",         "--power",          "40kW", "--site", "germany",
          flag,   path,         "--earliest", "2024-07-07T02:00Z"};
}

Words with_ledger(const TempDir& folder, const Words& arguments) {
  return arguments +
         Words{"--config", folder.write("config.toml", ""), "--state-dir", folder / "state"};
}

void at_scale(int times) {
  const TempDir folder;
  const auto file = [&](const std::string& text) { return folder.write("input.csv", text); };
  const auto import = [&](const std::string& path) {
    return with_ledger(folder, {"import", path, "--cluster", "dgx-h100", "--timezone", "UTC"});
  };
  const auto sized = [&](std::string_view what, int usual, const auto& command) {
    const Words arguments = command(usual * times);
    measure(fmt::format("{}: {}", what, usual * times), arguments);
  };
  sized("when, hours of a grid", 8784, [&](int n) {
    return when_with("--grid", file(hourly_series("time,g/kWh,renewable\n", n)));
  });
  sized("when, hours of weather", 8784, [&](int n) {
    return when_with("--weather", file(hourly_series("time,temp (C),humidity\n", n)));
  });
  sized("predict, runs", 1000, [&](int n) {
    return Words{"predict", "--runs", file(runs_table(n))};
  });
  sized("import, rows of nvidia-smi", 69'120, [&](int n) {
    return import(file(smi_log(n))) + Words{"--node", "login1"};
  });
  sized("import, jobs of sacct", 20'000, [&](int n) { return import(file(sacct_file(n))); });
  sized("jobs, names in a host list", 3000, [&](int n) {
    return with_ledger(folder, {"jobs", "--nodes", fmt::format("dgx[1-{}]", n)});
  });
  sized("replay, jobs", 10'000, [&](int n) {
    return Words{"replay", file(job_trace(n)), "--cluster", "dgx-h100:256", "--site", "germany"};
  });
  sized("pod check, GPUs", 1024, [&](int n) {
    return Words{"pod", "check", file(fabric_dump(n))};
  });
}

void past_the_limits() {
  const TempDir folder;
  const auto refused = [](const std::string& what, const Words& arguments) {
    measure("refusing " + what, arguments, 2);
  };
  const auto refused_grid = [&](const std::string& what, std::string text) {
    const std::string path = folder.write("input.csv", std::exchange(text, {}));
    refused(what, when_with("--grid", path));
  };
  std::filesystem::resize_file(folder.write("huge", ""), 4 * limits::history_file_bytes);
  refused("4 GiB to import", with_ledger(folder, {"import", folder / "huge"}));
  refused("/dev/zero to import", with_ledger(folder, {"import", "/dev/zero"}));
  refused("n[1-999999999]", with_ledger(folder, {"jobs", "--nodes", "n[1-999999999]"}));
  refused_grid("a line of 64 MiB", std::string(limits::data_file_bytes, 'x'));
  refused_grid("too many columns", std::string(limits::data_file_bytes, ','));
  refused_grid("too many rows",
               rows_under("", limits::table_rows + 1, [](int) { return std::string("1,2"); }));
  refused_grid("deep JSON", std::string(limits::data_file_bytes, '{'));
  refused_grid("too many values of JSON",
               rows_under("[", limits::json_values, [](int) { return std::string("{},"); }));
  refused("deep TOML", {"plan", folder.write("job.toml", "a = " + std::string(500'000, '['))});
}

void tenfold() {
  at_scale(1);
  at_scale(10);
  past_the_limits();
}

}  // namespace
}  // namespace joulepod::test

int main() { return joulepod::test::run_benchmark(joulepod::test::tenfold); }
