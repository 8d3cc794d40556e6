package dev.millrace.graph;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The signatures of all of TensorFlow's ops, each parsed when first asked for. */
public final class StandardOps {
  private static final Map<String, String> LINES = readLines();
  private static final Map<String, OpSignature> PARSED = new ConcurrentHashMap<>();

  private StandardOps() {}

  public static @Nullable OpSignature find(String name) {
    OpSignature signature = PARSED.get(name);
    String line = signature == null ? LINES.get(name) : null;
    if (line != null) {
      signature = SignatureSyntax.parse(line);
      PARSED.put(name, signature);
    }
    return signature;
  }

  public static OpSignature get(String name) {
    OpSignature signature = find(name);
    if (signature == null) {
      throw StatusCode.NOT_FOUND.error("TensorFlow has no op named '%s'.", name);
    }
    return signature;
  }

  public static Set<String> names() {
    return Collections.unmodifiableSet(LINES.keySet());
  }

  private static Map<String, String> readLines() {
    try (InputStream in =
        Objects.requireNonNull(StandardOps.class.getResourceAsStream("ops.txt"))) {
      String text = new String(in.readAllBytes(), ISO_8859_1);
      Map<String, String> lines = HashMap.newHashMap(2000);
      for (int start = 0, end; (end = text.indexOf('\n', start)) >= 0; start = end + 1) {
        lines.put(text.substring(start, text.indexOf(' ', start)), text.substring(start, end));
      }
      return lines;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
