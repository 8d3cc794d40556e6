package dev.millrace.fs.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.fs.AppendWriter;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.RandomReader;
import dev.millrace.fs.WriteMode;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A file system under test. */
public interface Subject {
  /** Returns a directory that is this test's own, and was empty. */
  Path root();

  default boolean offersAppend() {
    return true;
  }

  default boolean renamesDirectories() {
    return true;
  }

  default Path at(String relative) {
    return root().resolve(relative);
  }

  @CanIgnoreReturnValue
  default Path directory(String relative) {
    FileOps.createDirectories(at(relative));
    return at(relative);
  }

  @CanIgnoreReturnValue
  default Path file(String relative, String text) {
    return file(relative, text.getBytes(UTF_8));
  }

  @CanIgnoreReturnValue
  default Path file(String relative, byte[] bytes) {
    Path file = at(relative);
    FileOps.createDirectories(file.getParent());
    try (AppendWriter writer = FileOps.openWriter(file, WriteMode.REPLACE)) {
      writer.append(bytes);
    }
    return file;
  }

  static byte[] bytes(Path file) {
    try (RandomReader reader = FileOps.openReader(file)) {
      ByteBuffer all = ByteBuffer.allocate((int) reader.size());
      reader.read(0, all);
      return all.array();
    }
  }

  static String text(Path file) {
    return new String(bytes(file), UTF_8);
  }

  static byte[] noise(int count) {
    byte[] bytes = new byte[count];
    new Random(count).nextBytes(bytes);
    return bytes;
  }

  @CanIgnoreReturnValue
  static AbstractThrowableAssert<?, ?> assertFails(StatusCode code, ThrowingCallable call) {
    return assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            MillraceException.class, e -> assertThat(e.code()).as(e.getMessage()).isEqualTo(code));
  }

  /** Starts some tasks at the same moment, and returns their results. */
  @CanIgnoreReturnValue
  static <T> List<T> together(int count, IntFunction<Callable<T>> tasks) throws Exception {
    var start = new CyclicBarrier(count);
    var running = new ArrayList<Future<T>>();
    try (var threads = Executors.newCachedThreadPool()) {
      for (int i = 0; i < count; i++) {
        Callable<T> task = tasks.apply(i);
        running.add(
            threads.submit(() -> {
              start.await();
              return task.call();
            }));
      }
    }
    var results = new ArrayList<T>();
    for (Future<T> task : running) {
      results.add(task.get());
    }
    return results;
  }
}
