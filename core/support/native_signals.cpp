#include "support/native_signals.h"

#include <unistd.h>

#include <array>
#include <mutex>
#include <set>

namespace lathe {
namespace {

constexpr std::array kTerminationSignals{SIGINT, SIGTERM, SIGHUP};

// The mutex is for programs that save models on several threads. The handler needs none: it cannot interrupt an edit.
std::mutex temporary_paths_mutex;
std::set<std::string> temporary_paths;

sigset_t make_termination_mask() {
  sigset_t mask;
  sigemptyset(&mask);
  for (const int number : kTerminationSignals) sigaddset(&mask, number);
  return mask;
}

// Raises the signal again, so that the parent sees which one terminated the process.
void handle_termination_signal(int number) {
  for (const std::string& path : temporary_paths) ::unlink(path.c_str());
  ::signal(number, SIG_DFL);
  ::raise(number);
}

}  // namespace

void install_signal_handlers() {
  struct sigaction action{};
  action.sa_handler = handle_termination_signal;
  action.sa_mask = make_termination_mask();
  for (const int number : kTerminationSignals) {
    struct sigaction inherited{};
    ::sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) ::sigaction(number, &action, nullptr);
  }
  ::signal(SIGPIPE, SIG_IGN);
  ::signal(SIGXFSZ, SIG_IGN);
}

SignalBlocker::SignalBlocker() {
  const sigset_t mask = make_termination_mask();
  ::pthread_sigmask(SIG_BLOCK, &mask, &previous_mask_);
}

SignalBlocker::~SignalBlocker() { ::pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr); }

void register_temporary_file(const std::string& path, const SignalBlocker& /*blocker*/) {
  const std::scoped_lock lock(temporary_paths_mutex);
  temporary_paths.insert(path);
}

void unregister_temporary_file(const std::string& path, const SignalBlocker& /*blocker*/) {
  const std::scoped_lock lock(temporary_paths_mutex);
  temporary_paths.erase(path);
}

}  // namespace lathe
