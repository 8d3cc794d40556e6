package dev.millrace.model;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Device;
import dev.millrace.bridge.Bridge;
import dev.millrace.cpu.jit.WarmUp;
import dev.millrace.cpu.product.Product;
import dev.millrace.eager.DeviceChoice;
import dev.millrace.format.GraphFiles;
import dev.millrace.host.Limits;
import dev.millrace.model.files.ModelFiles;
import dev.millrace.model.files.ModelPath;
import dev.millrace.model.graph.MetaGraph;
import dev.millrace.model.graph.ModelGraph;
import dev.millrace.proto.GraphDef;
import dev.millrace.runtime.Engine;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.runtime.events.Span;
import dev.millrace.spi.CustomOp;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Loads models with settings other than the defaults. It is immutable: each setter returns a new
 * loader.
 *
 * {@snippet :
 * SavedModel model = SavedModel.loader().threads(1).load(Path.of("churn"));
 * }
 */
public final class ModelLoader {
  static final ModelLoader DEFAULT = new ModelLoader(new Settings());

  /** Changed only while a new loader is being made. */
  private static final class Settings {
    @Nullable Set<String> tags;
    int threads;
    List<Path> readable = List.of();
    List<Path> writable = List.of();
    List<CustomOp> ops = List.of();
    boolean warmsUp;
    boolean checksShapes = true;
    @Nullable Device device;
    DType weights = DType.FLOAT32;
  }

  private final Settings settings;

  private ModelLoader(Settings settings) {
    this.settings = settings;
  }

  private ModelLoader with(Consumer<Settings> change) {
    var copy = new Settings();
    copy.tags = settings.tags;
    copy.threads = settings.threads;
    copy.readable = settings.readable;
    copy.writable = settings.writable;
    copy.ops = settings.ops;
    copy.warmsUp = settings.warmsUp;
    copy.checksShapes = settings.checksShapes;
    copy.device = settings.device;
    copy.weights = settings.weights;
    change.accept(copy);
    return new ModelLoader(copy);
  }

  /**
   * Chooses the meta graph that has exactly these tags. The default is the only meta graph, or else
   * the one tagged {@code serve}.
   */
  public ModelLoader tags(String... names) {
    return with(next -> next.tags = Set.copyOf(List.of(names)));
  }

  /**
   * Limits the threads that one call uses, the caller's own included: 1 means the caller's only.
   * The default is one for each processor.
   */
  public ModelLoader threads(int count) {
    require(count >= 1, "A model needs at least 1 thread, not %d.", count);
    return with(next -> next.threads = count);
  }

  /** Lets the model's ops read a file, or anything in a folder, besides the model's own folder. */
  public ModelLoader allowReading(Path path) {
    return with(next -> next.readable = plus(next.readable, path));
  }

  /** Lets the model's ops read and write in a folder. By default they can write nothing. */
  public ModelLoader allowWriting(Path folder) {
    return with(next -> next.writable = plus(next.writable, folder));
  }

  /** Supplies an op that the model uses and Millrace lacks. */
  public ModelLoader op(CustomOp op) {
    return with(next -> next.ops = plus(next.ops, op));
  }

  /**
   * Makes {@link #load} call the model until it runs at full speed. The calls are those in its
   * {@code assets.extra/tf_serving_warmup_requests}, or else have made-up inputs for the default
   * signature. If that takes none, a warning is logged: call {@link ModelFunction#warmUp} with a
   * sample then.
   */
  public ModelLoader warmUp(boolean on) {
    return with(next -> next.warmsUp = on);
  }

  /**
   * With false, a signature that is called with a map runs on inputs of any shape, as it does in
   * TensorFlow Serving. Some models declare narrower shapes than they are used with. If an op then
   * refuses its input, the error still names the input whose shape is not the declared one.
   */
  public ModelLoader checkShapes(boolean on) {
    return with(next -> next.checksShapes = on);
  }

  /**
   * Runs the ops that an accelerator, such as {@code OPENCL:0}, has kernels for on that device.
   * {@code CPU:0} asks for no accelerator at all. Loading gives NOT_FOUND, with a list of the
   * devices, if there is no such device.
   */
  public ModelLoader device(Device preferred) {
    return with(next -> next.device = preferred);
  }

  /**
   * Rounds the large weights of products and convolutions to {@code BFLOAT16} or {@code INT8},
   * which speeds up a model that is limited by reading them, such as a language model that
   * generates text. It changes the results, but not the variables. The default is {@code FLOAT32}.
   */
  public ModelLoader weights(DType dtype) {
    require(
        dtype == DType.FLOAT32 || dtype == DType.BFLOAT16 || dtype == DType.INT8,
        "Weights can be float32, bfloat16 or int8, but not %s.",
        dtype);
    return with(next -> next.weights = dtype);
  }

  private static <T> List<T> plus(List<T> items, T added) {
    return Stream.concat(items.stream(), Stream.of(added)).toList();
  }

  /**
   * Loads a SavedModel: reads its graph, restores its variables and fills its tables.
   *
   * @param path its folder or its {@code saved_model.pb}, on any file system
   * @throws MillraceException if the files are missing, damaged or something else
   */
  public SavedModel load(Path path) {
    try (Span span = Span.modelLoad(path)) {
      ModelPath found = ModelPath.of(path);
      anticipateCalls();
      var stored = MetaGraph.read(found, settings.tags);
      var model =
          new SavedModel(
              stored,
              files(found),
              new ModelGraph(stored.graphDef(), engine(found)),
              settings.checksShapes);
      if (settings.warmsUp) {
        model.warmUp();
      }
      span.succeed(stored.graphDef().getNodeCount());
      return model;
    } catch (OutOfMemoryError e) {
      throw Limits.outOfHeap("The model " + path, e);
    }
  }

  /**
   * Loads a frozen graph.
   *
   * @param file a {@code GraphDef} in binary or text, on any file system
   * @throws MillraceException if the file is missing, damaged or something else
   */
  public FrozenGraph loadFrozen(Path file) {
    try (Span span = Span.modelLoad(file)) {
      ModelPath found = ModelPath.of(file);
      anticipateCalls();
      GraphDef graph = GraphFiles.readGraphDef(found.require(ModelPath.Kind.GRAPH));
      var frozen = new FrozenGraph(new ModelGraph(graph, engine(found)));
      span.succeed(graph.getNodeCount());
      return frozen;
    } catch (OutOfMemoryError e) {
      throw Limits.outOfHeap("The model " + file, e);
    }
  }

  /**
   * Describes a SavedModel, a frozen graph or a checkpoint, without running any of it or reading
   * its weights. It works for a model that has unsupported ops, or whose weights are missing.
   */
  public ModelSummary inspect(Path path) {
    try {
      return summary(ModelPath.of(path));
    } catch (OutOfMemoryError e) {
      throw Limits.outOfHeap("The model " + path, e);
    }
  }

  private ModelSummary summary(ModelPath found) {
    return switch (found.kind()) {
      case SAVED_MODEL -> {
        var stored = MetaGraph.read(found, settings.tags);
        yield Summaries.of(stored, new ModelGraph(stored.graphDef(), engine(found)), files(found));
      }
      case GRAPH ->
          Summaries.of(new ModelGraph(GraphFiles.readGraphDef(found.path()), engine(found)));
      case CHECKPOINT -> Summaries.ofCheckpoint(found.path());
    };
  }

  /** Lets the JIT compiler work on the kernels while the model is read. */
  private static void anticipateCalls() {
    WarmUp.expectWork();
    Product.anticipate();
  }

  private ModelFiles files(ModelPath model) {
    return new ModelFiles(model, settings.readable, settings.writable);
  }

  private Engine engine(ModelPath model) {
    EngineOptions options =
        EngineOptions.defaults().withSoftPlacement(true).withFiles(files(model));
    Device device = settings.device;
    int threads = settings.threads;
    options = device == null ? options : DeviceChoice.prefer(device.name(), options);
    var engine = new Engine(threads == 0 ? options : options.withThreads(threads));
    engine.constants().roundWeightsTo(settings.weights);
    for (CustomOp op : settings.ops) {
      op.register(Bridge.context(engine));
    }
    return engine;
  }
}
