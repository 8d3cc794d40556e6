import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One line of ops.txt. The generator runs before the library, and its parser, are compiled. */
record OpLine(String name, List<Arg> inputs, List<Arg> outputs, List<Attr> attrs) {
  private static final Pattern ARG = Pattern.compile("(\\w+): (?:ref )?(?:(\\w+) \\* )?(\\w+)");
  private static final Pattern ATTR =
      Pattern.compile("(\\w+): (list\\()?(\\w+)\\)?(?: \\{(.*)})?(?: >= -?\\d+)?(?: = (.*))?");

  /** An input or output: {@code count} is null or an attribute, {@code type} may be one. */
  record Arg(String name, String count, String type) {}

  /** An attribute, whose {@code allowed} values and {@code initial} value may be null. */
  record Attr(String name, boolean isList, String kind, String allowed, String initial) {}

  static OpLine parse(String line) {
    String[] parts = line.split("\\|", -1);
    List<Attr> attrs =
        matches(ATTR, parts[3]).stream()
            .map(m -> new Attr(m.group(1), m.group(2) != null, m.group(3), m.group(4), m.group(5)))
            .toList();
    return new OpLine(parts[0].strip(), args(parts[1]), args(parts[2]), attrs);
  }

  private static List<Arg> args(String text) {
    return matches(ARG, text).stream()
        .map(m -> new Arg(m.group(1), m.group(2), m.group(3)))
        .toList();
  }

  private static List<Matcher> matches(Pattern pattern, String text) {
    List<Matcher> items =
        Arrays.stream(text.split(";"))
            .filter(item -> !item.isBlank())
            .map(item -> pattern.matcher(item.strip()))
            .toList();
    if (!items.stream().allMatch(Matcher::matches)) {
      throw new IllegalArgumentException("Not part of an op signature: " + text);
    }
    return items;
  }

  boolean isTypeList(Arg arg) {
    return attrs.stream()
        .anyMatch(attr -> attr.isList && attr.kind.equals("type") && attr.name.equals(arg.type));
  }

  boolean isList(Arg arg) {
    return arg.count != null || isTypeList(arg);
  }

  /**
   * Returns the attributes that do not follow from the inputs: the optional ones, or the others.
   */
  List<Attr> given(boolean optional) {
    return attrs.stream()
        .filter(attr -> (attr.initial != null) == optional)
        .filter(attr ->
            inputs.stream()
                .noneMatch(in -> attr.name.equals(in.count) || attr.name.equals(in.type)))
        .toList();
  }
}
