#pragma once

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <string>

#include "base/core/text.hpp"

// Only the controller knows which job_submit.lua it has loaded. So it is asked, as by
// `srun --test-only`, about a job with the deadline 0, to which joulepod's script always replies.

namespace joulepod {

/// Captures what Slurm's library prints on stderr, for as long as this object lives.
class CapturedStderr {
 public:
  CapturedStderr() { ::dup2(file_, STDERR_FILENO); }
  CapturedStderr(const CapturedStderr&) = delete;
  CapturedStderr& operator=(const CapturedStderr&) = delete;
  ~CapturedStderr() {
    ::dup2(original_, STDERR_FILENO);
    ::close(original_);
    ::close(file_);
  }

  [[nodiscard]] std::string text() const {
    static_cast<void>(std::fflush(stderr));
    std::array<char, 1 << 14> buffer{};
    const ssize_t length = ::pread(file_, buffer.data(), buffer.size(), 0);
    return {buffer.data(), length > 0 ? static_cast<std::size_t>(length) : 0};
  }

 private:
  int original_ = ::dup(STDERR_FILENO);
  int file_ = ::memfd_create("stderr", MFD_CLOEXEC);
};

/// Slurm numbers these in two blocks of a thousand: the protocol's, and the socket's.
inline bool is_communication_error(int error) {
  const int block = error / 1000;
  return block == SLURM_COMMUNICATIONS_CONNECTION_ERROR / 1000 ||
         block == SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT / 1000;
}

/// False also where the controller does not answer.
inline bool controller_lacks_job_submit_script() {
  std::string name = "joulepod-probe";
  std::string deadline = "SPANK_FINISH_BY=0";
  std::array<char*, 2> variables{deadline.data(), nullptr};
  job_desc_msg_t job;
  slurm_init_job_desc_msg(&job);
  job.name = name.data();
  job.user_id = ::getuid();
  job.group_id = ::getgid();
  job.time_limit = 1;
  job.spank_job_env = variables.data();
  job.spank_job_env_size = 1;

  const CapturedStderr printed;
  // Slurm 22.05 publishes no function that frees it, and this runs once in a process.
  static will_run_response_msg_t* answer = nullptr;
  const bool failed = slurm_job_will_run2(&job, &answer) != SLURM_SUCCESS;
  if (failed && is_communication_error(errno)) return false;
  std::string reply = printed.text();
  if (answer != nullptr && answer->job_submit_user_msg != nullptr)
    reply += answer->job_submit_user_msg;
  return !contains(reply, "joulepod: ");
}

}  // namespace joulepod
