#include "superpod/fabric/checks/inputs.hpp"

#include <algorithm>

#include "inputs/logs/terminal_codes.hpp"
#include "superpod/fabric/cable_list.hpp"

namespace joulepod {
namespace {

/// What a mail client or a word processor puts into text. No tool prints these.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> signs_of_pasting{{
    {"\u00a0", "a no-break space"},
    {"\xe2\x80", "a curly quote or another typographic character"},  // U+2000 to U+203F
    {"\n>", "the \">\" of a quoted mail"},
}};

std::optional<std::string> pasting_warning(const TextFile& file) {
  for (const auto& [sign, what] : signs_of_pasting) {
    const std::size_t at = file.text.find(sign);
    if (at == std::string::npos) continue;
    const auto line = 1 + std::ranges::count(std::string_view(file.text).substr(0, at + 1), '\n');
    return fmt::format(
        "{}:{}: has {}, and such lines may be misread; redirect the tool's output to a file in "
        "place of pasting it",
        file.name, line, what);
  }
  return std::nullopt;
}

Result<InputKind> add_check_input(const TextFile& file, CheckInputs& inputs, Warnings& warnings) {
  // A job's log may list the fabric or the adapters before its benchmarks.
  const bool has_benchmarks = is_benchmark_output(file.text);
  if (has_benchmarks) inputs.benchmarks.push_back(file);
  if (is_dump(file.text)) {
    if (inputs.dump) {
      return bad_input("{}: a second dump; check one fabric at a time, from one dump", file.name);
    }
    inputs.dump = TRY(read_dump(file, warnings));
    return inputs.dump->format;
  }
  if (is_adapter_status(file.text)) {
    for (HostStatus& host : TRY(read_adapter_status(file, warnings))) {
      inputs.hosts.push_back(std::move(host));
    }
    return InputKind::ibstat;
  }
  if (is_opensm_log(file.text)) {
    if (auto routing = read_opensm_log(file, warnings)) inputs.routing = std::move(routing);
    return InputKind::opensm_log;
  }
  if (has_benchmarks) return InputKind::benchmark;
  if (is_cable_list(file.text)) {
    if (inputs.cables) return bad_input("{}: a second cable list; join them in one", file.name);
    inputs.cables = TRY(read_cable_list(file));
    return InputKind::cable_list;
  }
  return bad_input(
      "{}: {}; give the output of ibnetdiscover, iblinkinfo, ibstat, nccl-tests, OSU or "
      "dcgmi diag, ibdiagnet's net dump, OpenSM's log, or a cable list",
      file.name, trim(file.text).empty() ? "it is empty" : "not a kind of file that is checked");
}

}  // namespace

Result<CheckInputs> read_check_inputs(const CheckRequest& request, Warnings& warnings) {
  CheckInputs inputs{.cables = request.cables};
  for (const TextFile& printed : request.files) {
    const TextFile file{printed.name, without_terminal_codes(printed.text)};
    const Result<InputKind> kind = add_check_input(file, inputs, warnings);
    // A cable list is typed by people, and its reader allows for that.
    const auto pasted = is_cable_list(file.text) ? std::nullopt : pasting_warning(file);
    if (pasted && !kind) return bad_input("{}. {}", kind.error().message, *pasted);
    if (!kind) return Failure(kind.error());
    if (pasted) warnings.push_back(*pasted);
    inputs.files.push_back({file.name, *kind});
  }
  if (inputs.cables && !inputs.dump) {
    return bad_input("a cable list needs a dump to compare with; add one, or --run ibnetdiscover");
  }
  return inputs;
}

}  // namespace joulepod
