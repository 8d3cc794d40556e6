// A filesystem with one file, /file, under the schemes probeN and probeNb for the option id=N.
// The options spoil only the first.
#include "probe.h"

char probe_options[512], probe_log[1 << 16];

static char content[64] = "hello";
static int outstanding;

// Memory that free() would choke on, and that is wiped when it comes back.
static Ptr allocate(size_t size) {
  size_t *block = calloc(size + sizeof size, 1);
  *block = size;
  outstanding++;
  return block + 1;
}

static void release(Ptr memory) {
  size_t *block = (size_t *)memory - 1;
  memset(memory, 0, *block);
  free(block);
  if (--outstanding == 0) note("all freed");
}

static Ptr copy(const void *from, size_t size) { return memcpy(allocate(size), from, size); }

static void start(Ptr *self, Ptr status) {
  static int started;
  note("init");
  if (started++ == 0 && option("init")) TF_SetStatus(status, DATA_LOSS, "as asked");
}

static void stop(Ptr *self) { note("cleanup"); }

static bool missing(const char *path, Ptr status) {
  if (strcmp(path, "/file") != 0) TF_SetStatus(status, NOT_FOUND, path);
  return TF_GetCode(status);
}

static void open_file(Ptr self, const char *path, Ptr *file, Ptr status) {
  if (!missing(path, status)) *file = content;
}

static void open_empty(Ptr self, const char *path, Ptr *file, Ptr status) {
  open_file(self, path, file, status);
  memset(content, 0, sizeof content);
}

static void describe(Ptr self, const char *path, Ptr facts, Ptr status) {
  if (missing(path, status)) return;
  AT(int64_t, facts, 0) = strlen(content);
  AT(int64_t, facts, 8) = 77;
}

static char *translate(Ptr self, const char *uri) {
  const char *path = strchr(strstr(uri, "://") + 3, '/');
  path = !path ? "/" : strcmp(path, "/alias") == 0 ? "/file" : path;
  return copy(path, strlen(path) + 1);
}

static int list(Ptr self, const char *path, char ***names, Ptr status) {
  *names = copy((char *[]){copy("file", 5)}, sizeof(char *));
  return 1;
}

static void release_file(Ptr *file) { note("release_file"); }

static int64_t read_at(char **file, uint64_t offset, size_t count, char *to, Ptr status) {
  size_t left = offset < strlen(*file) ? strlen(*file) - offset : 0;
  if (left < count) TF_SetStatus(status, OUT_OF_RANGE, "the end");
  count = left < count ? left : count;
  memcpy(to, *file + offset, count);
  return count;
}

static void append(char **file, const char *bytes, size_t count, Ptr status) {
  if (!fails("append", status)) strncat(*file, bytes, count);
}

static void close_file(Ptr file, Ptr status) { fails("close", status); }
static char *region_data(char **region) { return *region; }
static uint64_t region_length(char **region) { return strlen(*region); }

// Fills one group of versions, size and table, as the options KIND.abi, .api, .size and .omit say.
static void table(Ptr group, const char *kind, bool spoiled, Ptr *entries, size_t size) {
  long values[] = {0, 0, size, -1};
  const char *keys[] = {"abi", "api", "size", "omit"};
  for (int i = 0; spoiled && i < 4; i++) {
    char key[32];
    snprintf(key, sizeof key, "%s.%s", kind, keys[i]);
    values[i] = number(key, values[i]);
  }
  Ptr *filled = allocate(512);
  memcpy(memset(filled, 0xff, 512), entries, size);
  if (values[3] >= 0) filled[values[3]] = NULL;
  AT(int, group, 0) = values[0];
  AT(int, group, 4) = values[1];
  AT(size_t, group, 8) = values[2];
  PUT(group, 16, values[2] ? filled : NULL);
  if (!values[2]) release(filled);
}

void TF_InitPlugin(Ptr info) {
  char *schemes = allocate(2 * 104);
  for (int i = 0; i < 2; i++) {
    char *scheme = schemes + i * 104, name[32];
    snprintf(name, sizeof name, i ? "probe%ldb" : "probe%ld", number("id", 0));
    if (i == 0 && option("taken")) strcpy(name, "ram");
    if (i == 1 || !option("nameless")) PUT(scheme, 0, copy(name, sizeof name));
    Ptr filesystem[33] = {start, stop, open_file, open_empty, open_file, open_file,
                          [15] = describe, [18] = translate, list};
    table(scheme + 8, "filesystem", i == 0, filesystem, sizeof filesystem);
    table(scheme + 32, "reader", i == 0, (Ptr[]){release_file, read_at}, 16);
    table(scheme + 56, "writer", i == 0, (Ptr[6]){release_file, append, [5] = close_file}, 48);
    table(scheme + 80, "region", i == 0, (Ptr[]){release_file, region_data, region_length}, 24);
  }
  AT(size_t, info, 0) = 2;
  PUT(info, 8, schemes);
  PUT(info, 16, option("no_allocate") ? NULL : allocate);
  PUT(info, 24, option("no_free") ? NULL : release);
}
