#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "base/os/descriptor.hpp"

namespace joulepod {

/// A folder that root can work in safely. On the way to it, only links that belong to root or to
/// the caller are followed; inside it, none are.
class Folder {
 public:
  enum class Missing { fail, create };
  static Result<Folder> open(const std::string& path, Missing missing);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] std::string path_of(const std::string& name) const { return path_ + '/' + name; }

  /// Makes it if it is missing. It must belong to the caller.
  [[nodiscard]] Result<Folder> subfolder(const std::string& name) const;
  [[nodiscard]] std::optional<struct stat> status_of(const std::string& name) const;
  /// Empty if there is no such file. It must be a plain file of the caller, root or `also_owner`.
  [[nodiscard]] Result<std::optional<std::string>> read(const std::string& name, std::size_t most,
                                                        uid_t also_owner = 0) const;

  struct Writing {
    /// On the disk before the call returns.
    bool durable = false;
    mode_t mode = 0644;
    std::optional<uid_t> owner;
  };
  /// Replaces the file atomically. The caller must keep other writers out.
  [[nodiscard]] Result<void> replace(const std::string& name, std::string_view text,
                                     const Writing& how) const;
  /// Past `most` bytes the file becomes NAME.1 and a new one begins.
  [[nodiscard]] Result<void> append(const std::string& name, std::string_view text,
                                    off_t most) const;
  /// Held until the descriptor closes. Other users cannot open the file, so they cannot hold it.
  [[nodiscard]] Result<Descriptor> lock(const std::string& name, Duration timeout) const;
  /// Removes a file, or a folder and the files in it.
  void remove(const std::string& name) const;

 private:
  Folder(std::string path, Descriptor fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  std::string path_;
  Descriptor fd_;
};

/// Whether the caller may write in the folder, or make it.
bool can_write_folder(const std::string& path);

/// The folder under /run that goes with this one, whoever asks and whether or not either exists.
std::string runtime_folder_for(const std::string& path);

}  // namespace joulepod
