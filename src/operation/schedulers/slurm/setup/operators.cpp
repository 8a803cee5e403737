#include "operation/schedulers/slurm/setup/operators.hpp"

#include "base/core/text.hpp"
#include "base/formats/values.hpp"
#include "base/os/process.hpp"
#include "base/os/users.hpp"

namespace joulepod {
namespace {

/// A uid that this host has no name for stays as it is.
std::string login_name(const std::string& user) {
  const auto uid = integer_in(0, INT32_MAX)(user);
  return uid ? user_with(*uid).name : user;
}

}  // namespace

Result<SlurmRights> slurm_rights_of(const std::string& user, const std::string& slurm_conf,
                                    const std::vector<ConfLine>& conf) {
  const std::string name = login_name(user);
  if (name == "root" || name == login_name(conf_value(conf, "slurmuser").value_or("root")))
    return SlurmRights::operates;
  if (!contains(conf_value(conf, "accountingstoragetype").value_or(""), "slurmdbd"))
    return SlurmRights::no_database;

  // The controller's copy of the database is the one that counts, and any node can reach it.
  const Captured answer =
      TRY(capture({{"scontrol", "--oneliner", "show", "assoc_mgr", "flags=users"},
                   {"SLURM_CONF=" + slurm_conf, "SLURM_CLUSTERS"},
                   5 * units::s}));
  if (answer.status != 0) return failure("scontrol failed: {}", printable(trim(answer.err)));
  // UserName=joulepod(998) DefAccount=root DefWckey= AdminLevel=Operator
  for (const std::string_view line : split(answer.out, '\n')) {
    const std::string_view who = line.substr(0, line.find(' '));
    if (!who.starts_with("UserName=" + lower(name) + '(') && !who.ends_with('(' + user + ')'))
      continue;
    const bool operates =
        contains(line, "AdminLevel=Operator") || contains(line, "AdminLevel=Administrator");
    return operates ? SlurmRights::operates : SlurmRights::ordinary;
  }
  return SlurmRights::not_in_database;
}

}  // namespace joulepod
