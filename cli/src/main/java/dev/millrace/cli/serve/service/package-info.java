/**
 * What a model server does, whichever way a request arrives: finding the model, running it,
 * describing it, and keeping requests within their limits.
 */
@NullMarked
package dev.millrace.cli.serve.service;

import org.jspecify.annotations.NullMarked;
