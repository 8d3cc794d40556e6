package dev.millrace.cli.serve;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.TensorSpec;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.SavedModel;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.net.URLEncoder;
import java.util.List;
import java.util.StringJoiner;

/** A shell command that calls a model over REST with zeros and empty strings. */
final class CurlLine {
  private static final String DEFAULT_SIGNATURE = "serving_default";

  /** A longer list is written by the shell, to keep the line short. */
  private static final int LONGEST_LITERAL = 80;

  /** Stands in the body for a list that the shell writes. JSON never has it unescaped. */
  private static final String BREAK = "\n";

  /** {@code r N X} prints a list of N times X. */
  private static final String REPEAT =
      "r() { printf '[%s' \"$2\"; for _ in $(seq 2 $1); do printf ',%s' \"$2\"; done; echo ']'; }; ";

  private CurlLine() {}

  /**
   * Returns the command.
   *
   * @param server such as {@code http://localhost:8501}
   */
  static String of(String server, String name, SavedModel model) {
    String url = server + "/v1/models/" + URLEncoder.encode(name, UTF_8).replace("+", "%20");
    List<String> signatures = model.signatureNames();
    if (signatures.isEmpty()) {
      return "curl " + quoted(url);
    }
    String signature =
        signatures.contains(DEFAULT_SIGNATURE) ? DEFAULT_SIGNATURE : signatures.getFirst();
    String start =
        signature.equals(DEFAULT_SIGNATURE)
            ? "{"
            : "{\"signature_name\": " + json(signature) + ", ";
    ModelFunction function = model.signature(signature);
    var inputs = new StringJoiner(", ", start + "\"inputs\": {", "}}");
    for (TensorSpec input : function.inputs()) {
      if (!function.hasDefault(input.name()) || function.inputs().size() == 1) {
        inputs.add(json(input.name()) + ": " + value(input));
      }
    }
    String[] parts = inputs.toString().split(BREAK, -1);
    var body = new StringBuilder();
    for (int i = 0; i < parts.length; i++) {
      body.append(i % 2 == 0 ? quoted(parts[i]) : parts[i]);
    }
    String target = quoted(url + ":predict");
    return parts.length == 1
        ? "curl -d " + body + " " + target
        : "(" + REPEAT + "printf %s " + body + ") | curl -d @- " + target;
  }

  private static String value(TensorSpec input) {
    Shape shape = input.shape().hasRank() ? input.shape() : Shape.of(1);
    String text =
        input.dtype() == DType.STRING ? "\"\"" : input.dtype() == DType.BOOL ? "false" : "0";
    boolean isLiteral = true;
    for (int axis = shape.rank() - 1; axis >= 0; axis--) {
      long size = shape.size(axis) >= 0 ? shape.size(axis) : openSize(shape, axis);
      if (size == 0) {
        text = "[]";
        isLiteral = true;
      } else if (isLiteral && size <= LONGEST_LITERAL / (text.length() + 1)) {
        text = "[" + (text + ",").repeat((int) size - 1) + text + "]";
      } else {
        text = "\"$(r " + size + " " + (isLiteral ? quoted(text) : text) + ")\"";
        isLiteral = false;
      }
    }
    return isLiteral ? text : BREAK + text + BREAK;
  }

  /** An image must be large enough to be halved many times, and a sequence to be convolved. */
  private static int openSize(Shape shape, int axis) {
    return axis == 0 ? 1 : shape.rank() == 4 ? (axis == 3 ? 3 : 224) : 16;
  }

  private static String json(String text) {
    var out = new StringBuilder("\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      boolean isPlain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
      out.append(isPlain ? String.valueOf(c) : "\\u%04x".formatted((int) c));
    }
    return out.append('"').toString();
  }

  private static String quoted(String text) {
    return text.matches("[\\w/:.%-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
