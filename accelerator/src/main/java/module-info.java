/** Devices and plugins that are reached through native libraries. */
module dev.millrace.accelerator {
  requires transitive dev.millrace;
  requires dev.millrace.shaded.protobuf;
  requires static com.google.errorprone.annotations;

  exports dev.millrace.accelerator.plugin;

  provides dev.millrace.spi.AcceleratorProvider with
      dev.millrace.accelerator.cuda.CudaProvider,
      dev.millrace.accelerator.opencl.OpenClProvider;
}
