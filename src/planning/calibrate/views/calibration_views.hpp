#pragma once

#include "planning/calibrate/calibrate.hpp"

namespace joulepod {

std::string calibration_text(const CalibrationReport& report);
std::string calibration_json(const CalibrationReport& report, const Warnings& warnings);

}  // namespace joulepod
