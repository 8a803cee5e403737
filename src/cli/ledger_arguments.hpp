#pragma once

#include "cli/command.hpp"
#include "node/accounting.hpp"
#include "views/ledger_views.hpp"

namespace joulepod {

/// What `jobs` and `report` share.
struct LedgerArguments {
  NodeSettings node;
  SiteSettings site;
  QuerySettings query;
  OptionalSetting ledger, training_type;
  bool csv = false;

  void declare(const Command& command) {
    command.options(filter_keys, query);
    command.flag("--csv", "Print CSV", csv);
    command.option("--ledger", "FILE", "In place of the node's own", ledger);
    command.options(node_keys, node);
    command.options(site_keys, site);
  }

  [[nodiscard]] Format format(const Context& context) const {
    return context.json ? Format::json : csv ? Format::csv : Format::text;
  }

  /// `answer` is answer_jobs or answer_report.
  [[nodiscard]] Result<std::string> ask(decltype(answer_jobs)& answer, Format as,
                                        Context& context) const {
    const Config config = TRY(load_config(node));
    Ledger own = TRY(open_ledger(config, ledger, Ledger::Access::read));
    return answer(own,
                  {query,
                   as,
                   context.now,
                   factor_source(config, site, context.now, context.warnings),
                   {},
                   training_type ? training_type->text : ""},
                  context.warnings);
  }
};

}  // namespace joulepod
