/** Devices and plugins that are reached through native libraries. */
module dev.millrace.accelerator {
  requires transitive dev.millrace;
  requires static com.google.errorprone.annotations;

  provides dev.millrace.spi.AcceleratorProvider with
      dev.millrace.accelerator.opencl.OpenClProvider;
}
