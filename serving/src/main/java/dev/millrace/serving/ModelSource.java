package dev.millrace.serving;

import static dev.millrace.host.Arguments.require;

import dev.millrace.model.ModelLoader;
import dev.millrace.model.SavedModel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * Where a model's versions are, and how they are served. It is immutable: each {@code with} method
 * returns a new source.
 */
public final class ModelSource {
  private final String name;
  private final Path base;
  private final ModelLoader loader;
  private final VersionPolicy versions;
  private final Map<String, Long> labels;
  private final Batching batching;
  private final boolean warmsUp;

  private ModelSource(
      String name,
      Path base,
      ModelLoader loader,
      VersionPolicy versions,
      Map<String, Long> labels,
      Batching batching,
      boolean warmsUp) {
    this.name = name;
    this.base = base;
    this.loader = loader;
    this.versions = versions;
    this.labels = Map.copyOf(labels);
    this.batching = batching;
    this.warmsUp = warmsUp;
  }

  /**
   * Serves the latest version in a folder, warmed up and with automatic batching.
   *
   * @param base a folder on any file system that holds a SavedModel in {@code 1}, {@code 2} and so
   *     on, or that is a SavedModel itself, which then counts as version 1
   */
  public static ModelSource of(String name, Path base) {
    require(!name.isEmpty(), "The model in %s needs a name.", base);
    return new ModelSource(
        name,
        base,
        SavedModel.loader(),
        VersionPolicy.latest(1),
        Map.of(),
        Batching.automatic(),
        true);
  }

  /** Loads each version with these settings, such as its tags or its device. */
  public ModelSource withLoader(ModelLoader loader) {
    return new ModelSource(name, base, loader, versions, labels, batching, warmsUp);
  }

  /** Serves other versions than the latest one. */
  public ModelSource withVersions(VersionPolicy versions) {
    return new ModelSource(name, base, loader, versions, labels, batching, warmsUp);
  }

  /** Gives a version a name, such as {@code canary}, for {@link ServedModel#withLabel}. */
  public ModelSource withLabel(String label, long version) {
    var more = new HashMap<>(labels);
    more.put(label, version);
    return new ModelSource(name, base, loader, versions, more, batching, warmsUp);
  }

  /** Changes which calls are merged. */
  public ModelSource withBatching(Batching batching) {
    return new ModelSource(name, base, loader, versions, labels, batching, warmsUp);
  }

  /**
   * With false, lets a version take calls as soon as it is loaded. Its first ones are then slow.
   */
  public ModelSource withWarmUp(boolean warmsUp) {
    return new ModelSource(name, base, loader, versions, labels, batching, warmsUp);
  }

  /** Returns the model's name, as it appears in metrics and errors. */
  public String name() {
    return name;
  }

  /** Returns the folder that is watched. */
  public Path base() {
    return base;
  }

  /** Returns the version that each label stands for. */
  public Map<String, Long> labels() {
    return labels;
  }

  ModelLoader loader() {
    return loader;
  }

  VersionPolicy versions() {
    return versions;
  }

  Batching batching() {
    return batching;
  }

  boolean warmsUp() {
    return warmsUp;
  }

  @Override
  public String toString() {
    return "'" + name + "' in " + base + ", " + versions;
  }
}
