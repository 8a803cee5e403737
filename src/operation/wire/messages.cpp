#include "operation/wire/messages.hpp"

#include "base/formats/record.hpp"
#include "operation/wire/version_1.hpp"

namespace joulepod {

std::string encode_request(const SyncRequest& request) {
  Json json = to_record(request);
  if (request.version == 1) write_report_as_version_1(request.report, json["report"]);
  return compact(json);
}

Result<SyncRequest> decode_request(std::string text) {
  const std::string name = "the report";
  JsonInput json = TRY(parse_json({name, std::move(text)}));
  const double version = json_number(member(json, "version")).value_or(1);
  if (version < 1 || version > wire_version) {
    return bad_input("{} is of version {}, and this server knows up to {}; upgrade it", name,
                     version, wire_version);
  }
  const auto upgrade = [](JsonInput& request) {
    request["version"] = 1;
    upgrade_version_1_report(request["report"]);
  };
  if (version == 1) TRY(located(name, edit_record(json, upgrade)));
  return located(name, from_record<SyncRequest>(json));
}

std::string encode_reply(const SyncReply& reply, int version) {
  Json json = to_record(reply);
  if (version == 1) write_policy_as_version_1(reply.policy, json["policy"]);
  return compact(json);
}

Result<SyncReply> decode_reply(std::string text, int version) {
  const std::string name = "the server's reply";
  JsonInput json = TRY(parse_json({name, std::move(text)}));
  const auto upgrade = [](JsonInput& reply) { upgrade_version_1_policy(reply["policy"]); };
  if (version == 1) TRY(located(name, edit_record(json, upgrade)));
  return located(name, from_record<SyncReply>(json));
}

}  // namespace joulepod
