package dev.millrace.format.snapshot;

import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The name of a committed file of a distributed snapshot. Chunks sort as TensorFlow reads them: the
 * first of every stream, then the second of every stream.
 *
 * @param index counts within the stream
 * @param count of the elements in the file, or {@link #UNKNOWN_COUNT}
 */
public record Chunk(long stream, long index, long count) implements Comparable<Chunk> {
  public static final long UNKNOWN_COUNT = -1;

  private static final String NUMBER = "0|[1-9]\\d{0,17}";
  private static final Pattern NAME =
      Pattern.compile("chunk_(" + NUMBER + ")_(" + NUMBER + ")_(-1|" + NUMBER + ")");
  private static final Comparator<Chunk> ORDER =
      Comparator.comparingLong(Chunk::index)
          .thenComparingLong(Chunk::stream)
          .thenComparingLong(Chunk::count);

  /** Returns the chunk with this file name, or null if the name is something else's. */
  public static @Nullable Chunk parse(String name) {
    Matcher parts = NAME.matcher(name);
    return parts.matches()
        ? new Chunk(
            Long.parseLong(parts.group(1)),
            Long.parseLong(parts.group(2)),
            Long.parseLong(parts.group(3)))
        : null;
  }

  public String fileName() {
    return "chunk_" + stream + "_" + index + "_" + count;
  }

  @Override
  public int compareTo(Chunk other) {
    return ORDER.compare(this, other);
  }
}
