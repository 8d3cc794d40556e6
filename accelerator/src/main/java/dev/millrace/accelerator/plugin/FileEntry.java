package dev.millrace.accelerator.plugin;

import java.util.Locale;

/** The functions of a filesystem plugin that are used, each with its place in its table. */
enum FileEntry {
  INIT(Table.FILESYSTEM, 0),
  CLEANUP(Table.FILESYSTEM, 1),
  NEW_RANDOM_ACCESS_FILE(Table.FILESYSTEM, 2),
  NEW_WRITABLE_FILE(Table.FILESYSTEM, 3),
  NEW_APPENDABLE_FILE(Table.FILESYSTEM, 4),
  NEW_READ_ONLY_MEMORY_REGION_FROM_FILE(Table.FILESYSTEM, 5),
  CREATE_DIR(Table.FILESYSTEM, 6),
  RECURSIVELY_CREATE_DIR(Table.FILESYSTEM, 7),
  DELETE_FILE(Table.FILESYSTEM, 8),
  DELETE_DIR(Table.FILESYSTEM, 9),
  DELETE_RECURSIVELY(Table.FILESYSTEM, 10),
  RENAME_FILE(Table.FILESYSTEM, 11),
  COPY_FILE(Table.FILESYSTEM, 12),
  PATH_EXISTS(Table.FILESYSTEM, 13),
  STAT(Table.FILESYSTEM, 15),
  IS_DIRECTORY(Table.FILESYSTEM, 16),
  GET_FILE_SIZE(Table.FILESYSTEM, 17),
  TRANSLATE_NAME(Table.FILESYSTEM, 18),
  GET_CHILDREN(Table.FILESYSTEM, 19),
  GET_MATCHING_PATHS(Table.FILESYSTEM, 20),
  READER_CLEANUP(Table.READER, 0),
  READ(Table.READER, 1),
  WRITER_CLEANUP(Table.WRITER, 0),
  APPEND(Table.WRITER, 1),
  FLUSH(Table.WRITER, 3),
  SYNC(Table.WRITER, 4),
  CLOSE(Table.WRITER, 5),
  REGION_CLEANUP(Table.REGION, 0),
  DATA(Table.REGION, 1),
  LENGTH(Table.REGION, 2);

  /** A table, and where {@code TF_FilesystemPluginOps} has its ABI, API, size and address. */
  enum Table {
    FILESYSTEM("filesystem_ops", 8),
    READER("random_access_file_ops", 32),
    WRITER("writable_file_ops", 56),
    REGION("read_only_memory_region_ops", 80);

    final String field;
    final int offset;

    Table(String field, int offset) {
      this.field = field;
      this.offset = offset;
    }
  }

  final Table table;
  final int index;

  FileEntry(Table table, int index) {
    this.table = table;
    this.index = index;
  }

  /** Returns the name that the header gives it. */
  String field() {
    return index == 0 && this != INIT ? "cleanup" : name().toLowerCase(Locale.ROOT);
  }
}
