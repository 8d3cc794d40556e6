package dev.millrace.spark;

import dev.millrace.model.ModelLoader;
import dev.millrace.model.SavedModel;
import java.io.Serializable;
import java.lang.ref.SoftReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Names a model to the tasks of an executor, which share one loaded copy of it.
 *
 * @param tags those of the meta graph, or null for the default one
 */
record ExecutorModel(ModelShipment archive, @Nullable List<String> tags) implements Serializable {
  /** How often this JVM has loaded a model. */
  static final AtomicInteger LOADS = new AtomicInteger();

  private record Key(String archive, @Nullable List<String> tags, int threads) {}

  /** Ops may read assets at any time, so the model is good only while Spark keeps its folder. */
  private record Loaded(SavedModel model, Path folder) {}

  /** The references are soft, so that a model that is no longer used makes room for the next. */
  private static final Map<Key, SoftReference<Loaded>> LOADED = new HashMap<>();

  static ModelLoader loader(@Nullable List<String> tags) {
    return tags == null
        ? SavedModel.loader()
        : SavedModel.loader().tags(tags.toArray(String[]::new));
  }

  /**
   * Returns the size of a model's pool. Each task computes on its own thread, and the tasks that
   * run at once share the pool's others, so these make up for the further cores of all of them.
   */
  static int threads(int taskCores, int executorCores) {
    return 1 + (taskCores - 1) * Math.max(1, executorCores / taskCores);
  }

  /** Returns the model, for the task that runs on this thread. */
  SavedModel get() {
    int cores = Math.max(1, TaskContext.get().cpus());
    int threads = threads(cores, SparkEnv.get().conf().getInt("spark.executor.cores", cores));
    var key = new Key(archive.name(), tags, threads);
    synchronized (LOADED) {
      SoftReference<Loaded> known = LOADED.get(key);
      Loaded loaded = known == null ? null : known.get();
      if (loaded == null || !Files.exists(loaded.folder)) {
        Path folder = archive.unpack(Path.of(SparkFiles.getRootDirectory()).toAbsolutePath());
        loaded = new Loaded(loader(tags).threads(threads).load(folder), folder);
        LOADED.put(key, new SoftReference<>(loaded));
        LOADS.incrementAndGet();
      }
      return loaded.model;
    }
  }
}
