package dev.millrace.accelerator.plugin;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.types.StatusCode;
import java.util.Map;

/**
 * The functions of one scheme of a filesystem plugin.
 *
 * @param free the plugin's function for the memory that it hands over
 */
record FileFunctions(Map<FileEntry, Long> present, long free) {
  boolean has(FileEntry entry) {
    return present.containsKey(entry);
  }

  /** Throws UNIMPLEMENTED for an absent entry, which makes the file layer derive it if it can. */
  long get(FileEntry entry) {
    Long function = present.get(entry);
    if (function == null) {
      throw StatusCode.UNIMPLEMENTED.error("The plugin has no %s.", entry.field());
    }
    return function;
  }

  /** Calls a function that takes a status last, and throws the failure that it sets. */
  @CanIgnoreReturnValue
  long check(FileEntry entry, long... arguments) {
    return Status.call(entry.field(), get(entry), arguments);
  }

  /** Returns a C string that the plugin has handed over, and frees it. */
  String take(long string) {
    if (string == 0) {
      throw StatusCode.INTERNAL.error("The plugin gave a null name.");
    }
    String text = Native.string(string);
    Native.call(free, string);
    return text;
  }
}
