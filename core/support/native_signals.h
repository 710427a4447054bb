// Removes the native command's temporary files when a signal terminates it.
#pragma once

#include <signal.h>

#include <string>

namespace lathe {

// Handles SIGINT, SIGTERM and SIGHUP, unless the parent process ignores them. Ignores SIGPIPE and SIGXFSZ, so that the
// write fails with an error instead. The process must have only one thread while a temporary file exists.
void install_signal_handlers();

// Blocks the handled signals in the calling thread for its lifetime.
class SignalBlocker {
 public:
  SignalBlocker();
  SignalBlocker(const SignalBlocker&) = delete;
  SignalBlocker& operator=(const SignalBlocker&) = delete;
  ~SignalBlocker();

 private:
  sigset_t previous_mask_;
};

// `blocker` must also cover the system call that creates, renames or removes the file.
void register_temporary_file(const std::string& path, const SignalBlocker& blocker);
void unregister_temporary_file(const std::string& path, const SignalBlocker& blocker);

}  // namespace lathe
