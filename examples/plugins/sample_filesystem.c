// A filesystem plugin for TensorFlow's C interface: sample:///a/b is the local file /a/b, stored
// with every bit flipped, so that it can be read only through the plugin.
//
// It has just the basic operations, and its host derives the rest. docs/plugins.md says how to
// build it. SAMPLE_ABI and SAMPLE_OMIT exist to make faulty variants.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The header is C but for this one word.
#define constexpr static const
#include "tensorflow/c/experimental/filesystem/filesystem_interface.h"

typedef const TF_Filesystem *Filesystem;

// Turns a system call's result into a status, and tells whether it succeeded.
static bool check(long result, const char *path, TF_Status *status) {
  TF_SetStatusFromIOError(status, result < 0 ? errno : 0, path);
  return result >= 0;
}

static void flip(char *to, const char *from, size_t count) {
  for (size_t i = 0; i < count; i++) to[i] = ~from[i];
}

// Open files. The cell that the host provides holds a descriptor, or -1 after closing.

static int descriptor(void *cell) { return (int)(intptr_t)cell; }

static void open_file(const char *path, int flags, void **cell, TF_Status *status) {
  struct stat facts;
  if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
    TF_SetStatusFromIOError(status, EISDIR, path);
    return;
  }
  int file = open(path, flags | O_CLOEXEC, 0666);
  if (check(file, path, status)) *cell = (void *)(intptr_t)file;
}

static void open_reader(Filesystem fs, const char *path, TF_RandomAccessFile *file, TF_Status *s) {
  open_file(path, O_RDONLY, &file->plugin_file, s);
}

static void open_writer(Filesystem fs, const char *path, TF_WritableFile *file, TF_Status *s) {
  open_file(path, O_WRONLY | O_CREAT | O_TRUNC, &file->plugin_file, s);
}

static void open_appender(Filesystem fs, const char *path, TF_WritableFile *file, TF_Status *s) {
  open_file(path, O_WRONLY | O_CREAT | O_APPEND, &file->plugin_file, s);
}

static int64_t read_at(const TF_RandomAccessFile *file, uint64_t offset, size_t count, char *bytes,
                       TF_Status *status) {
  size_t done = 0;
  TF_SetStatus(status, TF_OK, "");
  while (done < count) {
    ssize_t got = pread(descriptor(file->plugin_file), bytes + done, count - done, offset + done);
    if (!check(got, "read", status)) return -1;
    if (got == 0) {
      TF_SetStatus(status, TF_OUT_OF_RANGE, "The file ends here.");
      break;
    }
    done += got;
  }
  flip(bytes, bytes, done);
  return done;
}

static void release_reader(TF_RandomAccessFile *file) { close(descriptor(file->plugin_file)); }

static void append(const TF_WritableFile *file, const char *bytes, size_t count, TF_Status *status) {
  char flipped[4096];
  TF_SetStatus(status, TF_OK, "");
  for (size_t done = 0; done < count;) {
    size_t part = count - done < sizeof flipped ? count - done : sizeof flipped;
    flip(flipped, bytes + done, part);
    ssize_t put = write(descriptor(file->plugin_file), flipped, part);
    if (!check(put, "write", status)) return;
    done += put;
  }
}

static int64_t position(const TF_WritableFile *file, TF_Status *status) {
  off_t end = lseek(descriptor(file->plugin_file), 0, SEEK_END);
  check(end, "seek", status);
  return end;
}

static void close_writer(const TF_WritableFile *file, TF_Status *status) {
  check(close(descriptor(file->plugin_file)), "close", status);
  ((TF_WritableFile *)file)->plugin_file = (void *)(intptr_t)-1;
}

static void release_writer(TF_WritableFile *file) {
  if (descriptor(file->plugin_file) >= 0) close(descriptor(file->plugin_file));
}

// The filesystem

static void start(TF_Filesystem *fs, TF_Status *status) { TF_SetStatus(status, TF_OK, ""); }

static void stop(TF_Filesystem *fs) {}

static void make_directory(Filesystem fs, const char *path, TF_Status *s) {
  check(mkdir(path, 0777), path, s);
}

static void delete_file(Filesystem fs, const char *path, TF_Status *s) {
  check(unlink(path), path, s);
}

static void delete_directory(Filesystem fs, const char *path, TF_Status *s) {
  check(rmdir(path), path, s);
}

static void rename_file(Filesystem fs, const char *from, const char *to, TF_Status *s) {
  check(rename(from, to), from, s);
}

static void exists(Filesystem fs, const char *path, TF_Status *s) {
  check(access(path, F_OK), path, s);
}

static void describe(Filesystem fs, const char *path, TF_FileStatistics *out, TF_Status *status) {
  struct stat facts;
  if (!check(stat(path, &facts), path, status)) return;
  out->length = facts.st_size;
  out->mtime_nsec = facts.st_mtim.tv_sec * INT64_C(1000000000) + facts.st_mtim.tv_nsec;
  out->is_directory = S_ISDIR(facts.st_mode);
}

static int is_child(const struct dirent *entry) {
  return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int list(Filesystem fs, const char *path, char ***names, TF_Status *status) {
  struct dirent **entries;
  int count = scandir(path, &entries, is_child, NULL);
  if (!check(count, path, status)) return -1;
  *names = calloc(count + 1, sizeof **names);
  for (int i = 0; i < count; i++) {
    (*names)[i] = strdup(entries[i]->d_name);
    free(entries[i]);
  }
  free(entries);
  return count;
}

// The host frees all that it is given here, with the function that it is told to use.
static void *copy(const void *value, size_t size) { return memcpy(malloc(size), value, size); }

void TF_InitPlugin(TF_FilesystemPluginInfo *info) {
  TF_FilesystemOps filesystem = {.init = start,
                                 .cleanup = stop,
                                 .new_random_access_file = open_reader,
                                 .new_writable_file = open_writer,
                                 .new_appendable_file = open_appender,
                                 .create_dir = make_directory,
                                 .delete_file = delete_file,
                                 .delete_dir = delete_directory,
                                 .rename_file = rename_file,
                                 .path_exists = exists,
                                 .stat = describe,
                                 .get_children = list};
#ifdef SAMPLE_OMIT
  filesystem.SAMPLE_OMIT = 0;
#endif
  TF_RandomAccessFileOps reader = {.cleanup = release_reader, .read = read_at};
  TF_WritableFileOps writer = {
      .cleanup = release_writer, .append = append, .tell = position, .close = close_writer};
  TF_FilesystemPluginOps scheme = {.scheme = strdup("sample"),
                                   .filesystem_ops = copy(&filesystem, sizeof filesystem),
                                   .random_access_file_ops = copy(&reader, sizeof reader),
                                   .writable_file_ops = copy(&writer, sizeof writer)};
  TF_SetFilesystemVersionMetadata(&scheme);
#ifdef SAMPLE_ABI
  scheme.filesystem_ops_abi = SAMPLE_ABI;
#endif
  *info = (TF_FilesystemPluginInfo){.num_schemes = 1,
                                    .ops = copy(&scheme, sizeof scheme),
                                    .plugin_memory_allocate = malloc,
                                    .plugin_memory_free = free};
}
