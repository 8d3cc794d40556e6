import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.lang.model.SourceVersion;

/** The source of what {@code Raw} has for one op: its methods, its options and its result. */
record RawMethods(OpLine op) {
  private static final Set<String> TAKEN = Set.of("raw", "parts", "settings", "wait", "clone");
  private static final Pattern LEADING_CAPITALS =
      Pattern.compile("^(?:[A-Z]+(?=[A-Z][a-z])|[A-Z]+)");
  private static final Pattern WORD_BREAK = Pattern.compile("_+(.?)");

  private record Parameter(String type, String name, String doc, String use) {}

  String source() {
    List<Parameter> parameters = new ArrayList<>();
    op.inputs().forEach(input -> parameters.add(parameter(input)));
    op.given(false).forEach(attr -> parameters.add(parameter(attr)));
    String call =
        "    var raw = new RawCall(\""
            + op.name()
            + "\")"
            + parameters.stream().map(Parameter::use).collect(Collectors.joining())
            + ";\n";
    if (op.given(true).isEmpty()) {
      return method(parameters, call + ending()) + result();
    }
    String forward =
        "    %s%s(%sRawCall.defaults());\n"
            .formatted(
                op.outputs().isEmpty() ? "" : "return ",
                methodName(),
                parameters.stream()
                    .map(parameter -> parameter.name + ", ")
                    .collect(Collectors.joining()));
    String plain = method(parameters, forward);
    parameters.add(
        new Parameter(
            "Consumer<" + op.name() + "Options>", "settings", "sets the optional attributes", ""));
    String configure = "    settings.accept(new " + op.name() + "Options(raw));\n";
    return plain + method(parameters, call + configure + ending()) + options() + result();
  }

  private String method(List<Parameter> parameters, String body) {
    return "\n  /**\n   * Runs {@code %s}.\n   *\n%s   */\n  public static %s %s(%s) {\n%s  }\n"
        .formatted(
            op.name(),
            docs(parameters),
            resultType(),
            methodName(),
            declarations(parameters),
            body);
  }

  private static String docs(List<Parameter> parameters) {
    return parameters.stream()
        .map(p -> "   * @param " + p.name + " " + p.doc + "\n")
        .collect(Collectors.joining());
  }

  private static String declarations(List<Parameter> parameters) {
    return parameters.stream().map(p -> p.type + " " + p.name).collect(Collectors.joining(", "));
  }

  private Parameter parameter(OpLine.Arg input) {
    String name = identifier(input.name(), "Input");
    boolean isHandle = input.type().equals("resource");
    if (!op.isList(input)) {
      return new Parameter(isHandle ? "Tensor" : "Operand", name, doc(input), ".in(" + name + ")");
    }
    String use =
        input.count() != null
            ? ".counted(\"" + input.count() + "\", " + name + ")"
            : ".typed(\"" + input.type() + "\", " + name + ")";
    return new Parameter(
        isHandle ? "List<Tensor>" : "List<? extends Operand>", name, doc(input), use);
  }

  private String doc(OpLine.Arg arg) {
    String allowed =
        op.attrs().stream()
            .filter(attr -> attr.name().equals(arg.type()) && attr.allowed() != null)
            .map(attr -> ", among " + attr.allowed())
            .collect(Collectors.joining());
    return (op.isTypeList(arg) ? "of dtypes " : "of dtype ") + arg.type() + allowed;
  }

  private Parameter parameter(OpLine.Attr attr) {
    String name = identifier(attr.name(), "Value");
    if (op.inputs().stream().anyMatch(input -> camel(input.name()).equals(camel(attr.name())))) {
      name += "Attribute";
    }
    String setter = !attr.kind().equals("func") ? "set" : attr.isList() ? "functions" : "function";
    String doc =
        "the attribute {@code %s}%s%s"
            .formatted(
                attr.name(),
                attr.allowed() == null ? "" : ", among {@code " + attr.allowed() + "}",
                attr.initial() == null || attr.kind().equals("tensor")
                    ? ""
                    : ", by default {@code " + attr.initial() + "}");
    return new Parameter(
        javaType(attr), name, doc, "." + setter + "(\"" + attr.name() + "\", " + name + ")");
  }

  private static String javaType(OpLine.Attr attr) {
    String type =
        switch (attr.kind()) {
          case "int" -> "long";
          case "float" -> "float";
          case "bool" -> "boolean";
          case "type" -> "DType";
          case "shape" -> "Shape";
          case "tensor" -> "Tensor";
          default -> "String";
        };
    if (!attr.isList()) {
      return type;
    }
    return Character.isLowerCase(type.charAt(0)) ? type + "[]" : "List<" + type + ">";
  }

  private String resultType() {
    return switch (op.outputs().size()) {
      case 0 -> "void";
      case 1 -> outputType(op.outputs().getFirst());
      default -> op.name() + "Result";
    };
  }

  private String outputType(OpLine.Arg output) {
    return op.isList(output) ? "List<Tensor>" : "Tensor";
  }

  private String ending() {
    List<OpLine.Arg> outputs = op.outputs();
    boolean hasList = outputs.stream().anyMatch(op::isList);
    if (outputs.size() < 2) {
      return outputs.isEmpty()
          ? "    raw.run();\n"
          : hasList ? "    return List.of(raw.run());\n" : "    return raw.run()[0];\n";
    }
    String parts =
        IntStream.range(0, outputs.size())
            .mapToObj(i ->
                !hasList
                    ? "parts[" + i + "]"
                    : "parts.get(" + i + ")" + (op.isList(outputs.get(i)) ? "" : ".getFirst()"))
            .collect(Collectors.joining(", "));
    return "    var parts = raw.%s();\n    return new %s(%s);\n"
        .formatted(hasList ? "grouped" : "run", resultType(), parts);
  }

  private String result() {
    if (op.outputs().size() < 2) {
      return "";
    }
    List<Parameter> components =
        op.outputs().stream()
            .map(out ->
                new Parameter(outputType(out), identifier(out.name(), "Output"), doc(out), ""))
            .toList();
    return "\n  /**\n   * The outputs of {@code %s}.\n   *\n%s   */\n  public record %s(%s) {}\n"
        .formatted(op.name(), docs(components), resultType(), declarations(components));
  }

  private String options() {
    var text =
        new StringBuilder(
            """

              /** The optional attributes of {@code %1$s}. */
              public static final class %1$sOptions {
                private final RawCall raw;

                private %1$sOptions(RawCall raw) {
                  this.raw = raw;
                }
            """
                .formatted(op.name()));
    for (OpLine.Attr attr : op.given(true)) {
      Parameter p = parameter(attr);
      text.append(
          """

              /** Sets %s. */
              public %sOptions %s(%s %s) {
                raw%s;
                return this;
              }
          """
              .formatted(p.doc, op.name(), p.name, p.type.replace("[]", "..."), p.name, p.use));
    }
    return text + "  }\n";
  }

  private String methodName() {
    return identifier(op.name(), "Op");
  }

  private static String identifier(String name, String suffixIfTaken) {
    String camel = camel(name);
    return SourceVersion.isKeyword(camel) || TAKEN.contains(camel) ? camel + suffixIfTaken : camel;
  }

  /**
   * Turns {@code FIFOQueue} into {@code fifoQueue}, and {@code keep_dims} into {@code keepDims}.
   */
  private static String camel(String name) {
    String lowered =
        LEADING_CAPITALS.matcher(name).replaceFirst(m -> m.group().toLowerCase(Locale.ROOT));
    return WORD_BREAK.matcher(lowered).replaceAll(m -> m.group(1).toUpperCase(Locale.ROOT));
  }
}
