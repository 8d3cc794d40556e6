package dev.millrace.kernel.snapshot;

import dev.millrace.format.snapshot.SavedDataset;
import dev.millrace.format.snapshot.StoredDataset;
import dev.millrace.kernel.data.DatasetNode;
import dev.millrace.kernel.data.ElementIterator;
import dev.millrace.kernel.data.HostDataset;
import dev.millrace.kernel.data.IterationContext;
import dev.millrace.kernel.data.SplitProvider;
import dev.millrace.types.Cancellation;
import java.nio.file.Path;
import java.util.List;

/** The elements of a saved dataset, in the order that a function gives its shards. */
final class LoadDataset extends HostDataset {
  private final FinishedRun run;

  LoadDataset(DatasetNode node) {
    super(node);
    Path folder = node.files().forReading(node.scalar("path").asString());
    run = new FinishedRun(node, new SavedDataset(StoredDataset.open(folder).root()));
  }

  @Override
  public long cardinality() {
    return run.metadata().getNumElements();
  }

  @Override
  public List<SplitProvider> splitProviders() {
    return run.elements(new IterationContext(new Cancellation())).splitProviders();
  }

  @Override
  public ElementIterator iterator(IterationContext context) {
    return run.elements(context).iterator(context);
  }
}
