package dev.millrace.model;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.Context;
import dev.millrace.Tensor;
import dev.millrace.Variable;
import dev.millrace.bridge.Bridge;
import dev.millrace.bridge.LocalState;
import dev.millrace.bridge.OptionalPart;
import dev.millrace.data.DatasetIterator;
import dev.millrace.format.bundle.BundleReader;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.lookup.TableState;
import dev.millrace.proto.TrackableObjectGraph.TrackableObject;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Matches objects with those of a checkpoint, and assigns their values only if everything fits. */
final class Restoration {
  private record Match(ObjectTree.Entry entry, int storedId) {}

  private final BundleReader files;
  private final Path prefix;
  private final List<TrackableObject> stored;
  private final ObjectTree tree;

  /** The stored object for each entry that has one, by the entry's number. */
  private final Map<Integer, Integer> storedIds = new HashMap<>();

  private final Map<Variable, String> keys = new LinkedHashMap<>();
  private final Map<DatasetIterator, String> positionKeys = new LinkedHashMap<>();
  private final Map<TableState, String> tableKeys = new LinkedHashMap<>();

  /** The parts that keep their state if the checkpoint lacks them. */
  private final Set<Object> optional = new HashSet<>();

  /** The stored objects that hold what a model has not loaded, such as its optimizer. */
  private final Set<Integer> unloaded = new HashSet<>();

  private final List<String> missing = new ArrayList<>();
  private final List<String> mismatches = new ArrayList<>();

  private Restoration(
      Map<String, ?> parts, BundleReader files, Path prefix, List<TrackableObject> stored) {
    this.files = files;
    this.prefix = prefix;
    this.stored = stored;
    this.tree = new ObjectTree(parts);
    matchChildren();
    tree.entries().forEach(this::matchSlots);
    for (ObjectTree.Entry entry : tree.entries()) {
      if (entry.value() instanceof Variable variable) {
        matchVariable(entry, variable);
      } else if (entry.value() instanceof DatasetIterator iterator) {
        matchIterator(entry, iterator);
      } else if (entry.value() instanceof Tensor handle) {
        matchTable(entry, Objects.requireNonNull(LocalState.table(handle)));
      }
    }
  }

  /** Restores, and returns the paths of the variables that the checkpoint does not have. */
  static List<String> run(Map<String, ?> parts, Path prefix, boolean partial) {
    try (var files = new BundleReader(prefix)) {
      List<TrackableObject> stored =
          files.contains(ObjectTree.OBJECTS_KEY)
              ? ObjectGraph.readObjects(files, prefix).getNodesList()
              : List.of();
      var restoration = new Restoration(parts, files, prefix, stored);
      if (restoration.loadMoreOfModels()) {
        restoration = new Restoration(parts, files, prefix, stored);
      }
      if (restoration.mismatches.isEmpty() && restoration.createSlots()) {
        restoration = new Restoration(parts, files, prefix, stored);
      }
      restoration.ignoreOptionalParts();
      restoration.check(partial);
      restoration.assign();
      return List.copyOf(restoration.missing);
    }
  }

  /**
   * What models have left on disk may be state of their saved functions, which must be restored.
   */
  private boolean loadMoreOfModels() {
    boolean any = false;
    for (ObjectTree.Entry entry : tree.entries()) {
      if (!unloaded.isEmpty() && entry.value() instanceof SavedModel model) {
        any |= model.objects().loadCaptured();
      }
    }
    return any;
  }

  private void matchChildren() {
    Deque<Match> pending = new ArrayDeque<>(List.of(new Match(tree.entries().getFirst(), 0)));
    while (!pending.isEmpty()) {
      Match match = pending.remove();
      if (storedIds.putIfAbsent(match.entry.id(), match.storedId) == null) {
        if (match.entry.value() instanceof SavedModel model) {
          matchByName(model.parts(), storedObject(match.storedId));
        }
        ModelObject object = modelObject(match.entry);
        for (var reference : storedObject(match.storedId).getChildrenList()) {
          ObjectTree.Entry child = match.entry.children().get(reference.getLocalName());
          if (child != null) {
            pending.add(new Match(child, reference.getNodeId()));
          } else if (object != null && object.leavesOut(reference.getLocalName())) {
            unloaded.add(reference.getNodeId());
          }
        }
      }
    }
  }

  private static @Nullable ModelObject modelObject(ObjectTree.Entry entry) {
    return switch (entry.value()) {
      case SavedModel model -> model.parts().root();
      case ModelObject object -> object;
      default -> null;
    };
  }

  /**
   * Matches variables that are stored under their own names, which wins over Python's object paths.
   */
  private void matchByName(ModelParts model, TrackableObject root) {
    boolean hasOnlyNames = true;
    for (var reference : root.getChildrenList()) {
      Variable variable = model.byName().get(reference.getLocalName());
      TrackableObject child = storedObject(reference.getNodeId());
      hasOnlyNames &= key(child) != null;
      if (variable != null
          && key(child) != null
          && child.getAttributes(0).getFullName().equals(variable.name())) {
        storedIds.putIfAbsent(tree.entryOf(variable).id(), reference.getNodeId());
      }
    }
    optional.addAll(model.late());
    if (hasOnlyNames) {
      optional.addAll(model.optional());
    }
  }

  private void addMissing(ObjectTree.Entry entry) {
    if (!optional.contains(entry.value())) {
      missing.add(entry.plainPath());
    }
  }

  private void matchSlots(ObjectTree.Entry owner) {
    Map<List<?>, Integer> slotIds = new HashMap<>();
    for (var slot : counterpart(owner).getSlotVariablesList()) {
      slotIds.put(
          List.of(slot.getOriginalVariableNodeId(), slot.getSlotName()),
          slot.getSlotVariableNodeId());
    }
    for (ObjectTree.Slot slot : owner.slots()) {
      if (owner.value() instanceof OptionalPart) {
        optional.add(slot.value().value());
      }
      Integer id = slotIds.get(List.of(storedId(slot.of()), slot.name()));
      if (id != null) {
        storedIds.putIfAbsent(slot.value().id(), id);
      }
    }
  }

  private void matchVariable(ObjectTree.Entry entry, Variable variable) {
    // A TensorFlow 1 checkpoint has no objects, only names.
    String key = stored.isEmpty() ? entry.plainPath() : key(counterpart(entry));
    if (key == null || !files.contains(key)) {
      addMissing(entry);
      return;
    }
    keys.put(variable, key);
    if (files.dtype(key) != variable.dtype()
        || !files.shape(key).isCompatibleWith(variable.shape())) {
      mismatches.add(
          "'%s' is %s%s, but was saved as %s%s"
              .formatted(
                  entry.plainPath(),
                  variable.dtype(),
                  variable.shape(),
                  files.dtype(key),
                  files.shape(key)));
    }
  }

  private void matchTable(ObjectTree.Entry entry, TableState table) {
    String key = tableKey(counterpart(entry));
    if (key == null) {
      addMissing(entry);
      return;
    }
    tableKeys.put(table, key);
    if (!table.fits(files, key)) {
      mismatches.add(
          "'%s' is %s, but was saved as %s"
              .formatted(
                  entry.plainPath(),
                  table,
                  TableState.tensorNames(key).stream()
                      .map(name -> files.dtype(name) + files.shape(name).toString())
                      .collect(Collectors.joining(" and "))));
    }
  }

  private @Nullable String tableKey(TrackableObject object) {
    return object.getAttributesCount() > 0
            && TableState.tensorNames(ObjectTree.tableKey(object)).stream()
                .allMatch(files::contains)
        ? ObjectTree.tableKey(object)
        : null;
  }

  private void matchIterator(ObjectTree.Entry entry, DatasetIterator iterator) {
    String key = key(counterpart(entry), ObjectTree.ITERATOR_POSITION);
    if (key != null
        && files.contains(key)
        && files.dtype(key) == DType.STRING
        && files.shape(key).rank() == 0) {
      positionKeys.put(iterator, key);
    } else {
      missing.add(entry.plainPath());
    }
  }

  private static @Nullable String key(TrackableObject object) {
    return key(object, ObjectTree.VARIABLE_VALUE);
  }

  private static @Nullable String key(TrackableObject object, String attributeName) {
    return object.getAttributesList().stream()
        .filter(attribute -> attribute.getName().equals(attributeName))
        .map(TrackableObject.SerializedTensor::getCheckpointKey)
        .findFirst()
        .orElse(null);
  }

  /** Has optimizers create the slots that the checkpoint holds, and tells whether it holds any. */
  private boolean createSlots() {
    Map<Integer, Variable> variables = new HashMap<>();
    for (ObjectTree.Entry entry : tree.entries()) {
      if (entry.value() instanceof Variable variable && keys.containsKey(variable)) {
        variables.put(storedId(entry), variable);
      }
    }
    boolean any = false;
    for (ObjectTree.Entry entry : tree.entries()) {
      for (var slot : counterpart(entry).getSlotVariablesList()) {
        Variable variable = variables.get(slot.getOriginalVariableNodeId());
        if (variable != null && entry.value() instanceof Trackable owner) {
          owner.createSlots(variable);
          any = true;
        }
      }
    }
    return any;
  }

  /** Returns the values that the checkpoint has for our parts, but that no variable takes. */
  private List<String> leftOver() {
    Deque<Integer> pending = new ArrayDeque<>();
    tree.entries().getFirst().children().values().forEach(part -> pending.add(storedId(part)));
    Set<Integer> matched = new HashSet<>(storedIds.values());
    Set<Integer> seen = new HashSet<>(unloaded);
    seen.add(0);
    // A model loads only those of its optimizer's slots that a signature uses.
    Set<Integer> ofModels = new HashSet<>();
    tree.entries().stream()
        .filter(entry -> modelObject(entry) != null)
        .forEach(entry -> ofModels.add(storedId(entry)));
    var left = new TreeSet<String>();
    while (!pending.isEmpty()) {
      int id = pending.remove();
      if (seen.add(id)) {
        TrackableObject object = storedObject(id);
        Optional.ofNullable(key(object)).ifPresent(left::add);
        Optional.ofNullable(matched.contains(id) ? null : tableKey(object)).ifPresent(left::add);
        object.getChildrenList().forEach(child -> pending.add(child.getNodeId()));
        // After a mismatch, no slots were created.
        object.getSlotVariablesList().stream()
            .filter(_ -> mismatches.isEmpty() && !ofModels.contains(id))
            .filter(slot -> matched.contains(slot.getOriginalVariableNodeId()))
            .forEach(slot -> pending.add(slot.getSlotVariableNodeId()));
      }
    }
    keys.values().forEach(left::remove);
    return left.stream()
        .map(key -> ObjectTree.unescape(key.replaceFirst("/\\.ATTRIBUTES/.*", "")))
        .toList();
  }

  /** An optional part does not count as missing if its parent was saved without it. */
  private void ignoreOptionalParts() {
    for (ObjectTree.Entry parent : tree.entries()) {
      for (ObjectTree.Entry part : parent.children().values()) {
        if (part.value() instanceof OptionalPart && storedId(parent) >= 0 && storedId(part) < 0) {
          missing.removeIf(path -> path.startsWith(part.plainPath() + "/"));
        }
      }
    }
  }

  private void check(boolean partial) {
    List<String> problems = new ArrayList<>(mismatches);
    if (!partial || (keys.isEmpty() && positionKeys.isEmpty() && tableKeys.isEmpty())) {
      missing.forEach(path -> problems.add("'" + path + "' was not saved"));
      leftOver()
          .forEach(path -> problems.add("'" + path + "' was saved, but has no variable here"));
    }
    if (!problems.isEmpty()) {
      throw invalid(
          "Checkpoint %s does not fit, so nothing was restored:\n  %s%s",
          prefix,
          String.join("\n  ", problems),
          partial || problems.size() == mismatches.size()
              ? ""
              : "\nCreate all variables first, by calling the model once, or pass over the rest with restorePartial.");
    }
  }

  /** Reads everything first, since a checksum may still fail. */
  private void assign() {
    Map<Variable, HostTensor> values = new LinkedHashMap<>();
    Workers workers = Bridge.eager(Context.current()).engine().options().workers();
    Iterator<HostTensor> read = files.readAll(List.copyOf(keys.values()), workers).iterator();
    keys.keySet().forEach(variable -> values.put(variable, read.next()));
    Map<TableState, List<HostTensor>> contents = new LinkedHashMap<>();
    tableKeys.forEach((table, key) ->
        contents.put(table, TableState.tensorNames(key).stream().map(files::read).toList()));
    moveIterators();
    contents.forEach(TableState::restore);
    values.forEach(LocalState::assign);
  }

  /**
   * A position can be validated only by restoring it, so a failure rolls back the earlier
   * iterators.
   */
  private void moveIterators() {
    Map<DatasetIterator, byte[]> before = new LinkedHashMap<>();
    positionKeys.forEach((iterator, key) -> {
      try {
        byte[] old = before.size() + 1 < positionKeys.size() ? iterator.save() : new byte[0];
        iterator.restore(files.read(key).strings()[0]);
        before.put(iterator, old);
      } catch (MillraceException e) {
        before.forEach(DatasetIterator::restore);
        throw e.at("Checkpoint " + prefix + " was not restored, because of '" + key + "'");
      }
    });
  }

  private int storedId(ObjectTree.Entry entry) {
    return storedIds.getOrDefault(entry.id(), -1);
  }

  private TrackableObject counterpart(ObjectTree.Entry entry) {
    return storedObject(storedId(entry));
  }

  private TrackableObject storedObject(int id) {
    return id >= 0 && id < stored.size() ? stored.get(id) : TrackableObject.getDefaultInstance();
  }
}
