#pragma once

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/os/process.hpp"
#include "support/testing.hpp"

namespace joulepod::test {

/// The library that redirects the InfiniBand tools to ibsim. Empty if it is not installed.
inline std::string umad2sim_library() {
  for (const auto& folder : std::filesystem::directory_iterator("/usr/lib")) {
    std::string path = folder.path() / "umad2sim/libumad2sim.so";
    if (file_exists(path)) return path;
  }
  return "";
}

/// ibsim with a real OpenSM on it. They meet on Unix sockets with a name of their own.
class SimulatedSubnet {
 public:
  explicit SimulatedSubnet(const std::string& net_file) {
    const std::string socket = "IBSIM_SOCKNAME=ibsim-" + file_name(folder_.path());
    // The library makes a fake sysfs in the current folder.
    for (const char* tool : {"opensm", "ibnetdiscover", "iblinkinfo", "ibstat", "ibportstate"}) {
      folder_.write(
          fmt::format("bin/{}", tool),
          fmt::format("#!/bin/sh\ncd {0} || exit\nunset IBSIM_SERVER_NAME\n{1} LD_PRELOAD={2} "
                      "OSM_CACHE_DIR={0} OSM_TMP_DIR={0} exec {3} \"$@\"\n",
                      folder_.path(), socket, umad2sim_library(), find_program(tool).value()));
    }
    // Its console is open for writing too, so that it never reads an end of file.
    ibsim_.emplace(Words{"sh", "-c", R"(mkfifo "$0" && exec stdbuf -oL ibsim -s "$1" <>"$0")",
                         folder_ / "console", net_file},
                   Words{socket});
    await([&] { return contains(ibsim_->out(), "simulator ready"); });
    opensm_.emplace(Words{folder_ / "bin/opensm", "-F", "/dev/null", "-R", "ftree", "-s", "1",
                          "-d2", "-f", log()});
    await([&] { return contains(contents_of(log()), "SUBNET UP"); });
  }

  [[nodiscard]] std::string log() const { return folder_ / "opensm.log"; }
  /// For a program that should find the tools that reach this subnet.
  [[nodiscard]] Words environment() const { return {"PATH=" + folder_ / "bin"}; }

  std::string tool(Words command) const {
    command[0] = folder_ / "bin/" + command[0];
    return run(command).out;
  }

  void console(const std::string& line) const {
    std::ofstream(folder_ / "console") << line << '\n';
  }

 private:
  void await(const std::function<bool()>& condition) const {
    if (eventually(condition, 60)) return;
    throw std::runtime_error("the subnet did not start: " + ibsim_->err() + contents_of(log()));
  }

  TempDir folder_;
  std::optional<Process> ibsim_;
  std::optional<Process> opensm_;
};

}  // namespace joulepod::test
