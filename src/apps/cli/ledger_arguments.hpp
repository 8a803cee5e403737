#pragma once

#include "apps/cli/command.hpp"
#include "apps/config/accounting.hpp"
#include "apps/server/client.hpp"
#include "operation/ledger/ledger_answers.hpp"

namespace joulepod {

/// What `jobs`, `report` and `waste` share.
struct LedgerArguments {
  NodeSettings node;
  SiteSettings site;
  QuerySettings query;
  ClientSettings client;
  OptionalSetting ledger, training_type, group_kind;
  bool csv = false;
  bool local = false;

  void declare(const Command& command) {
    command.options(filter_keys, query);
    command.flag("--csv", "Print CSV", csv);
    command.option("--ledger", "FILE", "In place of the node's own", ledger);
    command.flag("--local", "Read this node's ledger, though the config names a server", local);
    command.options(client_keys, client);
    command.options(node_keys, node);
    command.options(site_keys, site);
  }

  [[nodiscard]] Format format(const Context& context) const {
    if (context.json) return Format::json;
    return csv ? Format::csv : Format::text;
  }

  /// Empty where the question is for a ledger on this machine.
  [[nodiscard]] Result<std::optional<ServerClient>> server(const Config& config) const {
    if (!client.server && (!config.server.url || local || ledger)) return std::nullopt;
    if (std::ranges::any_of(site_keys,
                            [&](const auto& key) { return (site.*key.setting).has_value(); })) {
      return bad_input(
          "the server counts by its own site; leave the site's flags out, or add --local");
    }
    return TRY(ServerClient::connect(config.server, client));
  }

  [[nodiscard]] std::string query_string(Format as) const {
    std::string text = fmt::format("?format={}", name_in(format_names, as));
    const auto add = [&](std::string_view key, const OptionalSetting& value) {
      if (value) text += fmt::format("&{}={}", key, url_escape(value->text));
    };
    for (const auto& key : filter_keys) add(key.key, query.*key.setting);
    for (const auto& key : job_list_keys) add(key.key, query.*key.setting);
    add("by", query.by);
    add("now", query.now);
    add("group_kind", group_kind);
    add("training_type", training_type);
    return text;
  }

  /// For a ledger on this machine. It refers to `config`.
  [[nodiscard]] LedgerQuestion question(const Config& config, Format as, Context& context) const {
    LedgerQuestion question{.settings = query,
                            .format = as,
                            .now = context.now,
                            .factors = factor_source(config, site, context.now, context.warnings),
                            .training_type = training_type ? training_type->text : ""};
    if (!ledger) question.live = [&config] { return live_usage_of(config); };
    return question;
  }
};

}  // namespace joulepod
