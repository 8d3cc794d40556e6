package dev.millrace.xla;

import static dev.millrace.xla.values.Checks.require;

import dev.millrace.Tensor;
import dev.millrace.spi.CustomKernel;
import dev.millrace.spi.OpAttributes;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import dev.millrace.xla.batching.RowFlow;
import dev.millrace.xla.bytecode.Program;
import dev.millrace.xla.lowering.Forwarding;
import dev.millrace.xla.lowering.Lowering;
import dev.millrace.xla.lowering.Support;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/** An XlaCallModule node: its module, and the convention by which that is called. */
final class CallModule implements CustomKernel {
  /** Earlier modules are not portable bytecode, or take their dimensions as arguments. */
  private static final int OLDEST_VERSION = 5;

  private static final int NEWEST_VERSION = 10;

  private final Program program;
  private final OptionalInt platform;
  private final boolean checksShapes;

  CallModule(OpAttributes attrs) {
    List<String> lacking = lackingConventions(attrs);
    if (!lacking.isEmpty()) {
      throw StatusCode.UNIMPLEMENTED.error("Millrace cannot run %s.", String.join(", ", lacking));
    }
    program = Program.read(attrs.getBytes("module"));
    platform = platformIndex(attrs);
    checksShapes = !attrs.getStrings("disabled_checks").contains("shape_assertions");
  }

  static List<Shape> shapes(OpAttributes attrs) {
    List<Shape> shapes = attrs.getShapes("Sout");
    require(
        shapes.size() == attrs.getTypes("Tout").size(),
        "'Sout' and 'Tout' differ in their lengths.");
    return shapes;
  }

  /** Lists all that a node needs and Millrace lacks. */
  static List<String> missing(OpAttributes attrs) {
    List<String> missing = lackingConventions(attrs);
    if (attrs.getLong("version") >= OLDEST_VERSION) {
      try {
        missing.addAll(
            Support.missing(Program.read(attrs.getBytes("module")), platformIndex(attrs)));
      } catch (MillraceException e) {
        missing.add("a module that cannot be read (" + e.getMessage() + ")");
      }
    }
    return missing;
  }

  /** Returns, for each output that is an input unchanged, that input's index. */
  static Map<Integer, Integer> forwarded(OpAttributes attrs) {
    return Forwarding.of(Program.read(attrs.getBytes("module")), platformIndex(attrs).isPresent());
  }

  static Set<Integer> outputsWithRows(OpAttributes attrs, Set<Integer> inputs) {
    return RowFlow.outputsWithRows(
        Program.read(attrs.getBytes("module")), platformIndex(attrs).isPresent(), inputs);
  }

  private static List<String> lackingConventions(OpAttributes attrs) {
    List<String> lacking = new ArrayList<>();
    long version = attrs.getLong("version");
    if (version < OLDEST_VERSION || version > NEWEST_VERSION) {
      lacking.add("calling convention " + version);
    }
    List<String> platforms = attrs.getStrings("platforms");
    if (!platforms.isEmpty()
        && !platforms.contains("CPU")
        && !attrs.getStrings("disabled_checks").contains("platform")) {
      lacking.add("a module that was exported only for " + String.join(" and ", platforms));
    }
    return lacking;
  }

  /** With the check of the platform disabled, a module without code for CPUs runs its first. */
  private static OptionalInt platformIndex(OpAttributes attrs) {
    List<String> platforms = attrs.getStrings("platforms");
    return platforms.size() > 1
        ? OptionalInt.of(Math.max(0, platforms.indexOf("CPU")))
        : OptionalInt.empty();
  }

  @Override
  public List<Tensor> compute(Call call) {
    List<Tensor> outputs =
        new Lowering(program, checksShapes, call.cancellation()).trace(platform, call.inputs());
    List<DType> dtypes = call.attrs().getTypes("Tout");
    List<Shape> shapes = shapes(call.attrs());
    require(
        outputs.size() == dtypes.size(),
        "The module has %d results, but the op has %d.",
        outputs.size(),
        dtypes.size());
    for (int i = 0; i < outputs.size(); i++) {
      Tensor output = outputs.get(i);
      require(
          output.dtype() == dtypes.get(i) && shapes.get(i).isCompatibleWith(output.shape()),
          "The module's result %d is %s%s, but the op declares %s%s.",
          i,
          output.dtype(),
          output.shape(),
          dtypes.get(i),
          shapes.get(i));
    }
    return outputs;
  }
}
