#include "apps/server/routes.hpp"
#include "operation/allowance/views/allowance_views.hpp"

namespace joulepod {

Answer get_allowances(const Call& call) {
  Warnings warnings;
  const QuerySettings settings{.period = call.parameter("period"),
                               .account = call.parameter("account")};
  const AllowanceReport report = TRY(call.service.allowances.report(settings, warnings));
  return json_response(allowance_json(report, warnings));
}

}  // namespace joulepod
