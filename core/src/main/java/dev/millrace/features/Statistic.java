package dev.millrace.features;

import dev.millrace.Tensor;

/** What one layer gathers during a pass over the data. The layer changes only at the end. */
interface Statistic {
  /** Takes in some values of the layer's input. */
  void add(Tensor values);

  /** Stores the result in the layer, which is then adapted. */
  void finish();
}
