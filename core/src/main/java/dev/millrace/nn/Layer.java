package dev.millrace.nn;

import static dev.millrace.host.Arguments.invalid;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.model.SavedModel;
import dev.millrace.model.Trackable;
import dev.millrace.nn.training.VariablePaths;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * A function of one tensor that may have variables. {@link Layers} makes the usual ones. One of
 * your own needs {@link #call(Operand, boolean)}, and {@link #children} to list its variables and
 * the layers inside it. A {@link Trainer} refuses a layer that leaves out one which it would train.
 *
 * {@snippet :
 * record Residual(Layer inner) implements Layer {
 *   public Tensor call(Operand x, boolean training) {
 *     return x.add(inner.call(x, training));
 *   }
 *
 *   public Map<String, ?> children() {
 *     return Map.of("inner", inner);
 *   }
 * }
 * }
 */
public interface Layer extends Trackable {
  /**
   * Computes the output, eagerly or while a function is traced.
   *
   * @param training whether dropout drops, and batch normalisation learns from the batch
   */
  Tensor call(Operand input, boolean training);

  /** Computes the output for inference. */
  default Tensor call(Operand input) {
    return call(input, false);
  }

  /**
   * Computes the output for padded sequences. An LSTM carries its state and its output over the
   * padding unchanged. Attention, global pooling and batch normalisation leave it out, and a
   * sequence of layers passes the mask on for as long as there is an axis of time. A layer of your
   * own must override this to be given a mask.
   *
   * @param mask bool {@code [batch, time]}, false at the steps that are padding
   */
  default Tensor call(Operand input, Operand mask, boolean training) {
    throw invalid(
        "%s takes no mask. Override its call(input, mask, training), or have it ignore the mask with Layer.of(layer::call).",
        getClass().getName());
  }

  /**
   * Returns this layer with the {@linkplain #call(Operand, Operand, boolean) mask} that a function
   * finds in each input, as in {@code withMask(ids -> ids.notEqual(0))}. In a sequence, the layers
   * after this one get the mask too.
   */
  default Layer withMask(UnaryOperator<Tensor> maskOf) {
    return new Masked(this, maskOf);
  }

  /**
   * Returns a loaded model of one input and one output as a layer, whose variables are the model's.
   * If Python saved its {@code __call__} for both values of {@code training}, the layer calls that.
   * Otherwise it calls the default signature, which computes the same in training as in inference.
   */
  static Layer of(SavedModel model) {
    return new LoadedLayer(model);
  }

  /**
   * Returns a function as a layer, as in {@code Layer.of(Tensor::relu)} or {@code Layer.of(x ->
   * x.add(dense.call(x)))}. The variables and tables that it uses become the layer's, under {@code
   * captured}, when it is first called or {@link #build built}.
   */
  static Layer of(UnaryOperator<Tensor> function) {
    return new Sequence(List.of()).then(function);
  }

  /** Returns this layer followed by a function, such as an activation, as for {@link #of}. */
  default Layer then(UnaryOperator<Tensor> function) {
    return new Activated(this, function);
  }

  /**
   * Creates the variables for inputs like this without computing anything, as a checkpoint needs
   * before it is restored. The first call would create them too.
   *
   * @return the output's dtype and shape
   */
  @CanIgnoreReturnValue
  default TensorSpec build(TensorSpec input) {
    return Tf.function((Tensor x) -> call(x)).trace(input).outputs().getFirst();
  }

  /**
   * Returns the variables that exist so far, each once, under the paths by which {@link #children}
   * leads to them, such as {@code layers/0/kernel}.
   */
  default Map<String, Variable> variables() {
    return VariablePaths.of(this);
  }

  /** Returns those of the {@link #variables} that an optimizer should change. */
  default List<Variable> trainableVariables() {
    return variables().values().stream().filter(Variable::isTrainable).toList();
  }
}
