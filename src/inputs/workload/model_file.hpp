#pragma once

#include <string>
#include <vector>

#include "base/formats/toml.hpp"
#include "model/workload/model.hpp"

namespace joulepod {

Result<std::vector<Model>> model_presets();

/// A [model] table: a preset, a Hugging Face config.json, or a shape. Shape keys beside a preset or
/// a config change it. Mistakes are reported by the file's `finish`.
Model read_model(const TomlTable& table, Warnings& warnings);

Result<Model> read_hugging_face_config(const std::string& path, Warnings& warnings);

}  // namespace joulepod
