package dev.millrace.kernel.data;

import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Resource;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import java.util.List;
import java.util.function.Function;

/** The ops that make datasets and read them. */
public final class DataFamily {
  private DataFamily() {}

  public static void register(Kernels kernels) {
    registerSources(kernels);
    registerFunctions(kernels);
    registerGroups(kernels);
    registerSelections(kernels);
    registerUnchanged(kernels);
    registerResources(kernels);
    WholeDatasetOps.register(kernels);
    IteratorOps.register(kernels);
    MultiDeviceIterator.register(kernels);
  }

  private static void registerSources(Kernels kernels) {
    DatasetOps.add(kernels, RangeDataset::new, "RangeDataset");
    DatasetOps.add(kernels, ListDataset::of, "ListDataset", "TensorDataset");
    DatasetOps.add(kernels, TensorSliceDataset::new, "TensorSliceDataset");
    DatasetOps.add(kernels, SparseSliceDataset::new, "SparseTensorSliceDataset");
    DatasetOps.add(kernels, GeneratorDataset::new, "GeneratorDataset");
    DatasetOps.add(kernels, RandomDataset::new, "RandomDatasetV2");
    addWithOldName(kernels, RandomDataset::new, "RandomDataset");
  }

  private static void registerFunctions(Kernels kernels) {
    addWithOldName(kernels, MapDataset::new, "MapDataset", "MapAndBatchDataset");
    DatasetOps.add(kernels, MapDataset::new, "ParallelMapDataset", "ParallelMapDatasetV2");
    DatasetOps.add(kernels, FilterDataset::new, "FilterDataset", "ParallelFilterDataset");
    addWithOldName(kernels, TakeWhileDataset::new, "TakeWhileDataset");
    addWithOldName(kernels, ScanDataset::new, "ScanDataset");
    addWithOldName(kernels, InterleaveDataset::new, "ParallelInterleaveDataset");
    DatasetOps.add(
        kernels,
        InterleaveDataset::new,
        "FlatMapDataset",
        "InterleaveDataset",
        "LegacyParallelInterleaveDatasetV2",
        "ParallelInterleaveDatasetV2",
        "ParallelInterleaveDatasetV3",
        "ParallelInterleaveDatasetV4");
  }

  private static void registerGroups(Kernels kernels) {
    DatasetOps.add(
        kernels, BatchDataset::stacked, "BatchDataset", "BatchDatasetV2", "ParallelBatchDataset");
    DatasetOps.add(kernels, BatchDataset::padded, "PaddedBatchDataset", "PaddedBatchDatasetV2");
    addWithOldName(kernels, BatchDataset::sparse, "DenseToSparseBatchDataset");
    addWithOldName(kernels, UnbatchDataset::new, "UnbatchDataset");
    addWithOldName(kernels, RebatchDataset::new, "RebatchDataset");
    DatasetOps.add(kernels, RebatchDataset::new, "RebatchDatasetV2");
    DatasetOps.add(kernels, WindowDataset::new, "WindowDataset");
    addWithOldName(kernels, WindowDataset::new, "SlidingWindowDataset");
    addWithOldName(kernels, GroupByWindowDataset::new, "GroupByWindowDataset");
    addWithOldName(kernels, GroupByReducerDataset::new, "GroupByReducerDataset");
    DatasetOps.add(kernels, ZipDataset::new, "ZipDataset");
    DatasetOps.add(kernels, ConcatenateDataset::new, "ConcatenateDataset");
  }

  private static void registerSelections(Kernels kernels) {
    DatasetOps.add(
        kernels,
        ShuffleDataset::new,
        "ShuffleDataset",
        "ShuffleDatasetV2",
        "ShuffleDatasetV3",
        "ShuffleAndRepeatDataset",
        "ShuffleAndRepeatDatasetV2");
    DatasetOps.add(kernels, RepeatDataset::new, "RepeatDataset");
    DatasetOps.add(kernels, TakeDataset::new, "TakeDataset");
    DatasetOps.add(kernels, SkipDataset::new, "SkipDataset");
    DatasetOps.add(kernels, ShardDataset::new, "ShardDataset");
    DatasetOps.add(kernels, SamplingDataset::new, "SamplingDataset");
    addWithOldName(kernels, AutoShardDataset::new, "AutoShardDataset");
    addWithOldName(kernels, ChoiceDataset::new, "DirectedInterleaveDataset");
    addWithOldName(kernels, IgnoreErrorsDataset::new, "IgnoreErrorsDataset");
    addWithOldName(kernels, UniqueDataset::new, "UniqueDataset");
  }

  private static void registerUnchanged(Kernels kernels) {
    DatasetOps.add(kernels, UnchangedDataset::prefetched, "PrefetchDataset");
    DatasetOps.add(kernels, UnchangedDataset::rewritten, "RewriteDataset");
    addWithOldName(kernels, UnchangedDataset::delayed, "SleepDataset");
    DatasetOps.add(kernels, AssertCardinalityDataset::new, "AssertCardinalityDataset");
    DatasetOps.add(
        kernels,
        node ->
            node.scalar("filename").asString().isEmpty()
                ? new MemoryCacheDataset(node)
                : new FileCacheDataset(node),
        "CacheDataset",
        "CacheDatasetV2");
    DatasetOps.add(
        kernels,
        UnchangedDataset::plain,
        "OptionsDataset",
        "FinalizeDataset",
        "ModelDataset",
        "OptimizeDataset",
        "OptimizeDatasetV2");
    addWithOldName(
        kernels,
        UnchangedDataset::plain,
        "MaxIntraOpParallelismDataset",
        "PrivateThreadPoolDataset",
        "ThreadPoolDataset",
        "NonSerializableDataset",
        "LatencyStatsDataset",
        "BytesProducedStatsDataset");
    addWithOldName(
        kernels, node -> node.datasets("input_datasets").getFirst(), "ChooseFastestDataset");
  }

  private static void registerResources(Kernels kernels) {
    ShapeRule scalar = ShapeRule.SCALAR;
    for (String op :
        List.of(
            "DummySeedGenerator",
            "DummyMemoryCache",
            "DummyIterationCounter",
            "ThreadPoolHandle",
            "ExperimentalThreadPoolHandle")) {
      kernels
          .add(
              op,
              scalar,
              setup ->
                  call -> call.setOutput(0, HostTensor.scalar(setup.resources().anonymous(op))))
          .readsOnly();
    }
    for (String op : List.of("AnonymousSeedGenerator", "AnonymousRandomSeedGenerator")) {
      kernels.add(op, scalar, setup -> Handles.anonymous(setup, DataFamily::seedGenerator));
    }
    kernels.add(
        "AnonymousMemoryCache",
        scalar,
        setup -> Handles.anonymous(setup, _ -> new MemoryCacheDataset.Cache()));
    for (String kind :
        List.of(
            "Iterator",
            "MultiDeviceIterator",
            "SeedGenerator",
            "RandomSeedGenerator",
            "MemoryCache")) {
      kernels.addPlain("Delete" + kind, scalar, call -> call.input(0).asHandle().destroy());
    }
  }

  private static Resource seedGenerator(KernelCall call) {
    boolean varies = call.inputCount() < 3 || call.input(2).asBoolean();
    return new SeedGenerator(call.input(0).asLong(), call.input(1).asLong(), varies);
  }

  /** Adds ops that graphs of TensorFlow 1 call "Experimental". */
  private static void addWithOldName(
      Kernels kernels, Function<DatasetNode, HostDataset> maker, String... ops) {
    for (String op : ops) {
      DatasetOps.add(kernels, maker, op, "Experimental" + op);
    }
  }
}
