package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.model.ModelFunction;
import dev.millrace.model.SavedFunction;
import dev.millrace.model.SavedModel;
import dev.millrace.nn.training.Freezing;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A loaded model of one input and one output. */
final class LoadedLayer implements Layer {
  private static final String CALL = "__call__";
  private static final String TRAINING = "training";

  private final SavedModel model;

  /** The model's {@code __call__}, if that was saved both for training and for inference. */
  private final @Nullable SavedFunction function;

  LoadedLayer(SavedModel model) {
    this.model = model;
    this.function = withBothModes(model);
    if (function == null) {
      require(
          isOneToOne(model.signature()),
          "A layer has one input and one output, unlike the %s. Call that inside Layer.of(x -> ...)"
              + " or Model.of((inputs, training) -> ...).",
          model.signature());
    }
  }

  private static boolean isOneToOne(ModelFunction function) {
    long needed = function.inputs().stream().filter(in -> !function.hasDefault(in.name())).count();
    return (needed == 1 || function.inputs().size() == 1) && function.outputs().size() == 1;
  }

  /** This also loads the variables which only training uses, so they are listed from the start. */
  private static @Nullable SavedFunction withBothModes(SavedModel model) {
    if (!model.root().functionNames().contains(CALL)) {
      return null;
    }
    SavedFunction function = model.function(CALL);
    return hasTrace(function.with(TRAINING, true)) && hasTrace(function.with(TRAINING, false))
        ? function
        : null;
  }

  private static boolean hasTrace(SavedFunction function) {
    try {
      return function.signatures().stream().anyMatch(LoadedLayer::isOneToOne);
    } catch (MillraceException e) {
      if (e.code() == StatusCode.INVALID_ARGUMENT) {
        return false;
      }
      throw e;
    }
  }

  @Override
  public Tensor call(Operand input, boolean training) {
    return function == null
        ? model.call(input.asTensor())
        : function
            .with(TRAINING, training && !Freezing.touches(this))
            .call(input.asTensor())
            .tensor();
  }

  @Override
  public Map<String, ?> children() {
    return Map.of("model", model);
  }
}
