// The library that plugins take for TensorFlow: it exports the C functions they import.
//
// Java cannot export a symbol, so this is loaded globally before the first plugin. What needs no
// knowledge of Millrace is done here; the rest is forwarded through one upcall. It is built without
// TensorFlow's headers, and only for 64-bit Linux.
#ifndef MILLRACE_HOST_H
#define MILLRACE_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Status Status;

// An address that is only passed on, or a number by which Java knows one of its objects.
typedef int64_t Ref;

enum {
  OK = 0,
  UNKNOWN = 2,
  INVALID_ARGUMENT = 3,
  DEADLINE_EXCEEDED = 4,
  NOT_FOUND = 5,
  ALREADY_EXISTS = 6,
  PERMISSION_DENIED = 7,
  RESOURCE_EXHAUSTED = 8,
  FAILED_PRECONDITION = 9,
  ABORTED = 10,
  OUT_OF_RANGE = 11,
  UNIMPLEMENTED = 12,
  UNAVAILABLE = 14,
};

void TF_SetStatus(Status *status, int code, const char *message);

// Calls the Java function of that name, which sets the status if there is one.
int64_t forward(const char *function, Status *status, const int64_t *arguments);

#define FORWARD(status, ...) forward(__func__, status, (const int64_t[]){__VA_ARGS__})

#endif
