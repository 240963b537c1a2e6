#include "runtime/os/process.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <initializer_list>

namespace onnxplan::os {
namespace {

// Unlike a process's number, this costs no system call, and no descendant can come to have the same.
std::atomic<uint64_t> forks = 0;

}  // namespace

ForkWatch::ForkWatch() : forks_(forks) {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

bool ForkWatch::has_forked() const { return forks.load(std::memory_order_relaxed) != forks_; }

SignalsHeld::SignalsHeld() {
  sigset_t held;
  sigfillset(&held);
  // A fault whose signal is held ends the process, and passes over the app's crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&held, fault);
  pthread_sigmask(SIG_BLOCK, &held, &callers_);
}

SignalsHeld::~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &callers_, nullptr); }

ssize_t write_without_signals(int descriptor, const void* bytes, size_t count) {
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGPIPE);
  sigset_t callers;
  sigset_t pending;
  pthread_sigmask(SIG_BLOCK, &held, &callers);
  sigpending(&pending);
  const ssize_t written = write(descriptor, bytes, count);
  const int error = errno;
  // A write that gets part of the way into a pipe raises the signal too. One that waited before is the app's.
  if (written != static_cast<ssize_t>(count) && sigismember(&pending, SIGPIPE) == 0) {
    const timespec at_once{};
    sigtimedwait(&held, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  errno = error;
  return written;
}

}  // namespace onnxplan::os
