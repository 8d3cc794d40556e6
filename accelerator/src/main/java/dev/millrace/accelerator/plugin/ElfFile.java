package dev.millrace.accelerator.plugin;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Reads what a shared library imports, before the linker is let near it. */
final class ElfFile {
  /** The magic number, then the marks for 64 bits and little-endian. */
  private static final byte[] START = {0x7f, 'E', 'L', 'F', 2, 1};

  private static final int LOADED_SEGMENT = 1;
  private static final int DYNAMIC_SYMBOLS = 11;
  private static final int SYMBOL_SIZE = 24;
  private static final int WEAK = 2;

  record Import(String name, boolean weak) {}

  private final MemorySegment bytes;

  private ElfFile(MemorySegment bytes) {
    this.bytes = bytes;
  }

  /** Returns the undefined symbols, or throws NOT_FOUND for a file that is no whole library. */
  static List<Import> imports(Path file) {
    if (!Files.isRegularFile(file)) {
      throw StatusCode.NOT_FOUND.error("There is no such file.");
    }
    try (var channel = FileChannel.open(file);
        var arena = Arena.ofConfined()) {
      MemorySegment bytes = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
      if (bytes.mismatch(MemorySegment.ofArray(START)) != START.length) {
        throw StatusCode.NOT_FOUND.error("The file is not a shared library for 64-bit Linux.");
      }
      var elf = new ElfFile(bytes);
      elf.checkSegments();
      return elf.undefinedSymbols();
    } catch (IOException e) {
      throw StatusCode.NOT_FOUND.error(e, "The file cannot be read: %s.", e);
    } catch (IndexOutOfBoundsException e) {
      throw StatusCode.NOT_FOUND.error(e, "The library is damaged or cut short.");
    }
  }

  /** The linker maps segments unchecked, and the process dies on reading past the file's end. */
  private void checkSegments() {
    for (long i = 0; i < u16(56); i++) {
      long header = u64(32) + i * u16(54);
      if (u32(header) == LOADED_SEGMENT) {
        Objects.checkFromIndexSize(u64(header + 8), u64(header + 32), bytes.byteSize());
      }
    }
  }

  private List<Import> undefinedSymbols() {
    List<Import> imports = new ArrayList<>();
    for (int i = 0; i < u16(60); i++) {
      long table = section(i);
      if (u32(table + 4) != DYNAMIC_SYMBOLS) {
        continue;
      }
      long names = u64(section(u32(table + 40)) + 24);
      long start = u64(table + 24);
      for (long symbol = start; symbol < start + u64(table + 32); symbol += SYMBOL_SIZE) {
        if (u16(symbol + 6) == 0) {
          boolean weak = bytes.get(JAVA_BYTE, symbol + 4) >> 4 == WEAK;
          imports.add(new Import(bytes.getString(names + u32(symbol)), weak));
        }
      }
    }
    return imports;
  }

  private long section(long index) {
    return u64(40) + index * u16(58);
  }

  private int u16(long offset) {
    return Short.toUnsignedInt(bytes.get(JAVA_SHORT_UNALIGNED, offset));
  }

  private long u32(long offset) {
    return Integer.toUnsignedLong(bytes.get(JAVA_INT_UNALIGNED, offset));
  }

  private long u64(long offset) {
    return bytes.get(JAVA_LONG_UNALIGNED, offset);
  }
}
