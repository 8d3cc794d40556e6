package dev.millrace.serving;

import static dev.millrace.host.Arguments.require;

import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Says which of the versions in a model's folder are served. */
public final class VersionPolicy {
  private final int count;
  private final @Nullable Set<Long> numbers;

  private VersionPolicy(int count, @Nullable Set<Long> numbers) {
    this.count = count;
    this.numbers = numbers;
  }

  /** Serves the versions with the highest numbers, among those that can be loaded. */
  public static VersionPolicy latest(int count) {
    require(count >= 1, "At least 1 version must be served, not %d.", count);
    return new VersionPolicy(count, null);
  }

  /** Serves every version. */
  public static VersionPolicy all() {
    return latest(Integer.MAX_VALUE);
  }

  /** Serves the versions with these numbers. */
  public static VersionPolicy specific(long... numbers) {
    require(numbers.length > 0, "Name at least one version to serve.");
    return new VersionPolicy(
        numbers.length,
        Arrays.stream(numbers).boxed().collect(Collectors.toCollection(TreeSet::new)));
  }

  int count() {
    return count;
  }

  boolean allows(long number) {
    return numbers == null || numbers.contains(number);
  }

  @Override
  public String toString() {
    return numbers != null
        ? "specific" + numbers
        : count == Integer.MAX_VALUE ? "all" : "latest(" + count + ")";
  }
}
