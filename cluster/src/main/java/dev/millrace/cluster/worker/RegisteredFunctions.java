package dev.millrace.cluster.worker;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.FunctionDefinition;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.OpCatalog;
import dev.millrace.proto.AttrValue;
import dev.millrace.proto.FunctionDef;
import dev.millrace.proto.NameAttrList;
import dev.millrace.proto.NodeDef;
import dev.millrace.proto.cluster.RegisterFunctionOp;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The functions that a client has registered. They are accepted unchecked and in any order, since
 * every task is told of every function, and linked when they are first called.
 */
public final class RegisteredFunctions {
  private final OpCatalog ops;
  private final Map<String, RegisterFunctionOp> functions = new ConcurrentHashMap<>();

  RegisteredFunctions(OpCatalog ops) {
    this.ops = ops;
  }

  /** Adds a function; adding the same definition again does nothing. */
  public void register(RegisterFunctionOp function) {
    String name = function.getFunctionDef().getSignature().getName();
    RegisterFunctionOp existing = functions.putIfAbsent(name, function);
    require(
        existing == null || existing.getFunctionDef().equals(function.getFunctionDef()),
        "There is already a different function named '%s'.",
        name);
  }

  /** Removes a function, if it is there. */
  public void remove(String name) {
    functions.remove(name);
  }

  boolean contains(String name) {
    return functions.containsKey(name);
  }

  /** Returns a new library of these functions and all that they may call. */
  public FunctionLibrary link(Collection<String> roots) {
    // What came with a function goes before what was registered apart: it may be optimized.
    Map<String, FunctionDef> attached = new HashMap<>();
    var library = new FunctionLibrary(ops);
    for (FunctionDef function : reachable(roots, name -> find(name, attached))) {
      library.add(FunctionDefinition.of(function));
    }
    return library;
  }

  private @Nullable FunctionDef find(String name, Map<String, FunctionDef> attached) {
    RegisterFunctionOp registered = functions.get(name);
    if (attached.containsKey(name) || registered == null) {
      return attached.get(name);
    }
    registered
        .getLibrary()
        .getFunctionList()
        .forEach(function -> attached.putIfAbsent(function.getSignature().getName(), function));
    return registered.getFunctionDef();
  }

  /** Returns the functions with these names and all that they mention, as far as they are found. */
  static List<FunctionDef> reachable(
      Collection<String> roots, Function<String, @Nullable FunctionDef> lookup) {
    List<FunctionDef> found = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    for (Deque<String> pending = new ArrayDeque<>(roots); !pending.isEmpty(); ) {
      String name = pending.remove();
      FunctionDef function = seen.add(name) ? lookup.apply(name) : null;
      if (function != null) {
        found.add(function);
        for (NodeDef node : function.getNodeDefList()) {
          pending.add(node.getOp());
          addMentioned(node.getAttrMap(), pending);
        }
      }
    }
    return found;
  }

  /** Adds the names of the functions in some attributes. */
  static void addMentioned(Map<String, AttrValue> attrs, Collection<String> names) {
    for (AttrValue attr : attrs.values()) {
      for (NameAttrList function :
          attr.hasFunc() ? List.of(attr.getFunc()) : attr.getList().getFuncList()) {
        names.add(function.getName());
        addMentioned(function.getAttrMap(), names);
      }
    }
  }
}
