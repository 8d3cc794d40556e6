// tf_buffer.h, logging.h, and the clocks and threads of env.h
#define _GNU_SOURCE
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "host.h"

const char *TF_Version(void) { return "2.19.1"; }

typedef struct {
  void *data;
  size_t length;
  void (*release)(void *data, size_t length);
} Buffer;

static void release_copy(void *data, size_t length) { free(data); }

Buffer *TF_NewBuffer(void) { return calloc(1, sizeof(Buffer)); }

Buffer *TF_NewBufferFromString(const void *bytes, size_t length) {
  Buffer *buffer = TF_NewBuffer();
  void *data = malloc(length + 1);
  if (buffer == NULL || data == NULL) {
    free(buffer);
    free(data);
    return NULL;
  }
  *buffer = (Buffer){length ? memcpy(data, bytes, length) : data, length, release_copy};
  return buffer;
}

Buffer TF_GetBuffer(Buffer *buffer) { return *buffer; }

void TF_DeleteBuffer(Buffer *buffer) {
  if (buffer && buffer->release) buffer->release(buffer->data, buffer->length);
  free(buffer);
}

enum { VERBOSE = -1 };

static void log_text(int severity, const char *format, va_list values) {
  char *text;
  if (vasprintf(&text, format, values) < 0) return;
  forward("TF_Log", NULL, (const int64_t[]){severity, (Ref)text});
  free(text);
}

#define LOGGER(name, severity)                    \
  void name(int level, const char *format, ...) { \
    va_list values;                               \
    va_start(values, format);                     \
    log_text(severity, format, values);           \
    va_end(values);                               \
  }

LOGGER(TF_Log, level)
LOGGER(TF_VLog, VERBOSE)
LOGGER(TF_DVLog, VERBOSE)

uint64_t TF_NowNanos(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

uint64_t TF_NowMicros(void) { return TF_NowNanos() / 1000; }

uint64_t TF_NowSeconds(void) { return TF_NowNanos() / 1000000000; }

// Makes an empty file, and returns its name for the caller to free.
char *TF_GetTempFileName(const char *extension) {
  const char *folder = getenv("TMPDIR");
  const char *dot = *extension ? "." : "";
  char *name;
  if (asprintf(&name, "%s/millrace-XXXXXX%s%s", folder && *folder ? folder : "/tmp", dot,
               extension) < 0) {
    return NULL;
  }
  int file = mkstemps(name, (int)(strlen(dot) + strlen(extension)));
  if (file < 0) {
    free(name);
    return NULL;
  }
  close(file);
  return name;
}

typedef struct {
  size_t stack_size, guard_size;
  int numa_node;
} ThreadOptions;

typedef struct {
  pthread_t id;
  void (*work)(void *);
  void *argument;
} Thread;

void TF_DefaultThreadOptions(ThreadOptions *options) { *options = (ThreadOptions){0, 0, -1}; }

static void *run_thread(void *started) {
  Thread *thread = started;
  thread->work(thread->argument);
  return NULL;
}

Thread *TF_StartThread(const ThreadOptions *options, const char *name, void (*work)(void *),
                       void *argument) {
  Thread *thread = malloc(sizeof *thread);
  if (thread == NULL) return NULL;
  *thread = (Thread){.work = work, .argument = argument};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (options && options->stack_size) pthread_attr_setstacksize(&attributes, options->stack_size);
  int error = pthread_create(&thread->id, &attributes, run_thread, thread);
  pthread_attr_destroy(&attributes);
  if (error) free(thread);
  return error ? NULL : thread;
}

void TF_JoinThread(Thread *thread) {
  if (thread) pthread_join(thread->id, NULL);
  free(thread);
}
