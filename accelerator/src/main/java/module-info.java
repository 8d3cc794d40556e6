/** Devices and plugins that are reached through native libraries. */
@SuppressWarnings("requires-automatic") // Protobuf has no descriptor.
module dev.millrace.accelerator {
  requires transitive dev.millrace;
  requires com.google.protobuf;
  requires static com.google.errorprone.annotations;

  exports dev.millrace.accelerator.plugin;

  provides dev.millrace.spi.AcceleratorProvider with
      dev.millrace.accelerator.opencl.OpenClProvider;
}
