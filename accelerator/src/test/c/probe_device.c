// A device whose addresses are no pointers, and whose stream does nothing until it is waited for.
// Whatever a host must not do is noted as WRONG.
#include "probe.h"

char probe_options[512], probe_log[1 << 16];

enum { SLOTS = 4096, SALT = 0x5a5a };

static struct { char *bytes; uint64_t size; } blocks[SLOTS];
static Ptr host_buffers[SLOTS];
static struct { char *to, *from; uint64_t size; } queue[SLOTS];
static int block_count, host_count, queued;

static void drain(void) {
  for (int i = 0; i < queued; i++) memcpy(queue[i].to, queue[i].from, queue[i].size);
  queued = 0;
}

static char *behind(Ptr address) { return blocks[(uintptr_t)address / 64].bytes; }

void *probe_memory(Ptr address) {
  if (queued) note("WRONG: a kernel runs before its inputs have arrived");
  return behind(address);
}

static void check_idle(Ptr memory) {
  for (int i = 0; i < queued; i++) {
    if (queue[i].to == memory || queue[i].from == memory) note("WRONG: freed while in use");
  }
}

// Checks that a structure is zero from an offset on, and has the given size.
static void check_blank(Ptr structure, size_t size, size_t from) {
  if (AT(size_t, structure, 0) != size || AT(Ptr, structure, 8)) note("WRONG: size %zu", size);
  for (size_t i = from; i < size; i++) {
    if (AT(char, structure, i)) note("WRONG: byte %zu of %zu is set", i, size);
  }
}

// Applies the options NAME.size=BYTES and NAME.omit=OFFSET.
static void spoil(Ptr structure, const char *name) {
  char key[32];
  snprintf(key, sizeof key, "%s.size", name);
  AT(size_t, structure, 0) = number(key, AT(size_t, structure, 0));
  snprintf(key, sizeof key, "%s.omit", name);
  if (number(key, 0)) PUT(structure, number(key, 0), NULL);
}

static void allocate(Ptr device, uint64_t size, int64_t space, Ptr block) {
  check_blank(block, 40, 16);
  if (size > (uint64_t)number("largest", 1 << 24)) return;
  int slot = ++block_count;
  blocks[slot].bytes = calloc(size, 1);
  blocks[slot].size = size;
  AT(uint64_t, block, 16) = slot * 64;
  AT(uint64_t, block, 24) = size;
  AT(uint64_t, block, 32) = slot ^ SALT;
  note("allocate");
}

static void deallocate(Ptr device, Ptr block) {
  uint64_t slot = AT(uint64_t, block, 16) / 64;
  if (!blocks[slot].bytes || AT(uint64_t, block, 24) != blocks[slot].size ||
      AT(uint64_t, block, 32) != (slot ^ SALT)) {
    note("WRONG: a block is changed, or freed twice");
  }
  check_idle(blocks[slot].bytes);
  free(blocks[slot].bytes);
  blocks[slot].bytes = NULL;
  note("deallocate");
}

static Ptr *host_slot(Ptr buffer) {
  for (int i = 0; i < host_count; i++) {
    if (host_buffers[i] == buffer) return &host_buffers[i];
  }
  note("WRONG: not from the host allocator");
  return &host_buffers[SLOTS - 1];
}

static Ptr host_allocate(Ptr device, uint64_t size) {
  if (option("no_host_memory")) return NULL;
  note("host_allocate");
  return host_buffers[host_count++] = calloc(size, 1);
}

static void host_free(Ptr device, Ptr buffer) {
  check_idle(buffer);
  *host_slot(buffer) = NULL;
  free(buffer);
  note("host_free");
}

static void enqueue(char *to, char *from, uint64_t size) {
  queue[queued].to = to;
  queue[queued].from = from;
  queue[queued++].size = size;
}

static void to_host(Ptr device, Ptr stream, Ptr to, Ptr from, uint64_t size, Ptr status) {
  host_slot(to);
  if (!fails("to_host", status)) enqueue(to, behind(AT(Ptr, from, 16)), size);
}

static void to_device(Ptr device, Ptr stream, Ptr to, Ptr from, uint64_t size, Ptr status) {
  host_slot(from);
  if (!fails("to_device", status)) enqueue(behind(AT(Ptr, to, 16)), from, size);
}

static bool memory_usage(Ptr device, int64_t *available, int64_t *total) {
  *available = *total = 1 << 30;
  return true;
}

static void create_stream(Ptr device, Ptr *stream, Ptr status) {
  if (!fails("create_stream", status)) *stream = queue;
}

static void create_event(Ptr device, Ptr *event, Ptr status) { fails("create_event", status); }
static void record_event(Ptr device, Ptr stream, Ptr event, Ptr s) { fails("record_event", s); }
static int poll_event(Ptr device, Ptr event) { return number("event_state", 3); }
static void poll_stream(Ptr device, Ptr stream, Ptr status) { fails("poll_stream", status); }

static void await_event(Ptr device, Ptr event, Ptr status) {
  if (!fails("await_event", status)) drain();
}

static void await_stream(Ptr device, Ptr stream, Ptr status) {
  if (!fails("await_stream", status)) drain();
}

static void await_all(Ptr device, Ptr status) {
  if (!fails("await_all", status)) drain();
}

static void unused(void) { note("WRONG: a function that the probe does not implement"); }

#define NOTED(name) \
  static void name(void) { note(#name); }

NOTED(destroy_stream)
NOTED(destroy_event)
NOTED(destroy_device)
NOTED(destroy_device_table)
NOTED(destroy_executor)
NOTED(destroy_platform)
NOTED(destroy_platform_table)

static void create_executor(Ptr platform, Ptr request, Ptr status) {
  Ptr table = AT(Ptr, request, 16);
  check_blank(request, 24, 24);
  check_blank(table, 288, 16);
  if (fails("create_executor", status)) return;
  Ptr entries[] = {allocate, deallocate, host_allocate, host_free, NULL, NULL, unused, memory_usage,
                   create_stream, destroy_stream, unused, poll_stream, create_event, destroy_event,
                   poll_event, record_event, unused, NULL, NULL, NULL, NULL, to_host, to_device,
                   NULL, unused, unused, NULL, await_event, await_stream, await_all, unused, unused,
                   unused, unused};
  memcpy((char *)table + 16, entries, sizeof entries);
  spoil(table, "executor");
}

static void create_device_table(Ptr platform, Ptr request, Ptr status) {
  check_blank(AT(Ptr, request, 16), 40, 16);
  fails("create_device_table", status);
  spoil(AT(Ptr, request, 16), "device_table");
}

static void count_devices(Ptr platform, int *count, Ptr status) {
  if (!fails("count_devices", status)) *count = number("devices", 1);
}

static void create_device(Ptr platform, Ptr request, Ptr status) {
  Ptr device = AT(Ptr, request, 24);
  check_blank(request, 32, 32);
  check_blank(device, 56, 16);
  if (fails("create_device", status)) return;
  AT(int, device, 16) = AT(int, request, 16);
  PUT(device, 32, "Probe");
  PUT(device, 40, "Acme");
  spoil(device, "device");
}

static const char *text(const char *key, const char *otherwise) {
  const char *given = value(key, "=");
  return given ? strndup(given, strcspn(given, " ")) : otherwise;
}

void SE_InitPlugin(Ptr registration, Ptr status) {
  Ptr platform = AT(Ptr, registration, 32), table = AT(Ptr, registration, 40);
  check_blank(registration, 64, 48);
  check_blank(platform, 35, 16);
  check_blank(table, 88, 16);
  if (fails("SE_InitPlugin", status)) return;
  int *version = &AT(int, registration, 16);
  note("version %d.%d.%d", version[0], version[1], version[2]);
  PUT(platform, 16, text("name", "PROBE_PLATFORM"));
  PUT(platform, 24, text("type", "PROBE"));
  AT(bool, platform, 32) = option("unified");
  AT(bool, platform, 33) = option("pooling");
  AT(bool, platform, 34) = option("growth");
  Ptr entries[] = {count_devices, create_device, destroy_device, create_device_table,
                   destroy_device_table, create_executor, destroy_executor};
  memcpy((char *)table + 16, entries, sizeof entries);
  PUT(registration, 48, destroy_platform);
  PUT(registration, 56, destroy_platform_table);
  spoil(registration, "registration");
  spoil(platform, "platform");
  spoil(table, "platform_table");
}

void TF_InitGraph(Ptr registration, Ptr status) {
  check_blank(AT(Ptr, registration, 48), 40, 16);
  fails("TF_InitGraph", status);
}

void TF_InitProfiler(Ptr registration, Ptr status) {
  check_blank(AT(Ptr, registration, 40), 40, 16);
  fails("TF_InitProfiler", status);
}
