// What the probes share. A probe is a plugin that misbehaves on request, and writes down what its
// host does. It fills structures by their offsets, so it needs none of TensorFlow's headers.
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *Ptr;

#define AT(type, base, offset) (*(type *)((char *)(base) + (offset)))
#define PUT(base, offset, function) (AT(Ptr, base, offset) = (Ptr)(function))

enum { INVALID_ARGUMENT = 3, NOT_FOUND = 5, ABORTED = 10, OUT_OF_RANGE = 11, DATA_LOSS = 15 };

Ptr TF_NewStatus(void);
void TF_DeleteStatus(Ptr status);
void TF_SetStatus(Ptr status, int code, const char *message);
int TF_GetCode(Ptr status);
const char *TF_Message(Ptr status);

// The test writes the first, as " word key=value ", and reads the second.
extern char probe_options[512], probe_log[1 << 16];

static inline const char *value(const char *key, const char *end) {
  char sought[64];
  snprintf(sought, sizeof sought, " %s%s", key, end);
  const char *found = strstr(probe_options, sought);
  return found ? found + strlen(sought) : NULL;
}

static inline bool option(const char *word) { return value(word, " ") != NULL; }

static inline long number(const char *key, long otherwise) {
  return value(key, "=") ? atol(value(key, "=")) : otherwise;
}

static inline void note(const char *format, ...) {
  size_t used = strlen(probe_log);
  if (used > sizeof probe_log - 512) return;
  va_list values;
  va_start(values, format);
  vsnprintf(probe_log + used, 500, format, values);
  va_end(values);
  strcat(probe_log, "\n");
}

// Notes a call, and fails it if its name is among the options.
static inline bool fails(const char *name, Ptr status) {
  note("%s", name);
  if (option(name)) TF_SetStatus(status, DATA_LOSS, "as asked");
  return option(name);
}

// Returns the host memory behind a device address.
void *probe_memory(Ptr address);
