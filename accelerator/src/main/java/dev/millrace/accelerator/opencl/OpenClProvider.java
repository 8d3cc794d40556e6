package dev.millrace.accelerator.opencl;

import dev.millrace.spi.Accelerator;
import dev.millrace.spi.AcceleratorProvider;
import java.util.List;

/** Provides the devices of every OpenCL platform, with the GPUs first. */
public final class OpenClProvider implements AcceleratorProvider {
  /** Creates the provider, which loads nothing yet. */
  public OpenClProvider() {}

  @Override
  public String type() {
    return "OPENCL";
  }

  @Override
  public List<Accelerator> accelerators() {
    return Hardware.all(Driver.load()).stream().<Accelerator>map(OpenClDevice::new).toList();
  }
}
