// What the Java side calls.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "host.h"

typedef int64_t (*Upcall)(const char *function, Status *status, const int64_t *arguments);

static _Atomic(Upcall) upcall;

void millrace_connect(Upcall function) { upcall = function; }

static void disconnect(void) { upcall = NULL; }

// A plugin's static destructors run when the JVM can no longer take an upcall. Exit handlers run
// newest first, so one that is added after the plugin's own cuts the line before they start.
void millrace_disconnect_at_exit(void) { atexit(disconnect); }

int64_t forward(const char *function, Status *status, const int64_t *arguments) {
  // Java replaces this, unless it is gone, or too short of stack or heap to say anything.
  TF_SetStatus(status, ABORTED, "The JVM could not take the call.");
  Upcall java = upcall;
  return java ? java(function, status, arguments) : 0;
}

// Binds every import now: a lazy binding that fails would end the process.
void *millrace_open(const char *path, Status *status) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == NULL) TF_SetStatus(status, NOT_FOUND, dlerror());
  return library;
}
