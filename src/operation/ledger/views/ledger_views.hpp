#pragma once

#include "base/formats/sheet.hpp"
#include "operation/ledger/tally.hpp"

namespace joulepod {

// The parts that receipts, lists of jobs and reports share.

/// Its keys are part of the public interface, and are also the columns of CSV.
Json tally_json(const Tally& tally);
Json wasted_json(const Tally& tally);
std::string_view name_of(Evidence evidence);
std::string method_words(Method method);
std::string format_known_share(std::optional<double> share);
/// The grid's basis and source.
std::string grid_words(const FactorSources& sources);

enum class FactorRows { all, grid_and_cooling };
Sheet factor_sheet(const std::vector<FactorSources>& all, FactorRows wanted = FactorRows::all);
/// What a reader must know before relying on these sums.
std::vector<std::string> tally_notes(const Tally& tally, const std::vector<FactorSources>& sources);
/// GPUs, host, cooling and the rest, down to carbon. The texts say how the first two are known.
Sheet cost_sheet(const Tally& tally, const std::vector<FactorSources>& sources,
                 const std::string& gpu_methods, const std::string& host_methods);

}  // namespace joulepod
