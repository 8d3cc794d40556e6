package dev.millrace.cli.serve.service;

/** All that a transport needs to answer requests. */
public record Services(
    Catalog catalog, Inference inference, RequestLimits limits, RequestBudget budget) {}
