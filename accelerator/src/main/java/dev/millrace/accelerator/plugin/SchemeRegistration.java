package dev.millrace.accelerator.plugin;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.millrace.accelerator.plugin.FileEntry.Table;
import dev.millrace.fs.Schemes;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;

/** Checks and registers what {@code TF_InitPlugin} gives: one {@code TF_FilesystemPluginOps}. */
final class SchemeRegistration {
  private static final int INFO_SIZE = 32;
  private static final int SIZE = 104;
  private static final int VERSION = 0;

  private final MemorySegment fields;
  private final Map<FileEntry, Long> functions = new EnumMap<>(FileEntry.class);

  private SchemeRegistration(long address) {
    fields = Native.memory(address, SIZE);
  }

  /** Registers every good scheme, and then throws if there was a bad one. */
  static void run(long init, BiConsumer<String, PluginFilesystem> registered) {
    long[] info;
    try (var arena = Arena.ofConfined()) {
      long address = arena.allocate(INFO_SIZE, Long.BYTES).address();
      Native.call(init, address);
      info = Native.longs(address, INFO_SIZE / Long.BYTES);
    }
    long count = info[0];
    long array = info[1];
    long free = info[3];
    require(info[2] != 0, "plugin_memory_allocate");
    require(free != 0, "plugin_memory_free");
    require(count == 0 || array != 0, "ops");

    Set<Long> received = new LinkedHashSet<>(); // Schemes may share a table.
    List<MillraceException> failures = new ArrayList<>();
    for (long i = 0; i < count; i++) {
      var scheme = new SchemeRegistration(array + i * SIZE);
      received.add(scheme.get(0));
      for (Table table : Table.values()) {
        received.add(scheme.address(table));
      }
      try {
        scheme.register(free, registered);
      } catch (MillraceException e) {
        failures.add(e.at(scheme.get(0) == 0 ? "Scheme " + i : "Scheme '" + scheme.name() + "'"));
      }
    }
    received.add(array);
    received.remove(0L);
    received.forEach(address -> Native.call(free, address));
    if (!failures.isEmpty()) {
      List<String> messages = failures.stream().map(MillraceException::getMessage).toList();
      throw failures.getFirst().code().error("%s", String.join(" ", messages));
    }
  }

  private void register(long free, BiConsumer<String, PluginFilesystem> registered) {
    if (get(0) == 0) {
      throw StatusCode.INVALID_ARGUMENT.error("The plugin left its name null.");
    }
    for (Table table : Table.values()) {
      copy(table);
    }
    require(address(Table.FILESYSTEM) != 0, Table.FILESYSTEM.field);
    requireEntries(FileEntry.INIT, FileEntry.CLEANUP);
    if (usesTable(Table.READER, FileEntry.NEW_RANDOM_ACCESS_FILE)) {
      requireEntries(FileEntry.READER_CLEANUP);
    }
    if (usesTable(Table.WRITER, FileEntry.NEW_WRITABLE_FILE, FileEntry.NEW_APPENDABLE_FILE)) {
      requireEntries(FileEntry.WRITER_CLEANUP);
    }
    if (usesTable(Table.REGION, FileEntry.NEW_READ_ONLY_MEMORY_REGION_FROM_FILE)) {
      requireEntries(FileEntry.REGION_CLEANUP, FileEntry.DATA, FileEntry.LENGTH);
    }
    var filesystem = new PluginFilesystem(new FileFunctions(functions, free));
    try {
      Schemes.register(name(), filesystem);
    } catch (MillraceException e) {
      filesystem.shutDown();
      throw e;
    }
    registered.accept(name(), filesystem);
  }

  /** Checks a table's versions, and takes the entries that lie within its size. */
  private void copy(Table table) {
    if (address(table) == 0) {
      return;
    }
    int abi = fields.get(JAVA_INT_UNALIGNED, table.offset);
    int api = fields.get(JAVA_INT_UNALIGNED, table.offset + 4);
    if (abi != VERSION) {
      throw StatusCode.FAILED_PRECONDITION.error(
          "%s_abi is %d, but must be %d. Build the plugin for TensorFlow 2.19.",
          table.field, abi, VERSION);
    }
    if (api != VERSION) {
      HostFunctions.LOG.log(
          Level.WARNING,
          "The scheme '%s' has %s_api %d, not %d, so some of it may go unused."
              .formatted(name(), table.field, api, VERSION));
    }
    long entries = Long.divideUnsigned(get(table.offset + 8), Long.BYTES);
    for (FileEntry entry : FileEntry.values()) {
      if (entry.table == table && entry.index < entries) {
        long function = Native.longs(address(table) + (long) entry.index * Long.BYTES, 1)[0];
        if (function != 0) {
          functions.put(entry, function);
        }
      }
    }
  }

  /** Tells whether there is a table for a kind of file, as there must be if one can be opened. */
  private boolean usesTable(Table table, FileEntry... openers) {
    for (FileEntry opener : openers) {
      require(
          address(table) != 0 || !functions.containsKey(opener),
          table.field + ", since it has " + opener.field());
    }
    return address(table) != 0;
  }

  private void requireEntries(FileEntry... entries) {
    for (FileEntry entry : entries) {
      require(functions.containsKey(entry), entry.table.field + "." + entry.field());
    }
  }

  private static void require(boolean present, String field) {
    if (!present) {
      throw StatusCode.FAILED_PRECONDITION.error("The plugin must set %s.", field);
    }
  }

  private String name() {
    return Native.string(get(0));
  }

  private long address(Table table) {
    return get(table.offset + 16);
  }

  private long get(int offset) {
    return fields.get(JAVA_LONG_UNALIGNED, offset);
  }
}
