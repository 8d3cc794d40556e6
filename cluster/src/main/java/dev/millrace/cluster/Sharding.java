package dev.millrace.cluster;

/** How the workers of a {@link DataService} share a dataset. */
public enum Sharding {
  /** Every worker produces the whole dataset, so a pass has each element once for each worker. */
  OFF,
  /**
   * Workers take the files or other elements of the dataset's source as they need them, so a pass
   * has each element once, or at most once if a worker dies.
   */
  DYNAMIC
}
