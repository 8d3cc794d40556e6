/** TensorFlow's runtime: models, eager ops, graphs, gradients and training, in one process. */
// The sibling modules are built later, and RE2/J has no descriptor.
@SuppressWarnings({"module", "requires-automatic"})
module dev.millrace {
  requires dev.millrace.shaded.protobuf;
  requires org.apache.commons.numbers.gamma;
  requires re2j;
  requires static com.google.errorprone.annotations;
  requires static jdk.incubator.vector;
  requires static jdk.jfr;
  requires static jdk.management;
  requires static transitive org.jspecify;

  exports dev.millrace;
  exports dev.millrace.autodiff;
  exports dev.millrace.data;
  exports dev.millrace.features;
  exports dev.millrace.fs;
  exports dev.millrace.model;
  exports dev.millrace.nn;
  exports dev.millrace.parallel;
  exports dev.millrace.spi;
  exports dev.millrace.types;
  exports dev.millrace.bridge to
      dev.millrace.accelerator,
      dev.millrace.cluster,
      dev.millrace.serving;
  exports dev.millrace.compiler to
      dev.millrace.cluster;
  exports dev.millrace.compiler.analysis to
      dev.millrace.cluster;
  exports dev.millrace.compiler.passes to
      dev.millrace.cluster;
  exports dev.millrace.cpu.jit to
      dev.millrace.serving;
  exports dev.millrace.data.bridge to
      dev.millrace.cluster;
  exports dev.millrace.eager to
      dev.millrace.accelerator,
      dev.millrace.cluster,
      dev.millrace.serving;
  exports dev.millrace.expr to
      dev.millrace.accelerator;
  exports dev.millrace.format to
      dev.millrace.cluster;
  exports dev.millrace.format.record to
      dev.millrace.cluster;
  exports dev.millrace.format.snapshot to
      dev.millrace.cluster;
  exports dev.millrace.fs.atomic to
      dev.millrace.cluster;
  exports dev.millrace.fs.errors to
      dev.millrace.cluster,
      dev.millrace.serving;
  exports dev.millrace.graph to
      dev.millrace.accelerator,
      dev.millrace.cluster;
  exports dev.millrace.host to
      dev.millrace.accelerator,
      dev.millrace.cluster,
      dev.millrace.serving;
  exports dev.millrace.kernel to
      dev.millrace.cluster;
  exports dev.millrace.kernel.array.index to
      dev.millrace.accelerator;
  exports dev.millrace.kernel.data to
      dev.millrace.cluster;
  exports dev.millrace.kernel.data.iterator to
      dev.millrace.cluster;
  exports dev.millrace.kernel.data.serial to
      dev.millrace.cluster;
  exports dev.millrace.kernel.snapshot to
      dev.millrace.cluster;
  exports dev.millrace.model.warmup to
      dev.millrace.serving;
  exports dev.millrace.ops to
      dev.millrace.accelerator,
      dev.millrace.cluster;
  exports dev.millrace.runtime to
      dev.millrace.cluster;
  exports dev.millrace.threads to
      dev.millrace.cluster;
  exports dev.millrace.proto to
      dev.millrace.accelerator,
      dev.millrace.cluster,
      dev.millrace.shaded.protobuf; // It reads and writes text formats by reflection.

  uses dev.millrace.compiler.analysis.KernelSource;
  uses dev.millrace.eager.DeviceDirectory;
  uses dev.millrace.fs.SchemeProvider;
  uses dev.millrace.spi.AcceleratorProvider;
  uses dev.millrace.spi.OpLibrary;

  provides dev.millrace.compiler.analysis.KernelSource with
      dev.millrace.spi.libraries.InstalledLibraries;
  provides dev.millrace.eager.DeviceDirectory with
      dev.millrace.device.Providers;
}
