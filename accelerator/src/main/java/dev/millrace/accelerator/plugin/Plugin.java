package dev.millrace.accelerator.plugin;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.spi.Accelerators;
import dev.millrace.spi.CustomOp;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A native library that was written for TensorFlow's plugin interfaces, and adds devices, ops,
 * kernels or filesystems to this process. It runs with all the rights of the process.
 *
 * {@snippet :
 * Plugin.load(Path.of("libacme.so"));
 * SavedModel model = SavedModel.load(Path.of("churn"));   // runs what it can on ACME:0
 * }
 */
public final class Plugin implements AutoCloseable {
  /** By the linker's handle. Libraries are never unloaded, so refused ones are remembered too. */
  private static final Map<Long, Plugin> OPENED = new LinkedHashMap<>();

  private static final Map<String, Path> PLATFORM_NAMES = new HashMap<>();

  private final Path file;
  private final long library;
  private final List<KernelDefinition> kernels = new ArrayList<>();
  private final List<CustomOp> customOps = new ArrayList<>();
  private final List<String> schemes = new ArrayList<>();

  /** What shutting down does, from first to last. */
  private final Deque<Runnable> cleanups = new ArrayDeque<>();

  private @Nullable Platform platform;
  private @Nullable MillraceException failure;
  private boolean closed;

  private Plugin(Path file, long library) {
    this.file = file;
    this.library = library;
  }

  /**
   * Loads a library and calls its entry points, unless that has been done. Its devices are used by
   * the contexts and models that are created afterwards, and its schemes work at once.
   *
   * <p>The library is first loaded in a second JVM, in case that ends the process. The property
   * {@code millrace.plugins.trialSeconds} limits this trial, and 0 turns it off.
   *
   * @throws MillraceException with NOT_FOUND if the file cannot be opened, or imports a symbol that
   *     Millrace lacks; FAILED_PRECONDITION if it ends the trial's process, leaves out something
   *     that is required, or has been shut down; DEADLINE_EXCEEDED if the trial takes too long;
   *     ALREADY_EXISTS if its platform, device type or a scheme is taken; UNIMPLEMENTED if there is
   *     an {@link #obstacle}; or the status that the plugin itself sets. Nothing of it is then in
   *     use, except that a bad scheme does not hold back the rest.
   */
  @CanIgnoreReturnValue
  public static synchronized Plugin load(Path file) {
    try {
      if (!file.getFileSystem().equals(FileSystems.getDefault())) {
        throw StatusCode.INVALID_ARGUMENT.error("A library must be a local file. Copy it first.");
      }
      Plugin plugin = open(file.toAbsolutePath());
      if (plugin.failure != null) {
        throw plugin.failure;
      }
      if (plugin.closed) {
        throw StatusCode.FAILED_PRECONDITION.error(
            "It has been shut down, and a library is initialized only once in a process.");
      }
      return plugin;
    } catch (MillraceException e) {
      throw e.at("Cannot load the plugin " + file);
    }
  }

  /** Returns the plugins that are in use, in the order in which they were loaded. */
  public static synchronized List<Plugin> loaded() {
    return OPENED.values().stream().filter(plugin -> !plugin.closed).toList();
  }

  /** Says why no plugin can be loaded on this system or by this build, if none can. */
  public static Optional<String> obstacle() {
    return HostLibrary.obstacle();
  }

  private static Plugin open(Path file) {
    HostLibrary.load();
    var linking = new Linking(file);
    if (HostLibrary.findOpen(file) == 0) {
      TrialLoad.check(loaded().stream().map(Plugin::file).toList(), file);
    }
    // Static initializers may register ops and kernels while the library is being opened.
    List<KernelDefinition> staged = new ArrayList<>();
    List<OpDefinition> defined = new ArrayList<>();
    KernelRegistry.stageIn(staged);
    OpRegistry.recordIn(defined);
    try {
      long library = linking.open();
      Plugin plugin = OPENED.get(library);
      if (plugin == null) {
        plugin = new Plugin(file, library);
        OPENED.put(library, plugin);
        plugin.start(staged, defined);
        plugin.checkFurtherLibraries(linking);
      }
      return plugin;
    } finally {
      KernelRegistry.stageIn(null);
      OpRegistry.recordIn(null);
      HostLibrary.disconnectAtExit();
    }
  }

  private void start(List<KernelDefinition> staged, List<OpDefinition> defined) {
    cleanups.push(() -> OpRegistry.removeAll(defined));
    try {
      startPlatform();
      startKernels();
      startOptimizer();
      startProfiler();
      if (platform != null) {
        platform.createDevices();
      }
      KernelRegistry.stageIn(null);
      kernels.addAll(staged);
      KernelRegistry.addAll(kernels);
      cleanups.push(() -> KernelRegistry.removeAll(kernels));
      offerOps(defined);
      if (platform != null) {
        cleanups.push(Accelerators.register(platform)::close);
      }
    } catch (MillraceException e) {
      failure = e;
      close();
      return;
    }
    try {
      startFilesystems();
    } catch (MillraceException e) {
      failure = e;
      if (platform == null && kernels.isEmpty() && defined.isEmpty() && schemes.isEmpty()) {
        close();
      }
    }
  }

  /** Comes last, since any entry point may open a library. */
  private void checkFurtherLibraries(Linking linking) {
    try {
      linking.checkFurtherLibraries();
    } catch (MillraceException e) {
      failure = e;
      close();
    }
  }

  private void startPlatform() {
    long init = HostLibrary.find(library, "SE_InitPlugin");
    if (init == 0) {
      return;
    }
    var started = new Platform(init);
    cleanups.push(started::destroy);
    started.check();
    Path owner = PLATFORM_NAMES.putIfAbsent(started.name(), file);
    if (owner != null) {
      throw StatusCode.ALREADY_EXISTS.error(
          "The platform name %s is taken by %s.", started.name(), owner);
    }
    cleanups.push(() -> PLATFORM_NAMES.remove(started.name()));
    started.createTables();
    platform = started;
  }

  private void startKernels() {
    long init = HostLibrary.find(library, "TF_InitKernel");
    HostFunctions.checked(() -> Native.callIfPresent(init));
  }

  private void offerOps(List<OpDefinition> defined) {
    var lifetime = new Lifetime();
    var cpuKernels = new CpuKernels();
    cleanups.push(() -> lifetime.end(cpuKernels::close));
    defined.stream()
        .filter(OpDefinition::isUsable)
        .forEach(op -> customOps.add(op.toCustomOp(lifetime, cpuKernels)));
  }

  /** A plugin may count on this call, though its optimizer is never run. */
  private void startOptimizer() {
    long init = HostLibrary.find(library, "TF_InitGraph");
    if (init != 0) {
      Struct registration =
          Struct.registration("TP_OptimizerRegistrationParams", 56)
              .set(40, new Struct("TP_OptimizerConfigs", 92))
              .set(48, new Struct("TP_Optimizer", 40));
      Status.call("TF_InitGraph", init, registration.address());
    }
  }

  /** As for the optimizer. */
  private void startProfiler() {
    long init = HostLibrary.find(library, "TF_InitProfiler");
    if (init != 0) {
      var profiler = new Struct("TP_Profiler", 24);
      var functions = new Struct("TP_ProfilerFns", 40);
      Struct registration =
          Struct.registration("TF_ProfilerRegistrationParams", 64)
              .set(32, profiler)
              .set(40, functions);
      Status.call("TF_InitProfiler", init, registration.address());
      cleanups.push(() -> Native.callIfPresent(registration.get(56), functions.address()));
      cleanups.push(() -> Native.callIfPresent(registration.get(48), profiler.address()));
    }
  }

  private void startFilesystems() {
    long init = HostLibrary.find(library, "TF_InitPlugin");
    if (init != 0) {
      SchemeRegistration.run(
          init,
          (scheme, filesystem) -> {
            schemes.add(scheme);
            cleanups.push(filesystem::shutDown);
          });
    }
  }

  /** Returns the library's file. */
  public Path file() {
    return file;
  }

  /** Returns the type of its devices, such as {@code XPU}, if it is a device plugin. */
  public Optional<String> deviceType() {
    return Optional.ofNullable(platform).map(Platform::type);
  }

  /** Returns the ops for which it has registered kernels, sorted. */
  public List<String> ops() {
    return kernels.stream().map(kernel -> kernel.op).distinct().sorted().toList();
  }

  /**
   * Returns the ops that it has defined, to be registered with a context or given to a model. Ops
   * that take references, or whose names start with an underscore, are left out.
   */
  public List<CustomOp> customOps() {
    return List.copyOf(customOps);
  }

  /** Returns the schemes that it serves. */
  public List<String> schemes() {
    return List.copyOf(schemes);
  }

  /**
   * Shuts the plugin down for good, once the calls that are in it have returned. Its files, its
   * schemes and the tensors that are only on its devices give FAILED_PRECONDITION from then on. A
   * program that needs the plugin to the end need not call this, and a second call does nothing.
   */
  @Override
  public void close() {
    synchronized (Plugin.class) {
      closed = true;
      while (!cleanups.isEmpty()) {
        cleanups.pop().run();
      }
    }
  }

  @Override
  public String toString() {
    return file.toString();
  }
}
