#include <fmt/format.h>
#include <algorithm>

#include "apps/cli/manual/manual.hpp"
#include "base/core/text.hpp"

namespace joulepod {
namespace {

std::string roff(const std::string& text) {
  return "\\&" + replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

std::string option_entry(const OptionOutline& option) {
  return fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(option.name),
                     option.value.empty() ? "" : " \\fI" + roff(option.value) + "\\fR",
                     roff(option.help));
}

bool is_among(const std::vector<OptionOutline>& options, const OptionOutline& option) {
  return std::ranges::find(options, option) != options.end();
}

/// The flags that so many commands take that the page explains them once.
std::vector<OptionOutline> shared_flags(const Outline& outline) {
  constexpr int many_commands = 6;
  std::vector<OptionOutline> all, shared;
  for (const CommandOutline& command : outline)
    all.insert(all.end(), command.options.begin(), command.options.end());
  for (const OptionOutline& option : all) {
    const bool named = std::ranges::count(shared, option.name, &OptionOutline::name) > 0;
    if (!named && std::ranges::count(all, option) >= many_commands) shared.push_back(option);
  }
  return shared;
}

std::string manual_section(const CommandOutline& command,
                           const std::vector<OptionOutline>& shared) {
  std::string text = fmt::format(".SS {}\n{}.\n", roff(usage_of(command)), roff(command.help));
  std::vector<std::string> names;
  for (const OptionOutline& option : command.options) {
    if (is_among(shared, option)) {
      names.push_back(option.name);
    } else {
      text += option_entry(option);
    }
  }
  return fmt::format("{}.PP\nShared options: {}.\n", text, roff(join(names, ", ")));
}

}  // namespace

std::string manual_page(const Outline& outline, const std::string& version) {
  const std::vector<OptionOutline> shared = shared_flags(outline);
  std::string commands, options;
  for (const CommandOutline& command : outline) {
    if (command.runs) commands += manual_section(command, shared);
  }
  for (const OptionOutline& option : shared) options += option_entry(option);
  return fmt::format(R"(.TH JOULEPOD 1 "" "joulepod {}"
.nh
.ad l
.SH NAME
joulepod \- run GPU jobs for less energy and carbon, and show what they cost
.SH SYNOPSIS
.B joulepod
.I COMMAND
[\fIARGUMENTS\fR] [\fB\-\-json\fR]
.SH DESCRIPTION
joulepod plans a job's layout, power profile and start time, applies power profiles and power limits
on a Slurm cluster, measures what each job cost, and calibrates the next plan from that.
.PP
With \fB\-\-json\fR, a command prints one object. Warnings go to standard error.
Values carry their unit: 6h, 40kW, 3%, 10B. A time is a date such as 2027\-07\-07T02:00Z, or a span from now.
.SH COMMANDS
{}.SH SHARED OPTIONS
{}.SH EXIT STATUS
0 when done; 1 after a failure, or when a check found errors; 2 for bad usage or input.
\fBrun\fR exits as its command did.
.SH ENVIRONMENT
.TP
.B JOULEPOD_TOKEN
A token for the server, in place of MUNGE.
.TP
.B SLURM_CONF
Slurm's config.
.TP
.B CUDA_VISIBLE_DEVICES
The GPUs of \fBrun\fR and \fBtune\fR.
.SH FILES
.TP
.I /etc/joulepod/config.toml
The config. It is optional.
.TP
.I /var/lib/joulepod
A node's journal, ledger and log.
.TP
.I /var/lib/joulepod\-server
The server's ledger and records.
.SH SEE ALSO
The manual and the examples are in \fI/usr/share/doc/joulepod\fR.
)",
                     version, commands, options);
}

}  // namespace joulepod
