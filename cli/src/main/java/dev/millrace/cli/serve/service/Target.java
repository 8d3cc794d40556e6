package dev.millrace.cli.serve.service;

import dev.millrace.Tensor;
import dev.millrace.proto.ModelSpec;
import dev.millrace.proto.SignatureDef;
import dev.millrace.serving.ServedModel;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The signature of one version that a request goes to.
 *
 * @param model pinned to that version and signature
 * @param spec how the answer names it
 */
public record Target(ServedModel model, ModelSpec spec, SignatureDef signature) {
  CompletableFuture<Map<String, Tensor>> call(Map<String, Tensor> inputs) {
    return model.callAsync(inputs);
  }
}
