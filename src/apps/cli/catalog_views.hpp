#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/hardware/catalog.hpp"
#include "model/workload/model.hpp"

namespace joulepod {

/// Everything that a job file can name.
struct CatalogView {
  Catalog catalog;
  std::vector<Model> models;
  std::vector<std::string> sites;
  std::vector<std::string> frameworks;
};

/// The names of everything, or with `name` that entry's figures and their sources.
Result<std::string> catalog_text(const CatalogView& view, const std::optional<std::string>& name);
Result<std::string> catalog_json(const CatalogView& view, const std::optional<std::string>& name);

}  // namespace joulepod
