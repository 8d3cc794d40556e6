package dev.millrace.kernel.data;

import java.util.List;

/** A dataset made of the op's one {@code input_dataset}. */
public abstract class Transformation extends HostDataset {
  protected final HostDataset input;

  protected Transformation(DatasetNode node) {
    super(node);
    this.input = node.dataset("input_dataset");
  }

  @Override
  public final List<HostDataset> inputs() {
    return List.of(input);
  }
}
