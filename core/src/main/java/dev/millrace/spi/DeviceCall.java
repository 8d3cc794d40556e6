package dev.millrace.spi;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Tensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.function.Consumer;

/**
 * One run of a {@link DeviceKernel}. An input is moved only if the kernel asks for it on the other
 * side, so a kernel reads axes and sizes with {@link #hostInput}, and data with {@link #input}.
 */
public abstract class DeviceCall {
  /** For the runtime, and for the tests of a kernel. */
  protected DeviceCall() {}

  /** Returns the stream on which the work is to be queued. */
  public abstract DeviceStream stream();

  /** Returns the number of inputs. */
  public abstract int inputCount();

  /** Returns the number of outputs. */
  public abstract int outputCount();

  /** Returns an input's shape, without moving it. */
  public abstract Shape inputShape(int index);

  /** Returns an input in the device's memory. */
  public abstract DeviceTensor input(int index);

  /** Returns an input in host memory. If the device computes it, this waits for the device. */
  public abstract Tensor hostInput(int index);

  /**
   * Has the host check an input, such as indices, whose values make no difference to the work that
   * is queued. Unlike {@link #hostInput}, it lets that work be captured: the check is then repeated
   * before each launch.
   */
  public void check(int index, Consumer<Tensor> check) {
    check.accept(hostInput(index));
  }

  /** Returns the shape of an output, as far as it follows from the op and its inputs. */
  public abstract Shape outputShape(int index);

  /** Tells whether anything uses an output. One that is not needed may be left unset. */
  public abstract boolean isNeeded(int index);

  /** Allocates and sets an output of the {@link #outputShape}, with arbitrary contents. */
  @CanIgnoreReturnValue
  public abstract DeviceTensor output(int index);

  /**
   * Returns a tensor with arbitrary contents. Unless it becomes an output, its memory is reused by
   * the work that is queued after this call.
   *
   * @throws dev.millrace.types.MillraceException with RESOURCE_EXHAUSTED if there is no room
   */
  public abstract DeviceTensor allocate(DType dtype, Shape shape);

  /** Sets an output to an input or an allocated tensor of this call, in any shape. */
  public abstract void setOutput(int index, DeviceTensor value);

  /** Sets an output to a value in host memory. */
  public abstract void setOutput(int index, Tensor value);
}
