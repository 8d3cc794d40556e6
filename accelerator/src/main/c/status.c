// tf_status.h
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"

typedef struct Payload {
  struct Payload *next;
  char *key, *value;
} Payload;

struct Status {
  int code;
  char *message;
  Payload *payloads;
};

static char *copy(const char *text) { return strdup(text ? text : ""); }

Status *TF_NewStatus(void) { return calloc(1, sizeof(Status)); }

int TF_GetCode(const Status *status) { return status->code; }

const char *TF_Message(const Status *status) { return status->message ? status->message : ""; }

void TF_SetStatus(Status *status, int code, const char *message) {
  if (status == NULL) return;
  char *kept = code == OK ? NULL : copy(message);  // First, since it may be the old message.
  free(status->message);
  for (Payload *payload = status->payloads, *next; payload; payload = next) {
    next = payload->next;
    free(payload->key);
    free(payload->value);
    free(payload);
  }
  *status = (Status){.code = code, .message = kept};
}

void TF_DeleteStatus(Status *status) {
  TF_SetStatus(status, OK, NULL);
  free(status);
}

void TF_SetPayload(Status *status, const char *key, const char *value) {
  if (status->code == OK) return;
  Payload **link = &status->payloads;
  while (*link && strcmp((*link)->key, key) != 0) link = &(*link)->next;
  if (*link == NULL) {
    Payload added = {.key = copy(key)};
    if (added.key == NULL || (*link = malloc(sizeof added)) == NULL) {
      free(added.key);
      return;
    }
    **link = added;
  }
  free((*link)->value);
  (*link)->value = copy(value);
}

void TF_ForEachPayload(const Status *status, void (*visit)(const char *, const char *, void *),
                       void *state) {
  for (Payload *payload = status->payloads; payload; payload = payload->next) {
    visit(payload->key, payload->value ? payload->value : "", state);
  }
}

static int code_of(int error) {
  switch (error) {
    case 0:
      return OK;
    case E2BIG: case EDOM: case EFAULT: case EILSEQ: case EINVAL: case ENAMETOOLONG: case ESPIPE:
      return INVALID_ARGUMENT;
    case ETIME: case ETIMEDOUT:
      return DEADLINE_EXCEEDED;
    case ENODEV: case ENOENT: case ENXIO: case ESRCH:
      return NOT_FOUND;
    case EALREADY: case EEXIST:
      return ALREADY_EXISTS;
    case EACCES: case EPERM: case EROFS:
      return PERMISSION_DENIED;
    case EBADF: case EBUSY: case EISDIR: case ENOTCONN: case ENOTDIR: case ENOTEMPTY: case EPIPE:
    case ETXTBSY:
      return FAILED_PRECONDITION;
    case EDQUOT: case EMFILE: case EMLINK: case ENFILE: case ENOBUFS: case ENOMEM: case ENOSPC:
      return RESOURCE_EXHAUSTED;
    case EFBIG: case EOVERFLOW: case ERANGE:
      return OUT_OF_RANGE;
    case ENOSYS: case ENOTSUP: case EXDEV:
      return UNIMPLEMENTED;
    case EAGAIN: case ECONNABORTED: case ECONNREFUSED: case ECONNRESET: case EHOSTUNREACH:
    case EINTR: case ENETDOWN: case ENETUNREACH: case ENOLCK:
      return UNAVAILABLE;
    case EDEADLK: case ESTALE:
      return ABORTED;
    default:
      return UNKNOWN;
  }
}

void TF_SetStatusFromIOError(Status *status, int error, const char *context) {
  char *message;
  if (asprintf(&message, "%s; %s", context ? context : "", strerror(error)) < 0) message = NULL;
  TF_SetStatus(status, code_of(error), message);
  free(message);
}
