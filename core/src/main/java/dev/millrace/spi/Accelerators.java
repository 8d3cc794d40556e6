package dev.millrace.spi;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Device;
import dev.millrace.eager.DeviceChoice;
import dev.millrace.eager.DeviceDirectory;
import dev.millrace.types.MillraceException;
import java.util.List;
import java.util.Map;

/**
 * The {@link Accelerator}s of this process. Each exists once, and all the contexts, sessions and
 * models that use it share its memory.
 */
public final class Accelerators {
  /** Undoes a {@link #register}. */
  public interface Registration extends AutoCloseable {
    /**
     * Waits for the devices, brings their variables to the heap, and frees their kernels, memory
     * and streams. Ops on them, and tensors that are only there, give FAILED_PRECONDITION from then
     * on. Closing it again does nothing.
     */
    @Override
    void close();
  }

  private Accelerators() {}

  private static DeviceDirectory<AcceleratorProvider, AcceleratorInfo> directory() {
    return DeviceChoice.directory();
  }

  /**
   * Adds devices, which the contexts and models that are created from now on prefer to the CPU.
   *
   * @throws MillraceException with ALREADY_EXISTS if their type is taken, and INVALID_ARGUMENT if
   *     it does not match {@code [A-Z][A-Z_]*}
   */
  @CanIgnoreReturnValue
  public static Registration register(AcceleratorProvider provider) {
    return directory().register(provider)::run;
  }

  /** Returns every accelerator, registered or found as a service. This loads their drivers. */
  public static List<AcceleratorInfo> list() {
    return directory().describeAll();
  }

  /** Returns, by type, why the providers whose driver is missing or broken have no device. */
  public static Map<String, String> problems() {
    return directory().problems();
  }

  /**
   * Returns the state of an accelerator's memory.
   *
   * @throws MillraceException with NOT_FOUND, listing the devices, if there is no such accelerator
   */
  public static MemoryStatistics memory(Device device) {
    return directory().describe(device.name()).memory();
  }

  /**
   * Limits the memory that is taken from an accelerator. The default is all that it has.
   *
   * @throws MillraceException with NOT_FOUND, listing the devices, if there is no such accelerator
   */
  public static void limitMemory(Device device, long bytes) {
    require(bytes > 0, "A memory limit must be positive, but is %d.", bytes);
    directory().limitMemory(device.name(), bytes);
  }
}
