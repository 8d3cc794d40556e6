package dev.millrace.spi;

import dev.millrace.types.MillraceException;
import java.util.List;

/**
 * The source of all {@link Accelerator}s of one type. Declare it as a service, and it is found when
 * a program asks for that type; or hand it to {@link Accelerators#register}.
 */
public interface AcceleratorProvider {
  /** Returns the type in its devices' names, such as {@code OPENCL}, without loading a driver. */
  String type();

  /**
   * Returns the devices, in the order of their indexes. Once it has succeeded, it is not called
   * again.
   *
   * @throws MillraceException if the driver is missing or broken, saying what to do about it
   */
  List<Accelerator> accelerators();
}
