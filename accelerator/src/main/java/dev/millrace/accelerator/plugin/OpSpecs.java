package dev.millrace.accelerator.plugin;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import dev.millrace.graph.AttrProtos;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.FunctionRef;
import dev.millrace.graph.SignatureSyntax;
import dev.millrace.host.HostTensor;
import dev.millrace.proto.AttrValue;
import dev.millrace.shaded.protobuf.ByteString;
import dev.millrace.shaded.protobuf.TextFormat;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Translates the declarations of {@code ops.h} into those of {@link SignatureSyntax}. */
final class OpSpecs {
  private static final Pattern ARGUMENT =
      Pattern.compile(
          """
          (?<name>[a-z][a-z0-9_]*) \\s*:\\s* (?<ref>Ref\\s*\\(\\s*)?
          (?:(?<count>\\w+) \\s*\\*\\s*)? (?<type>\\w+) \\s* (?<close>\\))?
          """,
          Pattern.COMMENTS);

  private static final Pattern ATTRIBUTE =
      Pattern.compile(
          """
          (?<name>[a-zA-Z]\\w*) \\s*:\\s* (?<list>list\\s*\\(\\s*)?
          (?: (?<kind>\\w+) | \\{ (?<choices>(?:[^}'"]|'(?:[^'\\\\]|\\\\.)*+'|"(?:[^"\\\\]|\\\\.)*+")++) \\} )
          \\s* (?<close>\\))? \\s* (?:>=\\s*(?<minimum>-?\\d{1,18}))? \\s* (?:=\\s*(?<default>.+))?
          """,
          Pattern.COMMENTS | Pattern.DOTALL);

  /** The field of {@code AttrValue} that holds each kind of attribute. */
  private static final Map<String, String> FIELDS =
      Map.of(
          "string", "s", "int", "i", "float", "f", "bool", "b", "type", "type", "shape", "shape",
          "tensor", "tensor", "func", "func");

  private static final String REAL =
      "float,double,int32,uint8,int16,int8,int64,bfloat16,uint16,half,uint32,uint64";
  private static final String QUANTIZED = "qint8,quint8,qint32,qint16,quint16";
  private static final Map<String, String> FAMILIES =
      Map.of(
          "realnumbertype", REAL,
          "quantizedtype", QUANTIZED,
          "numbertype", REAL + ",complex64,complex128," + QUANTIZED);

  private static final Map<String, String> DTYPE_ALIASES =
      Map.of("float", "float32", "double", "float64", "half", "float16");

  private OpSpecs() {}

  /** Translates an input or output, such as {@code xs: N * float}. */
  static String argument(String spec) {
    Matcher parts = match(ARGUMENT, "ref", spec);
    return parts.group("name")
        + (parts.group("ref") == null ? ": " : ": ref ")
        + (parts.group("count") == null ? "" : parts.group("count") + " * ")
        + dtypeName(parts.group("type"));
  }

  /**
   * Translates an attribute, such as {@code T: {half, float} = DT_FLOAT}.
   *
   * @param lengths the attributes that give the length of an argument, which is at least 1 unless
   *     they say otherwise
   */
  static String attribute(String spec, Set<String> lengths) {
    Matcher parts = match(ATTRIBUTE, "list", spec);
    String name = parts.group("name");
    boolean isList = parts.group("list") != null;
    String kind = parts.group("kind");
    String allowed = "";
    if (kind == null || !FIELDS.containsKey(kind)) {
      String choices = kind == null ? parts.group("choices").strip() : kind;
      require(kind == null || family(kind) != null, "'%s' is not a kind of attribute.", kind);
      kind = choices.startsWith("'") || choices.startsWith("\"") ? "string" : "type";
      allowed = " {" + (kind.equals("type") ? dtypes(choices) : strings(choices)) + "}";
    }
    String minimum = parts.group("minimum");
    require(minimum == null || isList || kind.equals("int"), "'%s' cannot have a minimum.", name);
    if (minimum == null && lengths.contains(name)) {
      minimum = "1";
    }
    String initial = parts.group("default");
    return "%s: %s%s%s%s"
        .formatted(
            name,
            isList ? "list(" + kind + ")" : kind,
            allowed,
            minimum == null ? "" : " >= " + minimum,
            initial == null ? "" : " = " + write(read(kind, isList, initial)));
  }

  /** Matches a declaration, whose parenthesis must be closed if the group {@code open} has one. */
  private static Matcher match(Pattern pattern, String open, String spec) {
    Matcher parts = pattern.matcher(spec.strip());
    if (!parts.matches() || (parts.group(open) == null) != (parts.group("close") == null)) {
      throw invalid("'%s' is not a declaration of the form that ops.h describes.", spec);
    }
    return parts;
  }

  private static String dtypeName(String name) {
    return DTYPE_ALIASES.getOrDefault(name, name);
  }

  /** Returns the dtypes that a name stands for, such as {@code numbertype}; or else null. */
  private static @Nullable String family(String name) {
    return FAMILIES.get(name.replace("numerictype", "numbertype"));
  }

  private static String dtypes(String choices) {
    return Arrays.stream(choices.split(","))
        .map(String::strip)
        .map(name -> Objects.requireNonNullElse(family(name), name))
        .flatMap(names -> Arrays.stream(names.split(",")))
        .map(name -> DType.named(dtypeName(name)).toString())
        .distinct()
        .collect(joining(", "));
  }

  private static String strings(String choices) {
    return writeAll((List<?>) read("string", true, "[" + choices.replaceFirst(",$", "") + "]"));
  }

  /** Reads a value in the text format of protocol buffers. */
  private static Object read(String kind, boolean isList, String text) {
    require(!isList || text.startsWith("["), "The list %s needs brackets around it.", text);
    String field = FIELDS.get(kind) + ": " + text;
    try {
      var value = TextFormat.parse(isList ? "list {" + field + "}" : field, AttrValue.class);
      return AttrProtos.decode(Map.of(kind, value), Attributes.NONE).get(kind);
    } catch (TextFormat.ParseException e) {
      throw StatusCode.INVALID_ARGUMENT.error(e, "%s is not a value of kind %s.", text, kind);
    }
  }

  private static String write(Object value) {
    return switch (value) {
      case ByteString text -> "'" + URLEncoder.encode(text.toString(ISO_8859_1), ISO_8859_1) + "'";
      case Shape shape when !shape.hasRank() -> "*";
      case Shape shape ->
          Arrays.stream(shape.toArray()).mapToObj(Long::toString).collect(joining("x", "(", ")"));
      case HostTensor tensor ->
          HexFormat.of().formatHex(OpProtos.value(tensor).getTensor().toByteArray());
      case FunctionRef function -> "'" + function.name() + "'";
      case List<?> items -> "[" + writeAll(items) + "]";
      default -> value.toString();
    };
  }

  private static String writeAll(List<?> items) {
    return items.stream().map(OpSpecs::write).collect(joining(", "));
  }
}
