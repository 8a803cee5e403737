#include "superpod/fabric/checks/check_inputs.hpp"

#include "inputs/logs/pasted_text.hpp"
#include "superpod/fabric/cable_list.hpp"

namespace joulepod {
namespace {

/// Returns the file's kind.
Result<std::string> add_check_input(const TextFile& given, CheckInputs& inputs,
                                    Warnings& warnings) {
  const TextFile file = as_printed(given);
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
    return "ibstat";
  }
  if (is_opensm_log(file.text)) {
    Routing routing = read_opensm_log(file, warnings);
    if (routing.is_logged()) inputs.routing = std::move(routing);
    return "OpenSM log";
  }
  if (has_benchmarks) return "benchmark";
  if (is_cable_list(file.text)) {
    if (inputs.cables) return bad_input("{}: a second cable list; join them in one", file.name);
    inputs.cables = TRY(read_cable_list(given));
    return "cable list";
  }
  return bad_input(
      "{}: {}; give the output of ibnetdiscover, iblinkinfo, ibstat, nccl-tests, OSU or "
      "dcgmi diag, ibdiagnet's net dump, OpenSM's log, or a cable list",
      file.name, trim(file.text).empty() ? "it is empty" : "not a kind of file that is checked");
}

}  // namespace

Result<CheckInputs> read_check_inputs(const CheckRequest& request, Warnings& warnings) {
  CheckInputs inputs{.cables = request.cables};
  for (const TextFile& file : request.files) {
    const std::string kind = TRY(add_check_input(file, inputs, warnings));
    inputs.files.push_back({file.name, kind});
  }
  if (inputs.cables && !inputs.dump) {
    return bad_input("a cable list needs a dump to compare with; add one, or --run ibnetdiscover");
  }
  return inputs;
}

}  // namespace joulepod
